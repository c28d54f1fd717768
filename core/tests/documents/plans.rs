use serialno_core::plan::{
    self, Column, ColumnDefault, ColumnKind, Occasion, Table, Void, catch_up, check_attachment,
};
use serialno_core::{Change, Counter, Definition, Key, Source};

use crate::{change, define, rows};

fn at(current_no: i64, step: i64) -> Counter {
    Counter { current_no, step }
}

fn counting(start: i64, step: i64, max: Option<i64>) -> Definition {
    let change = Change {
        start: Some(start),
        step: Some(step),
        max,
        cycle: Some(max.is_some()),
        ..Change::default()
    };
    define(&change).unwrap()
}

#[test]
fn a_cycling_counter_catches_up_only_when_asked_and_before_the_end_of_its_lap() {
    let series = counting(1, 1, Some(9));
    let moved = |counter, highest, occasion| catch_up(&series, counter, highest, occasion);
    assert_eq!(moved(Some(at(2, 1)), 7, Occasion::Asked), Some(at(7, 1)));
    assert_eq!(moved(Some(at(2, 1)), 7, Occasion::Routine), None);
    assert_eq!(moved(Some(at(2, 1)), 9, Occasion::Asked), None);
    assert_eq!(moved(None, 7, Occasion::Routine), Some(at(7, 1)));
}

#[test]
fn a_step_is_copied_only_where_it_changes() {
    let old = define(&change("A{n}", "never")).unwrap();
    let step = |old, new: &Definition| {
        let change = plan::change_between(old, new);
        let planned = plan::define("s", old, &change, rows(&[("s", 5)], 10)).unwrap();
        assert_eq!(planned.series.format, new.format);
        planned.step
    };
    assert_eq!(
        step(Some(&old), &define(&change("B{n}", "never")).unwrap()),
        None
    );
    assert_eq!(
        step(
            Some(&old),
            &Definition {
                step: 2,
                ..old.clone()
            }
        ),
        Some(2)
    );
    assert_eq!(step(None, &old), Some(1));
}

#[test]
fn rewinding_keeps_a_shard_on_its_own_numbers_and_above_what_is_void() {
    let shard = counting(2, 10, None);
    let rewound = |held, voided| plan::rewind(&shard, at(9002, 10), held, voided);
    assert_eq!(rewound(Some(22), None), Some(at(22, 10)));
    assert_eq!(rewound(Some(22), Some(47)), Some(at(42, 10)));
    assert_eq!(rewound(None, None), Some(at(-8, 10)));
    assert_eq!(rewound(Some(9002), None), None);
}

#[test]
fn a_skip_is_void_within_the_lap_that_it_ends_in() {
    let (rule, key) = (counting(1, 1, Some(9)).rule(), Key::new("s").unwrap());
    let void = |n| Void::skipped(rule, &rule.skip(key, at(5, 1), n).unwrap());
    let range = |n| void(n).map(|void| (void.first, void.last));
    assert_eq!([0, 4, 6].map(range), [None, Some((6, 9)), Some((1, 2))]);
}

#[test]
fn a_default_is_blank_however_a_catalog_spells_it() {
    for (sql, kind, expected) in [
        (
            "''::character varying",
            ColumnKind::Text,
            ColumnDefault::Blank,
        ),
        (
            "NULL::numeric(10,0)",
            ColumnKind::Integer,
            ColumnDefault::Blank,
        ),
        ("'0'::bigint", ColumnKind::Integer, ColumnDefault::Zero),
        ("0.00", ColumnKind::Integer, ColumnDefault::Zero),
    ] {
        assert_eq!(ColumnDefault::from_sql(Some(sql), kind), expected, "{sql}");
    }
    for sql in ["'0'::text", "'NULL'", "(''::text || 'x'::text)"] {
        let default = ColumnDefault::from_sql(Some(sql), ColumnKind::Text);
        assert_eq!(default, ColumnDefault::Value(sql.into()));
    }
}

#[test]
fn a_unique_index_must_tell_the_counters_apart() {
    let source = Source {
        column: "n".into(),
        scope_column: Some("t".into()),
        date_column: Some("d".into()),
        attached: true,
        ..Source::default()
    };
    let column = |(name, kind): (&str, _)| Column {
        name: name.into(),
        kind,
        ..Column::default()
    };
    let kinds = [
        ("n", ColumnKind::Text),
        ("t", ColumnKind::Text),
        ("d", ColumnKind::Date),
    ];
    for (format, index, notices) in [
        ("A{YY}-{n}", "n", None),
        ("A{YY}-{n}", "t n", Some(0)),
        ("A{YY}-{n}", "t", Some(1)),
        ("{scope}-{YY}-{n}", "n", Some(0)),
        ("", "t n", None),
        ("", "t d n", Some(0)),
    ] {
        let table = Table {
            columns: kinds.map(column).into(),
            unique: vec![index.split(' ').map(String::from).collect()],
            ..Table::default()
        };
        let series = define(&change(format, "yearly")).unwrap();
        let checked = check_attachment((&source, &series), &table, &[], &[]);
        assert_eq!(checked.ok().map(|it| it.len()), notices, "{format} {index}");
    }
}
