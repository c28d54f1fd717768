//! Dropping a trigger on MariaDB without losing the table's others.
//!
//! A statement that is cancelled while it opens a table leaves a copy of the table in the server's
//! cache that lacks some triggers. `DROP TRIGGER` may come upon that copy, and then stores it.
//! `CREATE TRIGGER` refuses such a copy, and has the table read again either way. So a drop follows
//! a creation, under a lock that keeps everyone else from opening the table in between.

use super::{MySql, SQL, session};
use crate::connection::Connection;
use crate::engine::sql::templates;
use crate::error::Result;

const UNLOCK: &str = "UNLOCK TABLES";

/// Locks `table`, which is SQL, and the record of its triggers. After these statements its triggers may be dropped.
fn opening(dialect: MySql, table: &str) -> Vec<String> {
    let mut statements = vec![format!("LOCK TABLES {table} WRITE, serialno_sources WRITE")];
    if dialect.mariadb {
        let name = format!("serialno_{}_0000_inserted", templates::hash(table));
        let creation = SQL.text(&format!(
            "CREATE TRIGGER IF NOT EXISTS {name} AFTER INSERT ON {table} FOR EACH ROW BEGIN END"
        ));
        statements.extend([
            format!(
                "BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR 1064 BEGIN END; EXECUTE IMMEDIATE {creation}; END"
            ),
            format!("DROP TRIGGER IF EXISTS {name}"),
        ]);
    }
    statements
}

/// `statements` for a script, run while the table's users wait.
pub fn script(dialect: MySql, table: &str, statements: Vec<String>) -> Vec<String> {
    [opening(dialect, table), statements, vec![UNLOCK.into()]].concat()
}

/// Does `work`, which drops triggers of `table`. MySQL needs no lock, and there it would also
/// cover the counters, which the triggers name.
pub fn run(
    dialect: MySql,
    db: &mut Connection,
    table: &str,
    work: impl FnOnce(&mut Connection) -> Result<()>,
) -> Result<()> {
    if !dialect.mariadb {
        return work(db);
    }
    let opened = (opening(dialect, table).iter()).try_for_each(|it| session::alter(db, it));
    let worked = opened.and_then(|()| work(db));
    let unlocked = db.run(UNLOCK);
    worked.and(unlocked.map(drop))
}
