//! What is particular to the compiled triggers.

use crate::{assert_sound, site};
use serialno_tests::site::{AT_COMMIT, INSERT, INVOICES};

#[test]
fn a_renamed_column_fails_loudly_until_apply() {
    let site = site();
    site.invoices("");
    site.run(&format!(
        "{INSERT}; ALTER TABLE invoice RENAME number TO no"
    ));
    site.fails(INSERT, "42703");
    site.serialno.ok(&["migrate"]);
    site.fails(INSERT, "42703");
    site.apply(&INVOICES.replace("'number'", "'no'"));
    site.run(INSERT);
    let numbers = site.texts("SELECT no FROM invoice ORDER BY id");
    assert_eq!(numbers, ["INV-2027-0001", "INV-2027-0002"]);
    assert_sound(&site);
}

#[test]
fn a_renamed_table_goes_on_and_its_columns_can_be_widened() {
    let site = site();
    site.in_each_gapless_way(|site, way| {
        site.create_invoices();
        site.apply(&way.invoices(""));
        site.run("ALTER TABLE invoice ALTER number TYPE text, ALTER tenant TYPE bigint; ALTER TABLE invoice RENAME TO bill");
        site.run("INSERT INTO bill DEFAULT VALUES");
        site.serialno.ok(&["migrate"]);
        site.run("INSERT INTO bill DEFAULT VALUES");
        let numbers = site.texts("SELECT number FROM bill ORDER BY id");
        assert_eq!(numbers, ["INV-2027-0001", "INV-2027-0002"]);
        assert_sound(site);
    });
}

#[test]
fn a_hostile_search_path_changes_no_number() {
    let site = site();
    site.in_each_gapless_way(|site, way| {
        site.create_invoices();
        site.apply(&way.invoices("condition = \"lower(status) = 'posted'\""));
        site.run(
            "CREATE SCHEMA trap;
             CREATE FUNCTION trap.spring(text, text) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';
             CREATE OPERATOR trap.= (LEFTARG = text, RIGHTARG = text, FUNCTION = trap.spring);
             CREATE OPERATOR trap.<> (LEFTARG = text, RIGHTARG = text, FUNCTION = trap.spring);
             CREATE FUNCTION trap.lower(text) RETURNS text LANGUAGE sql AS 'SELECT (1 / 0)::text';
             CREATE FUNCTION trap.pg_trigger_depth() RETURNS integer LANGUAGE sql AS 'SELECT 1 / 0'",
        );
        site.connect().run(
            "SET search_path = trap, pg_catalog; CREATE TEMP TABLE pg_trigger (); CREATE TEMP TABLE invoice ();
             INSERT INTO public.invoice (tenant) VALUES (1), (1)",
        );
        assert_eq!(site.serials(), [1, 2]);
    });
}

#[test]
fn row_security_never_leaves_a_row_without_its_number() {
    let site = site();
    site.invoices("at_commit = true");
    site.run("ALTER TABLE invoice ENABLE ROW LEVEL SECURITY; CREATE POLICY adding ON invoice FOR INSERT WITH CHECK (true)");
    site.connect_with("INSERT", "invoice")
        .run("INSERT INTO invoice (id) VALUES (10)");
    assert_eq!(site.serials(), [1]);
    site.run("ALTER TABLE invoice FORCE ROW LEVEL SECURITY");
    site.refused(INSERT, "22023", "did not keep");
}

#[test]
fn a_role_that_may_read_all_data_cannot_call_a_trigger_to_move_a_counter() {
    let site = site();
    site.invoices("");
    let reader = site.connect_with("INSERT", "invoice");
    let role = reader.text("SELECT current_user");
    let (db, _) = site.postgres_database();
    db.connect()
        .run(&format!("GRANT pg_read_all_data TO {role}"));
    reader.run("INSERT INTO invoice (id) VALUES (10)");
    let name = site.text("SELECT proname FROM pg_proc WHERE proname LIKE 'confirm\\_%'");
    let note = name.replace("confirm", "serialno.note");
    let call = format!("SET {note}_0 = '{{}}'; SELECT serialno_triggers.{name}(NULL, NULL)");
    reader.refused(&call, "42501", "only a row that is written");
    assert_eq!(site.serials(), [1]);
}

#[test]
fn a_commit_reads_no_whole_table_by_a_plan_from_when_it_was_small() {
    let site = site();
    site.invoices(AT_COMMIT);
    site.run(INSERT);
    site.run("ANALYZE invoice");
    (0..10).for_each(|_| site.run(INSERT));
    let read = "SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'invoice'";
    site.run("BEGIN; INSERT INTO invoice (tenant) SELECT 1 FROM generate_series(1, 2000)");
    site.run("SET CONSTRAINTS ALL IMMEDIATE");
    assert!(site.int(read) < 2000);
    site.run("COMMIT");
    assert_eq!(site.serials(), Vec::from_iter(1..=2011));
}
