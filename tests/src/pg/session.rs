use super::{Answer, Database, Rows, Server, literal};
use crate::wait_until;
use postgres::error::DbError;
use postgres::{Client, Config, NoTls};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

/// One connection. Its methods take one statement or several, and look at the last one's rows.
pub struct Session {
    client: Arc<Mutex<Client>>,
    notices: Arc<Mutex<Vec<DbError>>>,
    pid: i64,
    server: Server,
    database: Option<Database>,
}

impl Session {
    pub(super) fn open(
        server: &Server,
        database: &str,
        role: &str,
    ) -> Result<Self, postgres::Error> {
        let notices = Arc::new(Mutex::new(Vec::new()));
        let inbox = Arc::clone(&notices);
        let mut client = Config::new()
            .host("127.0.0.1")
            .port(server.port())
            .dbname(database)
            .user(role)
            .notice_callback(move |notice| inbox.lock().expect("the notices").push(notice))
            .connect(NoTls)?;
        let row = client.query_one("SELECT pg_catalog.pg_backend_pid()", &[])?;
        Ok(Self {
            client: Arc::new(Mutex::new(client)),
            notices,
            pid: row.get::<_, i32>(0).into(),
            server: server.clone(),
            database: None,
        })
    }

    /// Keeps `database` from being dropped under this connection.
    pub(super) fn keeping(mut self, database: &Database) -> Self {
        self.database = Some(database.clone());
        self
    }

    /// The driver's connection, for bound parameters, prepared statements and `COPY`.
    pub fn client(&self) -> MutexGuard<'_, Client> {
        self.client.lock().expect("the connection")
    }

    /// The backend's process id.
    pub fn pid(&self) -> i64 {
        self.pid
    }

    /// The notices and warnings that have arrived since the last call.
    pub fn notices(&self) -> Vec<DbError> {
        mem::take(&mut self.notices.lock().expect("the notices"))
    }

    /// Runs SQL that may succeed or fail.
    pub fn ask(&self, sql: &str) -> Answer {
        Answer::of(&mut self.client(), sql)
    }

    /// Sends SQL without waiting for its answer.
    pub fn start(&self, sql: &str) -> Pending {
        let (client, sql) = (Arc::clone(&self.client), sql.to_owned());
        let ask = move || Answer::of(&mut client.lock().expect("the connection"), &sql);
        Pending {
            answer: thread::spawn(ask),
            pid: self.pid,
            server: self.server.clone(),
        }
    }

    /// Sends SQL that must wait for a lock, and returns once it does.
    #[track_caller]
    pub fn start_blocked(&self, sql: &str) -> Pending {
        let pending = self.start(sql);
        pending.wait_blocked();
        pending
    }

    /// Polls a query until it returns true.
    #[track_caller]
    pub fn wait_until(&self, sql: &str) {
        wait_until(sql, || self.rows(sql) == [["t"]]);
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
    pub fn fails(&self, sql: &str, sqlstate: &str) -> DbError {
        self.ask(sql).fails(sqlstate)
    }

    /// Asserts one of serialno's own errors: this SQLSTATE, a hint, and `naming` in the message.
    #[track_caller]
    pub fn refused(&self, sql: &str, sqlstate: &str, naming: &str) -> DbError {
        self.ask(sql).refused(sqlstate, naming)
    }

    /// `next_sequence(key)`.
    #[track_caller]
    pub fn next(&self, key: &str) -> i64 {
        self.int(&format!("SELECT next_sequence({})", literal(key)))
    }

    /// `serialno.peek(key)`.
    #[track_caller]
    pub fn peek(&self, key: &str) -> Option<i64> {
        let sql = format!("SELECT serialno.peek({})", literal(key));
        self.text(&sql).parse().ok()
    }
}

/// SQL that is running on another connection.
pub struct Pending {
    answer: JoinHandle<Answer>,
    pid: i64,
    server: Server,
}

impl Pending {
    /// Waits until `pg_locks` shows it waiting, and fails if it ends instead.
    #[track_caller]
    pub fn wait_blocked(&self) {
        let pid = self.pid;
        self.wait_while_running(&format!(
            "SELECT FROM pg_locks WHERE pid = {pid} AND NOT granted"
        ));
    }

    /// Waits until `pg_stat_activity` shows this wait event, such as `SyncRep`.
    #[track_caller]
    pub fn wait_event(&self, event: &str) {
        let pid = self.pid;
        self.wait_while_running(&format!(
            "SELECT FROM pg_stat_activity WHERE pid = {pid} AND wait_event = '{event}'"
        ));
    }

    #[track_caller]
    fn wait_while_running(&self, query: &str) {
        let observer = self.server.connect();
        wait_until(query, || {
            assert!(!self.is_finished(), "the statement ended without waiting");
            !observer.rows(query).is_empty()
        });
    }

    pub fn is_finished(&self) -> bool {
        self.answer.is_finished()
    }

    /// Cancels it, as Ctrl-C in psql would.
    pub fn cancel(&self) {
        let cancel = format!("SELECT pg_cancel_backend({})", self.pid);
        self.server.connect().run(&cancel);
    }

    /// Waits for the answer.
    pub fn finish(self) -> Answer {
        self.answer.join().expect("the connection's thread")
    }
}
