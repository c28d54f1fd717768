//! Commits that got no answer and left no rows.
//!
//! Each either took one unbroken run of a gapless counter, while it lasted, or took nothing. So a
//! hole is no gap only if such runs fill it exactly, with no commit used twice.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

pub struct Doubt {
    /// None if even the numbers never arrived.
    pub first: Option<i64>,
    pub count: i64,
    pub began: Duration,
    pub ended: Duration,
}

/// Numbers that were committed between two times, by nobody who was told so.
#[derive(Debug)]
pub struct Hole {
    pub numbers: Range<i64>,
    pub after: Duration,
    pub before: Duration,
}

/// The doubts that one explanation takes to have committed, by index.
type Used = BTreeSet<usize>;

/// The holes, given in order, that no choice of commits accounts for.
pub fn unexplained(mut holes: Vec<Hole>, mut doubts: Vec<Doubt>) -> Vec<Hole> {
    doubts.sort_by_key(|doubt| doubt.ended);
    let mut explanations = BTreeSet::from([Used::new()]);
    holes.retain(|hole| {
        // What ended before this hole can fill no later one, so explanations merge again.
        let current = |used: &Used| {
            let still_open = |&index: &usize| doubts[index].ended >= hole.after;
            used.iter().copied().filter(still_open).collect()
        };
        let longer = fill(hole, &doubts, explanations.iter().map(current));
        let is_gap = longer.is_empty();
        if !is_gap {
            explanations = longer;
        }
        is_gap
    });
    holes
}

/// Every way to extend one of `explanations` over the hole.
fn fill(hole: &Hole, doubts: &[Doubt], explanations: impl Iterator<Item = Used>) -> BTreeSet<Used> {
    let mut partial: BTreeSet<_> = explanations
        .map(|used| (hole.numbers.start, used))
        .collect();
    let mut complete = BTreeSet::new();
    while let Some((next, used)) = partial.pop_first() {
        if next == hole.numbers.end {
            complete.insert(used);
            continue;
        }
        // Of doubts that look alike, the first to end is the one that later holes can best spare.
        let mut tried = BTreeSet::new();
        for (index, doubt) in doubts.iter().enumerate() {
            let fits = doubt.first.is_none_or(|first| first == next)
                && next + doubt.count <= hole.numbers.end
                && doubt.ended >= hole.after
                && doubt.began <= hole.before;
            if fits && !used.contains(&index) && tried.insert((doubt.first, doubt.count)) {
                partial.insert((next + doubt.count, &used | &Used::from([index])));
            }
        }
    }
    complete
}
