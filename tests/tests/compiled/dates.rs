//! Periods, written dates and time zones.

use fastrand::Rng;
use serialno_core::{At, Date, Definition, Field, Key, Period, Reset, fixed_offset};
use serialno_tests::site::{Edition, Site};

use crate::lab::{or_null, provided, truth};
use crate::random::{self, pick};

/// The ten days on each side of every New Year in a whole cycle of the calendar.
fn new_years() -> impl Iterator<Item = Date> {
    let around = |year| {
        (1..=10).flat_map(move |day| [Date::new(year, 1, day), Date::new(year, 12, 21 + day)])
    };
    (2000..2400)
        .chain([1000, 9999])
        .flat_map(around)
        .map(Result::unwrap)
}

#[test]
fn weeks_around_new_year_are_those_of_to_char() {
    let days: Vec<String> = new_years().map(|it| it.to_string()).collect();
    let theirs = Site::empty(Edition::Hosted).texts(&format!(
        "SELECT to_char(day, 'IYYY\"W\"IW IY DDD') FROM unnest('{{{}}}'::timestamp[]) AS day",
        days.join(",")
    ));
    assert_eq!(theirs.len(), 8040);
    for (date, theirs) in new_years().zip(theirs) {
        let week = Reset::Weekly.period(date, 1).unwrap();
        let [year, day] = [Field::WeekYear2, Field::DayOfYear].map(|it| it.value(date, 1));
        assert_eq!(format!("{week} {year:02} {day:03}"), theirs);
        assert_eq!(Reset::Weekly.parse_period(&theirs[..7]), Some(week));
        assert!(week.days(1).any(|it| it == date), "{date}");
    }
}

/// The day of an instant at a fixed offset, if it is one of the calendar.
fn day_of(unix_seconds: i64, zone: &str, written: Date) -> Option<Date> {
    let local = unix_seconds + i64::from(fixed_offset(zone)?);
    let years = written.year() - 1..=written.year() + 1;
    let mut days = years.flat_map(|year| Period::Year(year).days(1));
    days.find(|day| {
        matches!(At::parse(&format!("{day} 00:00Z")),
            Ok(At::Instant { unix_seconds }) if (0..86_400).contains(&(local - unix_seconds)))
    })
}

on_every_server! {
    fn weeks_around_new_year_are_those_of_core(lab) {
        let series = Definition { reset: Reset::Weekly, ..Definition::new("s").unwrap() };
        let key = series.sql(lab.language).key("''", "issued");
        let is_valid = truth(&lab.language.ends_in_period(Reset::Weekly, &key));
        let case = |date| (vec![lab.date("issued", Some(date))], vec![series.key("", date).unwrap(), "true".into()]);
        lab.check("", &[key, is_valid], &Vec::from_iter(new_years().map(case)));
    }

    fn a_key_ends_in_a_period_where_core_says_so(lab) {
        let rng = &mut Rng::with_seed(1);
        for reset in Reset::ALL {
            let series = Definition { reset, year_starts: 4, ..Definition::new("s").unwrap() };
            let mut ends = ["2026W53", "2027W53", "2027w01", "21000229", "20000229", "0998", "2027q1", "2027\n"].map(String::from).to_vec();
            for _ in 0..300 {
                let period = or_null(series.period(random::date(rng)));
                let spoilt = random::spoilt(rng, &period, !lab.site.is_postgres());
                ends.extend([period, spoilt].into_iter().filter(|it| it.len() < 100));
            }
            let case = |end: &String| {
                let key = format!("s:{end}");
                let is_valid = series.split(Key::new(&key).unwrap()).is_ok();
                (vec![lab.text("k", Some(&key))], vec![is_valid.to_string()])
            };
            let test = truth(&lab.language.ends_in_period(reset, "k"));
            lab.check(reset.as_str(), &[test], &Vec::from_iter(ends.iter().map(case)));
        }
    }

    fn a_written_date_is_read_as_in_core(lab) {
        let rng = &mut Rng::with_seed(2);
        let times = ["", "", "T", " ", " 00:00", "T23:59", "t12:30:15", " 23:59:60", " 23:59:59.9999999", " 00:00:00.", " 24:00"];
        let offsets = ["", "", "Z", " z", " UTC", "utc", "+00", " +09", "-0330", "+15:59:59", "-155959", "-00:00:01", "+16"];
        let mut cases = Vec::new();
        for _ in 0..1500 {
            let date = random::date(rng);
            let mut text = format!("{date}{}{}", pick(rng, &times), pick(rng, &offsets));
            if rng.u8(..3) == 0 {
                text = random::spoilt(rng, &text, !lab.site.is_postgres());
            }
            let (text, zone) = (text.trim(), pick(rng, &["UTC", "+14:00", "-14:00", "+05:45", "-00:30"]));
            let at = At::parse(text).ok();
            let day = at.and_then(|at| match (at, At::parse(&text[..10])) {
                (At::Instant { unix_seconds }, Ok(At::Local(written))) => day_of(unix_seconds, zone, written),
                (At::Local(date), _) => Some(date),
                _ => None,
            });
            let cells = vec![lab.text("t", Some(text)), lab.text("z", Some(zone))];
            cases.push((cells, vec![at.is_some().to_string(), or_null(day)]));
        }
        let it = lab.language.read_at("t", "z");
        let day = format!("CASE WHEN {} THEN {} ELSE {} END", it.is_instant, it.day_in_zone, it.day);
        lab.check("", &[truth(&it.is_valid), lab.iso(&provided(&it.is_valid, &day))], &cases);
    }

    fn an_instant_has_the_day_of_its_zone(lab) {
        let summer = lab.site.is_postgres().then_some(("CET", "2027-06-30 22:00:00", "2027-07-01"));
        for (zone, instant, day) in [
            ("UTC", "2026-12-31 23:59:59", "2026-12-31"),
            ("+08:00", "2026-12-31 16:00:00", "2027-01-01"),
            ("+08:00", "2026-12-31 15:59:59", "2026-12-31"),
            ("-03:30", "2027-01-01 03:29:59", "2026-12-31"),
            ("+14:00", "2026-12-31 10:00:00", "2027-01-01"),
            ("Asia/Tokyo", "2026-12-31 15:00:00", "2027-01-01"),
            ("Asia/Tokyo", "2100-12-31 15:00:00", "2101-01-01"),
            ("Asia/Tokyo", "1969-12-31 15:00:00", "1970-01-01"),
            ("America/New_York", "2027-07-01 04:00:00", "2027-07-01"),
            ("America/New_York", "2027-01-01 04:59:59", "2026-12-31"),
            ("America/New_York", "2037-07-01 04:00:00", "2037-07-01"),
            ("America/New_York", "2038-07-01 03:59:59", "2038-06-30"),
        ]
        .into_iter()
        .chain(summer)
        {
            let series = Definition { time_zone: zone.into(), ..Definition::new("s").unwrap() };
            let sql = series.sql(lab.language);
            let cells = vec![
                lab.site.pick(("i", "timestamptz", format!("'{instant}Z'")), ("i", "datetime", format!("'{instant}'"))),
                lab.text("t", Some(&format!("{instant}Z"))),
                lab.text("z", Some(zone)),
            ];
            let days = [sql.day_of("i"), lab.language.day_in("i", "z"), sql.read_at("t").day_in_zone];
            lab.check(zone, &days.map(|it| lab.iso(&it)), &[(cells, vec![day.into(); 3])]);
        }
    }
}
