//! MySQL or MariaDB, with series in both modes.

use super::file::{create_table, tables};
use super::relay::Relay;
use super::{Lane, Site};
use crate::link::{Failure, Link};
use crate::log::now;
use crate::work::{BRANDED, IMPORTED, PLAIN, Promise, Series};
use fastrand::Rng;
use serialno_tests::command::Serialno;
use serialno_tests::mysql::{Database, Distribution, Server};
use serialno_tests::process::Signal;
use serialno_tests::site::Edition;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

const SERIES: [Series; 7] = [
    Series::new("invoice", Promise::Gapless),
    Series::new(PLAIN, Promise::Gapless),
    Series::new("next_serial", Promise::Gapless),
    Series::new(BRANDED, Promise::Gapless),
    Series::new("waybill", Promise::Rising),
    Series::new(IMPORTED, Promise::Rising),
    Series::new("shifting", Promise::Unique),
];

pub struct Mysql {
    db: Database,
    user: String,
    relay: Relay,
    /// When each session was last picked to be killed, by id.
    picked: Mutex<HashMap<String, Duration>>,
}

impl Mysql {
    pub fn start(distribution: &'static Distribution) -> Self {
        // The performance schema would take most of the time of each restart.
        let server = Server::start(distribution, &["--performance-schema=0"]);
        let db = server.database();
        tables(&SERIES)
            .iter()
            .for_each(|table| db.connect().run(&create_table(table)));
        let (user, relay) = (db.user("client", "ALL"), Relay::to(server.port()));
        let site = Self {
            db,
            user,
            relay,
            picked: Mutex::default(),
        };
        site.set_up();
        site
    }

    pub fn lane(self: &Arc<Self>) -> Lane {
        let site = Arc::clone(self);
        Lane {
            calm: Duration::from_secs(5),
            strike: Box::new(move |rng| site.strike(rng)),
        }
    }

    fn strike(&self, rng: &mut Rng) -> Option<&'static str> {
        match rng.u8(..9) {
            0 => {
                self.crash();
                Some("kill -9 of the server")
            }
            1 | 2 => {
                let killed = self.kill_one(&mut self.control().ok()?, "CONNECTION");
                killed.ok()?.then_some("a session killed")
            }
            3 | 4 => self.relay.cut().then_some("dropped connections"),
            _ => self.deploy(rng),
        }
    }

    fn kill_one(&self, control: &mut Link, what: &str) -> Result<bool, Failure> {
        let busy = control.ask(&format!(
            "SELECT id FROM information_schema.processlist
             WHERE user = '{}' AND command = 'Query' ORDER BY RAND() LIMIT 1",
            self.user
        ))?;
        let Some(id) = busy.first() else {
            return Ok(false);
        };
        let note = |time| {
            self.picked
                .lock()
                .expect("the times")
                .insert(id.clone(), time)
        };
        note(Duration::MAX);
        let killed = control.ask(&format!("KILL {what} {id}")).is_ok();
        note(now());
        Ok(killed)
    }
}

impl Site for Mysql {
    fn name(&self) -> String {
        self.db.server().distribution().to_string()
    }

    fn edition(&self) -> Edition {
        if self.db.is_mariadb() {
            Edition::MariaDb
        } else {
            Edition::MySql
        }
    }

    fn series(&self) -> &'static [Series] {
        &SERIES
    }

    fn connect(&self, client: u64) -> Result<Link, Failure> {
        let port = if client.is_multiple_of(2) {
            self.relay.port()
        } else {
            self.db.server().port()
        };
        let mut link = Link::mysql(&format!(
            "mysql://{}@127.0.0.1:{port}/{}",
            self.user,
            self.db.name()
        ))?;
        while link.ask(&format!("SELECT GET_LOCK('client {client}', 10)"))? != ["1"] {}
        Ok(link)
    }

    fn control(&self) -> Result<Link, Failure> {
        Link::mysql(&self.db.url())
    }

    fn command(&self) -> Serialno {
        self.db.serialno()
    }

    fn cancel(&self, control: &mut Link) -> Result<bool, Failure> {
        self.kill_one(control, "QUERY")
    }

    /// MariaDB keeps a trigger as broken if a cancel interrupts its loading, until a flush.
    fn mends(&self, error: &str) -> bool {
        let is_known = self.db.is_mariadb() && error.contains("has an error in its body");
        if is_known && let Ok(mut control) = self.control() {
            // A crash that gets in its way flushes too.
            let _ = control.ask("FLUSH TABLES");
        }
        is_known
    }

    fn blames_cancel(&self, failure: &Failure, link: &Link, began: Duration) -> bool {
        // A cancel keeps the server from running a handler or a second attempt, and it then reports
        // the error that those would have dealt with.
        let is_hidden =
            ["ERROR 1048", "ERROR 1568", "ERROR 1615"].map(|it| failure.message.contains(it));
        let Link::Mysql(connection) = link else {
            return false;
        };
        let picked = self.picked.lock().expect("the times");
        let time = picked.get(&connection.connection_id().to_string());
        is_hidden.contains(&true) && time >= Some(&began)
    }

    fn crash(&self) {
        let server = self.db.server();
        assert!(server.process().is_running(), "the server died by itself");
        server.process().stop(Signal::KILL);
        server.process().start();
        server.wait_ready();
    }

    fn server_log(&self) -> String {
        self.db.server().process().log()
    }
}
