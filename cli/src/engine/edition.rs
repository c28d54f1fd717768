//! Which of the two editions a PostgreSQL database has, or gets.

use crate::args::Edition;
use crate::connection::Connection;
use crate::error::{Error, Result};

/// The edition that is installed, or else the one `asked` for, or else the best that can be had.
pub fn choose(db: &mut Connection, has_extension: bool, asked: Option<Edition>) -> Result<Edition> {
    let installed = match has_extension {
        true => Some(Edition::Extension),
        false => has_tables(db)?.then_some(Edition::Sql),
    };
    match (installed, asked) {
        (Some(installed), Some(asked)) if installed != asked => Err(refusal(installed)),
        (Some(edition), _) | (_, Some(edition)) => Ok(edition),
        _ if may_create_extension(db)? => Ok(Edition::Extension),
        _ => Ok(Edition::Sql),
    }
}

fn has_tables(db: &mut Connection) -> Result<bool> {
    db.any(
        "pg_catalog.pg_class
         WHERE relnamespace = pg_catalog.to_regnamespace('serialno') AND relname = 'history'",
    )
}

fn may_create_extension(db: &mut Connection) -> Result<bool> {
    db.any(
        "pg_catalog.pg_available_extensions e
         JOIN pg_catalog.pg_available_extension_versions v ON (v.name, v.version) = (e.name, e.default_version)
         WHERE e.name = 'serialno' AND (pg_catalog.current_setting('is_superuser') = 'on'
           OR v.trusted AND pg_catalog.has_database_privilege(pg_catalog.current_database(), 'CREATE'))",
    )
}

fn refusal(installed: Edition) -> Error {
    let (has, other, removal) = match installed {
        Edition::Extension => ("the extension", "sql", "DROP EXTENSION serialno CASCADE"),
        Edition::Sql => (
            "the SQL edition",
            "extension",
            "SELECT serialno.uninstall()",
        ),
    };
    Error::new(
        format!("this database has {has}, and another edition cannot be installed over it"),
        format!(
            "To move, stop its writers and `serialno copy` it to an empty database. Then run \
             `{removal}` and `serialno migrate --edition {other}` here, copy back, and run `serialno apply`."
        ),
    )
}
