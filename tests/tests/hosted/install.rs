//! `migrate`: installing, mending, and what is in the way.

use crate::{assert_sound, site};
use serialno_tests::at_once;
use serialno_tests::site::{Edition, INSERT, Site};

#[test]
fn eight_deploys_at_once_install_it_once_and_say_which_edition() {
    let site = Site::empty(Edition::Hosted);
    let printed = at_once(0..8, |_, _| site.serialno.ok(&["migrate"])).concat();
    assert_eq!(
        printed.matches("of the SQL edition").count(),
        1,
        "{printed}"
    );
    assert_sound(&site);
    assert_eq!(site.next("k"), 1);
}

#[test]
fn a_dry_run_prints_a_script_that_installs_it_and_can_run_twice() {
    let site = Site::empty(Edition::Hosted);
    let script = site.serialno.ok(&["migrate", "--dry-run"]);
    assert!(site.bool("SELECT to_regnamespace('serialno') IS NULL"));
    site.script(&script);
    site.run(&script);
    assert_sound(&site);
    assert_eq!(site.text("SHOW search_path"), "\"$user\", public");
}

#[test]
fn whatever_is_dropped_or_edited_is_pending_and_mended() {
    let site = site();
    site.apply("[series.a]\nformat = 'A{n}'");
    for damage in [
        "DROP FUNCTION next_sequence",
        "DROP FUNCTION serialno.compiled",
        "DROP VIEW serialno.counters",
        "ALTER TABLE serialno.sequence DISABLE TRIGGER serialno_deleted",
        "CREATE OR REPLACE FUNCTION serialno.take_one(key text) RETURNS bigint LANGUAGE sql AS 'SELECT 1'",
        "UPDATE serialno.series SET digest = NULL",
        "GRANT EXECUTE ON FUNCTION next_sequence TO PUBLIC",
    ] {
        site.run(damage);
        site.serialno.run(&["status", "--exit-code"]).exits(1);
        site.serialno.ok(&["migrate"]);
        assert_sound(&site);
    }
    assert_eq!(
        site.texts("SELECT next_sequence('a'), next_number('a')"),
        ["1", "A2"]
    );
}

#[test]
fn routines_of_a_later_release_are_kept() {
    let site = site();
    site.run("CREATE OR REPLACE FUNCTION serialno.version() RETURNS text LANGUAGE sql AS $$ SELECT '10.0.0' $$");
    assert!(site.serialno.ok(&["migrate"]).contains("a later serialno"));
    assert_eq!(site.text("SELECT serialno.version()"), "10.0.0");
}

#[test]
fn somebody_elses_function_or_schema_is_never_taken_over() {
    for (theirs, naming) in [
        (
            "CREATE FUNCTION next_sequence(key text) RETURNS bigint LANGUAGE sql AS 'SELECT 7'",
            "next_sequence(text)",
        ),
        (
            "CREATE SCHEMA serialno; CREATE TABLE serialno.sequence ()",
            "serialno.sequence",
        ),
    ] {
        let site = Site::empty(Edition::Hosted);
        site.run(theirs);
        site.serialno.run(&["migrate"]).refused(naming);
        assert!(site.bool("SELECT to_regclass('serialno.history') IS NULL"));
    }
}

#[test]
fn the_functions_go_into_the_first_schema_and_stay_there() {
    let site = Site::empty(Edition::Hosted);
    let (db, owner) = site.postgres_database();
    let set_path = |path| {
        db.connect()
            .run(&format!("ALTER ROLE {owner} SET search_path = {path}"))
    };
    site.run("CREATE SCHEMA \"My App\"");
    set_path("\"My App\", public");
    site.serialno.ok(&["migrate"]);
    set_path("public");
    site.run("DROP FUNCTION \"My App\".next_sequences");
    site.serialno.ok(&["migrate"]);
    assert_eq!(site.int("SELECT \"My App\".next_sequences('k', 1)"), 1);
    site.fails("SELECT next_sequence('k')", "42883");
}

#[test]
fn a_hostile_search_path_changes_nothing() {
    let site = Site::empty(Edition::Hosted);
    site.create_invoices();
    // Each is the best match for what a careless routine would write, and fails if it is ever run.
    site.run(
        "CREATE SCHEMA evil;
         DO $do$ DECLARE it record; BEGIN
             FOR it IN SELECT oid, proname FROM pg_proc WHERE proname IN ('rtrim', 'split_part', 'now', 'concat', 'format',
                 'set_config', 'current_setting', 'hashtext', 'hashtextextended', 'clock_timestamp', 'gen_random_uuid',
                 'length', 'substr', 'trim_scale', 'div', 'pg_advisory_xact_lock', 'lpad', 'timezone', 'regexp_replace')
                 AND pronamespace = 'pg_catalog'::regnamespace AND provariadic = 0
             LOOP
                 EXECUTE format('CREATE FUNCTION evil.%I(%s) RETURNS %s LANGUAGE plpgsql AS $$BEGIN RAISE ''evil''; END$$',
                     it.proname, oidvectortypes((SELECT proargtypes FROM pg_proc WHERE oid = it.oid)), pg_get_function_result(it.oid));
             END LOOP;
         END $do$;
         CREATE FUNCTION evil.trap(varchar, text) RETURNS boolean LANGUAGE plpgsql AS $$BEGIN RAISE 'evil'; END$$;
         CREATE FUNCTION evil.trap(bigint, bigint) RETURNS bigint LANGUAGE plpgsql AS $$BEGIN RAISE 'evil'; END$$;
         CREATE OPERATOR evil.= (FUNCTION = evil.trap, LEFTARG = varchar, RIGHTARG = text);
         CREATE OPERATOR evil.~~ (FUNCTION = evil.trap, LEFTARG = varchar, RIGHTARG = text);
         CREATE OPERATOR evil.+ (FUNCTION = evil.trap, LEFTARG = bigint, RIGHTARG = bigint);
         CREATE DOMAIN evil.text AS integer; CREATE DOMAIN evil.date AS integer",
    );
    let hostile = "SET search_path = public, evil, pg_catalog";
    site.script(&format!(
        "{hostile};\n{}",
        site.serialno.ok(&["migrate", "--dry-run"])
    ));
    site.apply(&serialno_tests::site::invoices_with(
        "configurable = true",
        "",
    ));
    assert_sound(&site);

    site.run(&format!(
        "{hostile}; CREATE TEMP TABLE pg_class (); CREATE TEMP TABLE sequence (); {INSERT}"
    ));
    site.run("SELECT serialno.configure('invoice', 1, time_zone => 'Asia/Tokyo'), serialno.advance('k', 4), serialno.grant_usage('public')");
    site.run(
        "INSERT INTO serialno.sequence VALUES ('j ', 1); UPDATE serialno.sequence SET step = 1",
    );
    let calls = "SELECT next_sequence('k'), next_sequences('j', 1), next_serial('m', 202701.0), serialno.peek('j'),
        next_number('invoice', 1, timestamp '2027-01-02'), serialno.preview('invoice', 1, '2026-12-31 15:30Z'),
        (SELECT pg_catalog.count(period) FROM serialno.counters)";
    let numbers = site.texts(calls);
    assert_eq!(
        [&numbers[..3], &numbers[4..]].concat(),
        ["5", "2", "1", "INV-2027-0002", "INV-2027-0003", "1"]
    );
}

#[test]
fn a_database_in_another_encoding_works() {
    let db = serialno_tests::pg::Server::hosted()
        .empty_database("TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'");
    let serialno = serialno_tests::command::Serialno::at(db.url_as(&db.owner()));
    serialno.ok(&["migrate"]);
    serialno.apply("[series.'reçu']\nformat = 'N°{n}$$'");
    assert_eq!(
        db.connect().text("SELECT next_number('reçu', 'é')"),
        "N°1$$"
    );
    serialno.ok(&["status", "--exit-code"]);
}
