//! Reading series and their counters, at their newest version.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use serialno_core::{Change, Counter, Definition, Error, Format, Key, Result};

use crate::gapless::held;
use crate::pg::counters::counter_in;
use crate::pg::datum::{Row, Text};
use crate::pg::lock::LockMode;
use crate::pg::table::{Keys, Table};
use crate::pg::{backend, catalog};

/// Every key without a colon is looked up as a name, so the cache needs a bound.
const MAX_CACHED: usize = 16_384;

#[derive(Default)]
struct Cache {
    version: u64,
    by_name: HashMap<Box<str>, Option<Rc<Definition>>>,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// The series `name`, defined or built in.
///
/// It is certain to be current only under [`crate::locks::share_series`].
pub fn find(name: &str) -> Result<Option<Rc<Definition>>> {
    let version = catalog::version();
    let cached = CACHE.with_borrow(|cache| {
        cache
            .by_name
            .get(name)
            .filter(|_| cache.version == version)
            .cloned()
    });
    if let Some(series) = cached {
        return Ok(series);
    }
    let series = stored(name)?
        .or_else(|| Definition::builtin(name))
        .map(Rc::new);
    CACHE.with_borrow_mut(|cache| {
        if cache.version != version || cache.by_name.len() >= MAX_CACHED {
            cache.by_name.clear();
            cache.version = version;
        }
        cache.by_name.insert(name.into(), series.clone());
    });
    Ok(series)
}

/// As [`find`], for a name that a caller gave and that must be a series.
pub fn require(name: &str) -> Result<Rc<Definition>> {
    let name = Key::new(name)?.as_str();
    if let Some(series) = find(name)? {
        return Ok(series);
    }
    catalog::catch_up();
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
    })?;
    let past_formats = row.get::<Vec<String>>(12);
    series.past_formats = past_formats
        .iter()
        .map(|format| Format::new(format))
        .collect::<Result<_>>()?;
    Ok(series)
}

/// The table `serialno.sequence`, open for reading, with all that this transaction has taken.
pub fn counters_table() -> Result<Table> {
    held::settle()?;
    backend::show_own_writes();
    Ok(Table::open(catalog::get()?.sequence, LockMode::Read))
}

/// Calls `visit` for each counter of the series `name`, or for all, in key order.
pub fn each_counter(
    name: Option<&str>,
    mut visit: impl FnMut(Key, Counter) -> Result<()>,
) -> Result<()> {
    let table = counters_table()?;
    let mut scan = |keys| {
        let read = |row: Row| visit(Key::new(&row.get::<Text>(1))?, counter_in(row));
        table.newest(keys, read).collect::<Result<()>>()
    };
    let Some(name) = name else {
        return scan(Keys::All);
    };
    let (from, below) = key_range(name);
    scan(Keys::One(name)).and_then(|()| scan(Keys::Between(&from, &below)))
}

/// As [`each_counter`] for one series, where the reader pulls the counters and may stop early.
pub fn with_counters<T>(
    name: &str,
    read: impl FnOnce(&mut dyn Iterator<Item = (String, Counter)>) -> T,
) -> Result<T> {
    let table = counters_table()?;
    let (from, below) = key_range(name);
    let owned = |row: Row| (row.get(1), counter_in(row));
    let ranges = [Keys::One(name), Keys::Between(&from, &below)];
    Ok(read(
        &mut ranges
            .into_iter()
            .flat_map(|keys| table.newest(keys, owned)),
    ))
}

/// The lowest key among the counters of the series `name`.
pub fn first_key(name: &str) -> Result<Option<String>> {
    with_counters(name, |all| all.next().map(|(key, _)| key))
}

/// The bounds of the keys that start with `name:`.
pub fn key_range(name: &str) -> (String, String) {
    (format!("{name}:"), format!("{name};"))
}
