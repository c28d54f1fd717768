use super::Server;
use crate::{PATIENCE, wait_until};
use mysql::prelude::Queryable;
use mysql::{Conn, OptsBuilder, Value};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// One connection. Values come back as text, with `NULL` for null.
#[derive(Clone)]
pub struct Session {
    connection: Arc<Mutex<Conn>>,
    id: u32,
    server: Server,
}

/// The rows of every result of some statements, or their error.
pub struct Answer {
    sql: String,
    pub result: Result<Vec<Vec<String>>, mysql::Error>,
}

/// Statements that run in the background.
pub struct Pending {
    session: Session,
    thread: JoinHandle<Answer>,
}

/// `text` as a string in SQL, under any `sql_mode`.
pub fn literal(text: &str) -> String {
    let hex: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("_utf8mb4 X'{hex}'")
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
        let connection = Conn::new(options)?;
        let id = connection.connection_id();
        Ok(Self {
            connection: Arc::new(Mutex::new(connection)),
            id,
            server: server.clone(),
        })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn client(&self) -> MutexGuard<'_, Conn> {
        self.connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ask(&self, sql: &str) -> Answer {
        let text = |value| match value {
            Value::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            other => other.as_sql(true),
        };
        let mut client = self.client();
        let result = client.query_iter(sql).and_then(|mut results| {
            let mut rows = Vec::new();
            while let Some(result) = results.iter() {
                for row in result {
                    rows.push(row?.unwrap().into_iter().map(text).collect());
                }
            }
            Ok(rows)
        });
        Answer {
            sql: sql.to_owned(),
            result,
        }
    }

    pub fn start(&self, sql: &str) -> Pending {
        let (session, sql) = (self.clone(), sql.to_owned());
        let thread = thread::spawn(move || session.ask(&sql));
        Pending {
            session: self.clone(),
            thread,
        }
    }

    /// Starts `sql`, and returns once it waits for a lock.
    #[track_caller]
    pub fn start_blocked(&self, sql: &str) -> Pending {
        let pending = self.start(sql);
        pending.wait_blocked();
        pending
    }

    #[track_caller]
    pub fn run(&self, sql: &str) {
        self.rows(sql);
    }

    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<Vec<String>> {
        self.ask(sql).rows()
    }

    /// Every value, row after row.
    #[track_caller]
    pub fn texts(&self, sql: &str) -> Vec<String> {
        self.rows(sql).concat()
    }

    #[track_caller]
    pub fn text(&self, sql: &str) -> String {
        let texts: [String; 1] = self.texts(sql).try_into().expect("one value");
        texts.concat()
    }

    #[track_caller]
    pub fn ints(&self, sql: &str) -> Vec<i64> {
        self.ask(sql).ints()
    }

    #[track_caller]
    pub fn int(&self, sql: &str) -> i64 {
        self.ask(sql).int()
    }

    /// Asserts that `sql` fails with this SQLSTATE, in a message that holds `naming`.
    #[track_caller]
    pub fn refused(&self, sql: &str, sqlstate: &str, naming: &str) {
        match self.ask(sql).result {
            Err(mysql::Error::MySqlError(e))
                if e.state == sqlstate && e.message.contains(naming) => {}
            other => {
                panic!("{sql}\nshould fail with {sqlstate} and {naming:?}, but gave {other:?}")
            }
        }
    }

    /// The next number of `key`, through the function.
    #[track_caller]
    pub fn next(&self, key: &str) -> i64 {
        self.int(&format!("SELECT next_sequence({})", literal(key)))
    }

    /// The next number of `key`, through the procedure.
    #[track_caller]
    pub fn call(&self, key: &str) -> i64 {
        self.int(&format!("CALL get_sequence_proc({})", literal(key)))
    }

    /// The counter's `current_no`, as this connection sees it.
    #[track_caller]
    pub fn peek(&self, key: &str) -> Option<i64> {
        self.ints(&format!(
            "SELECT current_no FROM `sequence` WHERE `key` = {}",
            literal(key)
        ))
        .pop()
    }
}

impl Answer {
    pub fn sqlstate(&self) -> Option<&str> {
        match &self.result {
            Err(mysql::Error::MySqlError(error)) => Some(&error.state),
            _ => None,
        }
    }

    #[track_caller]
    pub fn rows(self) -> Vec<Vec<String>> {
        match self.result {
            Ok(rows) => rows,
            Err(error) => panic!("{}\nfailed: {error}", self.sql),
        }
    }

    #[track_caller]
    pub fn ints(self) -> Vec<i64> {
        self.rows()
            .concat()
            .iter()
            .map(|text| text.parse().expect("an integer"))
            .collect()
    }

    #[track_caller]
    pub fn int(self) -> i64 {
        let [number] = self.ints().try_into().expect("one value");
        number
    }
}

impl Pending {
    #[track_caller]
    pub fn wait_blocked(&self) {
        let (observer, id) = (self.session.server.connect(), self.session.id);
        let by_name = format!(
            "SELECT COUNT(*) FROM information_schema.processlist
             WHERE id = {id} AND (state = 'User lock' OR state LIKE 'Waiting for%lock')"
        );
        // information_schema.innodb_trx is never refreshed while other tests keep reading it.
        let on_a_row = || {
            let status = observer.texts("SHOW ENGINE INNODB STATUS").concat();
            let mut transactions = status.split("---TRANSACTION").skip(1);
            transactions
                .any(|it| it.contains("LOCK WAIT") && it.contains(&format!(" thread id {id},")))
        };
        wait_until("a statement to wait for a lock", || {
            assert!(!self.thread.is_finished(), "the statement did not wait");
            thread::sleep(Duration::from_millis(2));
            observer.int(&by_name) == 1 || on_a_row()
        });
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn finish(self) -> Answer {
        self.thread.join().expect("the statement's thread")
    }
}
