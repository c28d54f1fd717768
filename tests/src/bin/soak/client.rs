//! One client: it runs transactions and writes down what it was told.

use crate::link::{Failure, Kind, Link};
use crate::log::{Entry, Outcome, now};
use crate::site::{Site, blames_a_fault};
use crate::work::{Draw, Engine, Planner, Transaction, Way, number_in};
use fastrand::Rng;
use serialno_tests::site::Edition;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

pub struct Client {
    site: Arc<dyn Site>,
    index: u64,
    link: Link,
    planner: Planner,
}

impl Client {
    pub fn new(site: Arc<dyn Site>, index: u64, rng: Rng) -> Self {
        let planner = Planner {
            engine: site.engine(),
            series: site.series(),
            rng,
            last_id: index << 40,
        };
        let link = connect(&*site, index);
        Self {
            site,
            index,
            link,
            planner,
        }
    }

    pub fn transact(&mut self, era: u64) -> Entry {
        let transaction = self.planner.transaction(era);
        self.perform(transaction)
    }

    pub fn perform(&mut self, transaction: Transaction) -> Entry {
        let has_snapshot = transaction
            .isolation
            .is_some_and(|it| it != "READ COMMITTED");
        let mut entry = Entry {
            began: now(),
            ended: Duration::MAX,
            outcome: Outcome::RolledBack,
            draws: Vec::new(),
            surprise: None,
            excused: None,
        };
        if let Err(failure) = self.attempt(transaction, &mut entry) {
            // Only the SQL edition treats a counter like any other row.
            let kind = match failure.kind {
                Kind::Stale if has_snapshot && self.site.edition() == Edition::Hosted => {
                    Kind::Conflict
                }
                Kind::Stale => Kind::Surprise,
                kind => kind,
            };
            if matches!(kind, Kind::Refused | Kind::Conflict) {
                entry.outcome = Outcome::RolledBack;
            }
            if kind == Kind::Surprise
                && !self.site.mends(&failure.message)
                && !self.site.blames_cancel(&failure, &self.link, entry.began)
            {
                entry.surprise = Some(failure.message);
            } else {
                entry.excused = Some(failure.message);
            }
            if kind == Kind::Lost || self.link.ask("ROLLBACK").is_err() {
                self.reconnect();
            }
        }
        entry.ended = now();
        entry
    }

    /// Keeps the entry's outcome at what holds if the next answer never comes.
    fn attempt(&mut self, transaction: Transaction, entry: &mut Entry) -> Result<(), Failure> {
        match (transaction.isolation, self.site.engine()) {
            (None, _) => entry.outcome = Outcome::Unknown,
            (Some(level), Engine::Postgres) => {
                self.link.ask(&format!("BEGIN ISOLATION LEVEL {level}"))?;
            }
            (Some(level), Engine::Mysql) => {
                self.link
                    .ask(&format!("SET TRANSACTION ISOLATION LEVEL {level}"))?;
                self.link.ask("BEGIN")?;
            }
        }
        for draw in transaction.draws {
            let draw = entry.draws.push_mut(draw);
            match draw.savepoint {
                true => self.take_in_savepoint(draw)?,
                false => self.take(draw)?,
            }
        }
        if !transaction.commits {
            return self.link.ask("ROLLBACK").map(drop);
        }
        if transaction.isolation.is_some() {
            entry.outcome = Outcome::Unknown;
            self.link.ask("COMMIT")?;
        }
        entry.outcome = Outcome::Committed;
        Ok(())
    }

    fn take_in_savepoint(&mut self, draw: &mut Draw) -> Result<(), Failure> {
        self.link.ask("SAVEPOINT s")?;
        match self.take(draw) {
            Err(failure) if matches!(failure.kind, Kind::Refused | Kind::Interrupted) => {
                draw.undone = true;
            }
            other => other?,
        }
        let end = if draw.undone {
            "ROLLBACK TO"
        } else {
            "RELEASE"
        };
        self.link.ask(&format!("{end} SAVEPOINT s")).map(drop)
    }

    fn take(&mut self, draw: &mut Draw) -> Result<(), Failure> {
        let engine = self.site.engine();
        if let Some(prelude) = draw.prelude(engine) {
            let answer = self.link.ask(&prelude)?;
            draw.numbers = numbers_in(&answer);
            if let (Way::Own, &[first]) = (draw.way, &*draw.numbers) {
                draw.begin_at(first);
            }
        }
        let answer = match draw.way {
            Way::Command => self.command(draw)?,
            _ => self.link.ask(&draw.sql(engine))?,
        };
        // What it knew before stands, so that the checker sees a row whose number has changed.
        if draw.numbers.is_empty() {
            draw.numbers = numbers_in(&answer);
        }
        if draw.numbers.len() == draw.count || (answer.is_empty() && draw.is_stored()) {
            return Ok(());
        }
        let message = format!("asked for {} numbers and got {answer:?}", draw.count);
        Err(Failure {
            kind: Kind::Surprise,
            message,
        })
    }

    fn command(&self, draw: &Draw) -> Result<Vec<String>, Failure> {
        let (key, count) = (draw.counter.key(), draw.count.to_string());
        let ran = self.site.command().run(&["next", &key, "-n", &count]);
        let kind = match ran.code {
            Some(0) => return Ok(ran.stdout.lines().map(String::from).collect()),
            Some(2) if blames_a_fault(&ran.stderr) => Kind::Lost,
            _ => Kind::Surprise,
        };
        Err(Failure {
            kind,
            message: ran.stderr,
        })
    }

    fn reconnect(&mut self) {
        // The old session must end before the new one gets its lock, so it cannot be left open.
        self.link = Link::Closed;
        self.link = connect(&*self.site, self.index);
    }
}

fn numbers_in(answer: &[String]) -> Vec<i64> {
    answer.iter().filter_map(|text| number_in(text)).collect()
}

/// Tries for ever: the run's watchdog reports a client that stays here.
fn connect(site: &dyn Site, index: u64) -> Link {
    loop {
        match site.connect(index) {
            Ok(link) => return link,
            Err(_) => thread::sleep(Duration::from_millis(150)),
        }
    }
}
