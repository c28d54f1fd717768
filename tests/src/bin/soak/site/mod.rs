//! A database under test, with the servers behind it and the faults that they can suffer.

mod disk;
mod extension;
mod file;
pub mod mysql;
pub mod postgres;
mod relay;

use crate::link::{Failure, Link};
use crate::log::State;
use crate::work::{BRANDED, Engine, Series, number_in};
use fastrand::Rng;
use serialno_tests::command::Serialno;
use serialno_tests::site::Edition;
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

    fn edition(&self) -> Edition;

    fn engine(&self) -> Engine {
        match self.edition() {
            Edition::Extension | Edition::Hosted => Engine::Postgres,
            Edition::MariaDb | Edition::MySql => Engine::Mysql,
        }
    }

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

    /// Whether this error is a known fault of the server's own, which this has then mended.
    fn mends(&self, _error: &str) -> bool {
        false
    }

    /// Creates the series in the tables that are there.
    fn set_up(&self) {
        self.command()
            .apply(&file::file(self.edition(), self.series(), 0));
        // Own numbers come in the first format, which a series remembers only if it has a counter.
        for series in file::defined(self.series()) {
            self.command()
                .ok(&["next", &format!("{}:200001", series.name)]);
        }
    }

    /// Runs `apply` or `configure`, which only another fault may stop.
    fn deploy(&self, rng: &mut Rng) -> Option<&'static str> {
        let (name, ran) = if rng.bool() {
            let file = file::file(self.edition(), self.series(), rng.u8(..));
            ("apply", self.command().apply_with(file, &[]))
        } else {
            let (prefix, zone) = (
                rng.choice(["A", "B", "it's"])?,
                rng.choice(["UTC", "+08:00"])?,
            );
            let arguments = [
                "configure",
                BRANDED,
                "0",
                "--prefix",
                prefix,
                "--time-zone",
                zone,
            ];
            ("configure", self.command().run(&arguments))
        };
        let has_other_faults = self.edition() == Edition::Extension;
        assert!(
            ran.code == Some(0)
                || self.mends(&ran.stderr)
                || has_other_faults && blames_a_fault(&ran.stderr),
            "{name} on {}: {ran:#?}",
            self.name()
        );
        (ran.code == Some(0)).then_some(name)
    }

    /// Until the next crash, keeps the server from writing out a commit that did not flush itself.
    fn stop_background_flushes(&self) {}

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
        // Only the SQL edition for PostgreSQL has lanes that are ahead of their counter's row.
        let (last, counters) = match self.edition() {
            Edition::Extension => ("current_no", "serialno.sequence"),
            Edition::Hosted => ("last", "serialno.counters"),
            Edition::MariaDb | Edition::MySql => ("current_no", "`sequence`"),
        };
        for (key, last) in pairs(&format!("t.key, ' ', coalesce(t.{last}, 0)"), counters) {
            state.counters.insert(key, last.parse().expect("a number"));
        }
        for table in file::tables(self.series()) {
            for (draw, text) in pairs("draw, ' ', coalesce(number, '')", &table) {
                let rows = state.rows.entry(draw.parse().expect("an id"));
                rows.or_default().push(number_in(&text));
            }
        }
        state
    }
}

/// Whether an error of the command tells of a fault that the soak causes.
pub fn blames_a_fault(error: &str) -> bool {
    let signs = [
        "connect",
        "Redis",
        "worker",
        "No space left",
        "deadlock",
        "Deadlock",
    ];
    signs.iter().any(|sign| error.contains(sign))
}

/// Sleeps for a random time, up to `longest`.
pub fn linger(rng: &mut Rng, longest: Duration) {
    thread::sleep(longest.mul_f64(rng.f64()));
}
