//! A connection to either engine, whose failures say what became of the statement.

use mysql::prelude::Queryable;
use postgres::SimpleQueryMessage;
use postgres::error::Severity;

pub enum Link {
    /// `extended` chooses the protocol that drivers use for statements with parameters.
    Postgres {
        client: Box<postgres::Client>,
        extended: bool,
    },
    Mysql(mysql::Conn),
    Closed,
}

#[derive(Debug)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The statement had no effect, and a savepoint can save its transaction.
    Refused,
    /// The transaction is rolled back, for the sake of another.
    Conflict,
    /// PostgreSQL has found a row changed since the transaction's snapshot.
    Stale,
    /// MySQL's cancel, which can also arrive after a procedure or a statement has committed.
    Interrupted,
    /// The connection is gone.
    Lost,
    /// No fault accounts for it.
    Surprise,
}

impl Link {
    pub fn postgres(url: &str, extended: bool) -> Result<Self, Failure> {
        let client = Box::new(postgres::Client::connect(url, postgres::NoTls)?);
        Ok(Self::Postgres { client, extended })
    }

    pub fn mysql(url: &str) -> Result<Self, Failure> {
        Ok(Self::Mysql(mysql::Conn::new(&*format!(
            "{url}?prefer_socket=false"
        ))?))
    }

    /// Runs one statement to its end, and returns the first column of its rows.
    pub fn ask(&mut self, sql: &str) -> Result<Vec<String>, Failure> {
        let mut values = Vec::new();
        match self {
            Self::Postgres {
                client,
                extended: true,
            } => {
                values.extend(client.query_typed(sql, &[])?.iter().map(|row| row.get(0)));
            }
            Self::Postgres { client, .. } => {
                for message in client.simple_query(sql)? {
                    if let SimpleQueryMessage::Row(row) = message {
                        values.push(row.get(0).map(String::from));
                    }
                }
            }
            Self::Mysql(connection) => {
                let mut results = connection.query_iter(sql)?;
                while let Some(result) = results.iter() {
                    for row in result {
                        values.push(row?.take::<Option<String>, _>(0).flatten());
                    }
                }
            }
            Self::Closed => unreachable!("a client reconnects before it asks"),
        }
        Ok(values.into_iter().map(Option::unwrap_or_default).collect())
    }
}

impl From<postgres::Error> for Failure {
    fn from(error: postgres::Error) -> Self {
        let Some(error) = error.as_db_error() else {
            let message = error.to_string();
            return Self {
                kind: Kind::Lost,
                message,
            };
        };
        let code = error.code().code();
        let is_fatal = error.parsed_severity() != Some(Severity::Error);
        let kind = match code {
            // A kill, a restart, a dropped connection, a disk too full for the log.
            "57P01" | "57P02" | "57P03" | "08006" | "53100" if is_fatal => Kind::Lost,
            _ if is_fatal => Kind::Surprise,
            // A cancel, Redis or the worker out of reach, a full disk.
            "57014" | "58000" | "53100" => Kind::Refused,
            "40P01" => Kind::Conflict,
            // Reading a source counts under SERIALIZABLE. A conflict over a counter's row is no such thing.
            "40001" if error.message().contains("read/write dependencies") => Kind::Conflict,
            "40001" => Kind::Stale,
            _ => Kind::Surprise,
        };
        let message = format!("{code}: {}", error.message());
        Self { kind, message }
    }
}

impl From<mysql::Error> for Failure {
    fn from(error: mysql::Error) -> Self {
        let kind = match &error {
            mysql::Error::MySqlError(error) => match error.code {
                1213 => Kind::Conflict,
                1317 => Kind::Interrupted,
                // The server is stopping, or has ended the session.
                1053 | 1927 | 3169 => Kind::Lost,
                _ => Kind::Surprise,
            },
            _ => Kind::Lost,
        };
        let message = error.to_string();
        Self { kind, message }
    }
}
