//! Finding gaps, repeats and numbers ahead of their counter, among rows in any order.
//!
//! Each counter's numbers are ticked off in a sparse bitmap, so nothing is sorted and ten million
//! rows need a few megabytes. Rows too scattered for the memory allowed are audited in several
//! passes, each over one stretch of the order of keys and numbers.

use foldhash::HashMap;

use crate::{Counter, Definition, Mode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Numbers that a gapless counter issued and no row holds. `count` is how many.
    Gap,
    /// One number in several rows. `count` is how many rows.
    Repeat,
    /// Numbers in rows that the counter has yet to issue. `count` is how many.
    Ahead,
}

impl Problem {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Gap => "gap",
            Self::Repeat => "repeat",
            Self::Ahead => "ahead",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finding<'a> {
    pub key: &'a str,
    pub problem: Problem,
    pub first: i64,
    pub last: i64,
    pub count: u64,
}

const BLOCK: i64 = 256;
/// What the parts of a pass weigh in bytes, with their share of a hash table's slack.
const BLOCK_BYTES: usize = 96;
const REPEAT_BYTES: usize = 40;
const KEY_BYTES: usize = 400;

/// The numbers of one counter, within the current pass.
#[derive(Default)]
struct Tally {
    counter: Option<Counter>,
    blocks: HashMap<i64, [u64; BLOCK as usize / 64]>,
    /// How many rows beyond the first hold a number.
    repeats: HashMap<i64, u64>,
}

/// A key and a block of its numbers.
type Position = (String, i64);

/// How far the numbers of one counter have been reported. It carries over from pass to pass.
#[derive(Clone, Copy, Default)]
struct Progress {
    previous: Option<i64>,
    /// The first and last number ahead of the counter, and how many there are.
    ahead: Option<(i64, i64, u64)>,
}

/// An audit of one series. Give it every counter and every row, call [`Audit::finish_pass`], and
/// do so again over the same data for as long as that returns true.
pub struct Audit {
    start: i64,
    step: i64,
    max: i64,
    gapless: bool,
    budget: usize,
    bytes: usize,
    tallies: HashMap<String, Tally>,
    /// This pass covers the positions from `from` up to, but not including, `until`.
    from: Option<Position>,
    until: Option<Position>,
    progress: Progress,
}

impl Audit {
    pub const DEFAULT_BUDGET: usize = 64 << 20;

    /// `budget` is roughly the most memory to use, in bytes.
    pub fn new(series: &Definition, budget: usize) -> Self {
        Self {
            start: series.start,
            step: series.step,
            max: series.rule().max,
            gapless: series.mode == Mode::Gapless,
            budget,
            bytes: 0,
            tallies: HashMap::default(),
            from: None,
            until: None,
            progress: Progress::default(),
        }
    }

    /// Notes a counter. Given twice, it is at the higher number.
    pub fn counter(&mut self, key: &str, counter: Counter) {
        let before = self
            .from
            .as_ref()
            .is_some_and(|(from, _)| key < from.as_str());
        if before || self.is_past((key, i64::MIN)) {
            return;
        }
        let known = &mut self.tally(key).counter;
        if known.is_none_or(|known| known.current_no < counter.current_no) {
            *known = Some(counter);
        }
        self.keep_to_budget();
    }

    /// Notes a number that a row holds.
    #[inline]
    pub fn row(&mut self, key: &str, number: i64) {
        let (block, bit) = (number.div_euclid(BLOCK), number.rem_euclid(BLOCK) as usize);
        let before = (self.from.as_ref()).is_some_and(|from| (key, block) < (&from.0, from.1));
        if before || self.is_past((key, block)) {
            return;
        }
        let tally = match self.tallies.get_mut(key) {
            Some(tally) => tally,
            None => self.tally(key),
        };
        let weight = tally.bytes();
        let word = &mut tally.blocks.entry(block).or_default()[bit / 64];
        if *word & (1 << (bit % 64)) != 0 {
            *tally.repeats.entry(number).or_default() += 1;
        }
        *word |= 1 << (bit % 64);
        self.bytes += tally.bytes() - weight;
        self.keep_to_budget();
    }

    /// Reports this pass's findings, in order of key. Returns whether another pass is needed.
    pub fn finish_pass(&mut self, mut report: impl FnMut(Finding)) -> bool {
        let mut tallies: Vec<_> = self.tallies.drain().collect();
        tallies.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for (key, tally) in &tallies {
            let mut report = |problem, first, last, count| {
                report(Finding {
                    key,
                    problem,
                    first,
                    last,
                    count,
                });
            };
            self.walk(tally, &mut report);
            if self.until.as_ref().is_none_or(|(until, _)| key != until) {
                self.conclude(tally.counter, &mut report);
            }
        }
        self.bytes = 0;
        self.from = self.until.take();
        self.from.is_some()
    }

    fn walk(&mut self, tally: &Tally, report: &mut impl FnMut(Problem, i64, i64, u64)) {
        let mut blocks: Vec<_> = tally.blocks.iter().collect();
        blocks.sort_unstable_by_key(|(block, _)| **block);
        for number in blocks
            .into_iter()
            .flat_map(|(block, words)| numbers(*block, *words))
        {
            if tally
                .counter
                .is_some_and(|counter| number > counter.current_no)
            {
                let (first, _, count) = self.progress.ahead.unwrap_or((number, number, 0));
                self.progress.ahead = Some((first, number, count + 1));
            } else {
                self.gap_up_to(i128::from(number) - 1, tally.counter, report);
                self.progress.previous = Some(number);
            }
            if let Some(extra) = tally.repeats.get(&number) {
                report(Problem::Repeat, number, number, extra + 1);
            }
        }
    }

    fn conclude(
        &mut self,
        counter: Option<Counter>,
        report: &mut impl FnMut(Problem, i64, i64, u64),
    ) {
        if let Some(last) = counter {
            self.gap_up_to(last.current_no.into(), counter, report);
        }
        if let Some((first, last, count)) = std::mem::take(&mut self.progress).ahead {
            report(Problem::Ahead, first, last, count);
        }
    }

    /// Reports the numbers that the counter would issue after the previous one, up to `limit`.
    #[inline]
    fn gap_up_to(
        &self,
        limit: i128,
        counter: Option<Counter>,
        report: &mut impl FnMut(Problem, i64, i64, u64),
    ) {
        let step = i128::from(counter.map_or(self.step, |counter| counter.step));
        let start = i128::from(self.start);
        let first = (self.progress.previous).map_or(start, |previous| i128::from(previous) + step);
        let (first, limit) = (first.max(start), limit.min(self.max.into()));
        if self.gapless && step > 0 && first <= limit {
            let steps = (limit - first) / step;
            let last = first + steps * step;
            report(
                Problem::Gap,
                first as i64,
                last as i64,
                (steps as u64).saturating_add(1),
            );
        }
    }

    #[inline]
    fn is_past(&self, position: (&str, i64)) -> bool {
        (self.until.as_ref()).is_some_and(|until| position >= (&until.0, until.1))
    }

    fn tally(&mut self, key: &str) -> &mut Tally {
        self.tallies.entry(key.to_owned()).or_insert_with(|| {
            self.bytes += KEY_BYTES;
            Tally::default()
        })
    }

    #[inline]
    fn keep_to_budget(&mut self) {
        if self.bytes > self.budget {
            self.halve();
        }
    }

    /// Leaves the later half of what this pass holds to the next.
    #[cold]
    fn halve(&mut self) {
        let mut positions: Vec<(&str, i64)> = Vec::new();
        for (key, tally) in &self.tallies {
            positions.extend(tally.blocks.keys().map(|&block| (key.as_str(), block)));
            positions.extend(tally.blocks.is_empty().then_some((key.as_str(), i64::MIN)));
        }
        if positions.len() < 2 {
            return;
        }
        let middle = positions.len() / 2;
        let (key, block) = *positions.select_nth_unstable(middle).1;
        let until = key.to_owned();
        self.tallies
            .retain(|key, _| (key, i64::MIN) < (&until, block));
        if let Some(tally) = self.tallies.get_mut(&until) {
            tally.blocks.retain(|&kept, _| kept < block);
            tally
                .repeats
                .retain(|number, _| number.div_euclid(BLOCK) < block);
            tally.blocks.shrink_to_fit();
            tally.repeats.shrink_to_fit();
        }
        self.bytes = self
            .tallies
            .values()
            .map(|tally| KEY_BYTES + tally.bytes())
            .sum();
        self.until = Some((until, block));
    }
}

impl Tally {
    #[inline]
    fn bytes(&self) -> usize {
        self.blocks.len() * BLOCK_BYTES + self.repeats.len() * REPEAT_BYTES
    }
}

/// The numbers that are ticked off in a block, in order.
fn numbers(block: i64, words: [u64; BLOCK as usize / 64]) -> impl Iterator<Item = i64> {
    (0..).zip(words).flat_map(move |(index, mut word)| {
        std::iter::from_fn(move || {
            let bit = (word != 0).then(|| i64::from(word.trailing_zeros()))?;
            word &= word - 1;
            Some(block * BLOCK + index * 64 + bit)
        })
    })
}
