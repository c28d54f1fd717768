//! Reading and moving counters. Whatever writes is called within a transaction.

use std::collections::{BTreeMap, BTreeSet};

use serialno_core::plan::{self, Highest, KeyRange, Listing, Occasion, Void, rule_of};
use serialno_core::{Counter, Definition, Key, Mode};

use super::Session;
use super::dialect::Lock;
use crate::engine::records::{self, ROWS_PER_WRITE, Voided};
use crate::engine::stored::{self, Keys};
use crate::engine::{CounterRow, Each};
use crate::error::{Error, Result};

pub type Counters = BTreeMap<String, Counter>;

impl Session<'_> {
    /// Gives `each` the counters in the order of their keys.
    pub(super) fn each_counter(
        &mut self,
        keys: Keys,
        lock: Lock,
        mut each: impl FnMut(Key, Counter) -> Result<()>,
    ) -> Result<()> {
        self.db
            .stream(self.dialect.select_counters(keys, None, lock), |row| {
                let (current_no, step) = (row.get(1)?, row.get(2)?);
                each(
                    Key::new(row.text(0).unwrap_or(""))?,
                    Counter { current_no, step },
                )
            })
    }

    pub(super) fn counters(&mut self, keys: Keys, lock: Lock) -> Result<Counters> {
        let query = self.dialect.select_counters(keys, None, lock);
        Ok(stored::counters(self.db, &query)?.into_iter().collect())
    }

    /// Locks the series `name` so that its counters can be moved, and gives it if it is defined.
    ///
    /// A gapless counter's own row holds its callers off. Callers in lanes pass that row by.
    pub(super) fn hold_series(&mut self, name: &str) -> Result<Option<Definition>> {
        let mut lock =
            |lock| Ok::<_, Error>(self.dialect.series(self.db, Some(name), lock)?.remove(name));
        let has_lanes = |series: &Option<Definition>| {
            series.as_ref().is_some_and(|it| it.mode != Mode::Gapless)
        };
        if !has_lanes(&lock(Lock::No)?) {
            let series = lock(Lock::Share)?;
            if !has_lanes(&series) {
                return Ok(series);
            }
        }
        lock(Lock::Update)
    }

    /// Locks counters whose series is held, and gives them as their next callers will find them.
    pub(super) fn hold_counters(
        &mut self,
        series: Option<&Definition>,
        keys: Keys,
    ) -> Result<Counters> {
        if series.is_some_and(|series| series.mode != Mode::Gapless) {
            self.run_all(self.dialect.empty_lanes(keys))?;
        }
        self.counters(keys, Lock::Update)
    }

    pub(super) fn write_counters(
        &mut self,
        counters: &[(String, Counter)],
        may_go_back: bool,
    ) -> Result<()> {
        let write = |rows| self.dialect.write_counters(rows, may_go_back);
        self.run_all(counters.chunks(ROWS_PER_WRITE).map(write).collect())
    }

    /// Stores each counter, unless this database's is further already.
    pub(super) fn raise(&mut self, counters: &[(String, Counter)]) -> Result<()> {
        let all = self.dialect.series(self.db, None, Lock::No)?;
        let mut in_lanes = Vec::new();
        let mut held = BTreeSet::new();
        for (key, _) in counters {
            let name = Key::new(key)?.series();
            if all.get(name).is_some_and(|it| it.mode != Mode::Gapless) {
                in_lanes.push(key.as_str());
                if held.insert(name) {
                    self.hold_series(name)?;
                }
            }
        }
        for keys in in_lanes.chunks(ROWS_PER_WRITE) {
            self.run_all(self.dialect.empty_lanes(Keys::Listed(keys)))?;
        }
        self.write_counters(counters, false)
    }

    pub(super) fn list(&mut self, only: Option<&str>, each: Each<CounterRow>) -> Result<()> {
        let all = self.dialect.series(self.db, None, Lock::No)?;
        let range = only.map(KeyRange::of_series);
        let keys = range.as_ref().map_or(Keys::All, Keys::Within);
        self.each_counter(keys, Lock::No, |key, counter| {
            let it = Listing::new(key, all.get(key.series()), counter);
            each(CounterRow {
                key: key.to_string(),
                series: it.series.map(str::to_owned),
                scope: it.scope.map(str::to_owned),
                period: it.period.map(|period| period.to_string()),
                mode: it.mode.to_string(),
                last: counter.current_no,
                remaining: it.remaining,
            })
        })
    }

    /// Locks `key`'s series and counter, and gives those that exist.
    pub(super) fn hold(&mut self, key: Key) -> Result<(Option<Definition>, Option<Counter>)> {
        let series = self.hold_series(key.series())?;
        series
            .iter()
            .try_for_each(|series| series.split(key).map(drop))?;
        let counters = self.hold_counters(series.as_ref(), Keys::Listed(&[key.as_str()]))?;
        Ok((series, counters.into_values().next()))
    }

    pub(super) fn advance(&mut self, key: Key, last: i64) -> Result<Option<i64>> {
        let (series, counter) = self.hold(key)?;
        let moved = rule_of(series.as_ref()).advance(key, counter, last)?;
        if let Some(moved) = moved {
            // A caller may have created the counter since it was missed.
            self.write_counters(&[(key.to_string(), moved)], false)?;
        }
        Ok(moved.or(counter).map(|counter| counter.current_no))
    }

    pub(super) fn skip(&mut self, n: u64, only: Option<&str>) -> Result<()> {
        let only = only.map(|name| name.trim_end_matches(' '));
        let all = self.dialect.series(self.db, only, Lock::Update)?;
        if let Some(name) = only.filter(|&name| !all.contains_key(name)) {
            return Err(Error::no_series(name));
        }
        let range = only.map(KeyRange::of_series);
        let keys = range.as_ref().map_or(Keys::All, Keys::Within);
        self.run_all(self.dialect.empty_lanes(keys))?;
        let (mut moved, mut voids) = (Vec::new(), Vec::new());
        self.each_counter(keys, Lock::Update, |key, counter| {
            let rule = rule_of(all.get(key.series()));
            let run = rule.skip(key, counter, n)?;
            voids.extend(Void::skipped(rule, &run).map(|void| Voided {
                key: key.to_string(),
                void,
                signed: None,
            }));
            moved.extend((!run.is_empty()).then(|| (key.to_string(), run.counter())));
            Ok(())
        })?;
        self.write_counters(&moved, true)?;
        records::add_voids(self.db, &voids)
    }

    /// The counters of `series` that are behind `highest`, as they should be. It locks nothing.
    pub(super) fn behind(
        &mut self,
        series: &Definition,
        highest: &Highest,
        occasion: Occasion,
    ) -> Result<Vec<(String, Counter)>> {
        if highest.is_empty() {
            return Ok(Vec::new());
        }
        let counters = self.counters(Keys::Within(&KeyRange::of_series(&series.name)), Lock::No)?;
        Ok(moves(series, highest, &counters, occasion))
    }

    /// Moves the counters of `series` past `highest`, and returns how many it moved or created.
    pub(super) fn catch_up(
        &mut self,
        series: &Definition,
        highest: &Highest,
        occasion: Occasion,
    ) -> Result<u64> {
        let moves = self.behind(series, highest, occasion)?;
        // A lane may hold numbers below its counter's row, so a sync empties those of every key.
        if occasion == Occasion::Asked && series.mode != Mode::Gapless && !highest.is_empty() {
            self.hold_series(&series.name)?;
            let keys = KeyRange::of_series(&series.name);
            self.run_all(self.dialect.empty_lanes(Keys::Within(&keys)))?;
        }
        if !moves.is_empty() {
            self.raise(&moves)?;
        }
        self.raise_latest_days(series, highest)?;
        Ok(moves.len() as u64)
    }

    /// Writes only the days that are behind, so that a deploy with nothing to do locks nothing.
    fn raise_latest_days(&mut self, series: &Definition, highest: &Highest) -> Result<()> {
        let mut days: BTreeMap<String, String> = highest
            .latest_days()
            .map(|(key, day)| (key.to_owned(), day.to_string()))
            .collect();
        if !days.is_empty() {
            let keys = KeyRange::of_series(&series.name);
            records::each_latest_day(self.db, Keys::Within(&keys), |(key, stored)| {
                if days.get(&key).is_some_and(|day| *day <= stored) {
                    days.remove(&key);
                }
                Ok(())
            })?;
        }
        records::raise_latest_days(self.db, &Vec::from_iter(days))
    }
}

/// Those of `counters` that are behind `highest` or missing, as they should be.
pub fn moves(
    series: &Definition,
    highest: &Highest,
    counters: &Counters,
    occasion: Occasion,
) -> Vec<(String, Counter)> {
    let moved = |(key, number): (&str, i64)| {
        let counter = plan::catch_up(series, counters.get(key).copied(), number, occasion)?;
        Some((key.to_owned(), counter))
    };
    highest.numbers().filter_map(moved).collect()
}
