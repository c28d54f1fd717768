//! A MySQL or MariaDB session, in the text protocol.

mod login;
mod settings;
mod wire;

use std::fmt::Write;

use mysql_common::constants::{Command, StatusFlags};
use mysql_common::io::ParseBuf;

pub use settings::Settings;

use super::socket::{first_reachable, garbled};
use super::{Each, Session, TextRow};
use crate::error::Result;
use wire::Wire;

const NULL: u8 = 0xfb;

pub struct MySql {
    wire: Wire,
    /// Where an answer was left before its end.
    place: Place,
}

/// What the server sends next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Nothing,
    Result,
    Columns,
    Rows,
}

pub fn connect(settings: &Settings) -> Result<MySql> {
    let wire = first_reachable(&settings.servers, |it| login::log_in(settings, it))?;
    wire.stream().wait_forever()?;
    Ok(MySql {
        wire,
        place: Place::Nothing,
    })
}

impl MySql {
    /// Reads up to the end of an answer, unless `each` fails first.
    fn answer(&mut self, each: Each) -> Result<u64> {
        let (mut names, mut changed) = (Vec::new(), 0);
        while self.place != Place::Nothing {
            // An error ends the answer.
            let place = std::mem::replace(&mut self.place, Place::Nothing);
            let packet = self.wire.receive()?;
            self.place = match (place, packet) {
                (Place::Result, [0, rest @ ..]) => {
                    let (count, status) = outcome(ParseBuf(rest)).ok_or_else(garbled)?;
                    changed += count;
                    after(status)
                }
                // It asks for a local file, which we have not offered.
                (Place::Result, [NULL, ..]) => return Err(garbled()),
                (Place::Result, _) => {
                    names.clear();
                    Place::Columns
                }
                (Place::Columns, [0xfe, _, _, _, _]) => Place::Rows,
                (Place::Columns, _) => {
                    // It follows the catalog, the schema, and the table's alias and name.
                    let name = strings(packet).nth(4).flatten().ok_or_else(garbled)?;
                    names.push(String::from_utf8_lossy(name).into_owned());
                    Place::Columns
                }
                (_, [0xfe, _, _, low, high]) => after(u16::from_le_bytes([*low, *high])),
                _ => {
                    self.place = Place::Rows;
                    let values = strings(packet).map(|it| it.map(String::from_utf8_lossy));
                    each(&TextRow {
                        names: &names,
                        values: values.collect(),
                    })?;
                    Place::Rows
                }
            };
        }
        Ok(changed)
    }

    fn run(&mut self, sql: &str) -> Result<()> {
        self.query(sql, &mut |_| Ok(())).map(drop)
    }
}

/// The rows changed, and the server's status.
fn outcome(mut packet: ParseBuf) -> Option<(u64, u16)> {
    let changed = packet.checked_eat_lenenc_int()?;
    let _last_insert_id = packet.checked_eat_lenenc_int()?;
    Some((changed, packet.checked_eat_u16_le()?))
}

fn after(status: u16) -> Place {
    match status & StatusFlags::SERVER_MORE_RESULTS_EXISTS.bits() {
        0 => Place::Nothing,
        _ => Place::Result,
    }
}

fn strings(packet: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    let mut rest = ParseBuf(packet);
    std::iter::from_fn(move || match rest.0.first()? {
        &NULL => rest.checked_eat_u8().map(|_| None),
        _ => rest.checked_eat_lenenc_str().map(Some),
    })
}

/// A literal that means the same in every `sql_mode`.
fn hex(text: &str) -> String {
    let mut literal = String::from("_utf8mb4 x'");
    for byte in text.bytes() {
        let _ = write!(literal, "{byte:02x}");
    }
    literal + "'"
}

impl Session for MySql {
    fn query(&mut self, sql: &str, each: Each) -> Result<u64> {
        // Whoever left the last answer has an error of their own to report.
        let _ = self.answer(&mut |_| Ok(()));
        (self.wire).command(Command::COM_QUERY as u8, sql.as_bytes())?;
        self.place = Place::Result;
        self.answer(each)
    }

    fn run_with(&mut self, sql: &str, values: &[Option<&str>]) -> Result<()> {
        self.prepare(sql)?;
        let mut using = String::new();
        for (n, value) in values.iter().enumerate() {
            let value = value.map_or("NULL".into(), hex);
            self.run(&format!("SET @serialno_{n} = {value}"))?;
            using += &format!("{} @serialno_{n}", if n == 0 { " USING" } else { "," });
        }
        self.run(&format!("EXECUTE serialno{using}"))
    }

    fn prepare(&mut self, sql: &str) -> Result<()> {
        let sql = hex(sql);
        self.run(&format!(
            "SET @serialno_sql = {sql}; PREPARE serialno FROM @serialno_sql"
        ))
    }
}

impl Drop for MySql {
    // Without it, the server logs an aborted connection.
    fn drop(&mut self) {
        let _ = self.wire.command(Command::COM_QUIT as u8, &[]);
    }
}
