//! `migrate` and `apply` as scripts.

use serialno_core::Edition;
use serialno_core::sql::Language;

use super::apply::{adapt, calls, lock_tables, syncable};
use super::call::call;
use super::catalog;
use crate::catalog::Change;
use crate::connection::Connection;
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::file::Wanted;
use crate::script::{Definitions, Script};

const MEND: &str = "SELECT serialno.mend_triggers()";

/// Installs the extension, or updates it to the version whose files the server has.
pub fn install() -> String {
    let mut script = Script::new(Language::Postgres);
    script.stop_if(
        "to_regclass('serialno.history') IS NOT NULL",
        "this database has the SQL edition. `serialno migrate --edition extension` says how to move.",
    );
    script.run([
        "CREATE EXTENSION IF NOT EXISTS serialno",
        "ALTER EXTENSION serialno UPDATE",
        MEND,
    ]);
    script.finish()
}

pub fn apply(
    db: &mut Connection,
    wanted: Wanted,
    prune: bool,
    done: &mut Progress,
) -> Result<String> {
    let before = catalog(db)?;
    let wanted = adapt(db, wanted, &before, prune)?;
    let changes = before.changes_to(&wanted, prune);
    if changes
        .iter()
        .any(|it| matches!(it, Change::UseRedis(Some(_))))
    {
        return Err(Error::new(
            "a script cannot set Redis, since its URL may hold a password",
            "Call serialno.use_redis in each database first, as a superuser.",
        ));
    }
    if !prune {
        done.note_leftovers(before.leftovers(&wanted));
    }

    let mut script = Script::new(Language::Postgres);
    script.stop_if(
        "to_regclass('serialno.trigger_faults') IS NULL OR to_regclass('serialno.redis') IS NULL",
        "this database does not have the extension in this release. Install or upgrade it first.",
    );
    let definitions = Definitions {
        edition: Edition::Extension,
        before: &before,
        after: &before.after(&changes),
    };
    let is_due = definitions.guard(&mut script);
    script.only_if(is_due, |script| {
        script.run(lock_tables(&changes));
        for change in &changes {
            script.remark(&change.to_string());
            script.run(calls(change));
        }
    });
    script.remark("put back missing triggers, and move counters past the numbers in their sources");
    script.run([MEND]);
    script.run(syncable(&wanted).map(|series| call!(sync(series))));
    Ok(script.finish())
}
