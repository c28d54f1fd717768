use std::collections::BTreeSet;

use fastrand::Rng;
use serialno_core::{Audit, Counter, Definition, Mode, Problem};

type Report = Vec<(String, Problem, i64, i64, u64)>;

/// The findings, and how many passes they took.
fn audit(
    series: &Definition,
    counters: &[(&str, i64)],
    rows: &[(&str, i64)],
    budget: usize,
) -> (Report, u32) {
    let (mut audit, mut report) = (Audit::new(series, budget), Report::new());
    for passes in 1.. {
        for &(key, current_no) in counters {
            audit.counter(
                key,
                Counter {
                    current_no,
                    step: series.step,
                },
            );
        }
        for &(key, number) in rows {
            audit.row(key, number);
        }
        if !audit.finish_pass(|f| report.push((f.key.into(), f.problem, f.first, f.last, f.count)))
        {
            return (report, passes);
        }
    }
    unreachable!()
}

#[test]
fn each_problem_is_reported_with_its_range() {
    let mut series = Definition {
        start: 2,
        step: 10,
        ..Definition::new("s").unwrap()
    };
    let counters = [("s:a", 72), ("s:b", 12), ("s:c", 2)];
    let rows = [
        ("s:a", 42),
        ("s:a", 12),
        ("s:a", 42),
        ("s:a", 82),
        ("s:a", i64::MAX),
        ("s:c", 2),
        ("s:d", 2),
    ];
    let expected: Report = [
        ("s:a", Problem::Gap, 2, 2, 1),
        ("s:a", Problem::Gap, 22, 32, 2),
        ("s:a", Problem::Repeat, 42, 42, 2),
        ("s:a", Problem::Gap, 52, 72, 3),
        ("s:a", Problem::Ahead, 82, i64::MAX, 2),
        ("s:b", Problem::Gap, 2, 12, 2),
    ]
    .map(|(key, problem, first, last, count)| (key.into(), problem, first, last, count))
    .into();
    assert_eq!(
        audit(&series, &counters, &rows, Audit::DEFAULT_BUDGET),
        (expected.clone(), 1)
    );

    series.mode = Mode::Concurrent;
    let but_gaps: Report = expected
        .into_iter()
        .filter(|f| f.1 != Problem::Gap)
        .collect();
    assert_eq!(
        audit(&series, &counters, &rows, Audit::DEFAULT_BUDGET).0,
        but_gaps
    );
}

#[test]
fn little_memory_takes_more_passes_to_the_same_findings() {
    let series = Definition::new("s").unwrap();
    let keys = ["s", "s:a", "s:b", "s:c", "s:d"];
    let mut rng = Rng::with_seed(1);
    let mut most_passes = 0;
    for _ in 0..300 {
        let mut counters = keys.map(|key| (key, rng.i64(0..1500))).to_vec();
        counters.retain(|_| rng.bool());
        let rows: Vec<_> = (0..rng.usize(..200))
            .map(|_| (keys[rng.usize(1..5)], rng.i64(1..1500)))
            .collect();
        let (report, _) = audit(&series, &counters, &rows, Audit::DEFAULT_BUDGET);
        let (in_passes, passes) = audit(&series, &counters, &rows, rng.usize(..3000));
        assert_eq!(in_passes, report);
        most_passes = most_passes.max(passes);

        for &(key, last) in &counters {
            let held: BTreeSet<i64> = rows.iter().filter(|r| r.0 == key).map(|r| r.1).collect();
            let gaps = report.iter().filter(|f| f.0 == key && f.1 == Problem::Gap);
            assert!(
                gaps.flat_map(|f| f.2..=f.3)
                    .eq((1..=last).filter(|n| !held.contains(n)))
            );
        }
        let extra: u64 = report
            .iter()
            .filter(|f| f.1 == Problem::Repeat)
            .map(|f| f.4 - 1)
            .sum();
        assert_eq!(
            extra as usize,
            rows.len() - rows.iter().collect::<BTreeSet<_>>().len()
        );
    }
    assert!(most_passes > 10);
}
