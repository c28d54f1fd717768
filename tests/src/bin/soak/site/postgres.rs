//! PostgreSQL with a series in each mode, and its Redis.

use super::disk::Disk;
use super::relay::Relay;
use super::{Lane, Site, create_table, defined, linger, tables};
use crate::link::{Failure, Kind, Link};
use crate::work::{self, Counter, DAY, Engine, PLAIN, Promise, Series};
use fastrand::Rng;
use serialno_tests::command::Serialno;
use serialno_tests::pg::{Database, Server, Tree};
use serialno_tests::process::copy_directory;
use serialno_tests::redis::{Redis, use_redis};
use serialno_tests::wait_until;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

const SERIES: [Series; 7] = [
    Series::new("invoice", Promise::Gapless),
    Series::new(PLAIN, Promise::Gapless),
    Series::new("waybill", Promise::Spent),
    Series::new("ticket", Promise::Spent),
    Series::new("pooled", Promise::Spent),
    Series::new("next_serial", Promise::Spent),
    Series::new("shifting", Promise::Unique),
];

const CLIENTS: &str = "FROM pg_stat_activity WHERE application_name = 'client' AND state <> 'idle'";
const WORKER: &str = "FROM pg_stat_activity WHERE backend_type LIKE 'serialno%'";

pub struct Postgres {
    db: Database,
    redis: Redis,
    relay: Relay,
    disk: Option<Disk>,
}

impl Postgres {
    pub fn start(tree: &'static Tree) -> Self {
        let disk = Disk::mount();
        // There is no statement timeout, which would hide a call that hangs.
        let settings = ["deadlock_timeout = 100ms", "max_wal_size = 128MB"];
        let server = Server::launch(tree, &settings, |data: &Path| match &disk {
            Some(disk) => {
                copy_directory(&tree.empty_cluster(), &disk.path().join("data"));
                symlink(disk.path().join("data"), data).expect("link the data directory");
            }
            None => copy_directory(&tree.empty_cluster(), data),
        });
        let (db, redis, relay) = (server.database(), Redis::start(), Relay::to(server.port()));
        let admin = db.connect();
        admin.run(&use_redis(redis.url(), ""));
        tables(&SERIES)
            .iter()
            .for_each(|table| admin.run(&create_table(table)));
        for Series { name, .. } in defined(&SERIES) {
            let (mode, prefetch) = match name {
                "invoice" | "shifting" => ("gapless", 1),
                "waybill" => ("concurrent", 1),
                "pooled" => ("redis", 1000),
                _ => ("redis", 1),
            };
            let format = work::format(0);
            admin.run(&format!(
                "SELECT serialno.define('{name}', mode => '{mode}', prefetch => {prefetch},
                                        format => '{format}', reset => 'monthly');
                 ALTER TABLE {name}_inserted ALTER number SET DEFAULT next_number('{name}', 0, '{DAY}');
                 SELECT serialno.attach('{name}_attached', 'number', '{name}', 'scope', 'day');
                 SELECT serialno.attach('{name}_at_commit', 'number', '{name}', 'scope', 'day',
                                        at_commit => true)"
            ));
        }
        Self {
            db,
            redis,
            relay,
            disk,
        }
    }

    pub fn has_own_disk(&self) -> bool {
        self.disk.is_some()
    }

    pub fn lanes(self: &Arc<Self>) -> [Lane; 3] {
        let lane = |calm, strike: fn(&Self, &mut Rng) -> Option<&'static str>| {
            let site = Arc::clone(self);
            Lane {
                calm: Duration::from_secs(calm),
                strike: Box::new(move |rng| strike(&site, rng)),
            }
        };
        [
            lane(2, Self::strike_server),
            lane(6, Self::strike_redis),
            lane(6, Self::administer),
        ]
    }

    fn strike_server(&self, rng: &mut Rng) -> Option<&'static str> {
        let done = |name, hit: bool| hit.then_some(name);
        let fault = match rng.u8(..8) {
            0 => {
                self.crash();
                Some("kill -9 of the server")
            }
            1 => done("kill -9 of a backend", self.kill_one(CLIENTS)),
            2 => done("kill -9 of the worker", self.kill_one(WORKER)),
            3 => done("a backend terminated", self.terminate_one(CLIENTS)),
            4 => done("the worker terminated", self.terminate_one(WORKER)),
            5 => done("a full disk", self.fill_disk(rng)),
            _ => done("dropped connections", self.relay.cut()),
        };
        self.revive();
        fault
    }

    fn strike_redis(&self, rng: &mut Rng) -> Option<&'static str> {
        let redis = &self.redis;
        Some(match rng.u8(..4) {
            0 => {
                redis.run("SAVE");
                linger(rng, Duration::from_millis(500));
                redis.restart();
                "kill -9 of Redis, back from an old snapshot"
            }
            1 => {
                redis.process().freeze();
                linger(rng, Duration::from_millis(1500));
                redis.process().thaw();
                "Redis frozen"
            }
            2 => {
                redis.run("FLUSHALL");
                redis.run("SCRIPT FLUSH");
                "Redis flushed"
            }
            _ => {
                redis.run("CLIENT KILL TYPE normal");
                "Redis's connections dropped"
            }
        })
    }

    fn administer(&self, rng: &mut Rng) -> Option<&'static str> {
        let series = rng.choice(defined(&SERIES).collect::<Vec<_>>())?;
        let name = series.name;
        let define =
            |name: &str, change: String| format!("SELECT serialno.define('{name}', {change})");
        let mode = |mode: &str| format!("mode => '{mode}'");
        let (fault, sql) = match rng.u8(..8) {
            0..3 => {
                let any = rng.choice(["gapless", "concurrent", "redis"])?;
                ("a change of mode", define("shifting", mode(any)))
            }
            3 => {
                let spending = rng.choice(["concurrent", "redis"])?;
                ("a change of mode", define("next_serial", mode(spending)))
            }
            4 => {
                let fallback = format!(", fallback => {}", rng.bool());
                ("use_redis again", use_redis(self.redis.url(), &fallback))
            }
            5 if series.promise != Promise::Gapless => {
                let key = Counter { series, scope: 0 }.key();
                let sql = format!("SELECT serialno.skip(7, '{name}'), serialno.warm('{key}')");
                ("skip and warm", sql)
            }
            _ => {
                let step = if series.promise == Promise::Gapless {
                    1
                } else {
                    rng.u8(1..4)
                };
                let (format, max) = (work::format(rng.u8(..)), rng.u64(1 << 50..1 << 60));
                let change = format!("format => '{format}', step => {step}, max => {max}");
                ("a redefinition", define(name, change))
            }
        };
        let mut control = self.control().ok()?;
        let end = if rng.u8(..4) == 0 {
            "ROLLBACK"
        } else {
            "COMMIT"
        };
        match control.ask(&format!("BEGIN; {sql}; SELECT pg_sleep(0.02); {end}")) {
            Err(failure) if failure.kind == Kind::Surprise => panic!("{sql}: {}", failure.message),
            answer => answer.ok().map(|_| fault),
        }
    }

    fn one_of(&self, what: &str, backends: &str) -> Option<String> {
        let sql =
            format!("SELECT {what} FROM (SELECT pid {backends} ORDER BY random() LIMIT 1) AS one");
        self.control().ok()?.ask(&sql).ok()?.pop()
    }

    fn kill_one(&self, backends: &str) -> bool {
        let id = self.one_of("pid", backends).and_then(|id| id.parse().ok());
        id.is_some_and(|id| self.db.server().process().kill_child_if_alive(id))
    }

    fn terminate_one(&self, backends: &str) -> bool {
        self.one_of("pg_terminate_backend(pid)", backends)
            .as_deref()
            == Some("t")
    }

    fn fill_disk(&self, rng: &mut Rng) -> bool {
        let Some(disk) = self.disk.as_ref().filter(|disk| disk.fill()) else {
            return false;
        };
        // Tables fail to grow at once, but the log has room until it needs a new segment.
        if let (true, Ok(mut control)) = (rng.bool(), self.control()) {
            let _ = control.ask("SELECT pg_switch_wal()");
        }
        linger(rng, Duration::from_secs(1));
        disk.free();
        true
    }

    /// PostgreSQL gives up where its disk is too full to recover.
    fn revive(&self) {
        wait_until("PostgreSQL to be back", || {
            let mut process = self.db.server().process();
            if !process.is_running() {
                process.start();
            }
            self.control().is_ok()
        });
    }
}

impl Site for Postgres {
    fn name(&self) -> String {
        "PostgreSQL".into()
    }

    fn engine(&self) -> Engine {
        Engine::Postgres
    }

    fn series(&self) -> &'static [Series] {
        &SERIES
    }

    fn connect(&self, client: u64) -> Result<Link, Failure> {
        let port = if client.is_multiple_of(3) {
            self.relay.port()
        } else {
            self.db.server().port()
        };
        let name = self.db.name();
        let url = format!("postgres://postgres@127.0.0.1:{port}/{name}?application_name=client");
        let mut link = Link::postgres(&url, client.is_multiple_of(2))?;
        link.ask(&format!("SELECT pg_advisory_lock({client})::text"))?;
        link.ask(&format!("SET serialno.group_commit = {}", client % 5 < 2))?;
        Ok(link)
    }

    fn control(&self) -> Result<Link, Failure> {
        Link::postgres(&self.db.url(), false)
    }

    fn command(&self) -> Serialno {
        Serialno::at(self.db.url())
    }

    fn cancel(&self, control: &mut Link) -> Result<bool, Failure> {
        let one = format!("SELECT pid {CLIENTS} ORDER BY random() LIMIT 1");
        Ok(control.ask(&format!("SELECT pg_cancel_backend(({one}))"))? == ["t"])
    }

    fn crash(&self) {
        self.revive();
        self.db.server().kill();
        self.revive();
    }

    fn server_log(&self) -> String {
        self.db.server().log()
    }
}
