use serialno_core::{At, Date, Reset};

use crate::date;

#[test]
fn text_with_a_time_and_an_offset_is_an_instant() {
    let unix_seconds = 1_798_731_000;
    for text in [
        "2026-12-31 15:30+00",
        "2026-12-31T15:30:00Z",
        "2026-12-31 15:30:00.999 UTC",
        "2027-01-01 00:30:00+09:00",
        "2026-12-31 21:00:00 +0530",
        "2026-12-31 07:29:30-08:00:30",
    ] {
        assert_eq!(At::parse(text), Ok(At::Instant { unix_seconds }), "{text}");
        assert_eq!(At::parse_ym(text), At::parse(text));
    }
}

#[test]
fn other_text_is_taken_as_written() {
    for text in [
        " 2027-01-01\n",
        "2027-01-01T23:59",
        "2027-01-01 +09",
        "2027-01-01-08",
    ] {
        assert_eq!(date(text), Date::new(2027, 1, 1).unwrap());
    }
}

#[test]
fn text_that_could_mean_two_dates_is_refused() {
    for text in [
        "01/02/2027",
        "27-01-02",
        "2027-01",
        "2027-01-01 10:00 CST",
        "2027-01-01T",
        "now",
    ] {
        assert!(At::parse(text).unwrap_err().message.contains(text));
    }
}

#[test]
fn a_month_as_a_number_has_six_digits() {
    assert_eq!(Date::from_ym(202_701), Date::new(2027, 1, 1));
    for ym in [0, 2701, 202_700, 202_713, -202_701, 20_270_101, i64::MAX] {
        assert!(Date::from_ym(ym).is_err(), "{ym}");
    }
}

#[test]
fn a_period_holds_exactly_its_days_and_has_one_spelling() {
    let all: Vec<Date> = (2026..2031)
        .flat_map(|year| {
            Reset::Yearly
                .parse_period(&year.to_string())
                .unwrap()
                .days(1)
        })
        .collect();
    assert_eq!(all.len(), 5 * 365 + 1);
    for year_starts in 1..=12 {
        for reset in &Reset::ALL[1..] {
            let period = reset.period(date("2028-02-29"), year_starts).unwrap();
            let inside = |day: &Date| reset.period(*day, year_starts) == Some(period);
            assert!(
                period
                    .days(year_starts)
                    .eq(all.iter().copied().filter(inside))
            );
            for other in Reset::ALL {
                let read = other.parse_period(&period.to_string());
                assert_eq!(read, (other == *reset).then_some(period));
            }
        }
    }
    for text in [
        "2027q1", "2027Q5", "+027", "2027 ", "202713", "20270230", "二〇",
    ] {
        assert!(
            Reset::ALL
                .iter()
                .all(|reset| reset.parse_period(text).is_none()),
            "{text}"
        );
    }
}
