use serialno_core::{Change, Definition, Format, Key, Mode, Result};

use crate::{change, define, redefine, rows};

#[track_caller]
fn refused(result: Result<Definition>, reason: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind.sqlstate(), "22023");
    assert!(
        error.message.contains(reason) && error.message.contains("\"s\""),
        "{error}"
    );
}

fn limited(max: i64, cycle: bool) -> Change {
    Change {
        max: Some(max),
        cycle: Some(cycle),
        ..Change::default()
    }
}

#[test]
fn a_bad_format_names_the_position_and_lists_the_tokens() {
    for (format, fault) in [
        ("号-{yyyy}-{n}", "an unknown token {yyyy} at position 3"),
        ("A{n", "never closed at position 2"),
        ("{n}}", "closes nothing at position 4"),
        ("{n}{n:2}", "a second {n} at position 4"),
        ("{n:0}", "a width outside 1 to 32 at position 1"),
        ("{luhn}{n}", "before the {n} that it checks at position 1"),
        ("{scope}-{scope}-{n}", "a second {scope} at position 9"),
        (
            "{n}{luhn}{mod97}",
            "{mod97} as a second check at position 10",
        ),
        ("{n:2:hex}{mod97}", "cannot check the letters"),
        ("{n:2:HEX}", "an unknown token"),
        ("{scope:33}{n}", "a width outside 1 to 32"),
        ("-{prefix}{n}", "must come first, at position 2"),
        ("{prefix}{n}-{scope:2}", "which {prefix} excludes"),
        ("INV", "no {n}"),
    ] {
        let error = Format::new(format).unwrap_err();
        assert!(error.message.contains(fault), "{error}");
        assert!(error.hint.contains("{FY_END:2} and {luhn}"));
    }
}

#[test]
fn a_format_that_could_print_a_text_twice_is_refused() {
    for (format, reset, year_starts) in [
        ("{n}", "yearly", 1),
        ("{YYYY}-{n}", "monthly", 1),
        ("{MM}-{n}", "monthly", 1),
        ("{YYYY}{MM}-{n}", "daily", 1),
        ("{YYYY}-{n}", "yearly", 4),
        ("{YYYY}{Q}-{n}", "quarterly", 2),
        ("{YYYY}{WW}-{n}", "weekly", 1),
        ("{FY}{DDD}-{n}", "daily", 4),
        ("{scope}{n}", "never", 1),
        ("{n:4}0{YYYY}{scope}", "never", 1),
    ] {
        let year_starts = Some(year_starts);
        refused(
            define(&Change {
                year_starts,
                ..change(format, reset)
            }),
            "same text twice",
        );
    }
    let tight = |max| {
        define(&Change {
            max: Some(max),
            ..change("{scope}{n:4}", "never")
        })
    };
    assert!(tight(9999).is_ok());
    refused(tight(10_000), "same text twice");
}

#[test]
fn a_change_leaves_alone_what_it_does_not_name() {
    let first = Change {
        mode: Some(" Redis ".into()),
        max: Some(9),
        ..change("{YY}-{n}", "YEARLY")
    };
    let series = define(&first).unwrap();
    assert_eq!(series.mode, Mode::Redis);
    assert_eq!(series.changed(&Change::default()).unwrap(), series);
    let cleared = Change {
        max: Some(i64::MAX),
        ..change("", "yearly")
    };
    let cleared = series.changed(&cleared).unwrap();
    assert_eq!((cleared.max, cleared.format), (None, None));
}

#[test]
fn values_out_of_range_are_refused() {
    let none = Change::default;
    refused(
        define(&Change {
            step: Some(0),
            ..none()
        }),
        "step 0",
    );
    refused(
        define(&Change {
            year_starts: Some(257),
            ..none()
        }),
        "year_starts 257",
    );
    refused(
        define(&Change {
            prefetch: Some(-1),
            ..none()
        }),
        "prefetch -1",
    );
    refused(
        define(&Change {
            start: Some(10),
            ..limited(9, false)
        }),
        "above max",
    );
    refused(
        define(&Change {
            start: Some(-1),
            ..change("A{n}", "never")
        }),
        "negative",
    );
    refused(define(&change("", "hourly")), "unknown reset");
    assert!(Definition::new("a:b").is_err() && Definition::new("  ").is_err());
}

#[test]
fn a_key_of_a_series_that_resets_ends_in_a_period() {
    let series = Definition::builtin("next_serial").unwrap();
    assert_eq!(series.changed(&Change::default()).unwrap(), series);
    for key in [
        "next_serial",
        "next_serial:FRS",
        "next_serial:FRS:2027",
        "next_serial:202701:a",
    ] {
        assert!(
            series
                .split(Key::new(key).unwrap())
                .unwrap_err()
                .message
                .contains(key)
        );
    }
}

#[test]
fn text_in_another_format_is_not_read() {
    let series = define(&change("PO-{n:3}", "never")).unwrap();
    for text in [
        "PO-RET-900",
        "XPO-800",
        "PO-12b",
        "PO-",
        "PO--1",
        "PO-+1",
        "PO-9223372036854775808",
    ] {
        assert_eq!(series.read(text), None, "{text}");
    }
    assert_eq!(series.read("PO-7").unwrap().number, 7);
    assert_eq!(series.read("PO-000007").unwrap().number, 7);
}

#[test]
fn periods_freeze_once_there_are_counters() {
    let old = define(&change("{YYYY}{MM}-{n}", "yearly")).unwrap();
    let monthly = change("{YYYY}{MM}-{n}", "monthly");
    let april = Change {
        year_starts: Some(4),
        ..Change::default()
    };
    refused(
        redefine(&old, &monthly, &[("s:2027", 1)]),
        "reset cannot change",
    );
    refused(
        redefine(&old, &april, &[("s:2027", 1)]),
        "year_starts cannot change",
    );
    assert!(redefine(&old, &monthly, &[]).is_ok());
}

#[test]
fn no_change_makes_a_counter_wrap_early() {
    let old = define(&limited(100, true)).unwrap();
    refused(
        redefine(&old, &limited(50, true), &[("s", 50)]),
        "wrap at once",
    );
    refused(
        redefine(&old, &limited(50, false), &[("s:a", 1), ("s:b", 51)]),
        "above max",
    );
    let stride = Change {
        step: Some(60),
        ..Change::default()
    };
    refused(redefine(&old, &stride, &[("s", 50)]), "wrap at once");
    assert!(redefine(&old, &limited(51, true), &[("s", 50)]).is_ok());
    assert!(redefine(&old, &Change::default(), &[("s", 100)]).is_ok());
    let used_up = define(&limited(100, false)).unwrap();
    assert!(redefine(&used_up, &limited(100, true), &[("s", 100)]).is_ok());
}

#[test]
fn existing_keys_are_taken_over_only_if_they_can_go_on() {
    let take_over = |change, counters| define(&change)?.replacing(None, rows(counters, 1));
    assert!(take_over(change("", "yearly"), &[("s:a:2027", 5)]).is_ok());
    refused(
        take_over(change("", "yearly"), &[("s:a", 5)]),
        "does not end in a yearly period",
    );
    refused(take_over(limited(99, true), &[("s", 500)]), "above max");
}

#[test]
fn a_new_format_may_not_reprint_an_old_one() {
    for (reset, old, new, counter, accepted) in [
        (
            "yearly",
            "INV-{YYYY}-{n:4}",
            "INV-{YYYY}-{n:6}",
            ("s:2027", 9),
            true,
        ),
        (
            "yearly",
            "INV-{YYYY}-{n:4}",
            "INV-{YY}-{n:4}",
            ("s:2027", 9),
            true,
        ),
        ("yearly", "{YYYY}{n:4}", "{YY}{n:4}", ("s:2027", 9), false),
        (
            "monthly",
            "{YY}{MM}-{n}",
            "{MM}{YY}-{n}",
            ("s:202701", 9),
            false,
        ),
        ("never", "{YYYY}-{n}", "{YY}{MM}-{n}", ("s", 9), true),
        ("never", "A{n:4}", "A{n:4:hex}", ("s", 9), false),
        ("never", "A{n:2:hex}", "A{n:4:hex}", ("s", 9), true),
        ("never", "{scope}-{n}", "{scope:4}-{n}", ("s:7", 9), true),
        ("never", "{scope}-{n}", "{scope:4}-{n}", ("s:07", 9), false),
        (
            "never",
            "{scope:4}{n:4}",
            "{scope:4}{n:6}",
            ("s:7", 9),
            true,
        ),
        (
            "never",
            "{scope:4}{n:4}",
            "{scope:3}{n:4}",
            ("s:7", 9),
            false,
        ),
        ("never", "A1{n}", "A{n}", ("s", 9), false),
        ("never", "A{n}", "A{n}{luhn}", ("s", 9), true),
        ("never", "A{n}", "A{n}{luhn}", ("s", 10), false),
        ("never", "", "{YYYY}{n:4}", ("s", 5000), true),
        ("never", "{scope}-{n}", "INV-{scope}-{n}", ("s:a", 9), true),
        (
            "never",
            "{scope}-{n}",
            "INV-{scope}-{n}",
            ("s:INV-a", 9),
            false,
        ),
        ("never", "INV-{scope}-{n}", "{scope}-{n}", ("s:a", 9), false),
    ] {
        let series = define(&change(old, reset)).unwrap();
        let result = redefine(&series, &change(new, reset), &[counter]);
        assert_eq!(result.is_ok(), accepted, "{old} to {new}");
    }
}

#[test]
fn every_earlier_format_is_remembered() {
    let counters = [("s", 9)];
    let first = define(&change("A1{n}", "never")).unwrap();
    let second = redefine(&first, &change("B{n}", "never"), &counters).unwrap();
    refused(
        redefine(&second, &change("A{n}", "never"), &counters),
        "A1{n}",
    );
    assert_eq!(second.read("A17").unwrap().number, 7);
    let back = redefine(&second, &change("A1{n}", "never"), &counters).unwrap();
    assert_eq!(back.past_formats, [Format::new("B{n}").unwrap()]);
}
