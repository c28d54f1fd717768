//! Taking over an install of the original table and procedure.

use crate::json;
use serialno_tests::assert_one_to;
use serialno_tests::command::Serialno;
use serialno_tests::mysql::{Database, Load, ORIGINAL, on_each_empty};

const CALL: &str = "CALL get_sequence_proc('order')";

fn is_original(db: &Database) -> bool {
    db.connect()
        .texts("SHOW CREATE PROCEDURE get_sequence_proc")[2]
        .contains("START TRANSACTION")
}

#[test]
fn an_install_is_adopted_and_then_replaced_under_traffic() {
    on_each_empty(|db| {
        db.script(ORIGINAL);
        let admin = db.connect();
        admin.run("INSERT INTO `sequence` VALUES ('idle', 41, 5), ('Idle', 7, 1), ('号', 3, 1)");
        let app = db.user("app", "USAGE");
        admin.run(&format!(
            "GRANT EXECUTE ON PROCEDURE get_sequence_proc TO {app}"
        ));
        let load = Load::start((0..8).map(|_| db.connect_as(&app)), CALL);

        let report = db.serialno().ok(&["migrate"]);
        load.goes_on();
        assert!(is_original(db));
        for said in [
            "left in place",
            "--replace-procedure",
            "flushCache=\"true\" useCache=\"false\"",
        ] {
            assert!(report.contains(said), "{report}");
        }
        assert_eq!(
            ["idle", "Idle", "号"].map(|key| admin.next(key)),
            [46, 8, 4]
        );
        assert_eq!(db.serialno().ok(&["migrate"]), "up to date\n");
        let mut numbers = vec![admin.next("order")];
        db.serialno().ok(&["status", "--exit-code"]);

        // A connection learns of its new privileges on a database only when it selects it again.
        for grant in report.lines().filter(|line| line.contains("GRANT")) {
            admin.run(&grant.replace("account", &app));
        }
        // On MySQL 5.7 nothing can hold back a call between the DROP and the CREATE.
        let renewed = (!db.server().distribution().is_mysql5())
            .then(|| Load::start((0..8).map(|_| db.connect_as(&app)), CALL));
        numbers.extend(load.finish());
        let report = db.serialno().ok(&["migrate", "--replace-procedure"]);
        assert!(
            report.contains("GRANT EXECUTE") && !is_original(db),
            "{report}"
        );
        numbers.extend(renewed.into_iter().flat_map(Load::finish));
        numbers.push(db.connect_as(&app).call("order"));
        assert_one_to(admin.peek("order").unwrap(), numbers);
        assert_eq!(db.serialno().ok(&["migrate"]), "up to date\n");
    });
}

#[test]
fn replacing_roots_procedure_works_or_says_what_it_needs() {
    on_each_empty(|db| {
        db.script(ORIGINAL);
        let deploy = Serialno::at(db.url_as(&db.user("deploy", "ALL")));
        let replacing = deploy.run(&["migrate", "--procedures-only", "--replace-procedure"]);
        let has_system_users = !db.is_mariadb() && !db.server().distribution().is_mysql5();
        if has_system_users {
            let message = replacing.refused("defined by root");
            assert!(message.contains("grant SYSTEM_USER"), "{message}");
        } else {
            replacing.ok();
        }
        assert_eq!(is_original(db), has_system_users);
        assert_eq!(db.connect().int(CALL), 1);
    });
}

#[test]
fn no_series_takes_over_keys_that_the_old_procedure_would_wrap() {
    on_each_empty(|db| {
        db.script(ORIGINAL);
        db.connect().run(CALL);
        db.serialno().ok(&["migrate"]);
        db.serialno()
            .apply_with("[series.order]", &[])
            .refused("--replace-procedure");
        db.serialno().apply("[series.invoice]");
        db.serialno().ok(&["migrate", "--replace-procedure"]);
        assert!(db.serialno().apply("[series.order]").contains("takes over"));
        db.serialno().ok(&["advance", "order", "999999"]);
        assert_eq!(db.connect().int(CALL), 1_000_000);
    });
}

#[test]
fn a_table_of_another_shape_is_refused_untouched() {
    on_each_empty(|db| {
        let key = "`key` varchar(64) COLLATE utf8mb4_bin";
        for shape in [
            "(name varchar(50) PRIMARY KEY, current_value int, increment int)".to_owned(),
            "(`key` varchar(64) COLLATE utf8mb4_general_ci PRIMARY KEY, current_no int, step int)"
                .to_owned(),
            "(`key` varchar(255) COLLATE utf8mb4_bin PRIMARY KEY, current_no int, step int)"
                .to_owned(),
            format!("({key}, current_no int, step int)"),
            format!("({key}, current_no int, step int, PRIMARY KEY (`key`, step))"),
            format!("({key}, current_no int, step int, PRIMARY KEY (`key`(10)))"),
            format!("({key} PRIMARY KEY, current_no int, step int, UNIQUE (current_no, step))"),
            format!("({key} PRIMARY KEY, current_no varchar(9), step int)"),
            format!("({key} PRIMARY KEY, current_no int, step int, owner int)"),
            format!("({key} PRIMARY KEY, current_no int, step int) ENGINE = MyISAM"),
        ] {
            db.connect().run(&format!(
                "DROP TABLE IF EXISTS `sequence`; CREATE TABLE `sequence` {shape}"
            ));
            let before = db.dump(&["--compact", "--routines"]);
            db.serialno().run(&["migrate"]).refused("another shape");
            assert_eq!(db.dump(&["--compact", "--routines"]), before);
        }
    });
}

#[test]
fn the_applications_own_function_and_history_are_left_alone() {
    on_each_empty(|db| {
        let a = db.connect();
        a.run("CREATE TABLE refinery_schema_history (version INT)");
        a.run("CREATE FUNCTION next_number() RETURNS INT NO SQL RETURN 7");
        db.serialno()
            .run(&["migrate", "--replace-procedure"])
            .refused("function next_number");
        assert_eq!(a.int("SELECT next_number()"), 7);
        a.run("DROP FUNCTION next_number");
        assert_eq!(
            json(&db.serialno().ok(&["migrate", "--json"]))["applied"][0],
            "migration V1__counters"
        );
        assert_eq!(a.int("SELECT COUNT(*) FROM refinery_schema_history"), 0);
    });
}
