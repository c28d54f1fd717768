//! Sources keep a counter ahead of existing rows.

use serialno_tests::pg::{self};
use serialno_tests::redis::{self, Redis};

use crate::{database, invoices};

const ORIGINAL: &str = "
    CREATE TABLE main (serial varchar(32)); INSERT INTO main VALUES ('FRS-2027010041'), ('ABC-2027010099');
    CREATE TABLE log (serial char(32)); INSERT INTO log VALUES ('FRS-2027010057'), ('FRS-2026120099'), (NULL);
    SELECT serialno.add_source('next_serial', 'main', 'serial'), serialno.add_source('next_serial', 'log', 'serial');";

const NEXT: &str = "SELECT next_number('invoice', 1, '2027-01-02')";
const ADD: &str = "SELECT serialno.add_source('invoice', 'invoice', 'number', 'tenant')";

#[test]
fn a_new_counter_starts_after_the_highest_of_all_sources() {
    for mode in ["gapless", "concurrent"] {
        let (_db, a) = database(&format!(
            "SELECT serialno.define('next_serial', mode => '{mode}'); {ORIGINAL}"
        ));
        assert_eq!(a.int("SELECT next_serial('FRS', 202701)"), 58);
        assert_eq!(a.int("SELECT next_serial('FRS', 202701)"), 59);
        assert_eq!(a.int("SELECT next_serial('FRS', 202702)"), 1);
        assert_eq!(a.int("SELECT next_serial('FR', 202701)"), 1);
        assert_eq!(a.next("next_serial:ABC:202701"), 100);
    }
}

#[test]
fn a_counter_that_redis_has_lost_goes_on_after_its_sources() {
    let (redis, (_db, a)) = (Redis::start(), database(ORIGINAL));
    a.run(&redis::use_redis(redis.url(), ""));
    assert_eq!(a.int("SELECT next_serial('FRS', 202701)"), 58);
    a.run("INSERT INTO log VALUES ('FRS-2027015000')");
    redis.run("FLUSHALL");
    assert_eq!(a.int("SELECT next_serial('FRS', 202701)"), 5001);
}

#[test]
fn no_collation_hides_a_row() {
    let a = pg::database().connect();
    let mut collations = vec!["C"];
    if a.bool("SELECT EXISTS (SELECT FROM pg_collation WHERE collname = 'en-x-icu')") {
        for (name, locale) in [
            ("english", "en"),
            ("by_value", "en-u-kn"),
            ("digits_last", "en-u-kr-latn-digit"),
            ("shifted", "en-u-ka-shifted-ks-level1"),
        ] {
            let deterministic = name != "shifted";
            a.run(&format!("CREATE COLLATION {name} (provider = icu, locale = '{locale}', deterministic = {deterministic})"));
            collations.push(name);
        }
    }
    for (i, collation) in collations.iter().enumerate() {
        a.run(&format!(
            "SELECT serialno.define('s{i}', format => 'A-{{YYYY}}{{n:4}}z', reset => 'yearly');
             CREATE TABLE t{i} (tenant text COLLATE \"{collation}\", number text COLLATE \"{collation}\");
             CREATE INDEX ON t{i} (tenant, number);
             INSERT INTO t{i} VALUES ('a', 'A-20270007z'), ('a  ', 'A-202799999z'), ('A', 'A-2027999999z');
             SELECT serialno.add_source('s{i}', 't{i}', 'number', 'tenant'); SET enable_seqscan = off"
        ));
        assert_eq!(
            a.text(&format!("SELECT next_number('s{i}', 'a', '2027-01-02')")),
            "A-2027100000z",
            "{collation}"
        );
    }
}

#[test]
fn first_use_reads_only_the_index_range_of_its_scope_and_period() {
    let a = pg::database().connect();
    let icu = a.bool("SELECT EXISTS (SELECT FROM pg_collation WHERE collname = 'en-x-icu')");
    let collated = if icu {
        "text COLLATE \"en-x-icu\""
    } else {
        "text"
    };
    let cases = [
        (
            "'A-{YYYY}-{n}'",
            collated,
            "int",
            "'A-' || year || '-' || n",
            "tenant, number",
        ),
        (
            "'A-{YYYY}-{n}'",
            collated,
            "varchar(9)",
            "'A-' || year || '-' || n",
            "tenant, number text_pattern_ops",
        ),
        (
            "'{scope}-{YYYY}-{n}'",
            collated,
            "int",
            "tenant || '-' || year || '-' || n",
            "number COLLATE \"C\"",
        ),
        (
            "'{scope}-{YYYY}-{n}'",
            "char(20)",
            "int",
            "tenant || '-' || year || '-' || n",
            "number",
        ),
        (
            "'{YYYY}{n:4}'",
            "bigint",
            "int",
            "year * 10000 + n",
            "tenant, number",
        ),
        ("''", "int", "int", "n", "tenant, issued"),
    ];
    for (i, (format, number_type, tenant_type, number, index)) in cases.into_iter().enumerate() {
        a.run(&format!(
            "SELECT serialno.define('s{i}', format => {format}, reset => 'yearly');
             CREATE TABLE t{i} (number {number_type}, tenant {tenant_type}, issued date);
             INSERT INTO t{i} SELECT {number}, tenant, make_date(year, 6, 1)
             FROM generate_series(1, 10) tenant, generate_series(2018, 2027) year, generate_series(1, 120) n;
             CREATE INDEX i{i} ON t{i} ({index}); ANALYZE t{i};
             SELECT serialno.add_source('s{i}', 't{i}', 'number', 'tenant', 'issued'), serialno.forget_series('s{i}')"
        ));
        let read = format!(
            "SELECT pg_stat_get_xact_tuples_returned('t{i}'::regclass) + pg_stat_get_xact_tuples_returned('i{i}'::regclass)"
        );
        a.run("BEGIN");
        let before = a.int(&read);
        assert_eq!(a.next(&format!("s{i}:1:2025")), 121);
        let first_use = a.int(&read) - before;
        assert!(
            (120..130).contains(&first_use),
            "{first_use} entries of ({index}) for {format}"
        );
        assert_eq!(a.next(&format!("s{i}:1:2025")), 122);
        assert_eq!(a.int(&read) - before, first_use);
        a.run("COMMIT");
    }
}

#[test]
fn a_source_is_read_at_its_newest_under_repeatable_read() {
    let (db, a) = invoices();
    a.run(ADD);
    a.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM invoice");
    db.connect()
        .run("INSERT INTO invoice (number) VALUES ('INV-2027-0041')");
    assert_eq!(a.text(NEXT), "INV-2027-0042");
}

#[test]
fn sync_catches_up_after_an_import_and_never_goes_back() {
    for mode in ["gapless", "concurrent"] {
        let (_db, a) = invoices();
        a.run(&format!(
            "SELECT serialno.define('invoice', mode => '{mode}'); {ADD}"
        ));
        a.run("SELECT next_sequences('invoice:1:2027', 3), next_sequences('invoice:2:2027', 20)");
        a.run("INSERT INTO invoice (number, tenant) VALUES ('INV-2027-0009', 1), ('INV-2027-0009', 2), ('INV-2026-0004', 3)");
        assert_eq!(a.int("SELECT serialno.sync('invoice')"), 2);
        assert_eq!(a.int("SELECT serialno.sync('invoice')"), 0);
        assert_eq!(
            ["1:2027", "2:2027", "3:2026"].map(|key| a.next(&format!("invoice:{key}"))),
            [10, 21, 5]
        );
    }
}

#[test]
fn a_dropped_source_no_longer_counts() {
    let (_db, a) = invoices();
    let drop = "SELECT serialno.drop_source('invoice', 'invoice', 'number')";
    a.run(&format!(
        "INSERT INTO invoice (number) VALUES ('INV-2027-0041'); {ADD}; {ADD}; {drop}"
    ));
    assert_eq!(a.peek("invoice:1:2027"), Some(41));
    a.run("SELECT serialno.forget_series('invoice')");
    assert_eq!(a.text(NEXT), "INV-2027-0001");
    a.refused(drop, "22023", "not a source");
    a.run(&format!(
        "{ADD}; SELECT serialno.drop_series('invoice', cascade => true)"
    ));
    assert_eq!(a.int("SELECT count(*) FROM serialno.sources"), 0);
}

#[test]
fn a_source_that_cannot_work_is_refused() {
    let (_db, a) = invoices();
    a.run("CREATE TEMPORARY TABLE scratch (number text)");
    for (arguments, naming) in [
        ("'receipt', 'invoice', 'number'", "receipt"),
        ("'invoice', 'invoice', 'numbr'", "no column \"numbr\""),
        ("'invoice', 'invoice', 'issued'", "not text or an integer"),
        (
            "'invoice', 'invoice', 'number', 'issued'",
            "issued is not text",
        ),
        (
            "'invoice', 'invoice', 'number', date_column => 'status'",
            "not a date",
        ),
        ("'invoice', 'scratch', 'number'", "temporary"),
        (
            "'invoice', 'invoice_pkey', 'id', date_column => 'id'",
            "invoice_pkey",
        ),
        (
            "'invoice', 'invoice', 'number', condition => 'stats = 1'",
            "\"stats\" does not exist",
        ),
        (
            "'invoice', 'invoice', 'number', condition => 'status ='",
            "syntax error",
        ),
        (
            "'invoice', 'invoice', 'number', condition => 'id'",
            "boolean",
        ),
        (
            "'invoice', 'invoice', 'number', condition => 'true; SELECT 1'",
            "not one expression",
        ),
        (
            "'invoice', 'invoice', 'number', condition => 'true LIMIT 1'",
            "not one expression",
        ),
        (
            "'invoice', 'invoice', 'number', condition => 'id IN (SELECT 1)'",
            "subquery",
        ),
        (
            "'invoice', 'invoice', 'number', condition => 'random() < 0.5'",
            "volatile",
        ),
        (
            "'invoice', 'invoice', 'number', condition => 'tableoid > 0'",
            "no column \"tableoid\"",
        ),
    ] {
        a.refused(
            &format!("SELECT serialno.add_source({arguments})"),
            "22023",
            naming,
        );
    }
    assert_eq!(a.int("SELECT count(*) FROM serialno.sources"), 0);
}

#[test]
fn a_counter_created_by_advance_is_ahead_of_its_sources_too() {
    let (_db, a) = invoices();
    a.run(&format!("INSERT INTO invoice (number) VALUES ('INV-2027-0041'); {ADD}; SELECT serialno.advance('invoice:1:2027', 5)"));
    assert_eq!(a.text(NEXT), "INV-2027-0042");
}

#[test]
fn a_source_that_is_added_while_a_counter_reads_the_others_counts_too() {
    let (db, a) = database(
        "SELECT serialno.define('s', mode => 'concurrent');
         CREATE FUNCTION gate() RETURNS int LANGUAGE sql AS
             $$SELECT pg_advisory_xact_lock_shared(1); SELECT 5$$;
         CREATE VIEW slow AS SELECT gate() AS n; CREATE TABLE more AS SELECT 100 AS n;
         SELECT serialno.add_source('s', 'slow', 'n'), serialno.forget('s'), pg_advisory_lock(1)",
    );
    let b = db.connect();
    let first = b.start_blocked("SELECT next_sequence('s')");
    a.run("SELECT serialno.add_source('s', 'more', 'n')");
    a.run("SELECT pg_advisory_unlock(1)");
    assert_eq!(first.finish().int(), 101);
}

#[test]
fn a_condition_or_name_past_its_limit_is_refused() {
    let (_db, a) = invoices();
    for (argument, naming) in [
        (
            "condition => repeat('true AND ', 5000000) || 'true'",
            "longer than 10000",
        ),
        ("scope_column => repeat('x', 5000000)", "longer than 300"),
        ("scope => repeat('x', 192)", "longer than 191"),
    ] {
        a.refused(
            &format!("SELECT serialno.add_source('invoice', 'invoice', 'number', {argument})"),
            "22023",
            naming,
        );
        a.refused(
            &format!("SELECT serialno.attach('invoice', 'number', 'invoice', {argument})"),
            "22023",
            naming,
        );
    }
}
