//! The triggers of attached columns, where somebody has dropped or disabled one.

use crate::connection::Connection;
use crate::engine::Fault;
use crate::error::Result;

/// A fault for each column concerned. Before its update the extension cannot tell.
pub fn faults(db: &mut Connection) -> Result<Vec<Fault>> {
    if db.value("SELECT to_regclass('serialno.trigger_faults') IS NULL")? {
        return Ok(Vec::new());
    }
    let rows = db.rows(
        "SELECT concat(tbl, '.', col), bool_and(fault = 'orphaned'), string_agg(concat(trigger, ' is ', fault), ', ')
         FROM serialno.trigger_faults GROUP BY 1 ORDER BY 1",
    )?;
    let fault = |(column, is_orphaned, detail): (String, bool, String)| {
        let remedy = match is_orphaned {
            true => "attach the column again, or detach it",
            false => "run `serialno apply`",
        };
        Fault::new(column, "trigger", format!("{detail}: {remedy}"))
    };
    Ok(rows.into_iter().map(fault).collect())
}

/// Puts back the triggers that attachments lack, and says which.
pub fn mend(db: &mut Connection) -> Result<Vec<String>> {
    if faults(db)?.is_empty() {
        return Ok(Vec::new());
    }
    db.column("SELECT 'triggers of ' || serialno.mend_triggers()")
}
