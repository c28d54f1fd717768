//! Reading and writing what the scopes of a configurable series have chosen.
//!
//! Nothing is kept but the scope in use, so a connection's memory does not grow with their number.

use serialno_core::{Date, Definition, Error, Result, Settings, clean_scope, same_scope};

use crate::pg::datum::{Row, Text, ToSql};
use crate::pg::lock::LockMode;
use crate::pg::table::{Keys, Table};
use crate::pg::time::Moment;
use crate::pg::{catalog, spi};

const REPLACE: &str = "
    INSERT INTO serialno.scope_setting AS old VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (series, scope) DO UPDATE
    SET (prefix, time_zone, year_starts, past_prefixes) = ($3, $4, $5, $6)
    WHERE (old.prefix, old.time_zone, old.year_starts, old.past_prefixes) IS NOT DISTINCT FROM ($7, $8, $9, $10)
    RETURNING true";

fn table() -> Result<Table> {
    let table = catalog::get()?.scope_setting.ok_or_else(|| {
        Error::invalid(
            "this database's serialno is too old for the settings of scopes",
            "Run serialno migrate, or ALTER EXTENSION serialno UPDATE.",
        )
    })?;
    Ok(Table::open(table, LockMode::Read))
}

fn from_row(row: Row) -> Settings {
    Settings {
        prefix: row.get(3),
        time_zone: row.get(4),
        year_starts: row.get::<Option<i32>>(5).map(|month| month as u8),
        past_prefixes: row.get(6),
    }
}

/// The newest settings of `scope`, if it has chosen any.
pub fn find(series: &str, scope: &str) -> Result<Option<Settings>> {
    let keys = Keys::Pair(series, clean_scope(scope));
    Ok(table()?.newest(keys, from_row).next())
}

/// Calls `visit` for each scope of `series` that has settings.
pub fn each(series: &str, mut visit: impl FnMut(&str, &Settings) -> Result<()>) -> Result<()> {
    let read = |row: Row| visit(&row.get::<Text>(2), &from_row(row));
    table()?.newest(Keys::One(series), read).collect()
}

/// Stores `new` in place of `old`. False if another transaction has changed the settings first.
pub fn replace(series: &str, scope: &str, old: &Settings, new: &Settings) -> Result<bool> {
    let months = [new, old].map(|it| it.year_starts.map(i32::from));
    let mut arguments: Vec<&dyn ToSql> = vec![&series, &scope];
    for (it, month) in [new, old].into_iter().zip(&months) {
        arguments.extend([
            &it.prefix as &dyn ToSql,
            &it.time_zone,
            month,
            &it.past_prefixes,
        ]);
    }
    Ok(!spi::query_as_owner(REPLACE, &arguments, |_| ())?.is_empty())
}

/// Removes the settings of every scope of `series`.
pub fn remove_all(series: &Definition) -> Result<()> {
    if !series.configurable {
        return Ok(());
    }
    let delete = "DELETE FROM serialno.scope_setting WHERE series = $1";
    spi::execute_as_owner(delete, &[&series.name])
}

/// One series, as the scope that was last asked for has configured it.
#[derive(Default)]
pub struct Configured {
    /// The scope, and the version of the settings in which `own` was read.
    scope: String,
    version: Option<u64>,
    own: Option<Definition>,
}

impl Configured {
    /// Whether it still holds.
    #[inline]
    pub fn is_fresh(&self) -> bool {
        self.version == Some(catalog::settings_version())
    }

    /// Turns to `scope`. True if the settings had to be read.
    #[inline]
    pub fn turn(&mut self, series: &Definition, scope: &str) -> Result<bool> {
        if self.is_fresh() && same_scope(&self.scope, scope) {
            return Ok(false);
        }
        let version = catalog::settings_version();
        let settings = find(&series.name, scope)?.unwrap_or_default();
        (self.own.get_or_insert_with(|| series.clone())).adopt(series, settings);
        scope.clone_into(&mut self.scope);
        self.version = Some(version);
        Ok(true)
    }

    /// The day of `moment` in the time zone of `scope`.
    #[inline]
    pub fn day(&mut self, series: &Definition, scope: &str, moment: Moment) -> Result<Date> {
        if series.configurable && matches!(moment, Moment::Instant(_)) {
            self.turn(series, scope)?;
        }
        moment.date_in(&self.series().unwrap_or(series).time_zone)
    }

    /// None until it has turned to a scope.
    #[inline]
    pub fn series(&self) -> Option<&Definition> {
        self.own.as_ref()
    }
}
