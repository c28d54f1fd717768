//! The password is for superusers and Redis alone.

use crate::{NEXT, database_on, set_up};
use serialno_tests::pg::{self, Server};
use serialno_tests::redis::{Access, PASSWORD, Redis, use_redis};

const LOCKED: Access = Access {
    password: true,
    tls: None,
};

#[track_caller]
fn assert_hidden(text: impl std::fmt::Debug) {
    let text = format!("{text:?}");
    assert!(!text.contains(&PASSWORD[..6]), "{text}");
}

#[test]
fn no_message_or_log_line_holds_the_password() {
    let server = Server::start(&[
        "log_min_messages = notice",
        "log_min_error_statement = notice",
        "log_parameter_max_length_on_error = -1",
    ]);
    let redis = Redis::start_with(LOCKED, &[]);
    // Its answer to AUTH quotes the arguments.
    let echoing = Redis::start_with(Access::default(), &["rename-command AUTH ''"]);
    let (db, a) = set_up(server.database(), redis.url());
    let (address, echoing) = (redis.address(), echoing.address());
    for url in [
        format!("redis://:{PASSWORD}x@{address}"),
        format!("redis://nobody:{PASSWORD}@{address}"),
        format!("redis://:{PASSWORD}@{address}/99"),
        format!("redis://:{PASSWORD}@{echoing}"),
        format!("redis://app:{}@{echoing}", PASSWORD.repeat(20)),
        format!("redis+cluster://:{PASSWORD}@{echoing}"),
        format!("redis+sentinel://{echoing}/numbers?sentinel_password={PASSWORD}"),
        format!("redis://{address}?password={PASSWORD}"),
        format!("redis://{address}?{PASSWORD}"),
        format!("redis://127.0.0.1:{PASSWORD}"),
        format!("{PASSWORD}@{address}"),
    ] {
        let call = use_redis(&url, "");
        assert_hidden(a.ask(&call).result);
        assert_hidden(
            a.ask(&format!("DO $$ BEGIN PERFORM {}; END $$", &call[7..]))
                .result,
        );
        assert_hidden(a.client().execute("SELECT serialno.use_redis($1)", &[&url]));
        assert_hidden(a.refused(NEXT, "58000", "\"s\""));
        assert_hidden(a.notices());
    }
    let call = use_redis(redis.url(), "");
    assert_hidden(a.fails(
        &format!("SET LOCAL transaction_read_only = on; {call}"),
        "25006",
    ));
    assert_hidden(
        db.connect_as(&db.owner())
            .refused(&call, "42501", "superuser"),
    );

    let log = server.log();
    assert!(log.contains("password was not accepted"), "{log}");
    assert_hidden(log);
}

#[test]
fn the_callers_statement_is_not_left_in_pg_stat_activity() {
    let (redis, db) = (Redis::start_with(LOCKED, &[]), pg::database());
    let a = db.connect();
    a.run(&use_redis(redis.url(), ""));
    let shown = db.connect().text(&format!(
        "SELECT query FROM pg_stat_activity WHERE pid = {}",
        a.pid()
    ));
    assert!(shown.contains("use_redis"), "{shown}");
    assert_hidden(shown);
}

#[test]
fn no_other_role_can_read_it_from_any_table_or_view() {
    let redis = Redis::start_with(LOCKED, &[]);
    let (db, a) = database_on(redis.url());
    let (admin, reader) = (db.role("admin"), db.role("reader"));
    a.run(&format!(
        "{NEXT}; ANALYZE serialno.redis;
         SELECT serialno.grant_admin('{admin}'); GRANT pg_read_all_data TO {reader}"
    ));
    let mut relations = a.texts(
        "SELECT oid::regclass FROM pg_class
         WHERE relnamespace = 'serialno'::regnamespace AND relkind IN ('r', 'v')",
    );
    relations.extend(["pg_settings", "pg_stats"].map(String::from));
    for role in [db.owner(), admin, reader] {
        let session = db.connect_as(&role);
        for relation in &relations {
            assert_hidden(session.ask(&format!("TABLE {relation}")).result);
        }
        session.fails("DELETE FROM serialno.redis", "42501");
    }
    assert_eq!(a.text("SELECT url FROM serialno.redis"), redis.url());
}

#[test]
fn no_dump_holds_it_and_an_owner_can_still_dump() {
    let redis = Redis::start_with(LOCKED, &[]);
    let db = Server::shared().empty_database("");
    let owner = db.owner();
    db.connect_as(&owner).run("CREATE EXTENSION serialno");
    let (db, a) = set_up(db, redis.url());
    a.next("s:dumped");
    for role in ["postgres", &owner] {
        let dump = db.dump(role, &[]);
        assert!(dump.contains("s:dumped"));
        assert_hidden(dump);
    }
}
