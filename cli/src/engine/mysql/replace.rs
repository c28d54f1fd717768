//! Replacing a routine while it is being called.

use std::time::Duration;

use futures_util::future::join3;

use super::MySql;
use super::routines::{HOLDER, Routine, TRIAL};
use crate::error::{ErrorKind, Result};
use crate::patience::LOCK_ATTEMPT_SECONDS;

/// Creates the routine under another name, so that the old one is dropped only for one that works.
pub async fn try_out(db: &mut MySql, routine: &Routine) -> Result<()> {
    db.alter(&format!("CREATE {}", routine.declaration(TRIAL)))
        .await?;
    db.alter(&format!("DROP {} {TRIAL}", routine.kind)).await
}

/// Runs `drop` and `create` with no call in between, for MySQL has no `CREATE OR REPLACE`.
///
/// Both queue behind a metadata lock on the routine, and are then served before any caller. A
/// transaction holds such a lock on every routine that a function it has called could reach.
pub async fn swap(db: &mut MySql, routine: &Routine, drop: &str, create: &str) -> Result<()> {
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
    match db.alter(&holder).await {
        // With no function there is no such lock, and one round trip keeps the gap shortest.
        Err(error) if error.kind == ErrorKind::BinaryLog => {
            return db.alter(&format!("{drop}; {create}")).await;
        }
        result => result?,
    }
    let swapped = db
        .patiently(async |db| queue_both(db, drop, create).await)
        .await;
    let tidied = db.alter(&format!("DROP FUNCTION {HOLDER}")).await;
    swapped.and(tidied)
}

async fn queue_both(db: &mut MySql, drop: &str, create: &str) -> Result<()> {
    let (mut dropper, dropper_id) = another_connection(db, LOCK_ATTEMPT_SECONDS).await?;
    // It must outwait the drop, and never give up between the two.
    let (mut creator, creator_id) = another_connection(db, 3 * LOCK_ATTEMPT_SECONDS).await?;
    db.run(format!("START TRANSACTION; DO {HOLDER}()")).await?;

    let (queued, turn) = tokio::sync::oneshot::channel();
    let conduct = async {
        wait_until_queued(db, dropper_id).await?;
        let _ = queued.send(());
        wait_until_queued(db, creator_id).await?;
        db.run("COMMIT").await
    };
    let create_in_turn = async {
        let _ = turn.await;
        creator.run(create).await
    };
    let (dropped, created, conducted) = join3(dropper.run(drop), create_in_turn, conduct).await;
    dropped.and(created).and(conducted)
}

async fn another_connection(db: &MySql, lock_timeout: u32) -> Result<(MySql, u64)> {
    let mut other = MySql::open(db.options.clone(), lock_timeout).await?;
    let id = sqlx::query_scalar("SELECT CONNECTION_ID()")
        .fetch_one(&mut other.connection)
        .await?;
    Ok((other, id))
}

/// Returns too if the statement has ended without queueing, as when it is refused.
async fn wait_until_queued(db: &mut MySql, connection: u64) -> Result<()> {
    let queued = format!(
        "information_schema.processlist WHERE id = {connection} AND state LIKE 'Waiting for%lock'"
    );
    for _ in 0..500 {
        if db.any(&queued).await? {
            break;
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    Ok(())
}
