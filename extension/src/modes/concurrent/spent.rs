//! Numbers taken from a counter's row, which stay spent if their transaction rolls back.
//!
//! The row alone keeps committed numbers apart. This only has its next writer skip ahead, so losing
//! it to a crash or an eviction repeats no committed number.

use serialno_core::{Counter, Definition, Mode, Rule};

#[derive(Clone, Copy)]
pub struct Spent {
    rule: Rule,
    transaction: u32,
    /// The counter as that transaction found it.
    found: Option<Counter>,
    pub last: Counter,
}

impl Spent {
    /// Follows `earlier`, for a call that found the counter at `found` and leaves it at `last`.
    pub fn new(
        earlier: Option<Self>,
        series: &Definition,
        transaction: u32,
        (found, last): (Option<Counter>, Counter),
    ) -> Self {
        let goes_on =
            |it: &Self| it.transaction == transaction && it.resume(series, found) == Some(it.last);
        let same = earlier.filter(goes_on);
        Self {
            rule: series.rule(),
            transaction,
            found: same.map_or(found, |earlier| earlier.found),
            last,
        }
    }

    /// Where a counter goes on from that is `stored`. Whatever sets one back on purpose forgets this.
    /// A cycling one moves only if a rollback has left it among these numbers.
    pub fn resume(self, series: &Definition, stored: Option<Counter>) -> Option<Counter> {
        let number = |counter: Option<Counter>| counter.map(|counter| counter.current_no);
        let same_rule =
            series.rule() == self.rule && stored.is_none_or(|stored| stored.step == self.last.step);
        let is_behind = number(stored) < Some(self.last.current_no);
        let is_among = is_behind && number(self.found) <= number(stored);
        // In Redis mode a wrap also needs its offset, which was rolled back too.
        let wrapped_since = stored == self.found && series.mode == Mode::Concurrent;
        let was_rolled_back = match self.rule.cycle {
            true => is_among || wrapped_since,
            false => is_behind,
        };
        match same_rule && was_rolled_back {
            true => Some(self.last),
            false => stored,
        }
    }
}
