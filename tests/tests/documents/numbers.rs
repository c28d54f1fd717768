//! `next_number`, `next_serial` and `serialno.key`.

use serialno_tests::assert_one_to;
use serialno_tests::pg::{self};

use crate::{INVOICE, database};

#[test]
fn every_way_to_write_a_month_is_one_counter() {
    let (_db, a) = database("SET timezone = 'Pacific/Auckland'");
    let months = [
        "202701",
        "202701::bigint",
        "202701.0",
        "'202701'",
        "'2027-01'::varchar",
        "date '2027-01-31'",
        "timestamp '2027-01-31 23:59'",
        "timestamptz '2027-01-31 23:59+00'",
        "'2027-02-01 08:59+09'",
    ];
    let call = |ym| a.int(&format!("SELECT next_serial('FRS', {ym})"));
    assert_eq!(months.map(call), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    assert_eq!(
        a.ints("SELECT next_serials('FRS ', 202701, 3)"),
        [10, 11, 12]
    );
    assert_eq!(
        a.text("SELECT next_number('next_serial', 'FRS', '2027-01-15')"),
        "FRS-2027010013"
    );
    assert_eq!(a.int("SELECT next_serial('FRS', 202702)"), 1);
    for ym in [
        "2701",
        "202713",
        "20270101",
        "202701.5",
        "date 'infinity'",
        "timestamptz '-infinity'",
    ] {
        a.refused(
            &format!("SELECT next_serial('FRS', {ym})"),
            "22023",
            "next_serial",
        );
    }
}

#[test]
fn the_period_follows_the_series_zone_and_not_the_connections() {
    let (_db, a) = database(&format!(
        "{INVOICE} SELECT serialno.define('invoice', time_zone => 'Asia/Tokyo')"
    ));
    for zone in ["UTC", "America/Los_Angeles", "Pacific/Kiritimati"] {
        a.run(&format!("SET timezone = '{zone}'"));
        for (at, year) in [
            ("timestamptz '2026-12-31 15:30+00'", 2027),
            ("timestamptz '2026-12-31 14:59:59.999999+00'", 2026),
            ("'2026-12-31 15:30+00'", 2027),
            ("'2026-12-31 23:30'", 2026),
            ("timestamp '2026-12-31 23:30'", 2026),
            ("timestamp '1999-12-31 23:30'", 1999),
            ("'2027-01-01'", 2027),
            ("date '2027-01-01'", 2027),
        ] {
            let key = a.text(&format!("SELECT serialno.key('invoice', '', {at})"));
            assert_eq!(key, format!("invoice:{year}"), "{at} in {zone}");
        }
    }
}

#[test]
fn without_a_date_it_is_today_in_the_series_zone() {
    let a = pg::database().connect();
    for zone in ["Pacific/Kiritimati", "Pacific/Pago_Pago", "Europe/Berlin"] {
        a.run(&format!(
            "SELECT serialno.define('day', format => '{{YYYY}}{{MM}}{{DD}}-{{n}}', time_zone => '{zone}')"
        ));
        assert!(a.bool(&format!(
            "SELECT next_number('day') LIKE to_char(now() AT TIME ZONE '{zone}', 'YYYYMMDD-%')"
        )));
    }
}

#[test]
fn a_scope_is_the_same_whatever_its_type() {
    let (_db, a) = database(
        "SELECT serialno.define('s', format => '{scope}/{n}');
         CREATE DOMAIN tenant AS integer; CREATE TYPE region AS ENUM ('7')",
    );
    let sevens = [
        "7",
        "7::int2",
        "7::int8",
        "7.00",
        "'7'",
        "'7 '",
        "'7'::char(3)",
        "7::tenant",
        "'7'::region",
        "'7'::name",
    ];
    for (n, scope) in (1..).zip(sevens) {
        assert_eq!(
            a.text(&format!("SELECT next_number('s', {scope})")),
            format!("7/{n}")
        );
    }
    assert_eq!(a.text("SELECT next_number('s', -7::int2)"), "-7/1");
    let id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    let upper = id.to_uppercase();
    assert_eq!(
        a.text(&format!("SELECT next_number('s', '{upper}'::uuid)")),
        format!("{id}/1")
    );
    let bound = a.client().query_one(
        "SELECT next_number($1, $2, $3)",
        &[&"s", &id, &"2027-01-01"],
    );
    assert_eq!(bound.unwrap().get::<_, String>(0), format!("{id}/2"));
    a.refused(
        "SELECT next_number('s', current_date)",
        "22023",
        "a scope is",
    );
}

#[test]
fn bad_arguments_are_refused_and_take_nothing() {
    let (_db, a) = database(INVOICE);
    for (call, sqlstate, naming) in [
        ("next_number(NULL)", "22004", "series"),
        ("next_number('invoice', NULL)", "22004", "invoice"),
        ("next_number('invoice', 1, NULL::date)", "22004", "invoice"),
        ("next_serial(NULL, 202701)", "22004", "module"),
        ("next_serial('FRS', NULL)", "22004", "FRS"),
        ("next_serials('FRS', 202701, NULL)", "22004", "FRS"),
        ("next_serials('FRS', 202701, -1)", "22023", "FRS"),
        ("next_number('receipt')", "22023", "receipt"),
        (
            "next_number('invoice', '', '01/02/2027')",
            "22023",
            "invoice",
        ),
        (
            "next_number('invoice', repeat('x', 180))",
            "22001",
            "invoice",
        ),
        ("next_sequence('invoice:acme')", "22023", "invoice:acme"),
        (
            "serialno.define('x', format => 'A-{m}')",
            "22023",
            "position 3",
        ),
        (
            "serialno.define('x', time_zone => 'Mars/Olympus')",
            "22023",
            "Mars/Olympus",
        ),
        (
            "serialno.define('x', format => '{n}', reset => 'monthly')",
            "22023",
            "twice",
        ),
    ] {
        a.refused(&format!("SELECT {call}"), sqlstate, naming);
    }
    assert_eq!(a.int("SELECT count(*) FROM serialno.sequence"), 0);
}

#[test]
fn a_number_that_waits_for_a_redefinition_is_printed_in_the_new_format() {
    let (db, a) = database("SELECT serialno.define('s', format => 'A-{n}')");
    let b = db.connect();
    assert_eq!(b.text("SELECT next_number('s')"), "A-1");
    a.run("BEGIN; SELECT serialno.define('s', format => 'B-{n}')");
    let waiter = b.start_blocked("SELECT next_number('s')");
    a.run("COMMIT");
    assert_eq!(waiter.finish().text(), "B-2");
    a.refused(
        "SELECT serialno.define('s', format => 'A-{n}{luhn}', start => 1), next_sequences('s', 20);
               SELECT serialno.define('s', format => 'A-{n}')",
        "22023",
        "print again",
    );
}

#[test]
fn the_first_numbers_of_a_new_scope_have_no_gap_when_its_creator_rolls_back() {
    let (db, a) = database(INVOICE);
    let call = "SELECT right(next_number('invoice', 7, '2027-01-02'), 4)::int";
    a.run(&format!("BEGIN; {call}"));
    let others: Vec<_> = (0..31).map(|_| db.connect()).collect();
    let waiters: Vec<_> = others.iter().map(|b| b.start_blocked(call)).collect();
    assert_eq!(
        db.connect()
            .text("SELECT next_number('invoice', 8, '2027-01-02')"),
        "INV-2027-0001"
    );
    a.run("ROLLBACK");
    assert_one_to(31, waiters.into_iter().map(|waiter| waiter.finish().int()));
}

#[test]
fn text_stays_text_in_a_latin1_database() {
    let db = pg::database()
        .server()
        .empty_database("TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'");
    let a = db.connect();
    a.run("CREATE EXTENSION serialno; SELECT serialno.define('é', format => 'Nº {scope}·{n}')");
    assert_eq!(a.text("SELECT next_number('é', 'Müller')"), "Nº Müller·1");
}

#[test]
fn one_call_in_a_statement_follows_its_arguments_and_its_series() {
    let (_db, a) = database(
        "CREATE FUNCTION serial_of(module text) RETURNS bigint LANGUAGE plpgsql AS
             $$BEGIN RETURN next_serial(module, 202701); END$$;
         CREATE FUNCTION at_new_year() RETURNS bigint LANGUAGE plpgsql AS
             $$BEGIN RETURN next_serial('c', timestamptz '2026-12-31 20:00+00'); END$$",
    );
    let modules = "FROM unnest('{a,b,a}'::text[]) module";
    assert_eq!(
        a.ints(&format!("SELECT next_serial(module, 202701) {modules}")),
        [1, 1, 2]
    );
    assert_eq!(
        a.ints(&format!("SELECT serial_of(module) {modules}")),
        [3, 2, 4]
    );
    a.run("BEGIN");
    assert_eq!(
        a.ints(&format!("SELECT at_new_year() {modules}")),
        [1, 2, 3]
    );
    a.run("SELECT serialno.define('next_serial', time_zone => 'Asia/Tokyo')");
    assert_eq!(a.int("SELECT at_new_year()"), 1);
}
