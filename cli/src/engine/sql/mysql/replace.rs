//! Replacing a routine while it is being called.

use std::thread;
use std::time::Duration;

use super::routine::Routine;
use super::session::{alter, greet, patiently};
use crate::connection::Connection;
use crate::error::{ErrorKind, Result};
use crate::patience::LOCK_ATTEMPT_SECONDS;

/// These two exist only while a routine is being replaced.
pub const TRIAL: &str = "serialno_trial";
pub const HOLDER: &str = "serialno_holder";

/// Runs the `statements` that replace `routine`, which on MySQL are a drop and a create.
pub fn replace(db: &mut Connection, routine: &Routine, statements: &[String]) -> Result<()> {
    // It is created under another name first, so that the old one goes only for one that works.
    alter(db, &format!("CREATE {}", routine.declaration(TRIAL)))?;
    alter(db, &format!("DROP {} {TRIAL}", routine.kind))?;
    match statements {
        [drop, create] if drop.starts_with("DROP") => swap(db, routine, drop, create),
        _ => statements.iter().try_for_each(|it| alter(db, it)),
    }
}

/// Runs `drop` and `create` with no call in between, for MySQL has no `CREATE OR REPLACE`.
///
/// Both queue behind a metadata lock on the routine, and are then served before any caller. A
/// transaction holds such a lock on every routine that a function it has called could reach.
fn swap(db: &mut Connection, routine: &Routine, drop: &str, create: &str) -> Result<()> {
    let verb = if routine.kind == "FUNCTION" {
        "DO"
    } else {
        "CALL"
    };
    let holder = format!(
        "CREATE FUNCTION {HOLDER}() RETURNS INT READS SQL DATA SQL SECURITY INVOKER
         BEGIN IF FALSE THEN {verb} {}(); END IF; RETURN 0; END",
        routine.name
    );
    match alter(db, &holder) {
        // With no function there is no such lock, and one round trip keeps the gap shortest.
        Err(error) if error.kind == ErrorKind::BinaryLog => {
            return alter(db, &format!("{drop}; {create}"));
        }
        result => result?,
    }
    let swapped = patiently(db, |db| queue_both(db, drop, create));
    let tidied = alter(db, &format!("DROP FUNCTION {HOLDER}"));
    swapped.and(tidied)
}

fn queue_both(db: &mut Connection, drop: &str, create: &str) -> Result<()> {
    let (mut dropper, dropper_id) = another_connection(db, LOCK_ATTEMPT_SECONDS)?;
    // It must outwait the drop, and never give up between the two.
    let (mut creator, creator_id) = another_connection(db, 3 * LOCK_ATTEMPT_SECONDS)?;
    db.run(format!("START TRANSACTION; DO {HOLDER}()"))?;

    thread::scope(|scope| {
        let dropping = scope.spawn(|| dropper.run(drop));
        let queued = wait_until_queued(db, dropper_id);
        let creating = scope.spawn(|| creator.run(create));
        let queued = queued.and_then(|()| wait_until_queued(db, creator_id));
        let released = db.run("COMMIT");
        let [dropped, created] =
            [dropping, creating].map(|it| it.join().expect("a query does not panic"));
        dropped.and(created).and(released).and(queued)
    })
}

fn another_connection(db: &Connection, lock_timeout: u32) -> Result<(Connection, u64)> {
    let mut other = db.another()?;
    other.lock_timeout = lock_timeout;
    greet(&mut other)?;
    let id = other.value("SELECT CONNECTION_ID()")?;
    Ok((other, id))
}

/// Returns too if the statement has ended without queueing, as when it is refused.
fn wait_until_queued(db: &mut Connection, connection: u64) -> Result<()> {
    let queued = format!(
        "information_schema.processlist WHERE id = {connection} AND state LIKE 'Waiting for%lock'"
    );
    for _ in 0..500 {
        if db.any(&queued)? {
            break;
        }
        thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}
