//! Concurrent mode on MySQL and MariaDB, beside gapless mode and the original procedure.

use crate::case::Bench;
use crate::report::Target;
use ::mysql::prelude::Queryable;
use serialno_tests::at_once;
use serialno_tests::mysql::{Database, Distribution, ORIGINAL, Server};
use std::cell::LazyCell;
use std::thread;
use std::time::{Duration, Instant};

const SERIES: &str = "[series.concurrent]\nmode = 'concurrent'\n[series.gapless]";

/// Callers of one key.
#[derive(Clone, Copy)]
struct Crowd {
    clients: u32,
    /// How long each keeps a transaction open after its call. At zero it opens none.
    hold: Duration,
}

/// What a crowd did.
struct Outcome {
    per_second: f64,
    /// Numbers skipped for each one issued, from the first call to the last.
    skipped: f64,
}

pub fn run(bench: &Bench) {
    for distribution in Distribution::all() {
        let databases = LazyCell::new(|| {
            let server = Server::start(distribution, &[]);
            let (ours, original) = (server.database(), server.empty_database());
            ours.serialno().apply(SERIES);
            original.script(ORIGINAL);
            (ours, original)
        });
        let case = |name: &str| bench.case(&format!("mysql: {distribution}, concurrent, {name}"));
        let crowd = |clients, milliseconds| Crowd {
            clients,
            hold: Duration::from_millis(milliseconds),
        };
        let ours = |crowd: Crowd| crowd.call(bench, &databases.0, "concurrent");

        if let Some(case) = case("one key, 16 clients") {
            let target = if distribution.is_mariadb() { 1.5 } else { 3.0 };
            case.compare(
                "calls/s",
                Target::AtLeast(target),
                || ours(crowd(16, 0)).per_second,
                "original procedure",
                || crowd(16, 0).call(bench, &databases.1, "gapless").per_second,
            );
        }
        for (clients, milliseconds, target) in [(16, 5, 12.0), (50, 30, 25.0)] {
            let crowd = crowd(clients, milliseconds);
            if let Some(case) = case(&format!(
                "{milliseconds} ms transactions, {clients} clients"
            )) {
                case.compare(
                    "calls/s",
                    Target::AtLeast(target),
                    || ours(crowd).per_second,
                    "gapless",
                    || crowd.call(bench, &databases.0, "gapless").per_second,
                );
            }
        }
        if let Some(case) = case("numbers skipped under steady load") {
            case.measure("per number issued", Target::AtMost(1.0), || {
                ours(crowd(16, 5)).skipped
            });
        }
    }
}

impl Crowd {
    /// A block at most doubles with each turn at the counter, so a crowd needs some turns each to
    /// reach its pace. They are left out of the rate.
    fn warm_up(self, bench: &Bench, key: &str) -> Duration {
        let turns = if key == "concurrent" { 6 } else { 1 };
        let all_turns = self.hold * self.clients * turns;
        Duration::from_millis(bench.size(all_turns.as_millis() as u64 + 300))
    }

    fn call(self, bench: &Bench, db: &Database, key: &str) -> Outcome {
        let (admin, call) = (db.connect(), format!("CALL get_sequence_proc('{key}')"));
        let (before, warm_up) = (admin.peek(key).unwrap_or(0), self.warm_up(bench, key));
        let sessions: Vec<_> = (0..self.clients).map(|_| db.connect()).collect();
        let start = Instant::now() + warm_up;
        let measured = start..start + bench.duration();
        let counts = at_once(sessions, |_, session| {
            let (mut client, mut all, mut timed) = (session.client(), 0, 0);
            while Instant::now() < measured.end {
                if self.hold.is_zero() {
                    client.query_drop(&call).unwrap();
                } else {
                    client.query_drop(format!("BEGIN; {call}")).unwrap();
                    thread::sleep(self.hold);
                    client.query_drop("COMMIT").unwrap();
                }
                all += 1;
                timed += u32::from(measured.contains(&Instant::now()));
            }
            [all, timed].map(f64::from)
        });
        let [all, timed] = [0, 1].map(|it| counts.iter().map(|count| count[it]).sum::<f64>());
        Outcome {
            per_second: timed / bench.duration().as_secs_f64(),
            skipped: (admin.peek(key).unwrap_or(0) - before) as f64 / all - 1.0,
        }
    }
}
