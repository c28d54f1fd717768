//! Taking from a ceiling in the caller's own transaction, when the worker cannot help.

use serialno_core::{
    Caller, Counter, Definition, Key, Mode, Reservation, Result, Run, Step, Stock, exhausted,
};

use super::{fetch, memory, offset, stocks};

/// The `n` numbers after `counter`, whose row the caller holds and will set to the last of them.
pub fn take_from_row(
    key: Key,
    series: &Definition,
    mut counter: Option<Counter>,
    n: u64,
) -> Result<Run> {
    let rule = series.rule();
    stocks::discard(key)?;
    if series.mode != Mode::Redis {
        return rule.take(key, counter, n);
    }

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
