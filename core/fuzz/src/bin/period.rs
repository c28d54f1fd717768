//! Periods have one spelling and hold exactly their days, and dates are read as jiff reads them.

#![no_main]

use jiff::{Timestamp, civil};
use serialno_core::{At, Date, Period, Reset};
use serialno_fuzz::{Bytes, Calendar};

libfuzzer_sys::fuzz_target!(|input: (Bytes, &str)| {
    let (calendar, text) = input;
    for reset in Reset::ALL {
        if let Some(period) = reset.parse_period(text) {
            assert_eq!(period.to_string(), text);
        }
    }
    agrees_with_jiff(text);
    months_agree(text);
    if let Some(calendar) = Calendar::new(calendar) {
        let date = calendar.date;
        assert_eq!(At::parse(&date.to_string()).unwrap(), At::Local(date));
        week_agrees_with_jiff(date);
        if let Some(period) = calendar.reset.period(date, calendar.year_starts) {
            holds_its_days(&calendar, period);
        }
    }
});

fn holds_its_days(calendar: &Calendar, period: Period) {
    let Calendar {
        reset,
        year_starts,
        date,
    } = *calendar;
    assert_eq!(reset.parse_period(&period.to_string()), Some(period));
    let days: Vec<Date> = period.days(year_starts).collect();
    assert!(days.contains(&date) && days.is_sorted_by(|a, b| a < b));
    assert!(
        days.iter()
            .all(|&day| reset.period(day, year_starts) == Some(period))
    );
}

fn week_agrees_with_jiff(date: Date) {
    let theirs = civil::date(date.year() as i16, date.month() as i8, date.day() as i8);
    let week = theirs.iso_week_date();
    assert_eq!(date.iso_week(), (week.year() as u16, week.week() as u8));
    assert_eq!(date.day_of_year(), theirs.day_of_year() as u16);
}

/// Each takes spellings that the other refuses, so only what both take is compared.
fn agrees_with_jiff(text: &str) {
    let Ok(at) = At::parse(text) else {
        return;
    };
    let text = text.trim();
    let day: civil::Date = text[..10].parse().expect("a day of the calendar");
    match (at, text.parse::<Timestamp>()) {
        (At::Local(date), instant) => {
            assert_eq!(date.to_string(), day.to_string());
            assert!(instant.is_err(), "the offset of {text:?} was ignored");
        }
        (At::Instant { unix_seconds }, Ok(instant)) => {
            let theirs = instant.as_nanosecond().div_euclid(1_000_000_000);
            assert_eq!(i128::from(unix_seconds), theirs, "{text:?}");
        }
        (At::Instant { .. }, Err(_)) => {}
    }
}

fn months_agree(text: &str) {
    match (At::parse(text), At::parse_ym(text)) {
        (Ok(moment), month) => assert_eq!(month.unwrap(), moment),
        (Err(_), Ok(month)) => {
            let number = text.trim().replacen('-', "", 1).parse().unwrap();
            assert_eq!(month, At::Local(Date::from_ym(number).unwrap()));
        }
        (Err(_), Err(_)) => {}
    }
}
