//! The settings of `use_redis`: storing them, and each backend's copy.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use serialno_core::{Change, Definition, Error, ErrorKind, Mode, Result};

use super::url::Url;
use super::{Failure, Server};
use crate::counter::require_writable;
use crate::pg::{backend, catalog, foreign, report, spi};
use crate::{define, series};

#[derive(PartialEq, Eq)]
pub struct Settings {
    pub url: String,
    pub prefix: Option<String>,
    pub fallback: bool,
    pub database: String,
}

#[derive(Default)]
struct Cache {
    version: Option<u64>,
    server: Option<Rc<Server>>,
}

thread_local! {
    /// Never dropped: a panic in a destructor at exit would restart every backend.
    static CACHE: ManuallyDrop<RefCell<Cache>> = ManuallyDrop::default();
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
    url.map(Url::parse).transpose()?;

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
    if let Err(error) = ping() {
        report::notice(&error.message, &error.hint);
    }
    move_next_serial(Mode::Concurrent, Mode::Redis)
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
    catalog::catch_up();
    let version = Some(catalog::version());
    let (fresh, old) = CACHE.with(|cache| {
        let cache = cache.borrow();
        (cache.version == version, cache.server.clone())
    });
    if fresh {
        return Ok(old);
    }
    let server = match stored()? {
        None => None,
        // The version changes with every definition, which is no reason to reconnect.
        Some(settings) if old.as_ref().is_some_and(|old| old.settings == settings) => old,
        Some(settings) => Some(Rc::new(Server::new(settings)?)),
    };
    let cached = server.clone();
    CACHE.with(|cache| {
        cache.replace(Cache {
            version,
            server: cached,
        })
    });
    Ok(server)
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
