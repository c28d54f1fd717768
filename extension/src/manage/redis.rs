//! Choosing the Redis that a database counts in.

use serialno_core::{Change, Definition, Error, ErrorKind, Mode, Result};

use super::define;
use crate::modes::redis;
use crate::pg::{foreign, report, spi};
use crate::store::row::require_writable;
use crate::store::series;

/// Sets the Redis to use, or none.
pub fn change(url: Option<&str>, prefix: Option<String>, fallback: bool) -> Result<()> {
    if !foreign::may_reach_out() {
        return Err(Error::new(
            ErrorKind::Denied,
            "only a superuser may call serialno.use_redis",
            "It makes the server connect to other hosts and read files. \
             Concurrent mode needs neither Redis nor a superuser.",
        ));
    }
    require_writable("serialno.redis")?;
    url.map(redis::check_url).transpose()?;

    spi::execute_as_owner("LOCK serialno.redis IN EXCLUSIVE MODE", &[])?;
    spi::execute_as_owner("DELETE FROM serialno.redis", &[])?;
    let Some(url) = url else {
        move_next_serial(Mode::Redis, Mode::Concurrent)?;
        return announce_stranded_series();
    };
    let insert = "INSERT INTO serialno.redis VALUES ($1, $2, $3)";
    spi::execute_as_owner(insert, &[&url, &prefix, &fallback])?;
    // Not an error, or fallback could not be turned on during an outage. It comes before the
    // series is locked, so that callers do not wait for it.
    if let Err(error) = redis::ping() {
        report::notice(&error.message, &error.hint);
    }
    move_next_serial(Mode::Concurrent, Mode::Redis)
}

fn move_next_serial(from: Mode, to: Mode) -> Result<()> {
    if series::require(Definition::NEXT_SERIAL)?.mode != from {
        return Ok(());
    }
    let change = Change {
        mode: Some(to.as_str().to_owned()),
        ..Change::default()
    };
    define::define(Definition::NEXT_SERIAL, change)
}

fn announce_stranded_series() -> Result<()> {
    let sql = "SELECT name FROM serialno.series WHERE mode = 'redis' ORDER BY name";
    for name in spi::query_as_owner(sql, &[], |row| row.get::<String>(1))? {
        report::notice(
            &format!("series \"{name}\" is still in redis mode, so its calls will fail"),
            "Define it with mode => 'concurrent'.",
        );
    }
    Ok(())
}
