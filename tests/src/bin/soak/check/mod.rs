//! The checker: it holds what clients were told against each other and against the database.

mod doubt;
#[cfg(test)]
mod tests;

use crate::log::{Entry, Outcome, State};
use crate::work::{Counter, Draw, Promise, Way};
use doubt::{Doubt, Hole};
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    Repeat,
    Gap,
    /// A number is below one that the counter should have passed by then.
    Behind,
    /// An acknowledged number or row is not in the database.
    Lost,
    /// A row that was rolled back is in the database.
    Revived,
    Hung,
    /// An error, an answer or a crash that no fault accounts for.
    Surprise,
}

#[derive(Debug)]
pub struct Finding {
    pub problem: Problem,
    pub evidence: String,
}

/// What is known of one counter's numbers.
#[derive(Default)]
struct Ledger<'a> {
    /// The numbers that nobody else may have.
    held: Vec<(i64, &'a Entry)>,
    doubts: Vec<Doubt>,
    /// From when on every caller must get more than which number.
    floors: Vec<(Duration, i64)>,
    /// The lowest number that each draw was given.
    drawn: Vec<(i64, &'a Entry)>,
}

#[derive(Default)]
struct Checker<'a> {
    ledgers: BTreeMap<Counter, Ledger<'a>>,
    findings: Vec<Finding>,
}

/// Every broken promise. A transaction that took over `patience` has hung.
pub fn check(log: &[Entry], state: &State, patience: Duration) -> Vec<Finding> {
    let mut checker = Checker::default();
    for entry in log {
        if entry.ended - entry.began > patience {
            checker.report(Problem::Hung, format!("{entry:?}"));
        }
        if entry.surprise.is_some() {
            checker.report(Problem::Surprise, format!("{entry:?}"));
        }
        checker.enter(entry, state);
    }
    for (counter, ledger) in std::mem::take(&mut checker.ledgers) {
        let last = state.counters.get(&counter.key()).copied().unwrap_or(0);
        checker.balance(counter, ledger, last);
    }
    checker.findings
}

/// Whether the transaction committed. None if neither an answer nor its rows tell.
fn committed(entry: &Entry, state: &State) -> Option<bool> {
    if entry.outcome != Outcome::Unknown {
        return Some(entry.outcome == Outcome::Committed);
    }
    let witnesses = entry
        .draws
        .iter()
        .filter(|draw| draw.is_stored() && !draw.undone);
    witnesses
        .map(|draw| state.rows.contains_key(&draw.id))
        .max()
}

impl Ledger<'_> {
    fn first_below_a_floor(&mut self) -> Option<String> {
        self.floors.sort_unstable();
        self.drawn.sort_by_key(|(_, entry)| entry.began);
        let (mut floors, mut floor) = (self.floors.iter().peekable(), 0);
        self.drawn.iter().find_map(|(number, entry)| {
            while let Some((_, passed)) = floors.next_if(|(since, _)| *since < entry.began) {
                floor = floor.max(*passed);
            }
            (*number <= floor).then(|| format!("was past {floor}, but gave {number} to {entry:?}"))
        })
    }
}

impl<'a> Checker<'a> {
    fn report(&mut self, problem: Problem, evidence: String) {
        self.findings.push(Finding { problem, evidence });
    }

    fn enter(&mut self, entry: &'a Entry, state: &State) {
        let committed = committed(entry, state);
        for draw in &entry.draws {
            let stands = committed == Some(true) && !draw.undone;
            let stored = self.stored_numbers(entry, draw, stands, state);
            let numbers = if draw.numbers.is_empty() {
                &stored
            } else {
                &draw.numbers
            };
            let ledger = self.ledgers.entry(draw.counter).or_default();
            let (promise, is_own) = (draw.counter.series.promise, draw.way == Way::Own);
            if !is_own {
                ledger
                    .drawn
                    .extend(numbers.iter().min().map(|&lowest| (lowest, entry)));
            }
            let delay = match promise {
                _ if is_own => Some(Duration::ZERO),
                Promise::Rising => Some(Duration::from_secs(2)),
                _ => None,
            };
            if let (true, Some(delay), Some(&highest)) = (stands, delay, numbers.iter().max()) {
                ledger.floors.push((entry.ended + delay, highest));
            }
            if stands || promise == Promise::Spent && !is_own {
                ledger
                    .held
                    .extend(numbers.iter().map(|&number| (number, entry)));
            }
        }
        // Without rows it kept to one counter, which it held from its first kept number on.
        let mut kept = entry.draws.iter().filter(|draw| !draw.undone).peekable();
        if let (None, Some(&first)) = (committed, kept.peek()) {
            self.ledgers
                .entry(first.counter)
                .or_default()
                .doubts
                .push(Doubt {
                    first: first.numbers.first().copied(),
                    count: kept.map(|draw| draw.count as i64).sum(),
                    began: entry.began,
                    ended: entry.ended,
                });
        }
    }

    fn stored_numbers(
        &mut self,
        entry: &Entry,
        draw: &Draw,
        stands: bool,
        state: &State,
    ) -> Vec<i64> {
        let rows = state.rows.get(&draw.id).map_or(&[][..], Vec::as_slice);
        let stored: Vec<i64> = rows.iter().copied().flatten().collect();
        let intact = stored.len() == draw.count && draw.numbers.iter().all(|n| stored.contains(n));
        let evidence = || format!("draw {} has the rows {rows:?}: {entry:?}", draw.id);
        if stands && draw.is_stored() && !intact {
            self.report(Problem::Lost, evidence());
        } else if !stands && !rows.is_empty() {
            self.report(Problem::Revived, evidence());
        }
        stored
    }

    fn balance(&mut self, counter: Counter, mut ledger: Ledger, last: i64) {
        let key = counter.key();
        if let Some(evidence) = ledger.first_below_a_floor() {
            self.report(Problem::Behind, format!("{key} {evidence}"));
        }
        let Ledger {
            mut held, doubts, ..
        } = ledger;
        held.sort_by_key(|&(number, _)| number);
        // Where no caller waits for an import, one may have drawn a number before a row brings it.
        let is_imported = |&(number, entry): &(i64, &Entry)| {
            let brings = |it: &Draw| it.way == Way::Own && it.numbers.contains(&number);
            counter.series.promise == Promise::Spent && entry.draws.iter().any(brings)
        };
        let drawn = Vec::from_iter(held.iter().copied().filter(|it| !is_imported(it)));
        let mut repeats = (drawn.array_windows()).filter(|[a, b]| a.0 == b.0);
        if let Some([(number, one), (_, other)]) = repeats.next() {
            let more = repeats.count();
            let evidence =
                format!("{key} gave {number} (and {more} more) to {one:?} and to {other:?}");
            self.report(Problem::Repeat, evidence);
        }
        if let Some((number, entry)) = held.last().filter(|(number, _)| *number > last) {
            let evidence = format!("{key} stands at {last}, but gave {number} to {entry:?}");
            self.report(Problem::Lost, evidence);
        }
        if counter.series.promise == Promise::Gapless {
            for hole in doubt::unexplained(holes(&held, last), doubts) {
                self.report(
                    Problem::Gap,
                    format!("nobody has these numbers of {key}: {hole:?}"),
                );
            }
        }
    }
}

/// The stretches of 1 to `last` that nobody is known to hold. A gapless counter's numbers are
/// committed in order, so those around a hole tell when it was made.
fn holes(held: &[(i64, &Entry)], last: i64) -> Vec<Hole> {
    let mut holes = Vec::new();
    let (mut next, mut after) = (1, Duration::ZERO);
    let times = held
        .iter()
        .map(|(number, entry)| (*number, entry.began, entry.ended));
    for (number, began, ended) in times.chain([(last + 1, Duration::MAX, Duration::MAX)]) {
        if number > next {
            holes.push(Hole {
                numbers: next..number,
                after,
                before: ended,
            });
        }
        (next, after) = (next.max(number + 1), after.max(began));
    }
    holes
}
