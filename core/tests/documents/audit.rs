use std::collections::BTreeSet;

use fastrand::Rng;
use serialno_core::plan::Void;
use serialno_core::{
    Audit, Counter, Date, Definition, Edition, Format, Locator, Mode, Reset, Source, SourceRow,
    Value,
};

/// What a database holds. Keys are `s:<scope>`, and every row is due.
#[derive(Clone, Default)]
struct Books {
    counters: Vec<(&'static str, i64)>,
    voids: Vec<(&'static str, i64, i64, &'static str)>,
    rows: Vec<(Source, &'static str, String, Option<Date>)>,
}

impl Books {
    fn at(key: &'static str, current_no: i64) -> Self {
        Self {
            counters: vec![(key, current_no)],
            ..Self::default()
        }
    }

    fn with(mut self, source: &Source, scope: &'static str, texts: &[&str]) -> Self {
        let row = |text: &&str| (source.clone(), scope, text.to_string(), None);
        self.rows.extend(texts.iter().map(row));
        self
    }

    fn audit(&self, series: &Definition) -> Vec<String> {
        self.audit_on(Edition::Extension, series, Audit::DEFAULT_BUDGET)
            .0
    }

    /// The findings, and how many passes they took.
    fn audit_on(&self, edition: Edition, series: &Definition, budget: usize) -> (Vec<String>, u32) {
        let mut audit = Audit::new(series, Locator::new(series, 2027), edition, budget);
        let (mut report, step) = (Vec::new(), series.step);
        for passes in 1.. {
            for &(key, current_no) in &self.counters {
                audit.counter(key, Counter { current_no, step });
            }
            for &(key, first, last, reason) in &self.voids {
                let reason = reason.into();
                audit.void(
                    key,
                    Void {
                        first,
                        last,
                        reason,
                    },
                );
            }
            for &(ref source, scope, ref text, date) in &self.rows {
                let (value, due) = (Some(Value::Text(text)), true);
                audit.row(
                    source,
                    SourceRow {
                        value,
                        scope,
                        date,
                        due,
                    },
                );
            }
            if !audit.finish_pass(|f| {
                let numbers = f.numbers.map_or("-".into(), |(a, b)| format!("{a} {b}"));
                let (problem, reason) = (f.problem.as_str(), f.reason.unwrap_or(""));
                let line = format!("{} {problem} {numbers} {} {reason}", f.key, f.count);
                report.push(line.trim_end().to_owned());
            }) {
                return (report, passes);
            }
        }
        unreachable!()
    }
}

fn series(formats: &[&str]) -> Definition {
    let mut past_formats: Vec<_> = formats.iter().map(|it| Format::new(it).unwrap()).collect();
    Definition {
        format: past_formats.pop(),
        past_formats,
        ..Definition::new("s").unwrap()
    }
}

fn plain() -> Source {
    Source::default()
}

#[test]
fn each_problem_is_reported_with_its_range() {
    let mut series = Definition {
        start: 2,
        step: 10,
        ..series(&[])
    };
    let mut books = Books::default()
        .with(
            &plain(),
            "a",
            &["42", "12", "42", "82", "9223372036854775807"],
        )
        .with(&plain(), "c", &["2", "", "  ", "DRAFT"])
        .with(&plain(), "d", &["2"]);
    books.counters = vec![("s:a", 72), ("s:b", 12), ("s:c", 2)];
    let mut expected = vec![
        "s:a gap 2 2 1",
        "s:a gap 22 32 2",
        "s:a repeat 42 42 2",
        "s:a gap 52 72 3",
        "s:a ahead 82 9223372036854775807 2",
        "s:b gap 2 12 2",
        "s:c unnumbered - 2",
    ];
    assert_eq!(books.audit(&series), expected);

    series.mode = Mode::Concurrent;
    expected.retain(|line| !line.contains("gap"));
    assert_eq!(books.audit(&series), expected);
    expected.push("s:d ahead 2 2 1");
    assert_eq!(books.audit_on(Edition::MySql, &series, 1 << 20).0, expected);
}

#[test]
fn raising_the_start_hides_no_gap() {
    let series = Definition {
        start: 100,
        ..series(&[])
    };
    let books = Books::at("s", 5).with(&plain(), "", &["2", "4"]);
    assert_eq!(books.audit(&series), ["s gap 3 3 1", "s gap 5 5 1"]);
}

#[test]
fn voids_explain_the_part_of_a_gap_that_they_cover() {
    let mut books = Books::at("s", 12).with(&plain(), "", &["1", "6"]);
    books.voids = vec![
        ("s", 3, 7, "lost"),
        ("s", 4, 9, "torn"),
        ("s", 8, 8, "again"),
    ];
    let mut expected = vec![
        "s gap 2 2 1",
        "s void 3 5 3 lost",
        "s void 7 7 1 lost",
        "s void 8 9 2 torn",
        "s gap 10 12 3",
    ];
    let mut series = series(&[]);
    assert_eq!(books.audit(&series), expected);
    series.mode = Mode::Concurrent;
    expected.retain(|line| line.contains("void"));
    assert_eq!(books.audit(&series), expected);
}

#[test]
fn a_number_repeats_unless_its_texts_show_different_periods() {
    let series = series(&["ZK-{YYYY}{MM}-{n:3}", "Y{YY}-{n}", "M{MM}-{n}", "N{n}"]);
    for (texts, rows) in [
        (&["ZK-202701-001", "ZK-202702-001"][..], 0),
        (&["ZK-202701-001", "Y26-1"], 0),
        (&["ZK-202701-001", "ZK-202701-1", "ZK-202702-001"], 2),
        (&["ZK-202701-001", "ZK-202702-001", "Y27-1", "Y26-1"], 3),
        (&["ZK-202701-001", "ZK-202702-001", "N1"], 3),
        (&["M01-1", "M02-1"], 2),
    ] {
        let expected = (rows > 0).then(|| format!("s repeat 1 1 {rows}"));
        let books = Books::at("s", 1).with(&plain(), "", texts);
        assert_eq!(books.audit(&series), expected.as_slice(), "{texts:?}");
    }
}

#[test]
fn copies_can_be_ahead_and_never_repeat() {
    let log = Source {
        copies: true,
        ..plain()
    };
    let books = Books::at("s", 2).with(&plain(), "", &["1", "2", "2"]);
    let books = books.with(&log, "", &["1", "1", "2", "3"]);
    let expected = ["s repeat 2 2 2", "s ahead 3 3 1"];
    assert_eq!(books.audit(&series(&[])), expected);
}

#[test]
fn rows_dated_before_a_lower_number_are_out_of_order() {
    for (chronological, expected) in [
        (true, &["s out_of_order 3 4 2", "s out_of_order 7 7 1"][..]),
        (false, &[]),
    ] {
        let source = Source {
            chronological,
            ..plain()
        };
        let mut books = Books::at("s", 7);
        for (number, day) in (1..).zip([1, 5, 2, 3, 5, 6, 4]) {
            let date = Date::new(2027, 1, day).ok();
            (books.rows).push((source.clone(), "", number.to_string(), date));
        }
        assert_eq!(books.audit(&series(&[])), expected);
    }
}

#[test]
fn an_unnumbered_row_is_shown_with_as_much_of_its_key_as_it_has() {
    let series = Definition {
        reset: Reset::Yearly,
        ..series(&[])
    };
    let fixed = Source {
        scope: Some("acme".into()),
        ..plain()
    };
    let mut books = Books::default().with(&plain(), "a", &[""]);
    (books.rows).push((fixed, "", String::new(), Date::new(2027, 1, 1).ok()));
    let expected = ["s:a unnumbered - 1", "s:acme:2027 unnumbered - 1"];
    assert_eq!(books.audit(&series), expected);
}

#[test]
fn little_memory_takes_more_passes_to_the_same_findings() {
    let series = series(&[]);
    let keys = ["s", "s:a", "s:b", "s:c", "s:d"];
    let source = Source {
        chronological: true,
        ..plain()
    };
    let mut rng = Rng::with_seed(1);
    let mut most_passes = 0;
    for _ in 0..300 {
        let mut books = Books {
            counters: keys.map(|key| (key, rng.i64(0..1500))).to_vec(),
            voids: vec![("s:d", rng.i64(0..700), rng.i64(700..1500), "why")],
            rows: Vec::new(),
        };
        books.counters.retain(|_| rng.bool());
        let rows: Vec<_> = (0..rng.usize(..200))
            .map(|_| (keys[rng.usize(1..5)], rng.i64(1..1500)))
            .collect();
        for &(key, number) in &rows {
            let date = Date::new(2027, 1, rng.i32(1..4)).ok();
            (books.rows).push((source.clone(), &key[2..], number.to_string(), date));
        }
        let books = books.with(&source, "b", &["", ""]);
        let report = books.audit(&series);
        let (in_passes, passes) = books.audit_on(Edition::Extension, &series, rng.usize(..3000));
        assert_eq!(in_passes, report);
        most_passes = most_passes.max(passes);

        let lines: Vec<Vec<&str>> = report.iter().map(|it| it.split(' ').collect()).collect();
        let number = |text: &str| text.parse::<i64>().unwrap();
        for &(key, last) in &books.counters {
            let held: BTreeSet<i64> = rows.iter().filter(|r| r.0 == key).map(|r| r.1).collect();
            let missing = (lines.iter()).filter(|f| f[0] == key && ["gap", "void"].contains(&f[1]));
            assert!(
                (missing.flat_map(|f| number(f[2])..=number(f[3])))
                    .eq((1..=last).filter(|n| !held.contains(n)))
            );
        }
        let repeats = lines.iter().filter(|f| f[1] == "repeat");
        assert_eq!(
            repeats.map(|f| number(f[4]) - 1).sum::<i64>() as usize,
            rows.len() - rows.iter().collect::<BTreeSet<_>>().len()
        );
    }
    assert!(most_passes > 10);
}
