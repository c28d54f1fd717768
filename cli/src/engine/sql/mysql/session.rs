//! The settings of the command's connection, and how it waits for locks.

use super::MySql;
use crate::connection::Connection;
use crate::error::{Error, ErrorKind, Result};
use crate::patience::{LOCK_ATTEMPT_SECONDS, retry};
use crate::script::MYSQL_SESSION;

/// How Percona XtraDB Cluster refuses named locks and table locks.
const REFUSED_BY_PERCONA: &str = "1105";

/// Some releases of MariaDB refuse named locks too, in a Galera cluster.
const NO_NAMED_LOCKS: [&str; 2] = ["1235", REFUSED_BY_PERCONA];

const ANOTHER_DEPLOY: &str = "another serialno command is changing this database";

/// Sets a new connection up. Gives its dialect, and whether the server is read-only.
pub fn greet(db: &mut Connection) -> Result<(MySql, bool)> {
    let mut rows = db.rows(format!(
        "{MYSQL_SESSION}, time_zone = '+00:00', completion_type = 0, sql_safe_updates = 0,
           sql_select_limit = 18446744073709551615, sql_big_selects = 1, {};
         SELECT VERSION(), CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only",
        lock_waits(db.lock_timeout)
    ))?;
    let (version, is_read_only): (String, bool) = rows.pop().unwrap_or_default();
    let dialect = MySql::of(&version);
    if dialect.has_snapshot_isolation {
        db.run("SET innodb_snapshot_isolation = OFF")?;
    }
    Ok((dialect, is_read_only))
}

/// Repeats `attempt`, with short waits, until it gets its locks or `--lock-timeout` has passed.
pub fn patiently<T>(
    db: &mut Connection,
    mut attempt: impl FnMut(&mut Connection) -> Result<T>,
) -> Result<T> {
    db.run(format!("SET {}", lock_waits(LOCK_ATTEMPT_SECONDS)))?;
    let result = retry(ErrorKind::Busy, db.lock_timeout, || attempt(db));
    let restored = db.run(format!("SET {}", lock_waits(db.lock_timeout)));
    result.and_then(|value| restored.map(|_| value))
}

pub fn alter(db: &mut Connection, ddl: &str) -> Result<()> {
    let unlocked = ddl
        .strip_prefix("LOCK TABLES")
        .and_then(|it| it.split_once(';'));
    match (patiently(db, |db| db.run(ddl).map(drop)), unlocked) {
        // Without the table lock, the rest may have to wait for a pause in the traffic.
        (Err(error), Some((_, rest))) if error.has_code(REFUSED_BY_PERCONA) => alter(db, rest),
        (result, _) => result,
    }
}

/// Waits for any other deploy of this database. The lock lasts as long as `db`, or as the
/// connection that is returned.
pub fn lock_deploys(db: &mut Connection) -> Result<Option<Connection>> {
    let name = "CONCAT('serialno deploy ', LEFT(SHA2(DATABASE(), 256), 32))";
    let locked = db.value(format!("SELECT GET_LOCK({name}, {})", db.lock_timeout));
    match locked {
        Ok(Some(true)) => Ok(None),
        Ok(_) => Err(Error::busy(ANOTHER_DEPLOY)),
        Err(error) if NO_NAMED_LOCKS.iter().any(|code| error.has_code(code)) => {
            lock_deploys_by_row(db).map(Some)
        }
        Err(error) => Err(error),
    }
}

/// A statement that changes a table would commit, so the row is held by a connection of its own.
fn lock_deploys_by_row(db: &mut Connection) -> Result<Connection> {
    let table = "information_schema.tables
        WHERE table_schema = DATABASE() AND table_name = 'serialno_deploys'";
    if !db.any(table)? {
        alter(
            db,
            "CREATE TABLE IF NOT EXISTS serialno_deploys (id INT NOT NULL PRIMARY KEY) ENGINE = InnoDB
             COMMENT = 'A row for the serialno command to lock, where there are no named locks'",
        )?;
    }
    let mut holder = db.another()?;
    greet(&mut holder)?;
    let locked = patiently(&mut holder, |holder| {
        holder.run(
            "INSERT IGNORE INTO serialno_deploys VALUES (1);
             START TRANSACTION; SELECT id FROM serialno_deploys FOR UPDATE",
        )
    });
    match locked {
        Err(error) if error.kind == ErrorKind::Busy => Err(Error::busy(ANOTHER_DEPLOY)),
        locked => locked.map(|_| holder),
    }
}

/// The settings that limit a wait for a table or a row, within what every server accepts.
fn lock_waits(seconds: u32) -> String {
    let seconds = seconds.clamp(1, 365 * 86_400);
    format!("lock_wait_timeout = {seconds}, innodb_lock_wait_timeout = {seconds}")
}
