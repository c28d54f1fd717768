//! Who may do what.

use crate::state;
use serialno_tests::pg::{Database, Server, Session};

const TAKING: [&str; 2] = ["SELECT next_sequence('s')", "SELECT next_sequences('s', 2)"];
const ADMINISTERING: [&str; 9] = [
    "SELECT serialno.define('s', step => 2)",
    "SELECT serialno.advance('s', 50)",
    "SELECT serialno.skip(5)",
    "SELECT serialno.restart('s')",
    "UPDATE serialno.sequence SET step = 3",
    "SELECT serialno.forget('s')",
    "INSERT INTO serialno.sequence VALUES ('s:a', 1, 1)",
    "SELECT serialno.forget_series('s')",
    "SELECT serialno.drop_series('s')",
];

/// A database whose ordinary owner has installed the extension and defined `s`, and their connection.
fn owned() -> (Database, Session) {
    let db = Server::shared().empty_database("");
    let owner = db.connect_as(&db.owner());
    owner.run("CREATE EXTENSION serialno; SELECT serialno.define('s')");
    (db, owner)
}

fn granted(db: &Database, owner: &Session, right: &str) -> Session {
    let role = db.role(right);
    owner.run(&format!("SELECT serialno.grant_{right}('{role}')"));
    db.connect_as(&role)
}

#[test]
fn the_owner_and_an_admin_can_do_everything() {
    let (db, owner) = owned();
    for s in [&granted(&db, &owner, "admin"), &owner] {
        for sql in TAKING.iter().chain(&ADMINISTERING) {
            s.run(sql);
        }
        s.run("SELECT serialno.define('s', start => 7)");
        assert_eq!(s.int("SELECT next_sequence('s')"), 7);
        assert_eq!(s.int("SELECT last FROM serialno.counters"), 7);
    }
}

#[test]
fn the_owner_can_drop_the_extension_and_install_it_again() {
    let (db, owner) = owned();
    granted(&db, &owner, "usage").next("s");
    owner.run("DROP EXTENSION serialno; CREATE EXTENSION serialno");
    assert_eq!(owner.next("s"), 1);
}

#[test]
fn definitions_change_only_through_the_functions() {
    let (db, owner) = owned();
    let before = state(&owner);
    for s in [&granted(&db, &owner, "admin"), &owner] {
        for sql in [
            "UPDATE serialno.series SET step = 0",
            "DELETE FROM serialno.series",
            "TRUNCATE serialno.series",
        ] {
            s.fails(sql, "42501");
        }
        let copy = "INSERT INTO serialno.series
                    SELECT (jsonb_populate_record(s, '{\"name\": \"t\"}')).* FROM serialno.series s WHERE name = 's'";
        let answer = s.ask(copy);
        assert!(
            matches!(answer.sqlstate(), Some("42501" | "22023")),
            "{answer:?}"
        );
    }
    assert_eq!(state(&owner), before);
}

#[test]
fn a_user_takes_numbers_with_no_rights_on_the_tables() {
    let (db, owner) = owned();
    owner.run(
        "CREATE TABLE orders (n bigint DEFAULT next_sequence('s')); GRANT ALL ON orders TO PUBLIC",
    );
    let user = granted(&db, &owner, "usage");
    assert_eq!(user.int("INSERT INTO orders DEFAULT VALUES RETURNING n"), 1);
    assert_eq!(user.ints("SELECT next_sequences('s', 2)"), [2, 3]);
    assert_eq!(user.peek("s"), Some(3));

    let before = state(&owner);
    for sql in ADMINISTERING {
        user.fails(sql, "42501");
    }
    user.fails("SELECT serialno.grant_admin(current_user)", "42501");
    user.fails("SELECT serialno.grant_usage('public')", "42501");
    assert_eq!(state(&owner), before);
}

#[test]
fn an_ungranted_role_is_refused_everything() {
    let (db, owner) = owned();
    let stranger = db.connect_as(&db.role("stranger"));
    let looking = [
        "SELECT serialno.peek('s')",
        "TABLE serialno.counters",
        "TABLE serialno.sequence",
    ];
    for sql in TAKING.iter().chain(&ADMINISTERING).chain(&looking) {
        stranger.fails(sql, "42501");
    }
    assert_eq!(owner.next("s"), 1);
}

#[test]
fn public_has_only_what_a_trigger_calls_and_cannot_call_that_itself() {
    let (db, _) = owned();
    let open = db.connect().texts(
        "SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
         WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'serialno') AND deptype = 'e'
           AND CASE classid
               WHEN 'pg_proc'::regclass THEN has_function_privilege('public', objid, 'EXECUTE')
               WHEN 'pg_class'::regclass THEN has_table_privilege('public', objid, 'SELECT, INSERT, UPDATE, DELETE')
               WHEN 'pg_namespace'::regclass THEN has_schema_privilege('public', objid, 'USAGE, CREATE')
           END",
    );
    assert_eq!(open, ["function serialno.row_stored(text,tid)"]);
    let stranger = db.connect_as(&db.role("stranger"));
    stranger.fails("SELECT serialno.row_stored('', '(0,1)')", "42501");
}

#[test]
fn a_grant_takes_any_role_name_and_passes_to_members() {
    let (db, owner) = owned();
    let (group, member) = (format!("{} Web; \"App\"", db.name()), db.role("member"));
    let quoted = group.replace('"', "\"\"");
    db.connect()
        .run(&format!("CREATE ROLE \"{quoted}\" ROLE {member}"));
    owner.run(&format!("SELECT serialno.grant_usage('{group}')"));
    assert_eq!(db.connect_as(&member).next("s"), 1);
    owner.refused(
        "SELECT serialno.grant_usage('no_such_role')",
        "22023",
        "no_such_role",
    );
}

#[test]
fn administration_passes_to_the_databases_next_owner() {
    let (db, _) = owned();
    let heir = db.role("heir");
    db.connect()
        .run(&format!("ALTER DATABASE {} OWNER TO {heir}", db.name()));
    let s = db.connect_as(&heir);
    s.run("SELECT serialno.define('s', start => 5)");
    assert_eq!(s.next("s"), 5);
}

#[test]
fn look_alikes_on_the_search_path_change_nothing() {
    let (db, owner) = owned();
    let user = db.role("user");
    owner.run(
        "CREATE SCHEMA decoy;
         CREATE TABLE decoy.sequence AS SELECT 's' AS key, 500 AS current_no, 1 AS step;
         CREATE TEMP TABLE sequence AS TABLE decoy.sequence;
         CREATE TEMP TABLE series (name text);
         CREATE TEMP TABLE pg_roles (rolname name);
         CREATE FUNCTION decoy.trap(text, text) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''decoy''; END';
         CREATE FUNCTION decoy.trap(bigint, bigint) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RAISE ''decoy''; END';
         CREATE FUNCTION decoy.format(text, name) RETURNS text LANGUAGE plpgsql AS 'BEGIN RAISE ''decoy''; END';
         CREATE OPERATOR decoy.= (FUNCTION = decoy.trap, LEFTARG = text, RIGHTARG = text);
         CREATE OPERATOR decoy.< (FUNCTION = decoy.trap, LEFTARG = text, RIGHTARG = text);
         CREATE OPERATOR decoy.+ (FUNCTION = decoy.trap, LEFTARG = bigint, RIGHTARG = bigint);
         CREATE DOMAIN pg_temp.text AS int;
         SET search_path = pg_temp, decoy, pg_catalog, public",
    );
    assert_eq!(crate::take(&owner, "s", 2), [1, 2]);
    assert_eq!(owner.int("SELECT last FROM serialno.counters"), 2);
    owner.run(&format!(
        "SELECT serialno.grant_usage('{user}'), serialno.grant_admin('{user}')"
    ));
    for sql in ADMINISTERING {
        owner.run(sql);
    }
    owner.run("SET search_path = ''");
    assert_eq!(owner.int("SELECT public.next_sequence('s')"), 1);
    assert_eq!(owner.int("SELECT current_no FROM pg_temp.sequence"), 500);
}

#[test]
fn installing_does_not_adopt_a_schema_that_someone_else_made() {
    let db = Server::shared().empty_database("");
    let owner = db.connect_as(&db.owner());
    owner.run("CREATE SCHEMA serialno");
    owner.fails("CREATE EXTENSION serialno", "42P06");
}

#[test]
fn the_owner_can_take_rights_back() {
    let (db, owner) = owned();
    let role = db.role("app");
    let app = db.connect_as(&role);
    // A restore by the owner grants in the second way.
    for grant in [
        format!("SELECT serialno.grant_admin('{role}')"),
        format!("GRANT EXECUTE ON FUNCTION next_sequence TO {role}"),
    ] {
        owner.run(&grant);
        app.next("s");
        owner.run(&format!("SELECT serialno.revoke_rights('{role}')"));
        app.fails("SELECT next_sequence('s')", "42501");
    }
    db.connect().run(&format!("DROP ROLE {role}"));
    owner.refused(
        "SELECT serialno.revoke_rights('pg_database_owner')",
        "22023",
        "pg_database_owner",
    );
    assert_eq!(owner.next("s"), 3);
}
