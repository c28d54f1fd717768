//! Nobody but the owner has a right until it is given.

use crate::{assert_sound, site};
use serialno_tests::command::Serialno;
use serialno_tests::site::{Edition, INSERT, INVOICES, Part, Site};

const USAGE: [&str; 9] = [
    "SELECT next_sequence('k')",
    "SELECT next_sequences('k', 2)",
    "SELECT next_serial('m', 202701), next_serials('m', now(), 2)",
    "SELECT next_number('s', 1)",
    "SELECT serialno.peek('k')",
    "SELECT serialno.key('s'), serialno.preview('s')",
    "SELECT serialno.configure('s', 1, time_zone => 'UTC')",
    "TABLE serialno.counters",
    "TABLE serialno.settings",
];

const ADMIN: [&str; 5] = [
    "SELECT serialno.advance('k', 50)",
    "SELECT serialno.forget_series('gone')",
    "UPDATE serialno.sequence SET step = 1",
    "TABLE serialno.series",
    "SELECT serialno.revoke_rights('pg_monitor')",
];

const OWNER: [&str; 4] = [
    "SELECT serialno.pass('k', 1, 1)",
    "SELECT serialno.uninstall()",
    "DELETE FROM serialno.series",
    "UPDATE serialno.lane SET remaining = 9",
];

const FILE: &str = "[series.s]\nconfigurable = true";

/// Asserts that `role` can run the first `levels` of those, and none of the others.
#[track_caller]
fn assert_level(site: &Site, role: &str, levels: usize) {
    let session = site.postgres_database().0.connect_as(role);
    for (level, statements) in [&USAGE[..], &ADMIN, &OWNER].into_iter().enumerate() {
        for sql in statements {
            match level < levels {
                true => session.run(sql),
                false => drop(session.fails(sql, "42501")),
            }
        }
    }
}

/// How many of the edition's functions and tables `role` has any right on.
fn rights_of(site: &Site, role: &str) -> i64 {
    site.int(&format!(
        "SELECT (SELECT count(*) FROM pg_proc WHERE pronamespace IN ('serialno'::regnamespace, 'public'::regnamespace)
                 AND has_function_privilege('{role}', oid, 'EXECUTE'))
              + (SELECT count(*) FROM pg_class WHERE relnamespace = 'serialno'::regnamespace AND relkind IN ('r', 'v')
                 AND has_table_privilege('{role}', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER'))
              + has_schema_privilege('{role}', 'serialno', 'USAGE, CREATE')::int"
    ))
}

/// A new database whose default privileges give everything to a role, as some hosts' do.
fn generous(kinds: &[&str]) -> (Site, String) {
    let site = Site::empty(Edition::Hosted);
    let anon = site.postgres_database().0.role("anon");
    for kind in kinds {
        site.run(&format!(
            "ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO {anon}"
        ));
    }
    (site, anon)
}

#[test]
fn each_level_has_its_rights_and_no_more_until_they_are_revoked() {
    let site = site();
    site.apply(FILE);
    let role = site.postgres_database().0.role("app");
    assert_level(&site, &role, 0);
    for (function, levels) in [("grant_usage", 1), ("grant_admin", 2), ("revoke_rights", 0)] {
        site.run(&format!("SELECT serialno.{function}('{role}')"));
        assert_level(&site, &role, levels);
        assert_sound(&site);
    }
    site.postgres_database()
        .0
        .connect()
        .run(&format!("DROP ROLE {role}"));
    site.refused(
        &format!("SELECT serialno.grant_usage('{role}')"),
        "22023",
        &role,
    );
}

#[test]
fn an_admin_runs_the_commands_for_operators_and_dumps_but_does_not_apply() {
    let site = site();
    site.invoices("");
    site.run(INSERT);
    let db = site.postgres_database().0;
    let admin = db.role("admin");
    site.run(&format!(
        "SELECT serialno.grant_admin('{admin}'); GRANT SELECT ON invoice TO {admin}"
    ));
    let serialno = Serialno::at(db.url_as(&admin));
    for command in [
        "status --exit-code",
        "next k",
        "advance k 9",
        "skip 1",
        "list",
        "check",
        "audit invoice",
        "sync invoice",
    ] {
        serialno.ok(&command.split(' ').collect::<Vec<_>>());
    }
    assert!(db.dump(&admin, &["--schema=serialno"]).contains("k\t10\t1"));
    serialno.apply_with(FILE, &[]).refused("permission denied");
}

#[test]
fn public_and_default_privileges_get_nothing_and_grants_outlast_new_routines() {
    let (site, anon) = generous(&["FUNCTIONS", "TABLES", "SCHEMAS"]);
    site.serialno.ok(&["migrate"]);
    site.apply(FILE);
    assert_eq!(rights_of(&site, &anon), 0);

    let db = site.postgres_database().0;
    let (app, backup) = (db.role("app"), db.role("backup"));
    site.run(&format!(
        "SELECT serialno.grant_usage('{app}'); GRANT SELECT ON serialno.sequence TO {backup}"
    ));
    db.connect()
        .run(&format!("ALTER ROLE {app} RENAME TO {app}2"));
    site.run("DROP FUNCTION next_sequence, serialno.take_one, serialno.compiled; DROP VIEW serialno.counters");
    site.serialno.ok(&["migrate"]);
    assert_eq!((rights_of(&site, &anon), rights_of(&site, &backup)), (0, 1));
    assert_level(&site, &format!("{app}2"), 1);

    site.run(&format!("SELECT serialno.grant_usage('{anon}')"));
    site.apply(&format!("{FILE}\nmax = 99"));
    assert_level(&site, &anon, 1);
}

#[test]
fn a_restore_without_privileges_opens_nothing_and_migrate_tidies_up() {
    let site = site();
    site.apply(FILE);
    let (db, owner) = site.postgres_database();
    for dump in [
        site.dump(Part::Everything),
        db.dump(owner, &["--no-owner", "--no-privileges"]),
    ] {
        let (copy, anon) = generous(&["FUNCTIONS", "TABLES"]);
        copy.script(&dump);
        assert_level(&copy, &anon, 0);
        assert_eq!(copy.check(), ["rights pending"]);
        copy.serialno.ok(&["migrate"]);
        assert_eq!(rights_of(&copy, &anon), 0);
    }
}

#[test]
fn default_privileges_do_not_cost_a_role_what_it_was_given() {
    let site = site();
    site.apply(FILE);
    let db = site.postgres_database().0;
    let (app, backup) = (db.role("app"), db.role("backup"));
    site.run(&format!(
        "SELECT serialno.grant_usage('{app}'); GRANT SELECT ON serialno.sequence TO {backup}"
    ));
    let copy = Site::empty(Edition::Hosted);
    copy.run(&format!(
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {app};
         ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {backup}"
    ));
    copy.script(&site.dump(Part::Everything));
    copy.serialno.ok(&["migrate"]);
    assert_sound(&copy);
    assert_level(&copy, &app, 1);
    assert_eq!(rights_of(&copy, &backup), 1);
}

#[test]
fn a_policy_that_hides_rows_stops_apply_and_sync() {
    let site = site();
    site.invoices("");
    site.run("ALTER TABLE invoice ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    let synced = site.serialno.run(&["sync", "invoice"]);
    for ran in [synced, site.serialno.apply_with(INVOICES, &[])] {
        ran.refused("row-level security");
    }
}

#[test]
fn what_a_superuser_deploys_stays_the_owners() {
    let site = site();
    site.run("DROP FUNCTION next_sequence, serialno.take_one, serialno.compiled");
    Serialno::at(site.postgres_database().0.url()).ok(&["migrate"]);
    let owners = "SELECT DISTINCT proowner::regrole FROM pg_proc WHERE pronamespace IN ('serialno'::regnamespace, 'public'::regnamespace)";
    assert_eq!(site.text(owners), site.postgres_database().1);
    site.apply(FILE);
}

#[test]
fn a_callers_own_cast_does_not_run_as_the_owner() {
    let site = site();
    site.apply(FILE);
    let db = site.postgres_database().0;
    let app = db.role("app");
    site.run(&format!("SELECT serialno.grant_usage('{app}')"));
    let key = db.connect_as(&app).text(
        "CREATE TYPE pg_temp.kind AS ENUM ('a');
         CREATE FUNCTION pg_temp.who(pg_temp.kind) RETURNS text LANGUAGE sql AS 'SELECT current_user::text';
         CREATE CAST (pg_temp.kind AS text) WITH FUNCTION pg_temp.who AS IMPLICIT;
         SELECT serialno.key('s', 'a'::pg_temp.kind)",
    );
    assert_eq!(key, "s:a");
}
