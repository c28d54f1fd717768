//! The Redis protocol: which tickets are ours, and who asks for more.

use super::reservation::saturate;
use super::{Caller, Micros, Step};

/// After this, a caller that never came back from Redis is taken for dead.
const LEASE: Micros = 1_500_000;
/// A caller that has waited this long for a request fails with it. A later one tries for itself, as
/// Redis may have come back before it called.
const SHARED_FAILURE: Micros = 100_000;
/// How long a counter with a fallback does without Redis before it tries again.
const RETRY: Micros = 1_000_000;

/// One run of the script on one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// How much to add.
    pub by: i64,
    /// The lowest value that the key may hold beforehand.
    pub at_least: i64,
    /// Whether a key that is missing or lower is first set to `at_least`.
    pub raise: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The key's value after the addition.
    Value(i64),
    /// The key was missing, below `at_least` or otherwise in doubt, and nothing changed.
    Behind,
}

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Reply(Reply),
    Down,
    /// It has no reply, and other callers should try for themselves.
    Abandoned,
}

/// The tickets above `from` and up to `high` are ours.
#[derive(Clone, Copy, Debug)]
pub struct Grant {
    from: i64,
    high: i64,
    prefetch: u32,
    /// Counts requests. `demand` is what the callers that wait for the next one need.
    round: u32,
    demand: u64,
    in_flight_until: Micros,
    down_at: Micros,
    /// Set from a fallback until Redis answers again.
    retry_at: Option<Micros>,
}

impl Grant {
    pub fn new(prefetch: u32) -> Self {
        Self {
            from: i64::MIN,
            high: i64::MIN,
            prefetch,
            round: 0,
            demand: 0,
            in_flight_until: 0,
            down_at: 0,
            retry_at: None,
        }
    }

    #[inline]
    pub fn prefetch(&self) -> u64 {
        self.prefetch.into()
    }

    /// Whether the tickets after `ticket`, as far as `span`, are surely ours.
    #[inline]
    pub fn covers(&self, ticket: i128, span: i128) -> bool {
        i128::from(self.from) <= ticket && ticket + span <= self.high.into()
    }

    #[inline]
    pub fn granted(&self, ticket: i128, step: i64) -> u64 {
        steps_between(ticket, self.high, step)
    }

    /// How many of the tickets after `ticket` are not ours.
    pub fn foreign(&mut self, ticket: i128, step: i64) -> u64 {
        let foreign = steps_between(ticket, self.from, step);
        // Others may count in smaller steps, and what lies between two of our tickets is nothing to us.
        let last_foreign = ticket + i128::from(foreign) * i128::from(step);
        self.from = self.from.min(saturate(last_foreign));
        foreign
    }

    pub fn exclude_up_to(&mut self, ticket: i128) {
        self.from = self.from.max(saturate(ticket));
        self.high = self.high.max(self.from);
    }

    /// Others may have drawn tickets that we have not heard of, so an outage starts at the ceiling.
    pub fn fall_back(&mut self, ceiling: i128, now: Micros) {
        if self.retry_at.replace(now + RETRY).is_none() {
            self.exclude_up_to(ceiling);
        }
    }

    /// For a caller that lacks tickets, where `spare` reserved numbers have none yet.
    pub fn next_step(
        &mut self,
        caller: &mut Caller,
        ticket: i128,
        step: i64,
        spare: u64,
        now: Micros,
    ) -> Step {
        let span = |n: u64| i128::from(n) * i128::from(step);
        let in_flight = now < self.in_flight_until;
        if self
            .retry_at
            .is_some_and(|retry_at| in_flight || now < retry_at)
        {
            let Ok(high) = i64::try_from(ticket + span(caller.n)) else {
                return Step::UsedUp(0);
            };
            self.high = high;
            return self.withdraw(caller);
        }
        if self.down_at > caller.since + SHARED_FAILURE {
            self.withdraw(caller);
            caller.since = now;
            return Step::RedisDown;
        }
        if caller.counted_in.replace(self.round) != Some(self.round) {
            self.demand += caller.n;
        }
        if in_flight {
            return Step::Wait;
        }
        let count = self.demand.max(self.prefetch()).min(spare);
        let at_least = ticket.max(self.high.into());
        if at_least + span(count) > i64::MAX.into() {
            self.withdraw(caller);
            return Step::UsedUp(0);
        }
        (self.round, self.demand) = (self.round.wrapping_add(1), 0);
        self.in_flight_until = now + LEASE;
        Step::Send(Request {
            by: saturate(span(count)),
            at_least: saturate(at_least),
            raise: caller.recovery.is_some(),
        })
    }

    /// Takes a caller that needs nothing more out of the next request.
    pub fn withdraw(&mut self, caller: &mut Caller) -> Step {
        if caller.counted_in.take() == Some(self.round) {
            self.demand = self.demand.saturating_sub(caller.n);
        }
        Step::Ready
    }

    pub fn answered(&mut self, request: Request, answer: Answer, now: Micros) {
        self.in_flight_until = 0;
        match answer {
            Answer::Reply(Reply::Value(value)) => {
                let before = value.saturating_sub(request.by);
                if before > self.high {
                    self.from = before;
                }
                self.high = self.high.max(value);
                self.retry_at = None;
            }
            Answer::Reply(Reply::Behind) => self.retry_at = None,
            Answer::Down => self.down_at = now,
            Answer::Abandoned => {}
        }
    }
}

#[inline]
pub fn steps_between(ticket: i128, limit: i64, step: i64) -> u64 {
    let distance = u64::try_from(i128::from(limit) - ticket).unwrap_or(0);
    match step {
        1 => distance,
        _ => distance / step.unsigned_abs(),
    }
}
