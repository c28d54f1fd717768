//! Rows that bring their numbers in bulk, or by other ways than an insert.

use serialno_tests::pg::Session;
use serialno_tests::redis::{self, Redis};

use crate::{INSERT, NUMBERS, attach, database, invoices};

/// How many rows and index entries this transaction has read of a table and its children.
fn reads(a: &Session, table: &str) -> i64 {
    a.int(&format!(
        "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ~ '^{table}' AND relkind IN ('r', 'i')"
    ))
}

#[test]
fn an_import_of_many_scopes_reads_an_unindexed_table_a_few_times() {
    for number in ["'A' || n", "NULL"] {
        let (_db, a) = database(
            "SELECT serialno.define('s', format => 'A{n}'); CREATE TABLE doc (tenant int, number text);
             INSERT INTO doc SELECT t, 'A7' FROM generate_series(1, 3000) t;
             SELECT serialno.attach('doc', 'number', 's', 'tenant'), serialno.forget_series('s')",
        );
        a.run("BEGIN");
        let before = reads(&a, "doc");
        a.run(&format!(
            "INSERT INTO doc SELECT t, {number} FROM generate_series(1, 3000) t, generate_series(1, 3) n ORDER BY t"
        ));
        // One reading for each scope would be 22 million rows.
        let read = reads(&a, "doc") - before;
        assert!(read < 2_000_000, "{read} rows");
        let last = if number == "NULL" { 10 } else { 7 };
        assert_eq!(
            a.ints("SELECT DISTINCT last FROM serialno.counters"),
            [last]
        );
    }
}

#[test]
fn a_counter_that_is_forgotten_during_an_import_reads_the_rows_again() {
    let (_db, a) = database(
        "SELECT serialno.define('s'); CREATE TABLE doc (tenant int, number int);
         SELECT serialno.attach('doc', 'number', 's', 'tenant')",
    );
    a.run(
        "DO $$BEGIN
               INSERT INTO doc SELECT generate_series(1, 2000);
               PERFORM serialno.forget('s:2000');
               INSERT INTO doc VALUES (2000);
           END$$",
    );
    assert_eq!(
        a.ints("SELECT number FROM doc WHERE tenant = 2000 ORDER BY 1"),
        [1, 2]
    );
}

#[test]
fn own_numbers_in_any_order_move_a_stock_and_lock_no_counter() {
    let redis = Redis::start();
    for mode in ["concurrent", "redis"] {
        let (db, a) = database(&redis::use_redis(redis.url(), ""));
        a.run(&format!(
            "SELECT serialno.define('s', mode => '{mode}'); CREATE TABLE doc (number bigint UNIQUE);
             SELECT serialno.attach('doc', 'number', 's')"
        ));
        a.run(
            "BEGIN; INSERT INTO doc SELECT generate_series(1, 3000);
               INSERT INTO doc SELECT 5000 + n * 7919 % 3001 FROM generate_series(1, 3000) n;
               INSERT INTO doc VALUES (1e12)",
        );
        let b = db.connect();
        b.run("SET lock_timeout = '5s'");
        assert_eq!(
            b.ints("SELECT next_sequences('s', 500)")[0],
            1_000_000_000_001,
            "{mode}"
        );
        a.run("COMMIT");
    }
}

#[test]
fn a_row_that_a_later_trigger_drops_takes_no_number() {
    for more in ["", ", at_commit => true"] {
        let (_db, a) = invoices();
        a.run(&format!(
            "{} CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
                 RETURN CASE WHEN NEW.status <> 'skip' THEN NEW END;
             END$$;
             CREATE TRIGGER zzz BEFORE INSERT ON invoice FOR EACH ROW EXECUTE FUNCTION late()",
            attach(more)
        ));
        a.run("INSERT INTO invoice (status) VALUES ('skip'), ('posted'), ('skip')");
        a.run(INSERT);
        assert_eq!(a.texts(NUMBERS), ["INV-2027-0001", "INV-2027-0002"]);
    }
}

#[test]
fn imports_that_wait_together_move_the_counter_no_further_than_the_highest() {
    let redis = Redis::start();
    for mode in ["concurrent", "redis"] {
        let (db, a) = database(&redis::use_redis(redis.url(), ""));
        a.run(&format!(
            "SELECT serialno.define('s', mode => '{mode}'); CREATE TABLE doc (number bigint);
             SELECT serialno.attach('doc', 'number', 's')"
        ));
        a.run("INSERT INTO doc DEFAULT VALUES");
        a.run("BEGIN; LOCK serialno.sequence IN SHARE MODE");
        let importers = [5_000_000, 5_000_007, 4_000_000].map(|it| (db.connect(), it));
        let imports = (importers.each_ref())
            .map(|(b, number)| b.start_blocked(&format!("INSERT INTO doc VALUES ({number})")));
        a.run("COMMIT");
        imports.into_iter().for_each(|it| drop(it.finish().rows()));
        assert_eq!(a.next("s"), 5_000_008, "{mode}");
    }
}

#[test]
fn a_row_that_fails_in_a_caught_error_leaves_no_claim_behind() {
    let (_db, a) = invoices();
    a.run(&format!(
        "{} {INSERT}; CREATE FUNCTION add(int) RETURNS text LANGUAGE sql AS 'INSERT INTO invoice (id) VALUES ($1) RETURNING number'",
        attach("")
    ));
    a.run(
        "DO $$DECLARE number text; BEGIN
               BEGIN number := add(1); EXCEPTION WHEN unique_violation THEN END;
               number := add(2);
           END$$",
    );
    assert_eq!(a.texts(NUMBERS), ["INV-2027-0001", "INV-2027-0002"]);
}

#[test]
fn rows_that_pass_through_several_parts_of_one_statement_are_each_numbered_once() {
    let (_db, a) = invoices();
    a.run(&attach(""));
    a.run("WITH first AS (INSERT INTO invoice (id) VALUES (1), (1), (3) ON CONFLICT DO NOTHING RETURNING id)
           INSERT INTO invoice (id) SELECT id + 1 FROM first");
    a.run(
        "WITH old AS (UPDATE invoice SET status = 'paid' WHERE id = 1 RETURNING id)
           INSERT INTO invoice (id) SELECT id + 4 FROM old",
    );
    assert_eq!(
        a.ints("SELECT right(number, 4)::int FROM invoice ORDER BY id"),
        [1, 2, 3, 4, 5]
    );
}

#[test]
fn a_table_that_becomes_a_child_brings_its_numbers_and_is_filled() {
    for (parent, adoption) in [
        (
            "PARTITION BY RANGE (id)",
            "ALTER TABLE doc ATTACH PARTITION loaded DEFAULT",
        ),
        ("", "ALTER TABLE loaded INHERIT doc"),
    ] {
        let (_db, a) = database(&format!(
            "SELECT serialno.define('s'); CREATE TABLE doc (id int, number int) {parent};
             SELECT serialno.attach('doc', 'number', 's'), next_sequence('s');
             CREATE TABLE loaded (number int, id int); INSERT INTO loaded VALUES (40, 1)"
        ));
        a.run(adoption);
        assert_eq!(
            a.int("INSERT INTO loaded (id) VALUES (2) RETURNING number"),
            41
        );
    }
}

#[test]
fn a_new_inheriting_table_is_filled_until_the_column_is_detached_or_dropped() {
    for end in [
        "SELECT serialno.detach('invoice', 'number')",
        "ALTER TABLE invoice DROP number",
    ] {
        let (_db, a) = invoices();
        a.run(&attach(", at_commit => true"));
        a.run(
            "CREATE TABLE child () INHERITS (invoice); CREATE TABLE grandchild () INHERITS (child)",
        );
        a.run("INSERT INTO grandchild (id) VALUES (1)");
        assert_eq!(a.texts(NUMBERS), ["INV-2027-0001"]);
        assert!(a.rows("TABLE serialno.trigger_faults").is_empty());
        a.run(end);
        assert_eq!(
            a.int("SELECT count(*) FROM pg_trigger WHERE tgname ~ '^zz'"),
            0
        );
    }
}

#[test]
fn a_first_use_reads_the_partitions_of_its_period_and_keeps_no_lock_on_others() {
    for (day, attached) in [("date", true), ("timestamptz", true), ("date", false)] {
        let (_db, a) = database(&format!(
            "SELECT serialno.define('s', format => '{{YYYY}}{{MM}}{{DD}}-{{n}}', reset => 'daily');
             CREATE TABLE doc (day {day}, number text) PARTITION BY RANGE (day);
             DO $$DECLARE d date; BEGIN FOR d IN SELECT date '2027-01-01' + generate_series(0, 59) LOOP
                 EXECUTE format('CREATE TABLE %I PARTITION OF doc FOR VALUES FROM (%L) TO (%L)', 'doc' || d, d, d + 1);
                 INSERT INTO doc VALUES (d, to_char(d, 'YYYYMMDD-7'));
             END LOOP; END$$;
             SELECT serialno.{}, serialno.forget_series('s')",
            match attached {
                true => "attach('doc', 'number', 's', date_column => 'day')",
                false => "add_source('s', 'doc', 'number', date_column => 'day')",
            }
        ));
        a.run("BEGIN");
        let before = reads(&a, "doc");
        assert_eq!(a.next("s:20270120"), 8);
        let read = reads(&a, "doc") - before;
        assert!(read <= 3 || !attached, "{read} rows");
        let locked = "SELECT relation::regclass FROM pg_locks WHERE pid = pg_backend_pid() AND relation::regclass::text ~ 'doc'";
        assert_eq!(a.texts(locked), ["doc"]);
    }
}

#[test]
fn a_new_citext_scope_is_found_by_index() {
    let (_db, a) = database(
        "CREATE EXTENSION citext; SELECT serialno.define('s');
         CREATE TABLE doc AS SELECT ('Tenant' || t)::citext AS tenant, 5 AS number FROM generate_series(1, 2000) t;
         CREATE UNIQUE INDEX ON doc (tenant, number); ANALYZE doc;
         SELECT serialno.attach('doc', 'number', 's', 'tenant'), serialno.forget('s:Tenant7')",
    );
    a.run("BEGIN");
    let before = reads(&a, "doc");
    assert_eq!(
        a.ints("INSERT INTO doc VALUES ('TENANT7'), ('new'), ('New') RETURNING number"),
        [6, 1, 2]
    );
    let read = reads(&a, "doc") - before;
    assert!(read < 20, "{read} rows");
}

#[test]
fn attaching_one_more_table_opens_none_of_the_others() {
    let (_db, a) = database(
        "SELECT serialno.define('s'); CREATE TABLE doc_a AS SELECT 3 AS n; CREATE TABLE doc_b AS SELECT 4 AS n;
         CREATE TABLE doc_c (n int); SELECT serialno.attach('doc_a', 'n', 's', scope => 'a')",
    );
    a.run("BEGIN; SELECT serialno.attach('doc_b', 'n', 's', scope => 'b'), serialno.attach('doc_c', 'n', 's')");
    assert_eq!(a.int("SELECT count(*) FROM pg_locks WHERE relation = 'doc_a'::regclass AND pid = pg_backend_pid()"), 0);
    assert_eq!([a.peek("s:a"), a.peek("s:b")], [Some(3), Some(4)]);
}

#[test]
fn a_counter_that_attach_creates_is_ahead_of_the_other_sources_too() {
    let (_db, a) = database(
        "SELECT serialno.define('s'); CREATE TABLE old (n int); SELECT serialno.add_source('s', 'old', 'n');
         INSERT INTO old VALUES (90); CREATE TABLE doc AS SELECT 4 AS n; SELECT serialno.attach('doc', 'n', 's')",
    );
    assert_eq!(a.peek("s"), Some(90));
}

#[test]
fn backfill_stops_after_max_rows_and_reads_any_type_of_scope_and_date() {
    let (_db, a) = database(
        "SELECT serialno.define('s', reset => 'yearly', time_zone => 'Asia/Tokyo');
         CREATE TABLE doc (id int, tenant numeric, at timestamptz, n int DEFAULT 0);
         INSERT INTO doc (id, tenant, at) SELECT id, 7.00, '2026-12-31 15:30+00' FROM generate_series(1, 3) id;
         SELECT serialno.attach('doc', 'n', 's', 'tenant', 'at')",
    );
    let backfill = "SELECT serialno.backfill('doc', 'n', 'ID desc', max_rows => 2)";
    assert_eq!([(); 3].map(|()| a.int(backfill)), [2, 1, 0]);
    assert_eq!(a.ints("SELECT n FROM doc ORDER BY id"), [3, 2, 1]);
    assert_eq!(a.peek("s:7:2027"), Some(3));
}
