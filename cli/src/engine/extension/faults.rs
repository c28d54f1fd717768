//! What `check` looks for that only the extension can get wrong.

use serialno_core::Mode;

use super::{install, triggers};
use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::engine::{Fault, postgres};
use crate::error::Result;

pub fn find(db: &mut Connection) -> Result<Vec<Fault>> {
    let (catalog, pending) = (postgres::catalog(db)?, install::status(db)?.pending);
    let mut faults: Vec<Fault> = pending.iter().map(|it| Fault::pending(it)).collect();
    faults.extend(triggers::faults(db)?);
    faults.extend(redis(db, &catalog)?);
    Ok(faults)
}

fn redis(db: &mut Connection, catalog: &Catalog) -> Result<Option<Fault>> {
    let Some(user) = catalog.series.values().find(|it| it.mode == Mode::Redis) else {
        return Ok(None);
    };
    let detail = match db.value("SELECT serialno.ping_redis()") {
        Ok(true) => return Ok(None),
        Ok(false) => format!(
            "series \"{}\" needs it, and none is set: run `serialno apply`",
            user.name
        ),
        Err(error) if error.has_code("58000") => error.message,
        Err(error) => return Err(error),
    };
    Ok(Some(Fault::new("Redis", "unreachable", detail)))
}
