//! The SQL functions on counters and series, as `sql/install` declares them.

use serialno_core::{Change, Count, Key, Run};

use crate::manage::columns::flight;
use crate::manage::{admin, define};
use crate::modes::concurrent;
use crate::pg::any::Trailing;
use crate::pg::call::sql_functions;
use crate::pg::datum::Text;
use crate::pg::row_trigger::Tid;
use crate::pg::sets::Rows;
use crate::pg::trigger::Trigger;
use crate::store::locks;
use crate::store::sources::survey;
use crate::take::counter;

sql_functions! {
    fn next_sequence(key: Text) -> i64 {
        Ok(counter::take(Key::new(&key)?, Count::ONE)?.first())
    }

    fn next_sequences(key: Text, n: i64) -> Run {
        let key = Key::new(&key)?;
        counter::take(key, Count::new(key, n)?)
    }

    fn peek(key: Text) -> Option<i64> {
        counter::peek(Key::new(&key)?)
    }

    /// With a row, it is `serialno.row_stored`. A connection that still has the library of 0.1.0
    /// must find that under a name which it knows, and where it does no harm.
    fn warm(key: Text, stored_row: Trailing<Tid>) -> bool {
        match stored_row.0 {
            Some(tid) => flight::land(&key, tid),
            None => counter::warm(Key::new(&key)?).map(|()| false),
        }
    }

    fn list_counters(rows: Rows) -> () {
        admin::list(&rows)
    }

    fn advance(key: Text, last: i64) -> () {
        admin::advance(Key::new(&key)?, last)
    }

    fn skip_all(n: i64) -> () {
        admin::skip(n, None)
    }

    fn skip(n: i64, series: Text) -> () {
        admin::skip(n, Some(&series))
    }

    fn restart(key: Text) -> () {
        admin::restart(Key::new(&key)?)
    }

    fn forget(key: Text) -> bool {
        admin::forget(Key::new(&key)?)
    }

    fn forget_series(name: Text) -> () {
        admin::forget_series(&name)
    }

    fn define(
        name: Text,
        mode: Option<String>,
        start: Option<i64>,
        step: Option<i64>,
        max: Option<i64>,
        cycle: Option<bool>,
        format: Option<String>,
        reset: Option<String>,
        time_zone: Option<String>,
        year_starts: Option<i64>,
        prefetch: Option<i64>,
        configurable: Trailing<Option<bool>>,
        prefix: Trailing<Option<String>>,
    ) -> () {
        let change = Change {
            mode, start, step, max, cycle, format, reset, time_zone, year_starts, prefetch,
            configurable: configurable.0.flatten(),
            prefix: prefix.0.flatten(),
        };
        define::define(&name, change)
    }

    fn give_way() -> () {
        locks::give_way();
        Ok(())
    }

    fn drop_series(name: Text, cascade: bool) -> () {
        define::drop_series(&name, cascade)
    }

    fn counter_written(trigger: Trigger) -> () {
        survey::forget();
        trigger.rows().try_for_each(|row| concurrent::forget(Key::new(&row.get::<Text>(1))?))
    }

    fn counters_truncated(_trigger: Trigger) -> () {
        survey::forget();
        concurrent::discard_all(None)
    }

    fn series_written(trigger: Trigger) -> () {
        trigger.rows().try_for_each(define::series_written)
    }
}
