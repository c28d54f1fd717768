//! A connection to MySQL or MariaDB.

use super::Server;
use crate::PATIENCE;
use crate::session::{self, Driver, Failure, Rows};
use mysql::prelude::Queryable;
use mysql::{Conn, OptsBuilder, Value};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

pub type Session = session::Session<Connection>;
pub type Pending = session::Pending<Connection>;
pub type Answer = session::Answer<mysql::Error>;

#[derive(Clone)]
pub struct Connection {
    client: Arc<Mutex<Conn>>,
    id: u32,
    server: Server,
}

/// `text` as a string in SQL, under any `sql_mode`.
pub fn literal(text: &str) -> String {
    let hex: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("_utf8mb4 X'{hex}'")
}

impl Connection {
    fn client(&self) -> MutexGuard<'_, Conn> {
        self.client.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Driver for Connection {
    type Error = mysql::Error;

    fn query(&self, sql: &str) -> Result<Rows, Self::Error> {
        let text = |value| match value {
            Value::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            other => other.as_sql(true),
        };
        let mut client = self.client();
        let mut results = client.query_iter(sql)?;
        let mut rows = Vec::new();
        while let Some(result) = results.iter() {
            for row in result {
                rows.push(row?.unwrap().into_iter().map(text).collect());
            }
        }
        Ok(rows)
    }

    fn literal(&self, text: &str) -> String {
        literal(text)
    }

    fn peek(&self, key: &str) -> String {
        format!("SELECT current_no FROM `sequence` WHERE `key` = {key}")
    }

    fn watcher(&self) -> Box<dyn Fn() -> bool> {
        let (observer, id) = (self.server.connect(), self.id);
        Box::new(move || observer.sees_waiting(id.into()))
    }
}

impl Failure for mysql::Error {
    type Report = ();

    fn sqlstate(&self) -> Option<&str> {
        match self {
            Self::MySqlError(error) => Some(&error.state),
            _ => None,
        }
    }

    fn message(&self) -> String {
        match self {
            Self::MySqlError(error) => error.message.clone(),
            other => other.to_string(),
        }
    }

    fn lacks_hint(&self) -> bool {
        false
    }

    fn report(self) {}
}

impl Session {
    pub(super) fn open(server: &Server, database: Option<&str>, user: &str) -> mysql::Result<Self> {
        let options = OptsBuilder::new()
            .ip_or_hostname(Some("127.0.0.1"))
            .tcp_port(server.port())
            .prefer_socket(false)
            .read_timeout(Some(PATIENCE))
            .user(Some(user))
            .db_name(database);
        let client = Conn::new(options)?;
        Ok(Self(Connection {
            id: client.connection_id(),
            client: Arc::new(Mutex::new(client)),
            server: server.clone(),
        }))
    }

    pub fn id(&self) -> u32 {
        self.0.id
    }

    /// The driver's connection.
    pub fn client(&self) -> MutexGuard<'_, Conn> {
        self.0.client()
    }

    /// Whether the connection `id` is waiting for a lock.
    pub(crate) fn sees_waiting(&self, id: i64) -> bool {
        let by_name = format!(
            "SELECT COUNT(*) FROM information_schema.processlist
             WHERE id = {id} AND (state = 'User lock' OR state LIKE 'Waiting for%lock')"
        );
        // information_schema.innodb_trx is never refreshed while other tests keep reading it.
        let on_a_row = || {
            let status = self.texts("SHOW ENGINE INNODB STATUS").concat();
            let mut transactions = status.split("---TRANSACTION").skip(1);
            transactions
                .any(|it| it.contains("LOCK WAIT") && it.contains(&format!(" thread id {id},")))
        };
        // MySQL's status leaves out a transaction that has only read.
        let as_a_reader = format!(
            "SELECT 0 /*!80000 + (SELECT COUNT(*) FROM performance_schema.data_lock_waits
             JOIN performance_schema.threads ON thread_id = requesting_thread_id WHERE processlist_id = {id}) */"
        );
        thread::sleep(Duration::from_millis(2));
        // MySQL 5.7 lists it only in innodb_trx, which is refreshed after a tenth of a second unread.
        let as_an_old_reader = || {
            static TURN: Mutex<()> = Mutex::new(());
            let _turn = TURN.lock();
            thread::sleep(Duration::from_millis(110));
            self.int(&format!(
                "SELECT COUNT(*) FROM information_schema.innodb_trx
                 WHERE trx_mysql_thread_id = {id} AND trx_state = 'LOCK WAIT'"
            )) == 1
        };
        self.int(&by_name) == 1
            || on_a_row()
            || self.int(&as_a_reader) > 0
            || self.0.server.distribution().is_mysql5() && as_an_old_reader()
    }

    /// The next number of `key`, through the procedure.
    #[track_caller]
    pub fn call(&self, key: &str) -> i64 {
        self.int(&format!("CALL get_sequence_proc({})", literal(key)))
    }
}
