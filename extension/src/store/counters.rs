//! Reading counters, at their newest version.

use serialno_core::plan::KeyRange;
use serialno_core::{Counter, Key, Result};

use super::held;
use crate::pg::counters::counter_in;
use crate::pg::datum::{Row, Text};
use crate::pg::lock::LockMode;
use crate::pg::table::{Keys, Table};
use crate::pg::{backend, catalog};

/// The table `serialno.sequence`, open for reading, with all that this transaction has taken.
pub fn table() -> Result<Table> {
    held::settle()?;
    backend::show_own_writes();
    Ok(Table::open(catalog::get()?.sequence, LockMode::Read))
}

pub fn find(key: Key) -> Result<Option<Counter>> {
    Ok(table()?.newest(Keys::One(key.as_str()), counter_in).next())
}

/// Calls `visit` for each counter of the series `name`, or for all, in key order.
pub fn each(name: Option<&str>, mut visit: impl FnMut(Key, Counter) -> Result<()>) -> Result<()> {
    let table = table()?;
    let mut scan = |keys| {
        let read = |row: Row| visit(Key::new(&row.get::<Text>(1))?, counter_in(row));
        table.newest(keys, read).collect::<Result<()>>()
    };
    let Some(name) = name else {
        return scan(Keys::All);
    };
    let KeyRange { from, below, .. } = KeyRange::of_series(name);
    scan(Keys::One(name)).and_then(|()| scan(Keys::Between(&from, &below)))
}

/// As [`each`] for one series, where the reader pulls the counters and may stop early.
pub fn of_series<T>(
    name: &str,
    read: impl FnOnce(&mut dyn Iterator<Item = (String, Counter)>) -> T,
) -> Result<T> {
    let table = table()?;
    let KeyRange { from, below, .. } = KeyRange::of_series(name);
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
    of_series(name, |all| all.next().map(|(key, _)| key))
}
