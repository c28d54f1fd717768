//! The table `serialno.redis_offset`. A key's row there changes only under the counter's row lock.

use serialno_core::{Counter, Definition, Key, Mode, Reservation, Result, offset_after_going_back};

use crate::pg::lock::LockMode;
use crate::pg::table::{Keys, Table};
use crate::pg::{catalog, spi};

pub fn read(key: Key) -> Result<i64> {
    let table = Table::open(catalog::get()?.redis_offset, LockMode::Read);
    Ok(table
        .newest(Keys::One(key.as_str()), |row| row.get(2))
        .next()
        .unwrap_or(0))
}

pub fn raise(key: Key, old: i64, new: Option<i64>) -> Result<()> {
    let Some(new) = new.filter(|&new| new > old) else {
        return Ok(());
    };
    spi::execute_as_owner(
        "INSERT INTO serialno.redis_offset VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET amount = $2",
        &[&key, &new],
    )
}

/// Up to `n` numbers after `counter`. In Redis mode, the offset follows any wrap among them.
pub fn reserve(
    key: Key,
    series: &Definition,
    counter: Option<Counter>,
    n: u64,
) -> Result<Reservation> {
    if series.mode != Mode::Redis {
        return Ok(Reservation::new(series.rule(), counter, 0, n));
    }
    let offset = read(key)?;
    let reservation = Reservation::new(series.rule(), counter, offset, n);
    raise(key, offset, reservation.offset())?;
    Ok(reservation)
}

/// Keeps a counter that goes back, or is deleted, from jumping to where Redis had got.
pub fn going_back(
    key: Key,
    series: &Definition,
    before: Counter,
    after: Option<Counter>,
) -> Result<()> {
    if series.mode != Mode::Redis {
        return Ok(());
    }
    let offset = read(key)?;
    raise(
        key,
        offset,
        Some(offset_after_going_back(
            series.rule(),
            before,
            after,
            offset,
        )),
    )
}
