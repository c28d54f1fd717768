//! A series' counters held against the rows of its sources, which come in any order.
//!
//! Each counter's numbers are ticked off in a sparse bitmap, so nothing is sorted and ten million
//! rows need a few megabytes. Rows too scattered for the memory allowed are audited in several
//! passes, each over one stretch of the order of keys and numbers.

mod eras;
mod tally;
mod walk;

use std::str::FromStr;

use foldhash::HashMap;

use crate::plan::{Void, zero_is_blank};
use crate::{Counter, Date, Definition, Edition, Error, Locator, Result, Source, Value};
use eras::Eras;
use tally::{Holder, Tally, block_of};
use walk::{Progress, Walk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Numbers that a gapless counter issued and no row holds. `count` is how many.
    Gap,
    /// One number in several rows. `count` is how many rows.
    Repeat,
    /// Numbers in rows that the counter has yet to issue. `count` is how many.
    Ahead,
    /// Rows that are due for a number and have none. `count` is how many.
    Unnumbered,
    /// Numbers in rows dated before the row of a lower number. `count` is how many.
    OutOfOrder,
    /// Numbers that no row holds, for a recorded reason. `count` is how many.
    Void,
}

impl Problem {
    const ALL: [Self; 6] = [
        Self::Gap,
        Self::Repeat,
        Self::Ahead,
        Self::Unnumbered,
        Self::OutOfOrder,
        Self::Void,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Gap => "gap",
            Self::Repeat => "repeat",
            Self::Ahead => "ahead",
            Self::Unnumbered => "unnumbered",
            Self::OutOfOrder => "out_of_order",
            Self::Void => "void",
        }
    }

    /// Whether somebody has to act. A void is only shown.
    pub fn is_finding(self) -> bool {
        self != Self::Void
    }
}

impl FromStr for Problem {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|it| it.as_str() == text);
        found.ok_or_else(|| {
            Error::invalid(
                format!("unknown audit finding \"{text:.40}\""),
                "Use a serialno command as new as the database's installation.",
            )
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finding<'a> {
    pub key: &'a str,
    pub problem: Problem,
    /// The first and the last number. Unnumbered rows have none.
    pub numbers: Option<(i64, i64)>,
    pub count: u64,
    /// Why the numbers are void.
    pub reason: Option<&'a str>,
}

/// What is read of a source's row.
#[derive(Clone, Copy, Debug, Default)]
pub struct SourceRow<'a> {
    pub value: Option<Value<'a>>,
    /// Empty where the source has no scope column or the row has null there.
    pub scope: &'a str,
    pub date: Option<Date>,
    /// Whether the source is attached and the row meets [`crate::plan::due_rows`].
    pub due: bool,
}

/// An audit of one series. Give it every counter, void and row, call [`Audit::finish_pass`], and do
/// so again over the same data for as long as that returns true.
pub struct Audit<'a> {
    series: &'a Definition,
    locator: Locator<'a>,
    eras: Eras,
    /// Where a key without a counter stands, if its first use would not read the sources.
    unborn: Option<Counter>,
    pass: Pass,
    progress: Progress,
}

/// A key and a block of its numbers.
type Position = (String, i64);

/// What is known of the positions from `from` up to, but not including, `until`.
#[derive(Default)]
struct Pass {
    tallies: HashMap<String, Tally>,
    from: Option<Position>,
    until: Option<Position>,
    budget: usize,
    bytes: usize,
}

impl<'a> Audit<'a> {
    pub const DEFAULT_BUDGET: usize = 64 << 20;

    /// `locator` is one of `series`, and `budget` roughly the most memory to use, in bytes.
    pub fn new(
        series: &'a Definition,
        locator: Locator<'a>,
        edition: Edition,
        budget: usize,
    ) -> Self {
        let step = series.step;
        let before_start = series.start.checked_sub(step);
        Self {
            series,
            locator,
            eras: Eras::new(series.year_starts),
            unborn: (before_start.filter(|_| !edition.reads_sources_at_first_use()))
                .map(|current_no| Counter { current_no, step }),
            pass: Pass {
                budget,
                ..Pass::default()
            },
            progress: Progress::default(),
        }
    }

    /// Notes a counter. Given twice, it is at the higher number.
    pub fn counter(&mut self, key: &str, counter: Counter) {
        self.pass.note(key, None, |tally| {
            if (tally.counter).is_none_or(|known| known.current_no < counter.current_no) {
                tally.counter = Some(counter);
            }
        });
    }

    pub fn void(&mut self, key: &str, void: Void) {
        self.pass.note(key, None, |tally| tally.voids.push(void));
    }

    /// Notes a row that meets [`Source::counted_rows`], whatever it holds.
    #[inline]
    pub fn row(&mut self, source: &Source, row: SourceRow) {
        let scope = source.scope.as_deref().unwrap_or(row.scope);
        let blank = |value: &Value| value.is_blank(zero_is_blank([self.series]));
        let Some(value) = row.value.filter(|value| !blank(value)) else {
            if row.due {
                self.unnumbered(scope, row.date);
            }
            return;
        };
        let Some((key, number, stamp)) = self.locator.locate_stamped(value, scope, row.date) else {
            return;
        };
        let holder = Holder {
            era: (!source.copies).then(|| self.eras.of(stamp)),
            day: row.date.filter(|_| source.chronological),
        };
        (self.pass).note(key, Some(block_of(number)), |tally| {
            tally.tick(number, holder)
        });
    }

    fn unnumbered(&mut self, scope: &str, date: Option<Date>) {
        let key = self.locator.key_for(scope, date).or_else(|| {
            let mut undated = String::new();
            self.series.write_key(scope, None, &mut undated).ok()?;
            Some(undated)
        });
        let key = key.as_ref().unwrap_or(&self.series.name);
        self.pass.note(key, None, |tally| tally.unnumbered += 1);
    }

    /// Reports this pass's findings, in order of key. Returns whether another pass is needed.
    pub fn finish_pass(&mut self, mut report: impl FnMut(Finding)) -> bool {
        let pass = &mut self.pass;
        let mut tallies: Vec<_> = pass.tallies.drain().collect();
        tallies.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for (key, mut tally) in tallies {
            tally.separate_voids();
            let mut walk = Walk {
                series: self.series,
                key: &key,
                counter: tally.counter.or(self.unborn),
                tally: &tally,
                eras: &self.eras,
                progress: &mut self.progress,
                report: &mut report,
            };
            walk.numbers();
            if pass.until.as_ref().is_none_or(|(until, _)| key != *until) {
                walk.conclude();
            }
        }
        pass.bytes = 0;
        pass.from = pass.until.take();
        pass.from.is_some()
    }
}

impl Pass {
    /// Changes the tally of `key`, if this pass covers that block of it or, with None, any.
    #[inline]
    fn note(&mut self, key: &str, block: Option<i64>, change: impl FnOnce(&mut Tally)) {
        let (lowest, highest) = (block.unwrap_or(i64::MIN), block.unwrap_or(i64::MAX));
        if (self.from.as_ref()).is_some_and(|from| (key, highest) < (&from.0, from.1))
            || (self.until.as_ref()).is_some_and(|until| (key, lowest) >= (&until.0, until.1))
        {
            return;
        }
        let (weight, tally) = match self.tallies.get_mut(key) {
            Some(tally) => (tally.bytes(), tally),
            None => (0, self.tallies.entry(key.to_owned()).or_default()),
        };
        change(tally);
        let growth = tally.bytes() - weight;
        self.bytes += growth;
        if growth > 0 && self.bytes > self.budget {
            self.halve();
        }
    }

    /// Leaves the later half of what it holds to the next pass.
    #[cold]
    fn halve(&mut self) {
        let mut positions: Vec<(&str, i64)> = Vec::new();
        for (key, tally) in &self.tallies {
            let before = positions.len();
            positions.extend(tally.blocks().map(|block| (key.as_str(), block)));
            positions.extend((positions.len() == before).then_some((key.as_str(), i64::MIN)));
        }
        positions.sort_unstable();
        positions.dedup();
        if positions.len() < 2 {
            return;
        }
        let (key, block) = positions[positions.len() / 2];
        let until = key.to_owned();
        (self.tallies).retain(|key, _| (key, i64::MIN) < (&until, block));
        if let Some(tally) = self.tallies.get_mut(&until) {
            tally.keep_below(block);
        }
        self.bytes = self.tallies.values().map(Tally::bytes).sum();
        self.until = Some((until, block));
    }
}
