use super::Problem::{self, Behind, Gap, Hung, Lost, Repeat, Revived, Surprise};
use super::check;
use crate::client::Client;
use crate::log::Outcome::{Committed, RolledBack, Unknown};
use crate::log::{Entry, Outcome, State};
use crate::site::Site;
use crate::site::postgres::Postgres;
use crate::work::Promise::{Gapless, Rising, Spent, Unique};
use crate::work::{Counter, Draw, Promise, Series, Way};
use fastrand::Rng;
use serialno_tests::PATIENCE;
use serialno_tests::pg::Tree;
use serialno_tests::site::Edition;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

fn problems(log: &[Entry], state: &State) -> Vec<Problem> {
    let found: BTreeSet<_> = check(log, state, PATIENCE)
        .iter()
        .map(|f| f.problem)
        .collect();
    found.into_iter().collect()
}

/// A log of one counter, in which each transaction begins after the one before has ended.
struct Story {
    counter: Counter,
    log: Vec<Entry>,
    state: State,
}

impl Story {
    fn of(promise: Promise) -> Self {
        let counter = Counter {
            series: Series::new("s", promise),
            scope: 0,
        };
        Self {
            counter,
            log: Vec::new(),
            state: State::default(),
        }
    }

    fn told(mut self, outcome: Outcome, numbers: &[i64]) -> Self {
        let id = self.log.len() as u64;
        let mut draw = Draw::new(id, self.counter, Way::Batch, numbers.len());
        draw.numbers = numbers.into();
        let [began, ended] = [2 * id, 2 * id + 1].map(Duration::from_secs);
        self.log.push(Entry {
            began,
            ended,
            outcome,
            draws: vec![draw],
            surprise: None,
            excused: None,
        });
        self
    }

    fn with(mut self, change: impl FnOnce(&mut Entry)) -> Self {
        change(self.log.last_mut().unwrap());
        self
    }

    fn unanswered(self, count: usize) -> Self {
        self.told(Unknown, &[])
            .with(|entry| entry.draws[0].count = count)
    }

    /// The last transaction was an insert, and these rows are there at the end.
    fn leaving(mut self, rows: &[i64]) -> Self {
        if !rows.is_empty() {
            let rows = rows.iter().copied().map(Some).collect();
            self.state.rows.insert(self.log.len() as u64 - 1, rows);
        }
        self.with(|entry| entry.draws[0].way = Way::Attached)
    }

    fn ends_at(mut self, last: i64) -> Vec<Problem> {
        self.state.counters.insert(self.counter.key(), last);
        problems(&self.log, &self.state)
    }
}

#[test]
fn a_rolled_back_number_is_a_repeat_only_where_rollbacks_spend() {
    for (promise, expected) in [(Gapless, &[][..]), (Unique, &[]), (Spent, &[Repeat])] {
        let story = Story::of(promise)
            .told(RolledBack, &[1])
            .told(Committed, &[1]);
        assert_eq!(story.ends_at(1), expected);
        let story = Story::of(promise)
            .told(Committed, &[1])
            .told(Committed, &[1]);
        assert_eq!(story.ends_at(1), [Repeat]);
    }
}

#[test]
fn a_gap_is_found_at_the_start_in_the_middle_and_at_the_end() {
    for numbers in [[2, 3], [1, 3], [1, 2]] {
        assert_eq!(
            Story::of(Gapless).told(Committed, &numbers).ends_at(3),
            [Gap]
        );
        assert_eq!(Story::of(Spent).told(Committed, &numbers).ends_at(3), []);
    }
    assert_eq!(Story::of(Gapless).told(RolledBack, &[1]).ends_at(1), [Gap]);
}

#[test]
fn an_unanswered_commit_took_all_of_its_numbers_or_none() {
    for (next, expected) in [(1, &[][..]), (2, &[Gap]), (4, &[]), (5, &[Gap])] {
        let story = Story::of(Gapless).unanswered(3).told(Committed, &[next]);
        assert_eq!(story.ends_at(next), expected);
    }
    let several = || Story::of(Gapless).unanswered(2).unanswered(3).unanswered(4);
    assert_eq!(several().ends_at(6), []);
    assert_eq!(several().ends_at(8), [Gap]);
}

#[test]
fn an_unanswered_commit_excuses_one_hole_of_its_own_time_and_numbers() {
    let early = Story::of(Gapless).unanswered(1).told(Committed, &[1]);
    assert_eq!(early.ends_at(2), [Gap]);
    let late = Story::of(Gapless).told(Committed, &[2]).unanswered(1);
    assert_eq!(late.ends_at(2), [Gap]);
    let long = || {
        Story::of(Gapless)
            .unanswered(1)
            .with(|entry| entry.ended *= 60)
    };
    assert_eq!(long().told(Committed, &[1]).ends_at(2), []);
    assert_eq!(long().told(Committed, &[2]).ends_at(3), [Gap]);
    assert_eq!(Story::of(Gapless).told(Unknown, &[1]).ends_at(1), []);
    assert_eq!(Story::of(Gapless).told(Unknown, &[2]).ends_at(1), [Gap]);
}

#[test]
fn rows_settle_an_unanswered_commit() {
    let story = |rows| Story::of(Gapless).told(Unknown, &[1, 2]).leaving(rows);
    assert_eq!(story(&[1, 2]).ends_at(2), []);
    assert_eq!(story(&[]).ends_at(0), []);
    assert_eq!(story(&[]).ends_at(2), [Gap]);
    assert_eq!(story(&[1]).ends_at(2), [Lost]);
    assert_eq!(story(&[1, 2]).told(Committed, &[2]).ends_at(2), [Repeat]);
}

#[test]
fn what_was_acknowledged_must_be_there_and_nothing_else() {
    let told = |outcome| Story::of(Spent).told(outcome, &[5]);
    assert_eq!(told(Committed).ends_at(4), [Lost]);
    assert_eq!(told(Committed).leaving(&[4]).ends_at(5), [Lost]);
    assert_eq!(told(RolledBack).leaving(&[5]).ends_at(5), [Revived]);
}

#[test]
fn a_number_must_pass_an_own_one_that_was_committed_before_it_was_asked_for() {
    let own = |outcome, rows: &[i64]| {
        let story = Story::of(Spent).told(outcome, &[900]).leaving(rows);
        story
            .with(|entry| entry.draws[0].way = Way::Own)
            .told(Committed, &[5])
    };
    assert_eq!(own(Committed, &[900]).ends_at(900), [Behind]);
    assert_eq!(own(Unknown, &[900]).ends_at(900), [Behind]);
    assert_eq!(own(RolledBack, &[]).ends_at(5), []);
    let overlapping = own(Committed, &[900]).with(|entry| entry.began = Duration::ZERO);
    assert_eq!(overlapping.ends_at(900), []);
}

#[test]
fn a_lanes_number_may_lag_for_two_seconds() {
    let story = || {
        Story::of(Rising)
            .told(Committed, &[9])
            .told(Committed, &[1])
    };
    assert_eq!(story().ends_at(9), []);
    assert_eq!(story().told(RolledBack, &[2]).ends_at(9), [Behind]);
}

#[test]
fn a_hung_call_and_a_strange_error_are_findings() {
    let told = || Story::of(Gapless).told(Committed, &[1]);
    assert_eq!(
        told().with(|entry| entry.ended += PATIENCE).ends_at(1),
        [Hung]
    );
    let strange = told().with(|entry| entry.surprise = Some("XX000".into()));
    assert_eq!(strange.ends_at(1), [Surprise]);
}

#[test]
fn faults_planted_in_a_real_database_are_caught() {
    let site = Arc::new(Postgres::start(Edition::Extension, Tree::for_tests()));
    let mut client = Client::new(site.clone(), 1, Rng::with_seed(1));
    let mut log = Vec::new();
    let mut plant = |sql: &str| {
        site.control().unwrap().ask(sql).unwrap();
        log.extend((0..200).map(|_| client.transact(0)));
        problems(&log, &site.state())
    };
    assert_eq!(plant("SELECT 1"), []);
    assert_eq!(plant("SELECT next_sequence('invoice:0:202701')"), [Gap]);
    assert_eq!(plant("DELETE FROM ticket_attached"), [Gap, Lost]);
    let back = "UPDATE serialno.sequence SET current_no = 0 WHERE key LIKE 'waybill:%'";
    assert_eq!(plant(back), [Repeat, Gap, Lost]);
}
