//! A deploy holds up only what it changes, and never costs the application a transaction.

use serialno_tests::command::Serialno;
use serialno_tests::pg::{self, Database, Load, Session};
use std::thread;

fn define_many(count: usize) -> String {
    format!(
        "BEGIN; SELECT serialno.define('s' || k, start => 100) FROM generate_series(1, {count}) k"
    )
}

fn three() -> (Database, Session, Session) {
    let db = pg::database();
    let (deploy, app) = (db.connect(), db.connect());
    (db, deploy, app)
}

#[test]
fn a_deploy_loses_a_deadlock_whoever_closes_it() {
    let (_db, deploy, app) = three();
    deploy.run("SELECT serialno.define('a'), serialno.define('b')");
    let define = |name| format!("SELECT serialno.define('{name}', max => 500)");

    app.run("BEGIN; SELECT next_sequence('b')");
    deploy.run(&format!("BEGIN; {}", define("a")));
    let call = app.start_blocked("SELECT next_sequence('a')");
    deploy.fails(&define("b"), "40P01");
    assert_eq!(call.finish().int(), 1);
    deploy.run("ROLLBACK");
    app.run("COMMIT");

    deploy.run("SET deadlock_timeout = 10");
    // An error stops a backend's timers, and an ordinary waiter looks for a deadlock only once.
    app.run("BEGIN; SELECT next_sequence('b')");
    deploy.run(&format!("BEGIN; {}", define("a")));
    deploy.fails("SAVEPOINT p; SELECT 1 / 0", "22012");
    deploy.run("ROLLBACK TO p; RELEASE p");
    let change = deploy.start_blocked(&define("b"));
    app.wait_until(&format!(
        "SELECT clock_timestamp() - waitstart > '100 ms' FROM pg_locks WHERE NOT granted AND pid = {}",
        deploy.pid()
    ));
    assert_eq!(app.next("a"), 2);
    change.finish().fails("40P01");
    deploy.run("ROLLBACK");
    assert_eq!(deploy.text("SHOW deadlock_timeout"), "10ms");
}

#[test]
fn any_number_of_new_series_holds_up_only_those() {
    let (db, deploy, app) = three();
    app.run("SELECT serialno.define('other', mode => 'concurrent'); SET lock_timeout = '1s'");
    deploy.run(&define_many(1500));
    assert!(deploy.int("SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()") < 64);
    assert_eq!([app.next("plain"), app.next("other")], [1, 1]);
    app.run("SELECT serialno.define('one_more')");

    let others = [(); 3].map(|()| db.connect());
    let first = others[0].start_blocked("SELECT next_sequence('s1')");
    let last = others[1].start_blocked("SELECT next_sequence('s1500')");
    let rival = others[2].start_blocked("SELECT serialno.define('s700', max => 900)");
    deploy.run("COMMIT");
    assert_eq!([first.finish().int(), last.finish().int()], [100, 100]);
    rival.finish().rows();
    assert_eq!(app.next("s700"), 100);
}

#[test]
fn a_change_among_many_waits_for_its_callers_and_is_seen_by_the_next() {
    let (_db, deploy, app) = three();
    app.run("SELECT serialno.define('late'), serialno.define('stocked', mode => 'concurrent')");
    app.run("BEGIN; SELECT next_sequence('late')");
    deploy.run(&define_many(40));
    let change = deploy.start_blocked("SELECT serialno.define('late', start => 50)");
    app.run("COMMIT");
    change.finish().rows();
    deploy.run("SELECT serialno.define('stocked', start => 70)");
    assert_eq!(deploy.next("stocked:own"), 70);

    let call = app.start_blocked("SELECT next_sequence('stocked:new') + next_sequence('late:new')");
    deploy.run("COMMIT");
    assert_eq!(call.finish().int(), 120);
}

#[test]
fn a_concurrent_call_waits_for_a_deploy_as_for_any_lock() {
    let (_db, deploy, app) = three();
    app.run("SELECT serialno.define('s', mode => 'concurrent')");
    for (change, next) in [
        ("SELECT serialno.define('s', start => 100)", 100),
        ("SELECT serialno.advance('s', 5000)", 5001),
    ] {
        deploy.run(&format!("BEGIN; {change}"));
        let call = app.start_blocked("SELECT next_sequence('s')");
        deploy.run("COMMIT");
        assert_eq!(call.finish().int(), next);
    }
}

/// A series on each of the tables `a` and `b`.
fn file(format: &str, condition: &str) -> String {
    let series = |name| {
        format!(
            "[series.{name}]\nformat = '{format}'\n\
             [[series.{name}.attach]]\ntable = '{name}'\ncolumn = 'number'\ncondition = '{condition}'\n"
        )
    };
    series("a") + &series("b")
}

fn two_attached_tables() -> (Database, Serialno) {
    let db = pg::database();
    db.connect().run(
        "CREATE TABLE a (id bigserial, number text UNIQUE); CREATE TABLE b (LIKE a INCLUDING ALL)",
    );
    let serialno = Serialno::at(db.url());
    serialno.apply(&file("A{n}", "id > 0"));
    (db, serialno)
}

#[test]
fn apply_gives_way_to_a_writer_that_takes_its_tables_in_the_other_order() {
    let (db, serialno) = two_attached_tables();
    let (app, observer) = (db.connect(), db.connect());
    // Sooner than the command's own patience ends.
    app.run("SET deadlock_timeout = 400");
    app.run("BEGIN; INSERT INTO b DEFAULT VALUES");
    thread::scope(|scope| {
        scope.spawn(|| serialno.apply(&file("B{n}", "id >= 0")));
        observer.wait_until("SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'");
        app.run("INSERT INTO a DEFAULT VALUES; COMMIT");
    });
    assert_eq!(
        app.text("INSERT INTO a DEFAULT VALUES RETURNING number"),
        "B2"
    );
}

#[test]
fn inserts_only_wait_while_apply_changes_formats_and_attachments() {
    let (db, serialno) = two_attached_tables();
    let insert = |table| format!("INSERT INTO {table} DEFAULT VALUES RETURNING id");
    let [a, b] = ["a", "b"].map(insert);
    let load = Load::of(&db, [&a, &a, &b, &b], &[]);
    for (format, condition) in [("B{n}", "id >= 0"), ("C{n}", "id > 0")] {
        serialno.apply(&file(format, condition));
        load.goes_on();
    }
    load.finish();
}
