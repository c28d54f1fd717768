//! Prefixes, and the other settings of a scope.

use std::collections::HashMap;

use serialno_core::settings::Choice;
use serialno_core::{Change, Counter, Date, Definition, Locator, Settings, Value};

use crate::{change, define, redefine};

fn configurable(format: &str, reset: &str) -> Change {
    Change {
        configurable: Some(true),
        prefix: Some("INV".into()),
        ..change(format, reset)
    }
}

fn with_prefix(series: &Definition, old: &Settings, prefix: &str) -> Option<Settings> {
    let choice = Choice {
        prefix: Some(prefix.into()),
        ..Choice::default()
    };
    series
        .configure("t", old, &choice, || Ok(true), |_| true)
        .ok()
}

#[test]
fn a_prefix_may_not_end_in_what_the_next_token_prints() {
    for (format, refused, allowed) in [
        ("{prefix}{n}", &["A1", "0"][..], &["1A", "", "A-"][..]),
        ("{prefix}00{n}", &["A1"], &["A"]),
        ("{prefix}{YY}-{n}", &["A1"], &["A"]),
        ("{prefix}-{n}", &[], &["A1", "A-"]),
        ("{prefix}{n:4:hex}", &["A1", "AF"], &["AG", "af"]),
        ("{prefix}{MON}-{n}", &["INV"], &["A1", "X"]),
    ] {
        let series = define(&Change {
            prefix: None,
            ..configurable(format, "never")
        })
        .unwrap();
        let takes = |prefix: &&str| with_prefix(&series, &Settings::default(), prefix).is_some();
        assert!(
            !refused.iter().any(takes) && allowed.iter().all(takes),
            "{format}"
        );
    }
}

#[test]
fn the_format_decides_which_months_a_year_can_start_in() {
    let all: Vec<u8> = (1..=12).collect();
    for (format, reset, months) in [
        ("{YYYY}-{n}", "yearly", &[1][..]),
        ("{YYYY}Q{Q}-{n}", "quarterly", &[1, 4, 7, 10]),
        ("{FY}-{n}", "yearly", &all),
        ("{YYYY}{MM}-{n}", "yearly", &all),
        ("", "yearly", &all),
    ] {
        assert_eq!(
            define(&configurable(format, reset))
                .unwrap()
                .allowed_months(),
            months
        );
    }
}

/// The prefixes of up to three of these characters, with formats that follow each other.
#[test]
fn no_prefix_and_no_accepted_format_prints_a_text_for_two_numbers() {
    const FORMATS: [&str; 9] = [
        "{prefix}{n}",
        "{prefix}{n:2}",
        "{prefix}-{n}",
        "{prefix}1{n}",
        "{prefix}-1{n}",
        "{prefix}{n}-",
        "{prefix}{n:2:hex}",
        "A{n}",
        "A-1{n}",
    ];
    let longer = |prefix: &str| ["", "1", "A", "-"].map(|last| format!("{prefix}{last}"));
    let prefixes: Vec<String> = longer("")
        .iter()
        .flat_map(|it| longer(it))
        .flat_map(|it| longer(&it))
        .collect();
    let mut accepted = 0;
    for (old, new) in FORMATS
        .into_iter()
        .flat_map(|old| FORMATS.map(|new| (old, new)))
    {
        let old = define(&Change {
            prefix: None,
            ..configurable(old, "never")
        })
        .unwrap();
        let Ok(new) = redefine(&old, &change(new, "never"), &[("s:t", 120)]) else {
            continue;
        };
        accepted += 1;
        let mut printed = HashMap::new();
        for (series, last) in [(&old, 120), (&new, 255)] {
            let chosen = prefixes
                .iter()
                .filter_map(|it| with_prefix(series, &Settings::default(), it));
            for settings in chosen.chain([Settings::default()]) {
                let printer = series.for_scope(&settings).printer("t", Date::ANY);
                let reader = new.for_scope(&settings);
                for number in 1..=last {
                    let text = printer.print(number);
                    let is_read = reader.read(&text).is_some_and(|it| it.number == number);
                    assert!(is_read || number > 120, "{text} {old:?} {new:?}");
                    let first = *printed.entry(text).or_insert(number);
                    assert!(first == number, "{first} and {number}: {old:?} {new:?}");
                }
            }
        }
    }
    assert!(
        (20..70).contains(&accepted),
        "{accepted} changes were accepted"
    );
}

#[test]
fn a_scope_reads_its_own_prefixes_and_those_of_the_series() {
    let old = define(&configurable("{prefix}-{n}", "never")).unwrap();
    let renamed = Change {
        prefix: Some("{RE}".into()),
        ..Change::default()
    };
    let series = redefine(&old, &renamed, &[("s:t", 1)]).unwrap();
    let settings = ["A", "B", "A", "C"]
        .iter()
        .fold(Settings::default(), |old, prefix| {
            with_prefix(&series, &old, prefix).unwrap()
        });
    assert_eq!(settings.past_prefixes, ["A", "B"]);
    let mut locator =
        Locator::new(&series, 2027).with_settings(|scope| (scope == "t").then(|| settings.clone()));
    for (scope, known) in [
        ("t", &["INV", "{RE}", "A", "B", "C"][..]),
        ("u", &["INV", "{RE}"]),
    ] {
        let is_read = |prefix: &&str| {
            locator
                .locate(Value::Text(&format!("{prefix}-5")), scope, None)
                .is_some()
        };
        let read: Vec<&str> = ["INV", "{RE}", "A", "B", "C", "a", ""]
            .into_iter()
            .filter(is_read)
            .collect();
        assert_eq!(read, known);
    }
    let searches = series.for_scope(&settings).searches("t", None, false);
    let starts: Vec<&str> = searches.iter().map(|it| &*it.prefix).collect();
    assert_eq!(starts, ["C-", "A-", "B-", "{RE}-", "INV-"]);
}

#[test]
fn a_fixed_prefix_counts_as_text() {
    let fixed = |prefix: &str| Change {
        prefix: Some(prefix.into()),
        ..change("{prefix}-{n}", "never")
    };
    let (invoice, credit) = (
        define(&fixed("INV")).unwrap(),
        define(&fixed("CN")).unwrap(),
    );
    assert!(invoice.check_apart(&credit, "t.c", false).is_ok());
    let any = define(&configurable("{prefix}-{n}", "never")).unwrap();
    assert!(any.check_apart(&credit, "t.c", false).is_err());
    let moved = redefine(&invoice, &change("X/{n}", "never"), &[("s", 1)]).unwrap();
    assert_eq!(moved.past_formats[0].as_str(), "INV-{n}");
}

#[test]
fn next_voids_what_it_passes_over() {
    let series = define(&Change {
        step: Some(10),
        ..configurable("", "never")
    })
    .unwrap();
    let moved = |last: Option<i64>, next| {
        let counter = last.map(|current_no| Counter {
            current_no,
            step: 10,
        });
        let moved = series.move_to(counter, next).unwrap();
        moved.map(|(counter, void)| (counter.current_no, void.first, void.last))
    };
    assert_eq!(moved(None, 1), None);
    assert_eq!(moved(None, 41), Some((31, 1, 31)));
    assert_eq!(moved(Some(31), 41), None);
    assert_eq!(moved(Some(31), 51), Some((41, 41, 41)));
}
