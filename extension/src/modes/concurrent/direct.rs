//! Taking from a ceiling in the caller's own transaction, when the worker cannot help.

use serialno_core::{
    Caller, Counter, Definition, Key, Mode, Reservation, Result, Run, Step, Stock, exhausted,
};

use super::memory::{self, Memory};
use super::spent::Spent;
use super::{fetch, offset};
use crate::pg::backend;

/// The `n` numbers after `stored`, whose row the caller holds and will set to the last of them.
pub fn take_from_row(
    key: Key,
    series: &Definition,
    stored: Option<Counter>,
    n: u64,
) -> Result<Run> {
    let memory = Memory::get()?;
    let slot = memory.slot(key);
    slot.remove_stock();
    let earlier = slot.with_way(|way| way.spent).flatten();
    let counter = earlier.map_or(stored, |spent| spent.resume(series, stored));
    let run = match series.mode {
        Mode::Redis => draw(key, series, counter, n)?,
        _ => series.rule().take(key, counter, n)?,
    };
    let spent = Spent::new(
        earlier,
        series,
        backend::transaction(),
        (stored, run.counter()),
    );
    memory.with_or_create(slot, series, |way| way.spent = Some(spent));
    Ok(run)
}

/// Notes that the statement which called [`take_from_row`] has counted on to `last`.
pub fn counted_on(key: Key, last: Counter) -> Result<()> {
    let slot = Memory::get()?.slot(key);
    slot.with_way(|way| way.spent.as_mut().map(|spent| spent.last = last));
    Ok(())
}

fn draw(key: Key, series: &Definition, mut counter: Option<Counter>, n: u64) -> Result<Run> {
    let rule = series.rule();
    // Other services may draw from Redis, so it is asked as always, for a stock of this call's own.
    let stored = offset::read(key)?;
    let mut offset = stored;
    let mut stock = Stock::new(&Definition {
        prefetch: 1,
        ..series.clone()
    });
    let mut caller = Caller::new(n, memory::now());
    loop {
        match stock.next_step(&mut caller, memory::now()) {
            Step::Ready => break,
            Step::UsedUp(left) => return Err(exhausted(key, n, left)),
            Step::Reserve(missing) => {
                let reservation = Reservation::new(rule, counter, offset, missing);
                counter = reservation.counter().or(counter);
                offset = reservation.offset().unwrap_or(offset);
                stock.refill(&reservation);
            }
            Step::Send(request) => fetch::send(key, series, request, &mut caller, |answer| {
                stock.answered(request, answer, memory::now());
            })?,
            Step::Wait | Step::RedisDown => fetch::share_failure(key, series, &mut caller)?,
        }
    }
    let run = stock.take(n).expect("the stock is ready");
    offset::raise(key, stored, stock.offset())?;
    Ok(run)
}
