use serialno_core::{Change, Definition, Locator, Value};

use crate::{change, date, define};

fn locate(format: &str, reset: &str, value: Value) -> Option<String> {
    let series = define(&change(format, reset)).unwrap();
    let mut locator = Locator::new(&series, 2027);
    let found = locator.locate(value, "t", Some(date("2026-12-31")));
    found.map(|(key, number)| format!("{key} {number}"))
}

#[test]
fn what_a_number_shows_comes_before_its_rows_columns() {
    for (format, value, expected) in [
        (
            "{scope}-{YY}-{n}",
            Value::Text("u-27-5"),
            Some("s:u:2027 5"),
        ),
        ("A-{YY}-{n}", Value::Text("A-99-5   "), Some("s:t:1999 5")),
        ("A-{YYYY}{MM}-{n}", Value::Text("A-202713-5"), None),
        ("", Value::Text("5"), Some("s:t:2026 5")),
        ("", Value::Integer(5), Some("s:t:2026 5")),
        ("A-{YY}-{n}", Value::Integer(5), Some("s:t:2026 5")),
        (
            "{YYYY}{n:4}",
            Value::Integer(20_270_005),
            Some("s:t:2027 5"),
        ),
        ("{YYYY}{n:4}", Value::Integer(5), None),
    ] {
        assert_eq!(
            locate(format, "yearly", value).as_deref(),
            expected,
            "{format} {value:?}"
        );
    }
}

#[test]
fn bare_numbers_of_a_series_that_resets_need_a_date_column() {
    let series = define(&change("A-{YY}-{n}", "yearly")).unwrap();
    assert!(series.check_source("t.c", false, false).is_ok());
    assert!(series.check_source("t.c", true, true).is_ok());
    assert!(series.check_source("t.c", true, false).is_err());
}

#[test]
fn two_series_share_a_column_only_if_their_numbers_differ() {
    let series = |format| -> Definition { define(&change(format, "never")).unwrap() };
    let apart = |a, b, integer| series(a).check_apart(&series(b), "t.c", integer).is_ok();
    assert!(apart("INV-{n}", "CN-{n}", false) && apart("1{n:4}", "2{n:4}", true));
    assert!(!apart("INV-{n}", "INV-{n}", false) && !apart("A{n:4}", "A1{n}", false));
    assert!(!apart("{scope}-{n}", "CN-{n}", false) && !apart("INV-{n}", "CN-{n}", true));
}

#[test]
fn a_number_with_too_little_padding_belongs_to_its_rows_scope() {
    let max = Some(999_999_999);
    let series = define(&Change {
        max,
        ..change("{scope}{n:9}", "never")
    })
    .unwrap();
    let mut locator = Locator::new(&series, 2027);
    for (text, scope, expected) in [
        ("200004410", "2", ("s:2", 4410)),
        ("21000000005", "2", ("s:21", 5)),
        ("3000000005", "2", ("s:3", 5)),
    ] {
        assert_eq!(
            locator.locate(Value::Text(text), scope, None),
            Some(expected)
        );
    }
}
