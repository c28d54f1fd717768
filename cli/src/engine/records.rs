//! What is recorded beside the counters: voids, latest days and the scopes' settings.
//!
//! Both editions for PostgreSQL keep them alike, so only the kind of server matters here.

use std::collections::BTreeMap;

use serialno_core::plan::Void;
use serialno_core::sql::Language;
use serialno_core::{Definition, Settings};

use super::stored::Keys;
use crate::connection::{Connection, Row};
use crate::error::Result;

/// How many rows one statement writes, well within any server's packet size.
pub const ROWS_PER_WRITE: usize = 1000;

pub struct Names {
    pub voided: &'static str,
    pub first: &'static str,
    pub last: &'static str,
    pub latest_day: &'static str,
    pub settings: &'static str,
    pub spellings: &'static str,
}

pub fn names(language: Language) -> Names {
    match language {
        Language::Postgres => Names {
            voided: "serialno.voided",
            first: "first",
            last: "last",
            latest_day: "serialno.latest_day",
            settings: "serialno.scope_setting",
            spellings: "serialno.spelling",
        },
        Language::MySql => Names {
            voided: "serialno_voided",
            first: "first_no",
            last: "last_no",
            latest_day: "serialno_latest_day",
            settings: "serialno_settings",
            spellings: "serialno_spellings",
        },
    }
}

pub struct Voided {
    pub key: String,
    pub void: Void,
    /// Who recorded it, and when in UTC. None for this connection, now.
    pub signed: Option<(String, String)>,
}

/// Gives `each` the rows of a table that an earlier release may not have had.
fn stream(
    db: &mut Connection,
    table: &str,
    query: String,
    each: impl FnMut(&dyn Row) -> Result<()>,
) -> Result<()> {
    let exists = match db.language() {
        Language::Postgres => db.value(format!("SELECT to_regclass('{table}') IS NOT NULL"))?,
        Language::MySql => db.any(format!(
            "information_schema.tables WHERE table_schema = DATABASE() AND table_name = '{table}'"
        ))?,
    };
    if exists {
        db.stream(query, each)
    } else {
        Ok(())
    }
}

pub fn each_void(
    db: &mut Connection,
    keys: Keys,
    mut each: impl FnMut(Voided) -> Result<()>,
) -> Result<()> {
    let language = db.language();
    let Names {
        voided,
        first,
        last,
        ..
    } = names(language);
    let at = match language {
        Language::Postgres => "to_char(voided_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US')",
        Language::MySql => "CAST(voided_at AS CHAR)",
    };
    let keys = keys.sql(language);
    let query = format!(
        "SELECT v.key, {first}, {last}, reason, voided_by, {at} FROM {voided} v WHERE {keys}"
    );
    stream(db, voided, query, |row| {
        let (first, last, reason) = (row.get(1)?, row.get(2)?, row.get(3)?);
        each(Voided {
            key: row.get(0)?,
            void: Void {
                first,
                last,
                reason,
            },
            signed: Some((row.get(4)?, row.get(5)?)),
        })
    })
}

/// Stores each record that is not there yet.
pub fn add_voids(db: &mut Connection, voids: &[Voided]) -> Result<()> {
    let language = db.language();
    let row = |Voided { key, void, signed }: &Voided| {
        let signature = match (signed, language) {
            (None, Language::Postgres) => "session_user::text, clock_timestamp()".into(),
            (None, Language::MySql) => "USER(), UTC_TIMESTAMP(6)".into(),
            (Some((by, at)), Language::Postgres) => {
                format!(
                    "{}, {}::timestamptz",
                    language.text(by),
                    language.text(&format!("{at}Z"))
                )
            }
            (Some((by, at)), Language::MySql) => {
                format!("{}, {}", language.text(by), language.text(at))
            }
        };
        let (key, reason) = (language.text(key), language.text(&void.reason));
        format!(
            "({key}, {}, {}, {reason}, {signature})",
            void.first, void.last
        )
    };
    write(db, voids, row, |rows| {
        match language {
        Language::Postgres => format!(
            "INSERT INTO serialno.voided SELECT * FROM (VALUES {rows}) AS new (key, first, last, reason, voided_by, voided_at)
             WHERE NOT EXISTS (SELECT FROM serialno.voided old WHERE old.key = new.key COLLATE \"C\"
               AND (old.first, old.last, old.voided_at) = (new.first, new.last, new.voided_at))"
        ),
        Language::MySql => format!("INSERT INTO serialno_voided VALUES {rows} ON DUPLICATE KEY UPDATE `key` = `key`"),
    }
    })
}

/// Gives `each` the key and the day, as text such as `2027-01-31`.
pub fn each_latest_day(
    db: &mut Connection,
    keys: Keys,
    mut each: impl FnMut((String, String)) -> Result<()>,
) -> Result<()> {
    let language = db.language();
    let table = names(language).latest_day;
    let day = match language {
        Language::Postgres => "to_char(day, 'YYYY-MM-DD')",
        Language::MySql => "CAST(day AS CHAR)",
    };
    let query = format!(
        "SELECT d.key, {day} FROM {table} d WHERE {}",
        keys.sql(language)
    );
    stream(db, table, query, |row| each((row.get(0)?, row.get(1)?)))
}

/// Stores each day, unless its counter has a later one.
pub fn raise_latest_days(db: &mut Connection, days: &[(String, String)]) -> Result<()> {
    let language = db.language();
    let row =
        |(key, day): &(String, String)| format!("({}, {})", language.text(key), language.text(day));
    write(db, days, row, |rows| {
        raising_latest_days(language, &format!("VALUES {rows}"))
    })
}

/// The statement that does so for `rows`, which is a `VALUES` or a query.
pub fn raising_latest_days(language: Language, rows: &str) -> String {
    match language {
        Language::Postgres => format!(
            "INSERT INTO serialno.latest_day AS old {rows}
             ON CONFLICT (key) DO UPDATE SET day = excluded.day WHERE excluded.day > old.day"
        ),
        Language::MySql => format!(
            "INSERT INTO serialno_latest_day {rows}
             ON DUPLICATE KEY UPDATE day = GREATEST(serialno_latest_day.day, VALUES(day))"
        ),
    }
}

/// Brings the voids and the latest days to another database.
pub fn copy(from: &mut Connection, to: &mut Connection) -> Result<()> {
    fn pass<T>(
        read: impl FnOnce(&mut dyn FnMut(T) -> Result<()>) -> Result<()>,
        mut write: impl FnMut(&[T]) -> Result<()>,
    ) -> Result<()> {
        let mut page = Vec::new();
        read(&mut |item| {
            page.push(item);
            match page.len() {
                ROWS_PER_WRITE => write(&std::mem::take(&mut page)),
                _ => Ok(()),
            }
        })?;
        write(&page)
    }
    pass(
        |each| each_void(from, Keys::All, each),
        |page| add_voids(to, page),
    )?;
    pass(
        |each| each_latest_day(from, Keys::All, each),
        |page| raise_latest_days(to, page),
    )
}

/// What the scopes of `series` have chosen.
pub fn settings(db: &mut Connection, series: &Definition) -> Result<BTreeMap<String, Settings>> {
    let (language, mut all) = (db.language(), BTreeMap::new());
    if !series.configurable {
        return Ok(all);
    }
    let table = names(language).settings;
    let past = match language {
        Language::Postgres => "array_to_string(past_prefixes || NULL::text, chr(10), '')",
        Language::MySql => "past_prefixes",
    };
    let name = language.text(&series.name);
    let query = format!(
        "SELECT scope, prefix, time_zone, year_starts, {past} FROM {table} WHERE series = {name}"
    );
    stream(db, table, query, |row| {
        let settings = Settings {
            prefix: row.get(1)?,
            time_zone: row.get(2)?,
            year_starts: row.get::<Option<i64>>(3)?.map(|month| month as u8),
            past_prefixes: row
                .text(4)
                .unwrap_or("")
                .split_terminator('\n')
                .map(str::to_owned)
                .collect(),
        };
        // A scope that has chosen nothing may have a row, which is there to be locked.
        if settings != Settings::default() {
            all.insert(row.get(0)?, settings);
        }
        Ok(())
    })?;
    Ok(all)
}

pub fn store_settings(db: &mut Connection, series: &str, all: &[(String, Settings)]) -> Result<()> {
    let language = db.language();
    let nullable =
        |text: &Option<String>| text.as_ref().map_or("NULL".into(), |it| language.text(it));
    let row = |(scope, it): &(String, Settings)| {
        let past = it.past_prefixes.iter();
        let past = match language {
            Language::Postgres => format!(
                "ARRAY[{}]::text[]",
                past.map(|it| language.text(it))
                    .collect::<Vec<_>>()
                    .join(",")
            ),
            Language::MySql => language.text(&past.map(|it| format!("{it}\n")).collect::<String>()),
        };
        let month = it
            .year_starts
            .map_or("NULL".into(), |month| month.to_string());
        let (series, scope) = (language.text(series), language.text(scope));
        format!(
            "({series}, {scope}, {}, {}, {month}, {past})",
            nullable(&it.prefix),
            nullable(&it.time_zone)
        )
    };
    let columns = "series, scope, prefix, time_zone, year_starts, past_prefixes";
    write(db, all, row, |rows| {
        match language {
        Language::Postgres => format!(
            "INSERT INTO serialno.scope_setting ({columns}) VALUES {rows} ON CONFLICT (series, scope) DO UPDATE
             SET (prefix, time_zone, year_starts, past_prefixes)
               = (excluded.prefix, excluded.time_zone, excluded.year_starts, excluded.past_prefixes)"
        ),
        Language::MySql => format!("REPLACE INTO serialno_settings ({columns}) VALUES {rows}"),
    }
    })
}

fn write<T>(
    db: &mut Connection,
    items: &[T],
    row: impl Fn(&T) -> String,
    statement: impl Fn(String) -> String,
) -> Result<()> {
    let rows = |items: &[T]| items.iter().map(&row).collect::<Vec<_>>().join(",");
    (items.chunks(ROWS_PER_WRITE)).try_for_each(|items| db.run(statement(rows(items))).map(drop))
}
