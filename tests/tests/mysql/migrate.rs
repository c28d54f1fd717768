//! `migrate` and `status`, when things go wrong too.

use crate::json;
use crate::{BINARY_LOG, CALLS};
use serialno_tests::command::Serialno;
use serialno_tests::mysql::{Database, Load, ORIGINAL, on_each, on_each_empty, on_each_private};
use serialno_tests::{assert_one_to, at_once, wait_until};
use std::thread;

/// Tables, routines and rows, without what differs from one install to the next.
fn contents(db: &Database) -> String {
    let history = format!("--ignore-table={}.serialno_history", db.name());
    let dump = db
        .dump(&["--compact", "--routines", &history])
        .replace(&format!("`{}`", db.name()), "");
    dump + &db.script("SELECT version, name, checksum FROM serialno_history")
}

fn assert_current(db: &Database) {
    assert!(
        db.serialno()
            .ok(&["status", "--exit-code"])
            .contains("up to date")
    );
}

/// Makes a routine look like the work of another release.
fn stamp(db: &Database, routine: &str, version: &str) {
    db.connect().run(&format!(
        "ALTER {routine} COMMENT 'serialno {version} 0123'"
    ));
}

#[test]
fn status_and_a_dry_run_write_nothing() {
    on_each_empty(|db| {
        let reader = Serialno::at(db.url_as(&db.user("reader", "SELECT")));
        assert!(
            reader
                .ok(&["status"])
                .contains("pending: migration V1__counters")
        );
        assert_eq!(
            json(&reader.run(&["status", "--exit-code", "--json"]).exits(1))["current"],
            false
        );
        db.serialno().ok(&["migrate", "--dry-run"]);
        assert_eq!(db.script("SHOW TABLES"), "");
    });
}

#[test]
fn the_script_of_a_dry_run_installs_the_same() {
    on_each(|reference| {
        let db = reference.server().empty_database();
        db.script(ORIGINAL);
        let script = db
            .serialno()
            .ok(&["migrate", "--dry-run", "--replace-procedure"]);
        db.script(&format!(
            "SET NAMES latin1, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES', autocommit = 0;\n{script}"
        ));
        assert_current(&db);
        db.script("ALTER TABLE `sequence` DEFAULT CHARSET utf8mb4 COLLATE utf8mb4_bin");
        let routines = |db: &Database| {
            db.dump(&["--compact", "--routines", "-t", "-d"])
                .replace(db.name(), "")
        };
        assert_eq!(routines(&db), routines(reference));

        let fresh = reference.server().empty_database();
        fresh.script(&fresh.serialno().ok(&["migrate", "--dry-run"]));
        assert_eq!(contents(&fresh), contents(reference));
        assert_eq!(
            fresh.serialno().ok(&["migrate", "--dry-run"]),
            "-- Nothing to do.\n"
        );
    });
}

#[test]
fn a_run_stopped_after_any_statement_is_finished_by_the_next() {
    on_each(|reference| {
        let script = reference
            .server()
            .empty_database()
            .serialno()
            .ok(&["migrate", "--dry-run"]);
        let expected = contents(reference);
        for (end, _) in script.match_indices("$$\n") {
            let db = reference.server().empty_database();
            db.script(&script[..end + 3]);
            db.serialno().ok(&["migrate"]);
            assert_eq!(contents(&db), expected, "stopped at byte {end}");
        }
    });
}

#[test]
fn a_migration_whose_second_statement_fails_is_not_recorded() {
    on_each_empty(|db| {
        let user = db.user("deploy", "CREATE, SELECT, INSERT");
        Serialno::at(db.url_as(&user))
            .run(&["migrate"])
            .refused("V1__counters: ALTER command denied");
        assert_eq!(db.script("SELECT COUNT(*) FROM serialno_history"), "0\n");
        db.serialno().ok(&["migrate"]);
        assert_eq!(db.connect().call("k"), 1);
    });
}

#[test]
fn eight_deploys_at_once_all_succeed_and_apply_each_step_once() {
    on_each_empty(|db| {
        let pending = json(&db.serialno().ok(&["status", "--json"]))["pending"].take();
        let applied = at_once(0..8, |_, _| {
            json(&db.serialno().ok(&["migrate", "--json"]))["applied"]
                .as_array()
                .unwrap()
                .clone()
        });
        assert_eq!(&applied.concat(), pending.as_array().unwrap());
    });
}

#[test]
fn a_metadata_lock_is_given_up_on_while_the_application_goes_on() {
    on_each_empty(|db| {
        db.script(ORIGINAL);
        let (idle, app) = (db.connect(), db.connect());
        idle.run("BEGIN; SELECT * FROM `sequence`");
        db.serialno()
            .run(&["migrate", "--lock-timeout", "0"])
            .refused("--lock-timeout");

        thread::scope(|scope| {
            let deploy = scope.spawn(|| db.serialno().ok(&["migrate", "--lock-timeout", "600"]));
            let queued = "SELECT COUNT(*) FROM information_schema.processlist
                WHERE db = DATABASE() AND state = 'Waiting for table metadata lock'";
            wait_until("migrate to queue", || app.int(queued) == 1);
            assert_eq!(app.call("k"), 1);
            db.serialno()
                .run(&["migrate", "--lock-timeout", "0"])
                .refused("another serialno");
            assert!(!deploy.is_finished());
            idle.run("COMMIT");
        });
        assert_current(db);
    });
}

#[test]
fn without_super_the_binary_log_leaves_working_procedures() {
    on_each_private(&BINARY_LOG, |server| {
        let db = server.empty_database();
        let user = db.user("deploy", "ALL");
        let serialno = Serialno::at(db.url_as(&user));
        serialno
            .run(&["migrate"])
            .refused("log_bin_trust_function_creators");
        let a = db.connect_as(&user);
        assert_eq!(
            a.ints("CALL get_sequence_proc('k'); CALL next_sequences('k', 2)"),
            [1, 2, 3]
        );
        assert_eq!(serialno.ok(&["next", "k"]), "4\n");
        serialno.run(&["status", "--exit-code"]).exits(1);
        serialno.ok(&["status", "--exit-code", "--procedures-only"]);
        stamp(&db, "PROCEDURE next_sequences", "0.0.1");
        assert!(
            serialno
                .ok(&["migrate", "--procedures-only"])
                .contains("replacement")
        );
        a.run("CREATE TABLE t (n BIGINT)");
        let attach = "[[series.s.attach]]\ntable = 't'\ncolumn = 'n'";
        serialno
            .apply_with(attach, &[])
            .refused("--procedures-only");
        assert_eq!(a.int("SELECT @@log_bin_trust_function_creators"), 0);

        db.connect()
            .run("SET GLOBAL log_bin_trust_function_creators = 1");
        serialno.ok(&["migrate"]);
        serialno.apply(attach);
        assert_eq!(a.next("k"), 5);
    });
}

#[test]
fn a_restore_works_without_the_installing_account_and_migrate_brings_back_lost_routines() {
    on_each_empty(|db| {
        let (root, name) = (db.connect(), db.name());
        let deploy = db.user("deploy", "ALL");
        root.run(&format!("GRANT SUPER ON *.* TO {deploy}"));
        let lasting = db.user("lasting", "ALL");
        let serialno = Serialno::at(db.url_as(&deploy));
        serialno.ok(&["migrate"]);
        root.run("CREATE TABLE t (n VARCHAR(9))");
        let file = "[series.k]\nstep = 10\nformat = 'K{n}'\n[[series.k.attach]]\ntable = 't'\ncolumn = 'n'";
        db.serialno()
            .apply_with(file, &["--definer", &format!("{lasting}@%")])
            .ok();
        root.run("INSERT INTO t VALUES (NULL)");
        let dumps = [db.dump(&["--routines"]), db.dump(&[])];
        root.run(&format!("DROP USER {deploy}"));

        for (dump, has_routines) in dumps.iter().zip([true, false]) {
            root.run(&format!(
                "DROP DATABASE {name}; CREATE DATABASE {name}; USE {name}"
            ));
            db.script(dump);
            if !has_routines {
                db.serialno().run(&["status", "--exit-code"]).exits(1);
                db.serialno().ok(&["migrate"]);
            }
            assert_current(db);
            assert_eq!(db.serialno().apply(file), "up to date\n");
            assert_eq!(root.ints(&CALLS.join(";")), [11, 21, 31]);
            assert_eq!(
                root.texts("INSERT INTO t VALUES (NULL); SELECT n FROM t"),
                ["K1", "K41"]
            );
        }
    });
}

#[test]
fn a_routine_edited_by_hand_is_put_right() {
    on_each(|db| {
        let a = db.connect();
        let create = &a.texts("SHOW CREATE FUNCTION next_sequence")[2];
        a.run("DROP FUNCTION next_sequence");
        a.run(&create.replace("RETURN v_number", "RETURN 1"));
        a.run("CREATE PROCEDURE serialno_trial() DO 0");
        let report = db.serialno().ok(&["migrate"]);
        assert!(
            report.contains("replacement of function next_sequence\n"),
            "{report}"
        );
        assert_eq!((a.next("k"), a.next("k")), (1, 2));
        assert_current(db);
    });
}

#[test]
fn routines_are_replaced_under_traffic_with_no_call_failing() {
    on_each(|db| {
        let loads = CALLS.map(|call| Load::start([db.connect(), db.connect()], call));
        let mut routines = vec!["PROCEDURE serialno_fail", "FUNCTION next_sequence"];
        // On MySQL 5.7 nothing can hold back a CALL between the DROP and the CREATE.
        if !db.server().distribution().is_mysql5() {
            routines.extend(["PROCEDURE serialno_take", "PROCEDURE get_sequence_proc"]);
        }
        routines
            .iter()
            .for_each(|routine| stamp(db, routine, "0.0.1"));
        let report = db.serialno().ok(&["migrate"]);
        assert_eq!(report.matches("replacement").count(), routines.len());
        let numbers = loads.map(Load::finish).concat();
        assert_one_to(numbers.len() as i64, numbers);
        assert_current(db);
    });
}

#[test]
fn an_older_binary_keeps_the_work_of_a_newer_one() {
    on_each(|db| {
        stamp(db, "FUNCTION next_sequence", "99.0.0");
        assert!(
            db.serialno()
                .ok(&["migrate"])
                .starts_with("up to date\nnote: a later serialno")
        );
        db.script(
            "INSERT INTO serialno_history VALUES (99, 'future', '2040-01-01T00:00:00Z', '1')",
        );
        let before = contents(db);
        db.serialno().ok(&["migrate"]);
        assert_eq!(contents(db), before);
        assert_current(db);
    });
}

#[test]
fn an_edited_migration_or_a_lost_table_is_refused() {
    on_each(|db| {
        db.script("RENAME TABLE `sequence` TO elsewhere");
        db.serialno()
            .run(&["migrate"])
            .refused("`sequence` is gone");
        db.script("RENAME TABLE elsewhere TO `sequence`; UPDATE serialno_history SET checksum = '1' WHERE version = 1");
        for command in ["migrate", "status"] {
            db.serialno().run(&[command]).refused("V1__counters");
        }
    });
}
