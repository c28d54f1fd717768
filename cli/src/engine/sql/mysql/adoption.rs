//! The application's own `get_sequence_proc`: keeping it, and replacing it when asked to.

use super::routine::{Installed, Routine};
use super::{MySql, SQL, Step, routines};
use crate::connection::Connection;
use crate::error::{Error, Result};

pub const ORIGINAL: &str = "get_sequence_proc";

pub fn note(db: &mut Connection, replacing: bool) -> Result<String> {
    let database = SQL.name(&db.value::<String>("SELECT DATABASE()")?);
    let opening = match replacing {
        true => "the new get_sequence_proc joins an open transaction instead of committing it.",
        false => {
            "your own get_sequence_proc is left in place, since programs may rest on its COMMIT.\n\
             --replace-procedure installs one that joins an open transaction instead."
        }
    };
    Ok(format!(
        "{opening}
serialno's routines run with their caller's rights, and grants on a replaced procedure are lost.
Each account that calls them needs these, and then a new connection:
  GRANT EXECUTE ON {database}.* TO account;
  GRANT SELECT, INSERT, UPDATE ON {database}.`sequence` TO account;
  GRANT SELECT ON {database}.serialno_series TO account;
  GRANT SELECT ON {database}.serialno_integers TO account;
  GRANT SELECT, UPDATE ON {database}.serialno_guards TO account;
  GRANT SELECT, INSERT, UPDATE, DELETE ON {database}.serialno_lanes TO account;
  GRANT SELECT, INSERT ON {database}.serialno_spellings TO account;
A MyBatis <select> that takes a number needs flushCache=\"true\" useCache=\"false\" affectData=\"true\",
or it can return the same number twice."
    ))
}

/// Refuses a series over existing counters while the original procedure still serves them.
pub fn refuse_beside_original(db: &mut Connection, series: &str) -> Result<()> {
    let is_original = |it: &Installed| it.name.eq_ignore_ascii_case(ORIGINAL) && it.is_foreign();
    if !routines::installed(db)?.iter().any(is_original) {
        return Ok(());
    }
    Err(Error::new(
        format!(
            "cannot define series \"{series}\": it has counters, which your own {ORIGINAL} \
             would still wrap past 999999"
        ),
        "Run `serialno migrate --replace-procedure` first, or give the series another name.",
    ))
}

pub fn replacement(routine: Routine, dialect: MySql) -> Step {
    let mut step = routine.replacement_in_use(dialect);
    step.live = step
        .live
        .map(|replace| Box::new(move |db: &mut Connection| replace(db).map_err(explain)) as Box<_>);
    step
}

/// MySQL 8 lets only an account with `SYSTEM_USER` drop what such an account has defined.
fn explain(error: Error) -> Error {
    match error.message.contains("SYSTEM_USER") {
        true => Error::new(
            format!("your {ORIGINAL} was defined by root, or by another account with SYSTEM_USER"),
            "Only such an account may replace it. Run this once as one, or grant SYSTEM_USER to this one. \
             The old procedure is still in place.",
        ),
        false => error,
    }
}
