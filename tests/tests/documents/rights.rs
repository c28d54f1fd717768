//! Whose rights read a source, fill a column and run a condition.

use crate::{INSERT, NUMBERS, attach, invoices};

const NEXT: &str = "SELECT next_number('invoice', 1, '2027-01-02')";
const ADD: &str = "SELECT serialno.add_source('invoice', 'invoice', 'number', 'tenant')";

#[test]
fn a_source_is_read_with_the_rights_of_the_role_that_added_it() {
    let (db, a) = invoices();
    let (admin, app) = (db.role("admin"), db.role("app"));
    a.run(&format!(
        "INSERT INTO invoice (number) VALUES ('INV-2027-0041');
         SELECT serialno.grant_admin('{admin}'), serialno.grant_usage('{app}')"
    ));
    let (as_admin, as_app) = (db.connect_as(&admin), db.connect_as(&app));
    as_app.fails(ADD, "42501");
    as_admin.refused(ADD, "42501", "cannot read public.invoice.number");
    a.run(&format!("GRANT SELECT ON invoice TO {admin}"));
    as_admin.run(ADD);
    assert_eq!(as_app.text(NEXT), "INV-2027-0042");

    a.run(&format!("REVOKE SELECT ON invoice FROM {admin}"));
    a.refused("SELECT next_number('invoice', 2)", "42501", &admin);
    as_admin.refused("SELECT serialno.audit('invoice')", "42501", &admin);
    a.run(&format!("DROP OWNED BY {admin}; DROP ROLE {admin}"));
    a.refused(
        "SELECT next_number('invoice', 2)",
        "22023",
        "has been dropped",
    );
    a.run(&format!("{ADD}; SELECT next_number('invoice', 2)"));
}

#[test]
fn row_security_fails_a_scan_rather_than_hide_a_row() {
    let (db, a) = invoices();
    let admin = db.role("admin");
    a.run(&format!(
        "SELECT serialno.grant_admin('{admin}'); GRANT SELECT ON invoice TO {admin}"
    ));
    db.connect_as(&admin).run(ADD);
    a.run("ALTER TABLE invoice ENABLE ROW LEVEL SECURITY");
    a.refused(NEXT, "42501", "row-level security");
}

#[test]
fn a_condition_runs_as_its_author_and_leaves_the_callers_connection_as_it_was() {
    let (db, a) = invoices();
    let owner = db.owner();
    a.run(&format!("ALTER TABLE invoice OWNER TO {owner}; INSERT INTO invoice (number) VALUES ('INV-2027-0041')"));
    db.connect_as(&owner).run(&format!(
        "CREATE FUNCTION is_mine(int) RETURNS boolean STABLE LANGUAGE sql AS
         $$SELECT current_user = '{owner}' AND set_config('work_mem', '77kB', false) <> ''$$;
         SELECT serialno.add_source('invoice', 'invoice', 'number', 'tenant', condition => 'is_mine(id)')"
    ));
    let state = "SELECT concat(current_user, current_setting('work_mem'), current_setting('search_path'), current_setting('row_security'))";
    let before = a.text(state);
    a.run("BEGIN");
    assert_eq!(a.text(NEXT), "INV-2027-0042");
    assert_eq!(a.text(state), before);
}

#[test]
fn attach_and_detach_need_the_tables_ownership() {
    let (db, a) = invoices();
    let owner = db.owner();
    a.run(&format!("GRANT ALL ON invoice TO {owner}"));
    let b = db.connect_as(&owner);
    b.refused(&attach(""), "42501", "must be owner of public.invoice");
    a.run(&attach(""));
    b.refused(
        "SELECT serialno.detach('invoice', 'number')",
        "42501",
        "must be owner",
    );
    b.refused(
        "SELECT serialno.drop_series('invoice', cascade => true)",
        "42501",
        "must be owner",
    );
}

#[test]
fn a_role_that_may_only_insert_gets_numbers() {
    for more in ["", ", at_commit => true"] {
        let (db, a) = invoices();
        let app = db.role("app");
        a.run(&format!(
            "{} GRANT INSERT ON invoice TO {app}",
            attach(more)
        ));
        db.connect_as(&app)
            .run("INSERT INTO invoice DEFAULT VALUES");
        assert_eq!(a.texts(NUMBERS), ["INV-2027-0001"]);
    }
}

#[test]
fn the_tables_triggers_at_commit_find_the_owners_tables_and_not_the_callers() {
    let (db, a) = invoices();
    let app = db.role("app");
    a.run(&format!(
        "CREATE TABLE history (number text); GRANT INSERT, SELECT ON invoice TO {app};
         CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN INSERT INTO history VALUES (NEW.number); RETURN NULL; END$$;
         CREATE TRIGGER log AFTER UPDATE ON invoice FOR EACH ROW EXECUTE FUNCTION log(); {}",
        attach(", at_commit => true")
    ));
    let b = db.connect_as(&app);
    b.run(&format!(
        "CREATE TEMPORARY TABLE history (number text); {INSERT}"
    ));
    assert!(b.texts("TABLE history").is_empty());
    assert_eq!(a.texts("TABLE history"), ["INV-2027-0001"]);
}

#[test]
fn an_admin_changes_sources_only_through_the_functions() {
    let (db, _a) = invoices();
    let b = db.connect_as(&db.owner());
    b.refused(
        "INSERT INTO serialno.source (series) VALUES ('invoice')",
        "42501",
        "only a restore",
    );
    b.fails("UPDATE serialno.source SET col = 'id'", "42501");
    b.fails("DELETE FROM serialno.source", "42501");
}

#[test]
fn a_source_that_a_superuser_adds_runs_the_owners_code_as_the_owner() {
    let (db, a) = invoices();
    let (owner, deployer) = (db.owner(), db.role("deployer"));
    a.run(&format!(
        "ALTER TABLE invoice OWNER TO {owner}; ALTER ROLE {deployer} SUPERUSER;
         SET ROLE {deployer}; {ADD}; RESET ROLE; DROP ROLE {deployer}"
    ));
    db.connect_as(&owner).run(
        "CREATE FUNCTION who() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE '%', current_user; RETURN 0; END$$;
         CREATE INDEX ON invoice ((id + who()))",
    );
    let b = db.connect();
    b.run(NEXT);
    let notices = b.notices();
    assert!(!notices.is_empty() && notices.iter().all(|notice| notice.message() == owner));
}
