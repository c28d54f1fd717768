//! The Redis that `use_redis` has set, as each backend knows it.

use std::rc::Rc;

use serialno_core::{Error, ErrorKind, Result};

#[cfg(not(feature = "redis"))]
use super::absent::Server;
#[cfg(feature = "redis")]
use super::server::Server;
use super::terms::{Failure, Settings};
use crate::pg::{backend, catalog, spi};
use crate::store::cache::{self, Cache};

thread_local! {
    static SERVER: Cache<Option<Rc<Server>>> = const { Cache::new() };
}

/// The Redis that `series` counts in. This may run SQL, so no shared state may be locked.
pub fn server(series: &str) -> Result<Rc<Server>> {
    current()?.ok_or_else(|| {
        Error::new(
            ErrorKind::Unavailable,
            format!("series \"{series}\" is in redis mode, but this database has no Redis set"),
            "Have a superuser call serialno.use_redis, whose settings are in no dump. \
             Or define the series with mode => 'concurrent'.",
        )
    })
}

/// Whether a Redis is set. It is an error if that Redis would not count.
pub fn ping() -> Result<bool> {
    let Some(server) = current()? else {
        return Ok(false);
    };
    loop {
        match server.probe() {
            Ok(()) => return Ok(true),
            Err(Failure::Down(error) | Failure::Refused(error)) => return Err(error),
            Err(Failure::Interrupted) => backend::check_for_interrupts(),
        }
    }
}

fn current() -> Result<Option<Rc<Server>>> {
    catalog::refresh();
    cache::get(&SERVER, |old| {
        let Some(settings) = stored()? else {
            return Ok(None);
        };
        // Every definition makes the cache stale, which is no reason to reconnect.
        match old.flatten().filter(|old| old.settings == settings) {
            Some(old) => Ok(Some(old)),
            None => Ok(Some(Rc::new(Server::new(settings)?))),
        }
    })
}

fn stored() -> Result<Option<Settings>> {
    let sql = "SELECT url, prefix, fallback, current_database()::text FROM serialno.redis";
    let rows = spi::query_as_owner(sql, &[], |row| Settings {
        url: row.get(1),
        prefix: row.get(2),
        fallback: row.get(3),
        database: row.get(4),
    })?;
    Ok(rows.into_iter().next())
}
