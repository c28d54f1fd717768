//! What is recorded beside a counter: its void numbers and its latest day.
//!
//! Until a database is upgraded from 0.1.0 it has no such tables, and nothing is recorded.

use serialno_core::plan::{KeyRange, Void};
use serialno_core::{Date, Key, Result};

use crate::pg::lock::LockMode;
use crate::pg::relation::own_table;
use crate::pg::spi;
use crate::pg::table::{Keys, Table};
use crate::pg::time::Moment;

const VOID: &str = "
    INSERT INTO serialno.voided (key, first, last, reason)
    SELECT * FROM unnest($1, $2::bigint[], $3::bigint[], $4) ON CONFLICT DO NOTHING";

const SET_DAY: &str = "
    INSERT INTO serialno.latest_day VALUES ($1, $2::date) ON CONFLICT (key) DO UPDATE SET day = excluded.day";

pub fn are_kept() -> bool {
    own_table(c"voided").is_some()
}

pub fn add_voids(voids: &[(String, Void)]) -> Result<()> {
    if voids.is_empty() || !are_kept() {
        return Ok(());
    }
    let column = |part: fn(&(String, Void)) -> String| voids.iter().map(part).collect::<Vec<_>>();
    spi::execute_as_owner(
        VOID,
        &[
            &column(|(key, _)| key.clone()),
            &column(|(_, void)| void.first.to_string()),
            &column(|(_, void)| void.last.to_string()),
            &column(|(_, void)| void.reason.clone()),
        ],
    )
}

pub fn highest_void(key: Key) -> Result<Option<i64>> {
    let sql = "SELECT max(last) FROM serialno.voided WHERE key = $1";
    Ok(spi::query_as_owner(sql, &[&key], |row| row.get(1))?[0])
}

/// It changes only under the lock on the counter's row.
pub fn latest_day(key: Key) -> Result<Option<Date>> {
    let table = Table::open(
        own_table(c"latest_day").expect("an upgraded database"),
        LockMode::Read,
    );
    let day = (table.newest(Keys::One(key.as_str()), |row| row.get::<Moment>(2))).next();
    day.map(|day| day.date_in("UTC")).transpose()
}

/// Returns the latest day from before. Call it with the counter locked.
pub fn raise_latest_day(key: Key, day: Date) -> Result<Option<Date>> {
    let latest = latest_day(key)?;
    if latest < Some(day) {
        set_latest_day(key, Some(day))?;
    }
    Ok(latest)
}

/// Call it with the counter locked.
pub fn set_latest_day(key: Key, day: Option<Date>) -> Result<()> {
    match day {
        Some(day) => spi::execute_as_owner(SET_DAY, &[&key, &day.to_string()]),
        None => spi::execute_as_owner("DELETE FROM serialno.latest_day WHERE key = $1", &[&key]),
    }
}

/// Deletes the records of these counters.
pub fn forget(keys: &KeyRange) -> Result<()> {
    let mut tables = ["voided", "latest_day"].into_iter().filter(|_| are_kept());
    tables.try_for_each(|table| delete(table, keys))
}

/// Deletes these keys from one of the extension's tables.
pub fn delete(table: &str, keys: &KeyRange) -> Result<()> {
    spi::execute_as_owner(
        &format!("DELETE FROM serialno.{table} WHERE key = $1 OR key >= $2 AND key < $3"),
        &[&keys.exact, &keys.from, &keys.below],
    )
}
