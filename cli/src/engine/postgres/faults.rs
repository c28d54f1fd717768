//! What `check` looks for that only PostgreSQL can get wrong.

use serialno_core::Mode;

use super::Postgres;
use crate::catalog::Catalog;
use crate::engine::Fault;
use crate::error::{Error, Result};

pub async fn find(db: &mut Postgres, catalog: &Catalog) -> Result<Vec<Fault>> {
    let Some(user) = catalog
        .series
        .values()
        .find(|series| series.mode == Mode::Redis)
    else {
        return Ok(Vec::new());
    };
    let ping = sqlx::query_scalar("SELECT serialno.ping_redis()")
        .fetch_one(db.installed()?)
        .await;
    let detail = match ping {
        Ok(true) => return Ok(Vec::new()),
        Ok(false) => format!(
            "series \"{}\" needs it, and none is set: run `serialno apply`",
            user.name
        ),
        Err(error) if super::has_code(&error, "58000") => Error::from(error).message,
        Err(error) => return Err(error.into()),
    };
    Ok(vec![Fault::new("Redis", "unreachable", detail)])
}
