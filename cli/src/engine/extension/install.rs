//! `migrate` and `status`: the extension, at the version whose files the server has.

use crate::connection::Connection;
use crate::engine::Status;
use crate::error::{Error, Result};

pub fn status(db: &mut Connection) -> Result<Status> {
    let mut versions: Vec<(Option<String>, String)> = db.rows(
        "SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'serialno'",
    )
?;
    let (installed, available) = versions.pop().ok_or_else(|| {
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
pub fn migrate(db: &mut Connection) -> Result<Status> {
    let status = status(db)?;
    if !status.pending.is_empty() {
        db.run(&status.sql)?;
    }
    Ok(status)
}
