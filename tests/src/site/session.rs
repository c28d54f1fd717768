//! A connection to a site of any edition.

use crate::session::{self, Driver, Failure, Rows};
use crate::{mysql, pg};

pub type Session = session::Session<Either<pg::Connection, mysql::Connection>>;

#[derive(Clone, Debug)]
pub enum Either<P, M> {
    Postgres(P),
    MySql(M),
}

/// Evaluates one expression on whichever side is there.
macro_rules! either {
    ($either:expr, $it:ident => $value:expr) => {
        match $either {
            Either::Postgres($it) => $value,
            Either::MySql($it) => $value,
        }
    };
}

impl<P: Driver, M: Driver> Driver for Either<P, M> {
    type Error = Either<P::Error, M::Error>;

    fn query(&self, sql: &str) -> Result<Rows, Self::Error> {
        match self {
            Self::Postgres(it) => it.query(sql).map_err(Either::Postgres),
            Self::MySql(it) => it.query(sql).map_err(Either::MySql),
        }
    }

    fn literal(&self, text: &str) -> String {
        either!(self, it => it.literal(text))
    }

    fn peek(&self, key: &str) -> String {
        either!(self, it => it.peek(key))
    }

    fn watcher(&self) -> Box<dyn Fn() -> bool> {
        either!(self, it => it.watcher())
    }
}

impl<P: Failure, M: Failure> Failure for Either<P, M> {
    type Report = String;

    fn sqlstate(&self) -> Option<&str> {
        either!(self, it => it.sqlstate())
    }

    fn message(&self) -> String {
        either!(self, it => it.message())
    }

    fn lacks_hint(&self) -> bool {
        either!(self, it => it.lacks_hint())
    }

    fn report(self) -> String {
        self.message()
    }
}

impl From<pg::Session> for Session {
    fn from(session: pg::Session) -> Self {
        Self(Either::Postgres(session.0))
    }
}

impl From<mysql::Session> for Session {
    fn from(session: mysql::Session) -> Self {
        Self(Either::MySql(session.0))
    }
}

impl Session {
    /// The same connection, with what only PostgreSQL's driver has.
    #[track_caller]
    pub fn postgres(&self) -> pg::Session {
        match &self.0 {
            Either::Postgres(connection) => session::Session(connection.clone()),
            Either::MySql(_) => panic!("not a connection to PostgreSQL"),
        }
    }

    /// The same connection, with what only MySQL's driver has.
    #[track_caller]
    pub fn mysql(&self) -> mysql::Session {
        match &self.0 {
            Either::MySql(connection) => session::Session(connection.clone()),
            Either::Postgres(_) => panic!("not a connection to MySQL"),
        }
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self.0, Either::Postgres(_))
    }

    /// The first on PostgreSQL, and the second on MySQL and MariaDB.
    pub fn pick<T>(&self, postgres: T, mysql: T) -> T {
        if self.is_postgres() { postgres } else { mysql }
    }
}
