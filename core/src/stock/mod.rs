//! What memory holds of a counter in concurrent and Redis mode, and what its callers do next.
//!
//! Every number handed out comes from a [`Reservation`] that the database has committed, and no two
//! reservations overlap. That alone rules out repeats. Redis only decides which reserved numbers
//! are passed over, because another service, or this database before a failover, has drawn them.

mod grant;
mod pace;
mod reservation;
#[cfg(test)]
mod tests;

pub use grant::{Answer, Reply, Request};
use grant::{Grant, steps_between};
use pace::Pace;
pub use reservation::{Reservation, offset_after_going_back};

use crate::{Counter, Definition, Mode, Rule, Run};

/// Time on a clock that all callers share.
pub type Micros = u64;

#[derive(Clone, Copy, Debug)]
pub struct Stock {
    /// Reserved, and not yet handed out.
    run: Run,
    /// The row as the last reservation left it.
    ceiling: Option<Counter>,
    last: Option<i64>,
    /// How many numbers of its lap lie above the ceiling.
    unreserved: u64,
    /// The ticket just before that of the run's first number. See [`Reservation`].
    ticket: i128,
    /// How long the run must get for the neediest caller that waits.
    wanted: u64,
    pace: Pace,
    grant: Option<Grant>,
}

/// One call that found the stock short.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    n: u64,
    since: Micros,
    /// The request to Redis that will include this call's numbers.
    counted_in: Option<u32>,
    recovery: Option<Recovery>,
}

/// How a caller goes on when Redis could not give it numbers.
#[derive(Clone, Copy, Debug)]
struct Recovery {
    highest_in_sources: Option<i64>,
    without_redis: bool,
}

/// What a [`Caller`] does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// [`Stock::take`] will succeed.
    Ready,
    /// The ceiling must rise by at least this many numbers.
    Reserve(u64),
    /// The counter has only this many left.
    UsedUp(u64),
    /// Send this to Redis, and then call [`Stock::answered`].
    Send(Request),
    /// Another caller's request is under way.
    Wait,
    /// The request that this caller waited for got no answer.
    RedisDown,
}

impl Caller {
    pub fn new(n: u64, now: Micros) -> Self {
        Self {
            n,
            since: now,
            counted_in: None,
            recovery: None,
        }
    }

    /// The number of the request to Redis that it waits for, or 0.
    pub fn round(&self) -> u32 {
        self.counted_in.unwrap_or(0)
    }

    /// How many numbers it waits for.
    pub fn count(&self) -> u64 {
        self.n
    }

    /// Forgets its place in a stock that has been replaced.
    pub fn start_over(&mut self) {
        (self.counted_in, self.recovery) = (None, None);
    }

    /// Redis has lost the count: raise it, also past the sources.
    pub fn raise(&mut self, highest_in_sources: Option<i64>) {
        self.recovery = Some(Recovery {
            highest_in_sources,
            without_redis: false,
        });
    }

    /// Redis is down: go on from the ceiling, and past the sources.
    pub fn fall_back(&mut self, highest_in_sources: Option<i64>) {
        self.recovery = Some(Recovery {
            highest_in_sources,
            without_redis: true,
        });
    }
}

impl Stock {
    pub fn new(series: &Definition) -> Self {
        Self {
            run: series.rule().take_up_to(None, 0),
            ceiling: None,
            last: None,
            unreserved: u64::MAX,
            ticket: 0,
            wanted: 0,
            pace: Pace::default(),
            grant: (series.mode == Mode::Redis).then(|| Grant::new(pool_size(series))),
        }
    }

    /// Whether [`Stock::new`] would make such a stock for `series`.
    pub fn suits(&self, series: &Definition) -> bool {
        match &self.grant {
            Some(grant) => {
                series.mode == Mode::Redis && grant.prefetch() == u64::from(pool_size(series))
            }
            None => series.mode == Mode::Concurrent,
        }
    }

    /// The next `n` numbers, if they are in stock.
    #[inline]
    pub fn take(&mut self, n: u64) -> Option<Run> {
        let allowed = |grant: &Grant| n == 0 || grant.covers(self.ticket, self.span(n));
        if self.run.len() < n || !self.grant.as_ref().is_none_or(allowed) {
            return None;
        }
        self.pace.count(n);
        Some(self.consume(n))
    }

    /// The last number issued, with None inside if there was none. None if only the row knows.
    pub fn last(&self) -> Option<Option<i64>> {
        self.ceiling.map(|_| self.last)
    }

    /// What Redis holds above the last number issued.
    pub fn offset(&self) -> Option<i64> {
        self.last.map(|last| reservation::offset(self.ticket, last))
    }

    /// Passes over the numbers up to `last`. False, with nothing changed, if only the row can.
    pub fn pass(&mut self, last: i64) -> bool {
        if self.run.is_empty() {
            return false;
        }
        let passed = self.run.count_up_to(last);
        let possible = passed < self.run.len_in_lap();
        if possible {
            // An import passes a number for each row, and needs blocks as a caller would.
            self.pace.count(passed.min(1));
            self.consume(passed);
        }
        possible
    }

    /// Has `caller` wait for no number beyond `last`, as others may have come nearer to it.
    pub fn limit(&mut self, caller: &mut Caller, last: i64) {
        let Some(issued) = self.last else { return };
        let left = steps_between(issued.into(), last, self.run.step());
        if left < caller.n {
            self.grant.as_mut().map(|grant| grant.withdraw(caller));
            caller.n = left;
        }
    }

    /// Whether the ceiling should rise now, so that no caller has to wait for it.
    #[inline]
    pub fn is_low(&self) -> bool {
        self.run.len() < self.wanted || self.unreserved > 0 && self.spare() <= self.ahead() / 2
    }

    /// How many numbers to reserve after `counter` under `rule`, which has the counter's own step.
    pub fn order(&mut self, rule: Rule, counter: Option<Counter>, now: Micros) -> u64 {
        self.pace.adjust(rule, now);
        let in_lap = counter.map_or(rule.lap(), |counter| rule.remaining(counter).unwrap_or(0));
        let for_later = (self.granted() + self.ahead()).saturating_sub(self.run.len());
        let missing = self.wanted.saturating_sub(self.run.len());
        // A call that will be refused must not use the counter up.
        if missing == 0 || missing > in_lap && !rule.cycle {
            return for_later.min(in_lap);
        }
        // The row wraps only when a caller does: `define` and `advance` take it for the present lap.
        let laps = missing.saturating_sub(in_lap).div_ceil(rule.lap());
        let limit = in_lap.saturating_add(laps.saturating_mul(rule.lap()));
        // Half a block on top keeps small callers from taking what a batch waits for.
        missing
            .saturating_add(self.pace.block() / 2)
            .max(for_later)
            .min(limit)
    }

    /// Adds a reservation, which must be committed.
    pub fn refill(&mut self, reservation: &Reservation) {
        let follows = self.ceiling.is_some() && self.ceiling == reservation.before;
        if !follows {
            self.last = reservation.before.map(|counter| counter.current_no);
        }
        if follows && !self.run.is_empty() {
            self.run.lengthen(reservation.run.len());
        } else {
            (self.run, self.ticket) = (reservation.run, reservation.ticket);
        }
        self.ceiling = reservation.counter().or(reservation.before);
        self.unreserved = reservation.unreserved;
        self.wanted = 0;
    }

    pub fn next_step(&mut self, caller: &mut Caller, now: Micros) -> Step {
        let n = caller.n;
        if let Some(recovery) = caller.recovery.filter(|_| !self.run.is_empty()) {
            self.recover(caller, recovery, now);
        }
        let foreign = self.pass_foreign();
        let granted = self.granted();
        // Redis is asked only for numbers under the ceiling, so that a restart can get ahead of it.
        let must_fetch = self.grant.is_some() && granted < n;
        let headroom = if must_fetch { granted } else { 0 };
        let (needed, in_lap) = (
            foreign.saturating_add(n),
            self.run.len().saturating_add(self.unreserved),
        );
        if needed > in_lap && !self.run.cycles() {
            return Step::UsedUp(in_lap.saturating_sub(foreign));
        }
        let wanted = needed.saturating_add(headroom).min(in_lap).max(needed);
        if self.run.len() < wanted {
            self.wanted = self.wanted.max(wanted);
            return Step::Reserve(wanted - self.run.len());
        }
        let (ticket, step, spare) = (self.ticket, self.run.step(), self.spare());
        match &mut self.grant {
            Some(grant) if must_fetch => grant.next_step(caller, ticket, step, spare, now),
            Some(grant) => grant.withdraw(caller),
            None => Step::Ready,
        }
    }

    pub fn answered(&mut self, request: Request, answer: Answer, now: Micros) {
        if let Some(grant) = &mut self.grant {
            grant.answered(request, answer, now);
        }
    }

    fn recover(&mut self, caller: &mut Caller, recovery: Recovery, now: Micros) {
        // Once a counter has wrapped, its sources also hold numbers of the laps before.
        let wrapped = self.run.cycles() && self.ticket + self.span(1) != self.run.first().into();
        let in_sources = recovery.highest_in_sources.filter(|_| !wrapped);
        let taken = in_sources.map_or(0, |highest| self.run.count_up_to(highest));
        let (floor, ceiling) = (
            self.ticket + self.span(taken),
            self.ticket + self.span(self.run.len()),
        );
        let Some(grant) = &mut self.grant else { return };
        grant.exclude_up_to(floor);
        if recovery.without_redis {
            // A counter that has issued nothing starts at its start, not above its first block.
            grant.fall_back(self.last.map_or(floor, |_| ceiling), now);
        }
        let raise = Recovery {
            highest_in_sources: None,
            without_redis: false,
        };
        caller.recovery = (!recovery.without_redis).then_some(raise);
    }

    /// Passes over reserved numbers that Redis gave to others. Gives how many are still to pass.
    fn pass_foreign(&mut self) -> u64 {
        let Some(grant) = self.grant.as_mut().filter(|_| self.ceiling.is_some()) else {
            return 0;
        };
        let foreign = grant.foreign(self.ticket, self.run.step());
        foreign - self.consume(foreign).len()
    }

    #[inline]
    fn consume(&mut self, n: u64) -> Run {
        let front = self.run.split_front(n);
        if !front.is_empty() {
            self.last = Some(front.counter().current_no);
            self.ticket += self.span(front.len());
        }
        front
    }

    /// The distance in tickets that `n` numbers cover.
    #[inline]
    fn span(&self, n: u64) -> i128 {
        i128::from(n) * i128::from(self.run.step())
    }

    /// How many reserved numbers, from the first, Redis has dealt out already.
    #[inline]
    fn granted(&self) -> u64 {
        let granted = |grant: &Grant| grant.granted(self.ticket, self.run.step());
        self.grant.as_ref().map_or(0, granted).min(self.run.len())
    }

    #[inline]
    fn spare(&self) -> u64 {
        self.run.len() - self.granted()
    }

    /// How many numbers to keep spare: a block, or two requests' worth.
    #[inline]
    fn ahead(&self) -> u64 {
        let prefetch = self.grant.as_ref().map_or(1, Grant::prefetch);
        self.pace
            .block()
            .max(if prefetch > 1 { 2 * prefetch } else { 1 })
    }
}

fn pool_size(series: &Definition) -> u32 {
    let largest = u32::try_from(pace::largest_share(series.rule()));
    series.prefetch.min(largest.unwrap_or(u32::MAX))
}
