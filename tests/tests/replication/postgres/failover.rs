//! Promoting a physical standby.

use crate::operations;
use serialno_tests::assert_distinct;
use serialno_tests::pg::{Database, Load, Server, Session, Shop};

/// A key in each mode: gapless, concurrent and redis.
const KEYS: [&str; 3] = ["plain", "waybill:busy", "ticket:busy"];

fn shop() -> Shop {
    Shop::open(&Server::start(&["fsync = off"]))
}

fn take(session: &Session, key: &str, n: i64) -> Vec<i64> {
    session.ints(&format!(
        "SELECT next_sequence('{key}') FROM generate_series(1, {n})"
    ))
}

#[test]
fn promoting_a_synchronous_standby_under_load_repeats_nothing_in_any_mode() {
    let shop = shop();
    let (primary, a) = (shop.db.server(), shop.db.connect());
    let standby = primary.standby(&[]);
    a.run("ALTER SYSTEM SET synchronous_standby_names = standby");
    primary.restart();
    let a = shop.db.connect();
    a.wait_until("SELECT sync_state = 'sync' FROM pg_stat_replication");

    let load = |db: &Database, key| {
        let (one, many) = (
            format!("SELECT next_sequence('{key}')"),
            format!("SELECT next_sequences('{key}', 40)"),
        );
        Load::of(
            db,
            [&one, &one, &format!("BEGIN; {one}; COMMIT"), &many],
            &["58000"],
        )
    };
    let loads = KEYS.map(|key| load(&shop.db, key));
    // The standby hears no more, while the primary hands out all that it dares to.
    standby.kill();
    a.wait_until(
        "SELECT count(*) >= 2 AND bool_or(backend_type = 'serialno worker') FROM pg_stat_activity WHERE wait_event = 'SyncRep'",
    );
    primary.kill();
    let before = loads.map(Load::finish);
    standby.restart();
    standby.promote();
    shop.redis.run("FLUSHALL");

    let promoted = shop.db.on(&standby);
    let after = KEYS.map(|key| load(&promoted, key).finish());
    for ((key, before), after) in KEYS.iter().zip(before).zip(after) {
        assert!(before.last() < after.first(), "{key} went back");
    }
    shop.assert_goes_on(&promoted);
}

#[test]
fn a_hot_standby_refuses_every_way_of_taking_and_works_once_promoted() {
    let shop = shop();
    let standby = shop.db.server().standby(&[]);
    let a = shop.db.connect();
    KEYS.iter().for_each(|key| drop(take(&a, key, 100)));
    standby.catch_up_with(shop.db.server());

    let b = shop.db.on(&standby).connect_as(&shop.owner);
    for key in KEYS {
        assert!(b.peek(key) >= Some(100), "{key}");
        for call in [
            "next_sequence('?')",
            "next_sequences('?', 2)",
            "serialno.advance('?', 1)",
            "serialno.forget('?')",
        ] {
            b.refused(&format!("SELECT {}", call.replace('?', key)), "25006", key);
        }
    }
    b.refused("SELECT next_serial('FRS', 202701)", "25006", "FRS");
    b.refused("SELECT next_number('invoice', 1)", "25006", "invoice");
    b.refused("SELECT serialno.skip(1, 'ticket')", "25006", "ticket");
    assert_eq!(Shop::contents(&b), Shop::contents(&a));
    let problems = b.texts("SELECT problem FROM serialno.audit('invoice')");
    assert_eq!(problems, ["unnumbered"], "the shop's old invoice");

    // A connection that has read a definition must learn of its change from the primary's log.
    let key = "SELECT mode FROM serialno.counters WHERE key = 'plain'";
    a.run("SELECT serialno.define('plain', mode => 'concurrent')");
    standby.catch_up_with(shop.db.server());
    assert_eq!(b.text(key), "concurrent");

    shop.db.server().kill();
    standby.promote();
    assert!(KEYS.iter().all(|key| b.next(key) > 100));
}

/// Runs `lost` on the primary while its standby is away, and gives the database on the promoted standby.
fn fail_over<T>(shop: &Shop, lost: impl FnOnce(&Session) -> T) -> (Database, T) {
    let standby = shop.db.server().standby(&[]);
    standby.stop();
    let outcome = lost(&shop.db.connect());
    shop.db.server().kill();
    standby.restart();
    standby.promote();
    (shop.db.on(&standby), outcome)
}

#[test]
fn an_asynchronous_failover_loses_what_the_manual_says() {
    let shop = shop();
    let keys = [
        "plain",
        "waybill:old",
        "ticket:kept",
        "ticket:flushed",
        "waybill:new",
        "ticket:new",
        "late",
    ];
    keys[..4]
        .iter()
        .for_each(|key| drop(take(&shop.db.connect(), key, 5)));
    let (promoted, ()) = fail_over(&shop, |a| {
        a.run("SELECT serialno.define('late', start => 500)");
        keys.iter().for_each(|key| drop(take(a, key, 1000)));
    });
    shop.redis
        .run(&format!("DEL serialno:{}:ticket:flushed", shop.db.name()));

    let b = promoted.connect();
    let [concurrent, flushed] = ["waybill:old", "ticket:flushed"].map(|key| b.peek(key).unwrap());
    assert!(
        [concurrent, flushed]
            .iter()
            .all(|ceiling| (5..1005).contains(ceiling))
    );
    assert_eq!(
        keys.map(|key| b.next(key)),
        [6, concurrent + 1, 1006, flushed + 1, 1, 1001, 1]
    );
}

#[test]
fn the_manuals_steps_after_lost_commits_repeat_nothing() {
    for language in ["sql", "sh"] {
        let shop = shop();
        let a = shop.db.connect();
        a.run("INSERT INTO tenant VALUES (3)");
        // Tenant 3 gets its first invoices in the lost commits. The example in SQL takes the year from the clock.
        let first_used = match language {
            "sql" => a.text("SELECT serialno.key('invoice', 3)"),
            _ => "invoice:3:2027".into(),
        };
        KEYS.iter().for_each(|key| drop(take(&a, key, 5)));
        let keys = [&KEYS[..], &["invoice:1:2027", &first_used]].concat();
        let take_from_all = |a: &Session| {
            keys.iter()
                .map(|key| take(a, key, 1000))
                .collect::<Vec<_>>()
        };
        let (promoted, lost) = fail_over(&shop, take_from_all);
        shop.redis.run("FLUSHALL");

        let steps = operations("After lost commits");
        match language {
            "sql" => steps.run_on(&promoted.connect_as(&shop.owner)),
            _ => steps.run_in_shell(&promoted, &shop.owner),
        }
        for (lost, later) in lost.into_iter().zip(take_from_all(&promoted.connect())) {
            assert_distinct([lost, later].concat());
        }
        shop.trade(&promoted);
        let skipped =
            "SELECT problem, first, last FROM serialno.audit('invoice') WHERE scope = '2'";
        assert_eq!(promoted.connect().rows(skipped), [["void", "4", "10003"]]);
    }
}
