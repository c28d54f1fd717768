//! Choosing, sizing and measuring cases.

use crate::report::{Cells, Row, Samples, Target};
use std::cell::{LazyCell, RefCell};
use std::time::{Duration, Instant};

/// One run of the benchmarks.
pub struct Bench {
    words: Vec<String>,
    smoke: bool,
    rounds: u64,
    rows: RefCell<Vec<Row>>,
}

/// A case that was chosen to run. It becomes one row of the table.
pub struct Case<'a> {
    bench: &'a Bench,
    name: String,
}

impl Bench {
    pub fn new(words: Vec<String>, smoke: bool, rounds: u64) -> Self {
        let rows = RefCell::default();
        Self {
            words,
            smoke,
            rounds,
            rows,
        }
    }

    /// The case of this name, unless the filter leaves it out. Start its servers only after this.
    pub fn case(&self, name: &str) -> Option<Case<'_>> {
        let chosen = self.words.iter().all(|word| name.contains(word));
        chosen.then(|| {
            eprintln!("{name}");
            let name = name.to_owned();
            Case { bench: self, name }
        })
    }

    /// `full`, or a hundredth of it in a smoke run.
    pub fn size(&self, full: u64) -> u64 {
        if self.smoke { full.div_ceil(100) } else { full }
    }

    /// How long one sample of a steady load lasts.
    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.size(2000))
    }

    /// The milliseconds that one call of `work` takes, over a short while.
    pub fn mean_time(&self, work: impl Fn()) -> f64 {
        let (mut total, mut calls) = (0.0, 0.0);
        while calls == 0.0 || total < self.duration().as_secs_f64() * 1000.0 / 40.0 {
            total += milliseconds(&work);
            calls += 1.0;
        }
        total / calls
    }

    /// Compares the milliseconds that something takes on a large input and on a tenth of it.
    pub fn beside_a_tenth<T>(
        &self,
        name: &str,
        inputs: &LazyCell<[T; 2], impl FnOnce() -> [T; 2]>,
        time: impl Fn(&T) -> f64,
    ) {
        if let Some(case) = self.case(name) {
            let [large, small] = &**inputs;
            let tenth = "a tenth of the input";
            case.compare("ms", Target::None, || time(large), tenth, || time(small));
        }
    }

    pub fn into_rows(self) -> Vec<Cells> {
        self.rows.borrow().iter().map(Row::cells).collect()
    }

    fn rounds(&self) -> u64 {
        self.size(self.rounds)
    }
}

impl Case<'_> {
    /// Samples serialno and its baseline in turn. `target` is for the ratio of their medians.
    pub fn compare(
        self,
        unit: &'static str,
        target: Target,
        mut serialno: impl FnMut() -> f64,
        baseline_name: &str,
        mut baseline: impl FnMut() -> f64,
    ) {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for round in 0..self.bench.rounds() {
            // Each goes first in turn, so neither always inherits the other's dirty pages.
            if round % 2 == 0 {
                theirs.push(baseline());
                ours.push(serialno());
            } else {
                ours.push(serialno());
                theirs.push(baseline());
            }
        }
        let baseline = (baseline_name.to_owned(), Samples::new(theirs));
        self.record(unit, target, ours, Some(baseline));
    }

    /// Samples a figure that has no baseline. `target` is for its median.
    pub fn measure(self, unit: &'static str, target: Target, mut serialno: impl FnMut() -> f64) {
        let samples = (0..self.bench.rounds()).map(|_| serialno()).collect();
        self.record(unit, target, samples, None);
    }

    fn record(
        self,
        unit: &'static str,
        target: Target,
        samples: Vec<f64>,
        baseline: Option<(String, Samples)>,
    ) {
        let row = Row {
            case: self.name,
            unit,
            target,
            serialno: Samples::new(samples),
            baseline,
        };
        eprintln!("    {}", row.cells()[1..].join("  "));
        self.bench.rows.borrow_mut().push(row);
    }
}

/// The rate of `work`, which does `count` things.
pub fn per_second(count: u64, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    count as f64 / start.elapsed().as_secs_f64()
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}
