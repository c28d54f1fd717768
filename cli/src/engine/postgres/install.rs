//! `migrate` and `status`: the extension, at the version whose files the server has.

use super::Postgres;
use crate::engine::Status;
use crate::error::{Error, Result};

pub async fn status(db: &mut Postgres) -> Result<Status> {
    let versions: Option<(Option<String>, String)> = sqlx::query_as(
        "SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'serialno'",
    )
    .fetch_optional(&mut db.connection)
    .await?;
    let (installed, available) = versions.ok_or_else(|| {
        Error::new(
            "the server does not have the extension's files",
            "Install them on the server's machine, with `make install PG_CONFIG=...` or from a package.",
        )
    })?;
    let pending = match &installed {
        None => Some(("extension", "CREATE EXTENSION serialno;")),
        Some(version) if *version != available => {
            Some(("update to", "ALTER EXTENSION serialno UPDATE;"))
        }
        Some(_) => None,
    };
    Ok(Status {
        applied: installed
            .iter()
            .map(|version| format!("extension serialno {version}"))
            .collect(),
        pending: pending
            .iter()
            .map(|(what, _)| format!("{what} serialno {available}"))
            .collect(),
        notes: Vec::new(),
        sql: pending.map_or("", |(_, sql)| sql).to_owned(),
    })
}

/// Returns the status as it was before.
pub async fn migrate(db: &mut Postgres) -> Result<Status> {
    let status = status(db).await?;
    if !status.pending.is_empty() {
        db.run(&status.sql).await?;
    }
    Ok(status)
}
