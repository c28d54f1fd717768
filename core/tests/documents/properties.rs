//! Random definitions over a tiny alphabet, where collisions are likely if they are possible.

use std::collections::HashMap;

use fastrand::Rng;
use serialno_core::Field::{Day, DayOfYear, Week, WeekYear, WeekYear2};
use serialno_core::{
    Change, Date, Definition, Field, Key, Locator, Period, Reset, Value, clean_scope,
};

use crate::{change, define, redefine};

const SCOPES: [&str; 12] = [
    "", "1", "11", "01", "A", "1 ", "-", "1-", "-1", "1-1", ":2011", "é",
];
const NUMBERS: [i64; 8] = [1, 2, 10, 11, 12, 101, 111, 1111];

fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

fn random_format(rng: &mut Rng) -> String {
    let base = pick(rng, &["", "", "", "", ":hex", ":base36"]);
    let mut parts = vec![format!("{{n:{}{base}}}", rng.u8(1..4))];
    for _ in 0..rng.u8(..5) {
        parts.push(match rng.u8(..8) {
            0..3 => format!("{{{}}}", pick(rng, &Field::ALL).token()),
            3..5 => pick(rng, &["{scope}", "{scope}", "{scope:1}", "{scope:3}"]).into(),
            _ => pick(rng, &["-", "-", "1", "A", "é", " ", "{luhn}", "{mod97}"]).into(),
        });
    }
    rng.shuffle(&mut parts);
    parts.concat()
}

fn random_series(rng: &mut Rng) -> Definition {
    loop {
        let change = Change {
            year_starts: Some(pick(rng, &[1, 1, 2, 4, 11])),
            max: pick(rng, &[None, None, Some(99)]),
            ..change(&random_format(rng), pick(rng, &Reset::ALL).as_str())
        };
        if let Ok(series) = define(&change) {
            return series;
        }
    }
}

/// Documents whose dates, scopes and numbers are made of the same few digits.
fn documents(series: &Definition) -> impl Iterator<Item = (&'static str, Date, i64)> {
    let dates = [
        (2011, 1, 1),
        (2011, 1, 11),
        (2011, 11, 1),
        (2012, 1, 1),
        (2012, 11, 1),
        (2001, 11, 1),
    ]
    .map(|(year, month, day)| Date::new(year, month, day).unwrap());
    let max = series.rule().max;
    let numbers = NUMBERS.into_iter().filter(move |&number| number <= max);
    numbers.flat_map(move |number| {
        let scopes = SCOPES
            .into_iter()
            .filter(|it| series.check_scope(it).is_ok());
        scopes.flat_map(move |scope| dates.map(|date| (scope, date, number)))
    })
}

/// Which number of which counter a document has.
fn identity(series: &Definition, scope: &'static str, date: Date, number: i64) -> Identity {
    (clean_scope(scope), series.period(date), number)
}

type Identity = (&'static str, Option<Period>, i64);

#[test]
fn a_formatted_number_gives_back_its_parts_and_so_is_printed_once() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..250 {
        let series = random_series(&mut rng);
        let scoped = series.printed_format().has_scope();
        let mut printed = HashMap::new();
        for (scope, date, number) in documents(&series) {
            let text = series.printer(scope, date).print(number);
            let id = identity(&series, scope, date, number);
            let parsed = series
                .read(&text)
                .unwrap_or_else(|| panic!("{text} {series:?}"));
            let shown = (parsed
                .stamp
                .date_for(series.reset, series.year_starts, 2027))
            .unwrap();
            assert!(parsed.exact && parsed.stamp.fits(date, series.year_starts));
            assert_eq!(
                (parsed.scope, series.period(shown), parsed.number),
                (scoped.then_some(id.0), id.1, number),
                "{text} {series:?}"
            );
            let key = series.key(scope, date).unwrap();
            assert_eq!(series.split(Key::new(&key).unwrap()).unwrap(), (id.0, id.1));
            let within = (!scoped).then_some(id.0);
            assert_eq!(
                *printed.entry((within, text)).or_insert(id),
                id,
                "{series:?}"
            );
        }
    }
}

#[test]
fn an_accepted_redefinition_reprints_nothing() {
    let mut rng = Rng::with_seed(2);
    let (mut accepted, mut refused) = (0, 0);
    while accepted < 400 {
        let old = random_series(&mut rng);
        let new_format = change(&random_format(&mut rng), old.reset.as_str());
        if old.changed(&new_format).is_err() {
            continue;
        }
        let (used, last) = (pick(&mut rng, &SCOPES), pick(&mut rng, &[2, 12, 99]));
        let issued = |&(scope, _, number): &(&str, Date, i64)| {
            clean_scope(scope) == clean_scope(used) && number <= last
        };
        let old_documents: Vec<_> = documents(&old).filter(issued).collect();
        let keys: Vec<_> = old_documents
            .iter()
            .map(|d| old.key(d.0, d.1).unwrap())
            .collect();
        let counters: Vec<_> = keys.iter().map(|key| (key.as_str(), last)).collect();
        let Ok(new) = redefine(&old, &new_format, &counters) else {
            refused += 1;
            continue;
        };
        accepted += 1;
        let print =
            |series: &Definition, (scope, date, number)| series.printer(scope, date).print(number);
        let printed: Vec<_> = old_documents.iter().map(|&d| print(&old, d)).collect();
        for document in documents(&new).filter(|document| !issued(document)) {
            // Without `{scope}` on both sides, each scope has its own texts.
            let shared = old.printed_format().has_scope() && new.printed_format().has_scope();
            if shared || clean_scope(document.0) == clean_scope(used) {
                let text = print(&new, document);
                assert!(!printed.contains(&text), "{text}: {old:?} to {new:?}");
            }
        }
    }
    assert!(
        refused > 20,
        "only {refused} redefinitions were close enough to be refused"
    );
}

#[test]
fn reading_any_text_is_safe_and_exact() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..300 {
        let series = random_series(&mut rng);
        for _ in 0..200 {
            let text: String = (0..rng.u8(..9))
                .map(|_| pick(&mut rng, &['1', '1', '0', '-', 'é', ' ']))
                .collect();
            let Some(parsed) = series.read(&text).filter(|parsed| parsed.exact) else {
                continue;
            };
            let Some(date) = parsed.stamp.date(series.year_starts, 2027) else {
                continue;
            };
            // A day or a week that does not tell the very date may be any.
            let is_loose = |field| matches!(field, Day | DayOfYear | Week | WeekYear | WeekYear2);
            if parsed.stamp.fits(date, series.year_starts)
                || !series.printed_format().fields().any(is_loose)
            {
                let printer = series.printer(parsed.scope.unwrap_or(""), date);
                assert_eq!(printer.print(parsed.number), text);
            }
        }
    }
}

#[test]
fn a_printed_number_is_found_by_its_counters_search() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..60 {
        let series = random_series(&mut rng);
        let mut locator = Locator::new(&series, 2027);
        for (scope, date, number) in documents(&series) {
            let text = series.printer(scope, date).print(number);
            let key = series.key(scope, date).unwrap();
            let found = locator.locate(Value::Text(&text), scope, None);
            assert_eq!(found, Some((key.as_str(), number)), "{series:?}");
            let searches = series.searches(clean_scope(scope), series.period(date), false);
            let rest = text.strip_prefix(&searches[0].prefix).unwrap();
            let next = rest.as_bytes()[0];
            let is_letter = next.is_ascii_uppercase() && series.searches_meet_letters();
            assert!(next.is_ascii_digit() || is_letter, "{text} {searches:?}");
        }
    }
}

#[test]
fn the_first_and_last_days_of_the_calendar_are_read_back() {
    for token in ["FY", "FY:2", "FY_END", "FY_END:2"] {
        let fiscal = Change {
            year_starts: Some(4),
            ..change(&format!("{{{token}}}-{{n}}"), "yearly")
        };
        let series = define(&fiscal).unwrap();
        for date in [Date::new(1000, 1, 1), Date::new(9999, 12, 31)].map(Result::unwrap) {
            let text = series.printer("", date).print(1);
            let shown = series.read(&text).unwrap().stamp.date(4, date.year());
            let period = shown.and_then(|day| series.period(day));
            assert_eq!(period, series.period(date), "{text}");
        }
    }
}

/// Against every day of four years, which hold a week 53, a leap day and a week 01 in December.
#[test]
fn an_accepted_format_shows_each_period_in_one_way_only() {
    let mut rng = Rng::with_seed(5);
    let days = || (2026..2030).flat_map(|year| Period::Year(year).days(1));
    for _ in 0..400 {
        let fields: Vec<Field> = (0..rng.u8(1..4))
            .map(|_| pick(&mut rng, &Field::ALL))
            .collect();
        let tokens: String = fields
            .iter()
            .map(|it| format!("{{{}}}", it.token()))
            .collect();
        let (reset, year_starts) = (
            pick(&mut rng, &Reset::ALL[1..]),
            pick(&mut rng, &[1, 1, 2, 4]),
        );
        let mut periods = HashMap::new();
        let is_safe = days().all(|day| {
            let shown: Vec<u16> = fields.iter().map(|it| it.value(day, year_starts)).collect();
            let period = reset.period(day, year_starts);
            *periods.entry(shown).or_insert(period) == period
        });
        let format = change(&format!("{tokens}-{{n}}"), reset.as_str());
        let result = define(&Change {
            year_starts: Some(year_starts.into()),
            ..format
        });
        assert!(is_safe || result.is_err(), "{tokens} {reset} {year_starts}");
        // Weeks and days of the year can give a period away without showing it.
        let is_indirect = |it: &Field| matches!(it, DayOfYear | Week | WeekYear | WeekYear2);
        assert!(
            !is_safe || result.is_ok() || fields.iter().any(is_indirect),
            "{tokens} {reset} {year_starts}"
        );
    }
}
