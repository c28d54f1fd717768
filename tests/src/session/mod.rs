//! One connection, with the same shortcuts over any driver.

mod answer;
mod load;

pub use answer::{Answer, Failure, Rows};
pub use load::Load;

use crate::wait_until;
use std::thread::{self, JoinHandle};

/// What differs between connections. Clones share the connection.
pub trait Driver: Clone + Send + 'static {
    type Error: Failure;

    /// Runs one statement or several.
    fn query(&self, sql: &str) -> Result<Rows, Self::Error>;

    /// `text` as a string in SQL.
    fn literal(&self, text: &str) -> String;

    /// The query for the last number of the counter whose key is this expression.
    fn peek(&self, key: &str) -> String;

    /// Opens another connection, which tells whether this one is waiting for a lock.
    fn watcher(&self) -> Box<dyn Fn() -> bool>;
}

/// One connection. Its methods take one statement or several.
///
/// PostgreSQL runs several as one transaction and gives the last one's rows. MySQL gives the rows of all.
#[derive(Clone)]
pub struct Session<D>(pub(crate) D);

/// SQL that is running on another thread.
pub struct Pending<D: Driver> {
    answer: JoinHandle<Answer<D::Error>>,
    pub(crate) driver: D,
}

impl<D: Driver> Session<D> {
    /// Runs SQL that may succeed or fail.
    pub fn ask(&self, sql: &str) -> Answer<D::Error> {
        Answer {
            sql: sql.to_owned(),
            result: self.0.query(sql),
        }
    }

    /// Sends SQL without waiting for its answer.
    pub fn start(&self, sql: &str) -> Pending<D> {
        let (session, sql) = (self.clone(), sql.to_owned());
        Pending {
            answer: thread::spawn(move || session.ask(&sql)),
            driver: self.0.clone(),
        }
    }

    /// Sends SQL that must wait for a lock, and returns once it does.
    #[track_caller]
    pub fn start_blocked(&self, sql: &str) -> Pending<D> {
        let pending = self.start(sql);
        pending.wait_blocked();
        pending
    }

    #[track_caller]
    pub fn run(&self, sql: &str) {
        self.ask(sql).rows();
    }

    #[track_caller]
    pub fn rows(&self, sql: &str) -> Rows {
        self.ask(sql).rows()
    }

    #[track_caller]
    pub fn texts(&self, sql: &str) -> Vec<String> {
        self.ask(sql).texts()
    }

    #[track_caller]
    pub fn text(&self, sql: &str) -> String {
        self.ask(sql).text()
    }

    #[track_caller]
    pub fn ints(&self, sql: &str) -> Vec<i64> {
        self.ask(sql).ints()
    }

    #[track_caller]
    pub fn int(&self, sql: &str) -> i64 {
        self.ask(sql).int()
    }

    #[track_caller]
    pub fn bool(&self, sql: &str) -> bool {
        self.ask(sql).bool()
    }

    /// Asserts an error with this SQLSTATE.
    #[track_caller]
    pub fn fails(&self, sql: &str, sqlstate: &str) -> <D::Error as Failure>::Report {
        self.ask(sql).fails(sqlstate)
    }

    /// Asserts one of serialno's own errors, as [`Answer::refused`] does.
    #[track_caller]
    pub fn refused(
        &self,
        sql: &str,
        sqlstate: &str,
        naming: &str,
    ) -> <D::Error as Failure>::Report {
        self.ask(sql).refused(sqlstate, naming)
    }

    /// `text` as a string in this connection's SQL.
    pub fn literal(&self, text: &str) -> String {
        self.0.literal(text)
    }

    /// `next_sequence(key)`.
    #[track_caller]
    pub fn next(&self, key: &str) -> i64 {
        self.int(&format!("SELECT next_sequence({})", self.literal(key)))
    }

    /// The counter's last number, as this connection sees it. On MySQL it is the row's `current_no`.
    #[track_caller]
    pub fn peek(&self, key: &str) -> Option<i64> {
        let last = self.texts(&self.0.peek(&self.literal(key))).pop();
        last?.parse().ok()
    }
}

impl<D: Driver> Pending<D> {
    /// Waits until it waits for a lock, and fails if it ends instead.
    #[track_caller]
    pub fn wait_blocked(&self) {
        self.wait_while_running("a statement to wait for a lock", self.driver.watcher());
    }

    /// Waits until it either waits for a lock or has ended.
    #[track_caller]
    pub fn settle(&self) {
        let is_waiting = self.driver.watcher();
        wait_until("a statement to wait or end", || {
            self.is_finished() || is_waiting()
        });
    }

    #[track_caller]
    pub(crate) fn wait_while_running(&self, what: &str, condition: impl Fn() -> bool) {
        wait_until(what, || {
            assert!(!self.is_finished(), "the statement ended without waiting");
            condition()
        });
    }

    pub fn is_finished(&self) -> bool {
        self.answer.is_finished()
    }

    /// Waits for the answer.
    pub fn finish(self) -> Answer<D::Error> {
        self.answer.join().expect("the connection's thread")
    }
}
