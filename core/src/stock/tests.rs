//! Callers, a worker and Redis, interleaved at random and beset by faults.

use super::*;
use crate::Key;

/// Where a caller is between two turns.
#[derive(Clone, Copy)]
enum State {
    Idle,
    Asking(Caller),
    Sent(Caller, Request),
    Answered(Caller, Request, Reply),
}

#[derive(Clone, Copy, Default)]
struct Faults {
    crashes: bool,
    redis_forgets: bool,
    redis_fails: bool,
    outsiders: bool,
    fallback: bool,
}

struct World {
    rng: fastrand::Rng,
    faults: Faults,
    series: Definition,
    now: Micros,
    row: Option<Counter>,
    offset: i64,
    unpublished: Option<Reservation>,
    stock: Stock,
    redis: Option<i64>,
    snapshot: Option<i64>,
    callers: [State; 5],
    issued: Vec<i64>,
    drawn_by_outsiders: Vec<i64>,
}

impl World {
    fn run(seed: u64, series: &Definition, faults: Faults) -> Self {
        let mut world = Self {
            rng: fastrand::Rng::with_seed(seed),
            faults,
            series: series.clone(),
            now: 0,
            row: None,
            offset: 0,
            unpublished: None,
            stock: Stock::new(series),
            redis: None,
            snapshot: None,
            callers: [State::Idle; 5],
            issued: Vec::new(),
            drawn_by_outsiders: Vec::new(),
        };
        for _ in 0..1500 {
            world.now += world.rng.u64(..5_000);
            match world.rng.usize(..40) {
                0 => world.fault(),
                1..8 => world.work(),
                turn => world.callers[turn % 5] = world.call(world.callers[turn % 5]),
            }
        }
        assert!(world.issued.len() > 20, "seed {seed} got stuck");
        world
    }

    fn fault(&mut self) {
        match self.rng.u8(..7) {
            0 if self.faults.crashes => {
                (self.stock, self.unpublished) = (Stock::new(&self.series), None);
                self.callers = [State::Idle; 5];
            }
            1 if self.faults.crashes => self.unpublished = None,
            2 if self.faults.redis_forgets => self.redis = None,
            3 if self.faults.redis_forgets => std::mem::swap(&mut self.redis, &mut self.snapshot),
            4.. if self.faults.outsiders => {
                if let Some(value) = &mut self.redis {
                    let count = self.rng.i64(1..60);
                    self.drawn_by_outsiders.extend(*value + 1..=*value + count);
                    *value += count;
                }
            }
            _ => self.snapshot = self.redis,
        }
    }

    fn work(&mut self) {
        if let Some(reservation) = self.unpublished.take() {
            self.stock.refill(&reservation);
        } else if self.stock.is_low() {
            let rule = self.series.rule();
            let reservation = Reservation::new(
                rule,
                self.row,
                self.offset,
                self.stock.order(rule, self.row, self.now),
            );
            self.row = reservation.counter().or(self.row);
            self.offset = reservation.offset().unwrap_or(self.offset);
            self.unpublished = Some(reservation);
        }
    }

    fn call(&mut self, state: State) -> State {
        match state {
            State::Idle => {
                let n = if self.rng.u8(..5) == 0 {
                    self.rng.u64(1..50)
                } else {
                    1
                };
                match self.take(n) {
                    true => State::Idle,
                    false => State::Asking(Caller::new(n, self.now)),
                }
            }
            State::Asking(mut caller) => match self.stock.next_step(&mut caller, self.now) {
                Step::Ready => {
                    assert!(self.take(caller.n));
                    State::Idle
                }
                Step::Reserve(_) | Step::Wait => State::Asking(caller),
                Step::UsedUp(_) => State::Idle,
                Step::Send(request) => State::Sent(caller, request),
                Step::RedisDown => self.give_up(caller),
            },
            State::Sent(caller, request) | State::Answered(caller, request, _)
                if self.faults.redis_fails && self.rng.u8(..12) == 0 =>
            {
                self.stock.answered(request, Answer::Down, self.now);
                self.give_up(caller)
            }
            State::Sent(caller, request) => State::Answered(caller, request, self.script(request)),
            State::Answered(mut caller, request, reply) => {
                self.stock.answered(request, Answer::Reply(reply), self.now);
                if reply == Reply::Behind {
                    caller.raise(None);
                }
                State::Asking(caller)
            }
        }
    }

    fn give_up(&self, mut caller: Caller) -> State {
        caller.fall_back(None);
        if self.faults.fallback {
            State::Asking(caller)
        } else {
            State::Idle
        }
    }

    fn script(&mut self, request: Request) -> Reply {
        let value = match self.redis {
            Some(value) if value >= request.at_least => value,
            _ if request.raise => request.at_least,
            _ => return Reply::Behind,
        };
        Reply::Value(*self.redis.insert(value + request.by))
    }

    fn take(&mut self, n: u64) -> bool {
        let Some(run) = self.stock.take(n) else {
            return false;
        };
        if !self.series.cycle {
            assert!(
                run.counter().current_no <= self.row.unwrap().current_no,
                "above the ceiling"
            );
        }
        self.issued.extend(run.numbers());
        assert_eq!(self.stock.last(), Some(self.issued.last().copied()));
        true
    }
}

fn series(seed: u64, mode: Mode) -> Definition {
    let mut rng = fastrand::Rng::with_seed(seed);
    Definition {
        mode,
        start: rng.i64(-20..20),
        step: rng.i64(1..4),
        prefetch: if rng.bool() { 1 } else { rng.u32(2..100) },
        ..Definition::new("s").unwrap()
    }
}

fn worlds() -> impl Iterator<Item = (u64, Definition)> {
    (0..300).map(|seed| {
        (
            seed,
            series(
                seed,
                [Mode::Concurrent, Mode::Redis, Mode::Redis][seed as usize % 3],
            ),
        )
    })
}

#[test]
fn without_faults_no_number_is_skipped_even_across_wraps() {
    for (seed, mut series) in worlds() {
        if seed % 2 == 0 {
            (series.max, series.cycle) = (Some(series.start + seed as i64), true);
        }
        let world = World::run(seed, &series, Faults::default());
        let expected = series.rule().take_up_to(None, world.issued.len() as u64);
        assert_eq!(
            world.issued,
            expected.numbers().collect::<Vec<_>>(),
            "seed {seed}"
        );
    }
}

#[test]
fn numbers_only_rise_whatever_fails() {
    for (seed, series) in worlds() {
        let fallback = seed % 2 == 0;
        let faults = Faults {
            crashes: true,
            redis_forgets: true,
            redis_fails: true,
            outsiders: true,
            fallback,
        };
        let issued = World::run(seed, &series, faults).issued;
        assert!(issued.is_sorted_by(|a, b| a < b), "seed {seed}");
        assert!(
            issued
                .iter()
                .all(|number| (number - series.start) % series.step == 0)
        );
    }
}

#[test]
fn what_another_service_draws_from_redis_is_not_issued() {
    for seed in 0..200 {
        let faults = Faults {
            crashes: true,
            redis_fails: true,
            outsiders: true,
            ..Faults::default()
        };
        let world = World::run(seed, &series(seed, Mode::Redis), faults);
        assert!(!world.drawn_by_outsiders.is_empty());
        let clash = |number| world.drawn_by_outsiders.binary_search(number).is_ok();
        assert!(!world.issued.iter().any(clash), "seed {seed}");
    }
}

#[test]
fn a_counter_that_does_not_cycle_gives_all_its_numbers_and_no_more() {
    for (seed, mut series) in worlds() {
        series.max = Some(series.start + 99 * series.step);
        let world = World::run(seed, &series, Faults::default());
        assert_eq!(world.issued.len(), 100, "seed {seed}");
    }
}

/// A stock that holds its first block.
fn loaded(series: &Definition) -> Stock {
    let mut stock = Stock::new(series);
    let n = stock.order(series.rule(), None, 0);
    stock.refill(&Reservation::new(series.rule(), None, 0, n));
    stock
}

#[test]
fn blocks_follow_demand_within_a_hundredth_of_the_range() {
    let series = Definition {
        max: Some(99_999),
        ..Definition::new("s").unwrap()
    };
    let rule = series.rule();
    let mut stock = loaded(&series);
    let mut sizes = vec![stock.run.len()];
    for now in [1_000, 2_000, 3_000, 4_000, 60_000_000] {
        stock.take(stock.run.len()).unwrap();
        let n = stock.order(rule, stock.ceiling, now);
        stock.refill(&Reservation::new(rule, stock.ceiling, 0, n));
        sizes.push(n);
    }
    assert_eq!(sizes, [32, 128, 512, 999, 999, 32]);
}

#[test]
fn a_lost_key_is_raised_past_the_sources() {
    let series = Definition {
        mode: Mode::Redis,
        ..Definition::new("s").unwrap()
    };
    let mut stock = loaded(&series);
    let mut caller = Caller::new(1, 0);
    caller.raise(Some(57));
    assert_eq!(stock.next_step(&mut caller, 0), Step::Reserve(26));
    stock.refill(&Reservation::new(series.rule(), stock.ceiling, 0, 26));
    let request = Request {
        by: 1,
        at_least: 57,
        raise: true,
    };
    assert_eq!(stock.next_step(&mut caller, 0), Step::Send(request));
    stock.answered(request, Answer::Reply(Reply::Value(58)), 0);
    assert_eq!(stock.take(1).unwrap().first(), 58);
}

#[test]
fn passing_stays_within_the_stock() {
    let mut stock = loaded(&Definition::new("s").unwrap());
    assert!(stock.pass(10) && stock.pass(3) && !stock.pass(32));
    assert_eq!(stock.take(1).unwrap().first(), 11);
}

#[test]
fn tickets_go_on_rising_after_a_restart() {
    let (rule, key) = (Rule::PLAIN, Key::new("k").unwrap());
    let before = Counter {
        current_no: 40,
        step: 1,
    };
    for after in [None, Some(rule.restart(key, before).unwrap())] {
        let offset = offset_after_going_back(rule, before, after, 7);
        assert_eq!(Reservation::new(rule, after, offset, 1).ticket, 47);
    }
}

#[test]
fn a_caller_whose_limit_has_been_passed_is_served_nothing_at_once() {
    for mode in [Mode::Concurrent, Mode::Redis] {
        let series = series(0, mode);
        let counter = series.rule().pass(None, 500);
        let (mut stock, mut caller) = (Stock::new(&series), Caller::new(300, 0));
        stock.refill(&Reservation::new(series.rule(), counter, 0, 10));
        stock.limit(&mut caller, 400);
        assert_eq!(stock.next_step(&mut caller, 0), Step::Ready);
        assert_eq!(stock.take(caller.count()).map(|run| run.len()), Some(0));
    }
}
