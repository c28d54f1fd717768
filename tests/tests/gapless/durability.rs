//! An acknowledged number survives a crash.

use serialno_tests::pg::{Database, Server, Session};
use serialno_tests::process::output_with_input;
use serialno_tests::{assert_distinct, wait_until};
use std::collections::HashMap;
use std::sync::Mutex;
use std::thread;

const ORDERS: &str = "CREATE TABLE orders (n bigint DEFAULT next_sequence('k'))";

/// The WAL position as a number.
fn flushed(s: &Session) -> i64 {
    s.int("SELECT pg_current_wal_flush_lsn() - '0/0'")
}

/// Records which transactions had reached the disk at given moments.
struct Witness {
    db: Database,
    start: String,
    /// A transaction's id, and how far the WAL was flushed.
    sightings: Mutex<Vec<(i64, i64)>>,
}

impl Witness {
    fn new(settings: &[&str]) -> Self {
        let db = Server::start(&[&["autovacuum = off"], settings].concat()).database();
        let s = db.connect();
        s.run(ORDERS);
        db.server().freeze_writer("walwriter");
        let start = s.text("SELECT pg_current_wal_flush_lsn()");
        Self {
            db,
            start,
            sightings: Mutex::default(),
        }
    }

    /// `observer` must not be the transaction's connection, whose next statement might flush.
    fn note(&self, observer: &Session, transaction: i64) {
        let sighting = (transaction, flushed(observer));
        self.sightings.lock().unwrap().push(sighting);
    }

    /// How many of the noted transactions had a commit record beyond the flushed position.
    fn unflushed(&self) -> usize {
        self.db.connect().run("CREATE TABLE flush_everything ()");
        let mut waldump = self.db.command("pg_waldump");
        waldump.args(["--rmgr=Transaction", "--start", &self.start, "--path"]);
        waldump.arg(self.db.server().data_directory());
        // It reports the end of the WAL as an error.
        let records = String::from_utf8(output_with_input(&mut waldump, "").stdout).unwrap();
        let commits: HashMap<i64, i64> = records.lines().filter_map(commit_record).collect();
        let sightings = self.sightings.lock().unwrap();
        assert!(!sightings.is_empty());
        sightings
            .iter()
            .filter(|(transaction, flushed)| *flushed <= commits[transaction])
            .count()
    }
}

/// The transaction's id and the record's position, if this line of pg_waldump's is a commit.
fn commit_record(line: &str) -> Option<(i64, i64)> {
    let field = |name| Some(line.split_once(name)?.1.split(',').next()?.trim());
    let (high, low) = field("lsn:")?.split_once('/')?;
    let position = i64::from_str_radix(&format!("{high}{low:0>8}"), 16).ok()?;
    line.contains("desc: COMMIT ")
        .then_some((field("tx:")?.parse().ok()?, position))
}

#[test]
fn the_commit_is_flushed_before_the_answer() {
    let witness = Witness::new(&[]);
    let (s, observer) = (witness.db.connect(), witness.db.connect());
    let call = "SELECT txid_current(), next_sequence('k')";
    let insert = "INSERT INTO orders DEFAULT VALUES RETURNING txid_current()";
    for group_commit in ["off", "on"] {
        s.run(&format!("SET serialno.group_commit = {group_commit}"));
        for sql in [
            call,
            &format!("{call} FROM generate_series(1, 5)"),
            &format!("BEGIN; {call}; COMMIT"),
            &format!("BEGIN; SAVEPOINT p; {call}; COMMIT"),
            &format!("BEGIN; SET LOCAL synchronous_commit = local; {call}; COMMIT"),
            &format!("BEGIN; {call}; COMMIT AND CHAIN"),
            "SELECT txid_current(), next_sequences('k', 5); COMMIT",
            &format!("BEGIN; {call}; {insert}; COMMIT"),
            insert,
            "INSERT INTO orders VALUES (0) RETURNING txid_current()",
        ] {
            witness.note(&observer, s.ints(sql)[0]);
            assert_eq!(s.text("SHOW synchronous_commit"), "on", "after {sql}");
        }
        let row = s.client().query_one(call, &[]).unwrap();
        witness.note(&observer, row.get(0));
    }
    assert_eq!(witness.unflushed(), 0);
}

#[test]
fn the_commit_is_flushed_before_the_answer_under_load() {
    let witness = Witness::new(&[]);
    witness.db.clients(16, |_, s| {
        let observer = witness.db.connect();
        for _ in 0..50 {
            witness.note(
                &observer,
                s.ints("SELECT txid_current(), next_sequence('k')")[0],
            );
        }
    });
    assert_eq!(witness.unflushed(), 0);
}

#[test]
fn a_caller_who_turns_synchronous_commit_off_is_not_made_to_flush() {
    let witness = Witness::new(&[]);
    let (s, observer) = (witness.db.connect(), witness.db.connect());
    s.run("SET synchronous_commit = off");
    witness.note(
        &observer,
        s.ints("SELECT txid_current(), next_sequence('k')")[0],
    );
    assert_eq!(witness.unflushed(), 1);
}

#[test]
fn by_default_nobody_reads_other_writes_before_they_are_durable() {
    // Every flush starts late, which holds open any window between unlocking and flushing.
    let witness = Witness::new(&["commit_delay = 100000", "commit_siblings = 0"]);
    let (s, reader) = (witness.db.connect(), witness.db.connect());
    s.run(
        "CREATE TABLE seen (transaction bigint DEFAULT txid_current());
         CREATE TABLE late (n bigint);
         CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
             'BEGIN INSERT INTO seen DEFAULT VALUES; RETURN NULL; END';
         CREATE CONSTRAINT TRIGGER see AFTER UPDATE ON late INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION see();
         INSERT INTO late VALUES (0)",
    );
    let (call, write) = (
        "SELECT next_sequence('k') FROM generate_series(1, 3)",
        "INSERT INTO seen DEFAULT VALUES",
    );
    let scripts = [
        format!("{write}; {call}"),
        format!("{call}; {write}"),
        format!("{call}; {write}; {call}"),
        format!("BEGIN; {call}; SAVEPOINT p; {write}; RELEASE p; {call}; COMMIT"),
        format!("{write} RETURNING next_sequence('k'), next_sequence('k')"),
        "UPDATE late SET n = next_sequence('k')".into(),
    ];
    for (done, script) in scripts.iter().enumerate() {
        let writer = s.start(script);
        let newest = format!("SELECT transaction FROM seen ORDER BY 1 OFFSET {done}");
        witness.note(
            &reader,
            serialno_tests::wait_for(script, || reader.ints(&newest).pop()),
        );
        writer.finish().rows();
    }
    assert_eq!(witness.unflushed(), 0);
}

/// Runs `sql` on 8 connections until a crash, and returns the numbers that were acknowledged.
fn acknowledged_until_a_crash(db: &Database, sql: &str) -> Vec<i64> {
    let numbers = Mutex::new(Vec::new());
    db.server().freeze_writer("walwriter");
    thread::scope(|scope| {
        for s in [(); 8].map(|()| db.connect()) {
            let numbers = &numbers;
            scope.spawn(move || {
                while let Ok(rows) = s.ask(sql).result {
                    let taken = rows.iter().map(|row| row[0].parse::<i64>().unwrap());
                    numbers.lock().unwrap().extend(taken);
                }
            });
        }
        wait_until("some load", || numbers.lock().unwrap().len() > 300);
        db.server().kill();
    });
    db.server().restart();
    numbers.into_inner().unwrap()
}

#[test]
fn no_acknowledged_number_comes_back_after_kill_9() {
    let db = Server::start(&[]).database();
    db.connect().run("SELECT serialno.define('k')");
    let mut numbers = Vec::new();
    for sql in [
        "SELECT next_sequence('k')",
        "SELECT next_sequence('k') FROM generate_series(1, 3)",
    ] {
        numbers.extend(acknowledged_until_a_crash(&db, sql));
        let next = db.connect().next("k");
        assert!(numbers.iter().all(|&number| number < next));
        numbers.push(next);
    }
    assert_distinct(numbers);
}

#[test]
fn group_commit_loses_no_acknowledged_row_and_leaves_no_gap_after_kill_9() {
    let db = Server::start(&["serialno.group_commit = on"]).database();
    db.connect().run(ORDERS);
    let numbers = acknowledged_until_a_crash(&db, "INSERT INTO orders DEFAULT VALUES RETURNING n");
    let s = db.connect();
    let last = s.next("k") - 1;
    assert!(assert_distinct(numbers).last() <= Some(&last));
    serialno_tests::assert_one_to(last, s.ints("TABLE orders"));
}

#[test]
fn a_prepared_transaction_keeps_its_numbers_across_a_crash() {
    let db = Server::start(&["max_prepared_transactions = 1"]).database();
    db.connect().run(
        "BEGIN; SELECT next_sequence('k') FROM generate_series(1, 3); PREPARE TRANSACTION 'p'",
    );
    db.server().kill();
    db.server().restart();
    let (a, b) = (db.connect(), db.connect());
    let waiter = a.start_blocked("SELECT next_sequence('k')");
    b.run("COMMIT PREPARED 'p'");
    assert_eq!(waiter.finish().int(), 4);
}

#[test]
fn a_synchronous_standby_has_each_number_before_the_caller_does() {
    let db = Server::start(&[]).database();
    let (primary, s) = (db.server(), db.connect());
    let standby = primary.standby(&[]);
    s.run("ALTER SYSTEM SET synchronous_standby_names = standby");
    primary.restart();
    let s = db.connect();
    s.wait_until("SELECT sync_state = 'sync' FROM pg_stat_replication");

    for group_commit in ["off", "on"] {
        s.run(&format!("SET serialno.group_commit = {group_commit}"));
        standby.process().freeze();
        let call = s.start("SELECT next_sequence('k')");
        call.wait_event("SyncRep");
        standby.process().thaw();
        call.finish().int();
    }
    primary.kill();
    standby.promote();
    assert_eq!(db.on(&standby).connect().next("k"), 3);
}

#[test]
fn a_standby_answers_peek_and_refuses_calls() {
    let db = Server::start(&[]).database();
    let standby = db.server().standby(&[]);
    db.connect()
        .run("SELECT next_sequence('order') FROM generate_series(1, 5)");
    standby.catch_up_with(db.server());
    let s = db.on(&standby).connect();
    assert_eq!(s.peek("order"), Some(5));
    assert_eq!(s.int("SELECT last FROM serialno.counters"), 5);
    s.refused("SELECT next_sequence('order')", "25006", "order");
    standby.promote();
    assert_eq!(s.next("order"), 6);
}
