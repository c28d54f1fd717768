//! A connection to PostgreSQL.

use super::{Database, Rows, Server, literal};
use crate::session::{self, Driver, Failure};
use crate::wait_until;
use postgres::error::DbError;
use postgres::{Client, Config, NoTls, SimpleQueryMessage};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

pub type Session = session::Session<Connection>;
pub type Pending = session::Pending<Connection>;
pub type Answer = session::Answer<postgres::Error>;

#[derive(Clone)]
pub struct Connection {
    client: Arc<Mutex<Client>>,
    notices: Arc<Mutex<Vec<DbError>>>,
    pid: i64,
    server: Server,
    database: Option<Database>,
}

impl Driver for Connection {
    type Error = postgres::Error;

    fn query(&self, sql: &str) -> Result<Rows, Self::Error> {
        let mut client = self.client.lock().expect("the connection");
        client.simple_query(sql).map(last_rows)
    }

    fn literal(&self, text: &str) -> String {
        literal(text)
    }

    fn peek(&self, key: &str) -> String {
        format!("SELECT serialno.peek({key})")
    }

    fn watcher(&self) -> Box<dyn Fn() -> bool> {
        self.watch("pg_locks", "NOT granted")
    }
}

impl Connection {
    /// Tells whether `view` has a row for this connection that meets `condition`.
    fn watch(&self, view: &str, condition: &str) -> Box<dyn Fn() -> bool> {
        let query = format!(
            "SELECT FROM {view} WHERE pid = {} AND {condition}",
            self.pid
        );
        let observer = self.server.connect();
        Box::new(move || !observer.rows(&query).is_empty())
    }
}

impl Failure for postgres::Error {
    type Report = DbError;

    fn sqlstate(&self) -> Option<&str> {
        Some(self.code()?.code())
    }

    fn message(&self) -> String {
        self.as_db_error()
            .map_or_else(|| self.to_string(), |error| error.message().to_owned())
    }

    fn lacks_hint(&self) -> bool {
        self.as_db_error().and_then(DbError::hint).is_none()
    }

    fn report(self) -> DbError {
        self.as_db_error().expect("the server's error").clone()
    }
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
        Ok(Self(Connection {
            client: Arc::new(Mutex::new(client)),
            notices,
            pid: row.get::<_, i32>(0).into(),
            server: server.clone(),
            database: None,
        }))
    }

    /// Keeps `database` from being dropped under this connection.
    pub(super) fn keeping(mut self, database: &Database) -> Self {
        self.0.database = Some(database.clone());
        self
    }

    /// The driver's connection, for bound parameters, prepared statements and `COPY`.
    pub fn client(&self) -> MutexGuard<'_, Client> {
        self.0.client.lock().expect("the connection")
    }

    /// The backend's process id.
    pub fn pid(&self) -> i64 {
        self.0.pid
    }

    /// The notices and warnings that have arrived since the last call.
    pub fn notices(&self) -> Vec<DbError> {
        mem::take(&mut self.0.notices.lock().expect("the notices"))
    }

    /// Polls a query until it returns true.
    #[track_caller]
    pub fn wait_until(&self, sql: &str) {
        wait_until(sql, || self.rows(sql) == [["t"]]);
    }
}

impl Pending {
    /// Waits until `pg_stat_activity` shows this wait event, such as `SyncRep`.
    #[track_caller]
    pub fn wait_event(&self, event: &str) {
        let condition = format!("wait_event = '{event}'");
        self.wait_while_running(
            &condition,
            self.driver.watch("pg_stat_activity", &condition),
        );
    }

    /// Cancels it, as Ctrl-C in psql would.
    pub fn cancel(&self) {
        let cancel = format!("SELECT pg_cancel_backend({})", self.driver.pid);
        self.driver.server.connect().run(&cancel);
    }
}

/// The rows of the last statement that returns any columns, so `BEGIN; SELECT …; COMMIT` has some.
fn last_rows(messages: Vec<SimpleQueryMessage>) -> Rows {
    let mut rows = Rows::new();
    for message in messages {
        match message {
            SimpleQueryMessage::RowDescription(_) => rows.clear(),
            SimpleQueryMessage::Row(row) => {
                let value = |column| row.get(column).unwrap_or("NULL").to_owned();
                rows.push((0..row.len()).map(value).collect());
            }
            _ => {}
        }
    }
    rows
}
