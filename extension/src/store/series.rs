//! Reading series, at their newest version.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use serialno_core::{Change, Definition, Error, Format, Key, Result};

use super::cache::{self, Cache};
use crate::pg::catalog;
use crate::pg::datum::{Row, Text};
use crate::pg::lock::LockMode;
use crate::pg::table::{Keys, Table};

/// Every key without a colon is looked up as a name, so the cache needs a bound.
const MAX_CACHED: usize = 16_384;

/// The names that have been looked up, with None for one that is no series.
type Names = RefCell<HashMap<Box<str>, Option<Rc<Definition>>>>;

thread_local! {
    static NAMES: Cache<Rc<Names>> = const { Cache::new() };
}

/// The series `name`, defined or built in.
///
/// It is certain to be current only under [`super::locks::share_series`].
pub fn find(name: &str) -> Result<Option<Rc<Definition>>> {
    let names = cache::get(&NAMES, |_| Ok(Rc::default()))?;
    if let Some(series) = names.borrow().get(name) {
        return Ok(series.clone());
    }
    let series = stored(name)?
        .or_else(|| Definition::builtin(name))
        .map(Rc::new);
    let mut names = names.borrow_mut();
    if names.len() >= MAX_CACHED {
        names.clear();
    }
    names.insert(name.into(), series.clone());
    Ok(series)
}

/// As [`find`], for a name that a caller gave and that must be a series.
pub fn require(name: &str) -> Result<Rc<Definition>> {
    let name = Key::new(name)?.as_str();
    if let Some(series) = find(name)? {
        return Ok(series);
    }
    catalog::refresh();
    find(name)?.ok_or_else(|| {
        Error::invalid(
            format!("series \"{name}\" is not defined"),
            "Create it with serialno.define. serialno.series lists those that exist.",
        )
    })
}

/// The row of `serialno.series` for `name`.
pub fn stored(name: &str) -> Result<Option<Definition>> {
    let table = Table::open(catalog::get()?.series, LockMode::Read);
    table.newest(Keys::One(name), from_row).next().transpose()
}

/// Reads a row of `serialno.series` with all the checks of `define`, as a restore can write one.
pub fn from_row(row: Row) -> Result<Definition> {
    let small = |column| Some(row.get::<i32>(column).into());
    let mut series = Definition::new(&row.get::<Text>(1))?.changed(&Change {
        mode: row.get(2),
        start: row.get(3),
        step: row.get(4),
        max: row.get(5),
        cycle: row.get(6),
        format: row.get(7),
        reset: row.get(8),
        time_zone: row.get(9),
        year_starts: small(10),
        prefetch: small(11),
        configurable: row.has(13).then(|| row.get(13)),
        prefix: row.has(14).then(|| row.get(14)),
    })?;
    let past_formats = row.get::<Vec<String>>(12);
    series.past_formats = past_formats
        .iter()
        .map(|format| Format::new(format))
        .collect::<Result<_>>()?;
    Ok(series)
}
