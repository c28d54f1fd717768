//! A PostgreSQL session that leaves nothing behind a transaction, so that a pooler may share it.

mod files;
mod keywords;
mod login;
mod protection;
mod settings;
mod wire;

use std::io;

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::IsNull;
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use serialno_core::sql::Language;

pub use settings::Settings;

use super::socket::{Address, first_reachable, garbled};
use super::{Each, Session, TextRow};
use crate::error::{Error, ErrorKind, Result};
use settings::Wanted;
use wire::Wire;

pub struct Postgres {
    wire: Wire,
    /// Statements that start each transaction. None takes a snapshot, so any `BEGIN` may follow.
    preamble: Vec<String>,
    is_in_transaction: bool,
    /// Whether the last answer was left before its end.
    is_behind: bool,
}

pub fn connect(settings: &Settings, lock_timeout: u32) -> Result<Postgres> {
    let search = |wanted| {
        first_reachable(&settings.servers, |address| {
            Postgres::open(settings, address, wanted, lock_timeout)
        })
    };
    let mut result = search(settings.wanted[0]);
    for &wanted in &settings.wanted[1..] {
        result = result.or_else(|error| match error.kind {
            ErrorKind::Unreachable => search(wanted),
            _ => Err(error),
        });
    }
    result
}

impl Postgres {
    fn open(settings: &Settings, address: &Address, wanted: Wanted, seconds: u32) -> Result<Self> {
        // To the server, zero would mean no limit.
        let milliseconds = (u64::from(seconds) * 1000).clamp(1, i32::MAX as u64);
        let mut preamble = vec![format!("SET LOCAL lock_timeout = {milliseconds}")];
        if !settings.schemas.is_empty() {
            let names = settings
                .schemas
                .iter()
                .map(|it| Language::Postgres.name(it));
            let names: Vec<String> = names.collect();
            preamble.push(format!("SET LOCAL search_path = {}", names.join(", ")));
        }
        let mut session = Self {
            wire: login::log_in(settings, address)?,
            preamble,
            is_in_transaction: false,
            is_behind: false,
        };
        session.check(wanted)?;
        session.wire.stream.wait_forever()?;
        Ok(session)
    }

    fn check(&mut self, wanted: Wanted) -> Result<()> {
        let (question, wanted, quality) = match wanted {
            Wanted::Any => return Ok(()),
            Wanted::ReadOnly(it) => ("SHOW transaction_read_only", it, "read-only"),
            Wanted::Standby(it) => ("SELECT pg_catalog.pg_is_in_recovery()", it, "a standby"),
        };
        let not = if wanted { "not " } else { "" };
        let unwanted = || Error::unreachable(format!("the server is {not}{quality}"));
        self.query(question, &mut |row| {
            let is_so = matches!(row.text(0), Some("on" | "t"));
            (is_so == wanted).then_some(()).ok_or_else(unwanted)
        })?;
        Ok(())
    }

    /// The statements that must precede the next one.
    fn begin(&mut self) -> Result<Vec<String>> {
        while self.is_behind {
            match self.answer(&mut |_| Ok(())) {
                Err(error) if self.is_behind => return Err(error),
                _ => {}
            }
        }
        Ok(match self.is_in_transaction {
            true => Vec::new(),
            false => self.preamble.clone(),
        })
    }

    /// Sends the unnamed statement in a transaction that has the preamble's settings.
    fn extended(&mut self, write: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Result<()> {
        self.begin()?;
        let is_own_transaction = !self.is_in_transaction;
        if is_own_transaction {
            self.query("BEGIN", &mut |_| Ok(()))?;
        }
        let sent = (self.wire).send(|out| write(out).map(|()| frontend::sync(out)));
        let result = sent.and_then(|()| self.answer(&mut |_| Ok(())));
        // To a failed transaction, COMMIT is a rollback.
        let ended = is_own_transaction.then(|| self.query("COMMIT", &mut |_| Ok(())));
        result.and(ended.transpose()).map(drop)
    }

    /// Reads up to the end of an answer, unless `each` or the stream fails first.
    fn answer(&mut self, each: Each) -> Result<u64> {
        let (mut names, mut outcome) = (Vec::new(), Ok(0));
        self.is_behind = true;
        loop {
            match self.wire.receive() {
                Ok(Message::ReadyForQuery(body)) => {
                    (self.is_behind, self.is_in_transaction) = (false, body.status() != b'I');
                    return outcome;
                }
                Ok(Message::RowDescription(body)) => {
                    let fields = body.fields().map(|field| Ok(field.name().to_owned()));
                    names = fields.collect().map_err(|_| garbled())?;
                }
                Ok(Message::DataRow(body)) => {
                    let text = |range| String::from_utf8_lossy(&body.buffer()[range]);
                    let values = body.ranges().map(|range| Ok(range.map(text))).collect();
                    each(&TextRow {
                        names: &names,
                        values: values.map_err(|_| garbled())?,
                    })?;
                }
                Ok(Message::CommandComplete(body)) => {
                    let count = body.tag().ok().and_then(|tag| tag.rsplit(' ').next());
                    let count: u64 = count.and_then(|it| it.parse().ok()).unwrap_or(0);
                    outcome = outcome.map(|sum| sum + count);
                }
                Ok(_) => {}
                Err(error) if error.code.is_some() => outcome = outcome.and(Err(error)),
                // The server says why before it ends a session.
                Err(error) => return outcome.and(Err(error)),
            }
        }
    }
}

impl Session for Postgres {
    fn query(&mut self, sql: &str, each: Each) -> Result<u64> {
        let mut statements = self.begin()?;
        statements.push(sql.to_owned());
        (self.wire).send(|out| frontend::query(&statements.join("; "), out))?;
        self.answer(each)
    }

    fn run_with(&mut self, sql: &str, values: &[Option<&str>]) -> Result<()> {
        let write = |value: &Option<&str>, out: &mut BytesMut| {
            out.extend_from_slice(value.unwrap_or("").as_bytes());
            Ok(value.map_or(IsNull::Yes, |_| IsNull::No))
        };
        self.extended(|out| {
            frontend::parse("", sql, [], out)?;
            frontend::bind("", "", [], values, write, [], out)
                .map_err(|_| io::Error::other("a value is too long"))?;
            frontend::execute("", 0, out)
        })
    }

    fn prepare(&mut self, sql: &str) -> Result<()> {
        self.extended(|out| frontend::parse("", sql, [], out))
    }

    fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.wire.notices)
    }
}

impl Drop for Postgres {
    // Without it, the server logs a broken connection.
    fn drop(&mut self) {
        let _ = self.wire.send(|out| {
            frontend::terminate(out);
            Ok(())
        });
    }
}
