//! A database under test, with the servers behind it and the faults that they can suffer.

mod disk;
pub mod mysql;
pub mod postgres;
mod relay;

use crate::link::{Failure, Link};
use crate::log::State;
use crate::work::{Engine, PLAIN, Series, Way, number_in};
use fastrand::Rng;
use serialno_tests::command::Serialno;
use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

/// Causes a fault, mends it, and returns its name. None if it found nothing to hit.
type Strike = dyn Fn(&mut Rng) -> Option<&'static str> + Send;

/// Faults that come one after another. Those of different lanes overlap.
pub struct Lane {
    /// The longest pause before a fault.
    pub calm: Duration,
    pub strike: Box<Strike>,
}

pub trait Site: Send + Sync {
    fn name(&self) -> String;

    fn engine(&self) -> Engine;

    fn series(&self) -> &'static [Series];

    /// A connection for a client, once its previous session has left the server. Until then that
    /// session could still commit.
    fn connect(&self, client: u64) -> Result<Link, Failure>;

    /// A connection that no cancel is aimed at.
    fn control(&self) -> Result<Link, Failure>;

    fn command(&self) -> Serialno;

    /// Cancels the statement of some client, and says whether one was running.
    fn cancel(&self, control: &mut Link) -> Result<bool, Failure>;

    /// Whether a cancel accounts for a surprising error, in a transaction that started at `began`.
    fn blames_cancel(&self, _failure: &Failure, _link: &Link, _began: Duration) -> bool {
        false
    }

    /// `kill -9` of the database, and a new start.
    fn crash(&self);

    fn server_log(&self) -> String;

    fn state(&self) -> State {
        let mut control = self.control().expect("connect");
        let mut pairs = |columns: &str, table: &str| {
            let rows = control.ask(&format!("SELECT concat({columns}) FROM {table} AS t"));
            let split = |row: String| {
                row.split_once(' ')
                    .map(|(a, b)| (a.to_owned(), b.to_owned()))
            };
            rows.expect("read a table").into_iter().filter_map(split)
        };
        let mut state = State::default();
        let counters = match self.engine() {
            Engine::Postgres => "serialno.sequence",
            Engine::Mysql => "`sequence`",
        };
        for (key, last) in pairs("t.key, ' ', t.current_no", counters) {
            state.counters.insert(key, last.parse().expect("a number"));
        }
        for table in tables(self.series()) {
            for (draw, text) in pairs("draw, ' ', coalesce(number, '')", &table) {
                let rows = state.rows.entry(draw.parse().expect("an id"));
                rows.or_default().push(number_in(&text));
            }
        }
        state
    }
}

fn defined(series: &[Series]) -> impl Iterator<Item = Series> {
    series.iter().copied().filter(|series| series.name != PLAIN)
}

fn tables(series: &[Series]) -> BTreeSet<String> {
    let ways = [Way::Insert, Way::Attached, Way::AtCommit];
    let of_one = |series: Series| ways.map(|way| series.table(way));
    defined(series).flat_map(of_one).flatten().collect()
}

/// The index on the number is not unique: a repeat must reach the checker.
fn create_table(table: &str) -> String {
    format!(
        "CREATE TABLE {table} (draw bigint, scope bigint, day date DEFAULT '{}', number varchar(40));
         CREATE INDEX {table}_number ON {table} (number)",
        crate::work::DAY
    )
}

/// Sleeps for a random time, up to `longest`.
pub fn linger(rng: &mut Rng, longest: Duration) {
    thread::sleep(longest.mul_f64(rng.f64()));
}
