//! PostgreSQL in either edition, with series in each of its modes.

use super::disk::Disk;
use super::file::{create_table, defined, tables};
use super::relay::Relay;
use super::{Lane, Site, extension, linger};
use crate::link::{Failure, Link};
use crate::work::{BRANDED, DAY, IMPORTED, PLAIN, Promise, Series};
use fastrand::Rng;
use serialno_tests::command::Serialno;
use serialno_tests::pg::{Database, Server, Tree};
use serialno_tests::process::copy_directory;
use serialno_tests::redis::{Redis, use_redis};
use serialno_tests::site::Edition;
use serialno_tests::wait_until;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

const HOSTED_SERIES: [Series; 7] = [
    Series::new("invoice", Promise::Gapless),
    Series::new(PLAIN, Promise::Gapless),
    Series::new(BRANDED, Promise::Gapless),
    Series::new("waybill", Promise::Rising),
    Series::new(IMPORTED, Promise::Rising),
    Series::new("next_serial", Promise::Rising),
    Series::new("shifting", Promise::Unique),
];

const CLIENTS: &str = "FROM pg_stat_activity WHERE application_name = 'client' AND state <> 'idle'";
const WORKER: &str = "FROM pg_stat_activity WHERE backend_type LIKE 'serialno%'";

pub struct Postgres {
    edition: Edition,
    db: Database,
    owner: String,
    pub(super) redis: Option<Redis>,
    relay: Relay,
    disk: Option<Disk>,
}

impl Postgres {
    pub fn start(edition: Edition, tree: &'static Tree) -> Self {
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
        let db = server.empty_database("");
        let site = Self {
            edition,
            owner: db.owner(),
            db,
            redis: (edition == Edition::Extension).then(Redis::start),
            relay: Relay::to(server.port()),
            disk,
        };
        site.command().ok(&["migrate"]);
        if let Some(redis) = &site.redis {
            site.db.connect().run(&use_redis(redis.url(), ""));
        }
        let owner = site.db.connect_as(&site.owner);
        for table in tables(site.series()) {
            owner.run(&create_table(&table));
        }
        site.set_up();
        for Series { name, .. } in defined(site.series()) {
            owner.run(&format!("ALTER TABLE {name}_inserted ALTER number SET DEFAULT next_number('{name}', 0, '{DAY}')"));
        }
        site
    }

    pub fn has_own_disk(&self) -> bool {
        self.disk.is_some()
    }

    pub fn lanes(self: &Arc<Self>) -> Vec<Lane> {
        let lane = |calm, strike: fn(&Self, &mut Rng) -> Option<&'static str>| {
            let site = Arc::clone(self);
            Lane {
                calm: Duration::from_secs(calm),
                strike: Box::new(move |rng| strike(&site, rng)),
            }
        };
        let mut lanes = vec![lane(2, Self::strike_server)];
        if self.edition == Edition::Extension {
            lanes.extend([lane(6, Self::strike_redis), lane(6, Self::administer)]);
        }
        lanes
    }

    fn strike_server(&self, rng: &mut Rng) -> Option<&'static str> {
        let done = |name, hit: bool| hit.then_some(name);
        let fault = match rng.u8(..11) {
            0 => {
                self.crash();
                Some("kill -9 of the server")
            }
            1 => done("kill -9 of a backend", self.kill_one(CLIENTS)),
            2 => done("kill -9 of the worker", self.kill_one(WORKER)),
            3 => done("a backend terminated", self.terminate_one(CLIENTS)),
            4 => done("the worker terminated", self.terminate_one(WORKER)),
            5 => done("a full disk", self.fill_disk(rng)),
            6 | 7 => done("dropped connections", self.relay.cut()),
            _ => self.deploy(rng),
        };
        self.revive();
        fault
    }

    fn one_of(&self, what: &str, backends: &str) -> Option<String> {
        let sql =
            format!("SELECT {what} FROM (SELECT pid {backends} ORDER BY random() LIMIT 1) AS one");
        self.control().ok()?.ask(&sql).ok()?.pop()
    }

    fn kill_one(&self, backends: &str) -> bool {
        let id = self.one_of("pid", backends).and_then(|id| id.parse().ok());
        let kill = || id.is_some_and(|id| self.db.server().process().kill_child_if_alive(id));
        let hit = kill();
        // Until it has died, the server accepts connections as if nothing had happened.
        wait_until("the backend to die", || !kill());
        hit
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
        match self.edition {
            Edition::Extension => "PostgreSQL, extension".into(),
            _ => "PostgreSQL, SQL edition".into(),
        }
    }

    fn edition(&self) -> Edition {
        self.edition
    }

    fn series(&self) -> &'static [Series] {
        match self.edition {
            Edition::Extension => &extension::SERIES,
            _ => &HOSTED_SERIES,
        }
    }

    fn connect(&self, client: u64) -> Result<Link, Failure> {
        let port = if client.is_multiple_of(3) {
            self.relay.port()
        } else {
            self.db.server().port()
        };
        let (owner, name) = (&self.owner, self.db.name());
        let url = format!("postgres://{owner}@127.0.0.1:{port}/{name}?application_name=client");
        let mut link = Link::postgres(&url, client.is_multiple_of(2))?;
        link.ask(&format!("SELECT pg_advisory_lock({client})::text"))?;
        link.ask(&format!("SET serialno.group_commit = {}", client % 5 < 2))?;
        Ok(link)
    }

    fn control(&self) -> Result<Link, Failure> {
        Link::postgres(&self.db.url(), false)
    }

    fn command(&self) -> Serialno {
        Serialno::at(self.db.url_as(&self.owner))
    }

    fn cancel(&self, control: &mut Link) -> Result<bool, Failure> {
        let one = format!("SELECT pid {CLIENTS} ORDER BY random() LIMIT 1");
        Ok(control.ask(&format!("SELECT pg_cancel_backend(({one}))"))? == ["t"])
    }

    fn stop_background_flushes(&self) {
        for kind in ["walwriter", "background writer"] {
            self.db.server().freeze_writer(kind);
        }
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
