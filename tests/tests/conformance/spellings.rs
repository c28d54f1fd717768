//! Scopes whose column takes `acme` and `Acme` as one.

use crate::preview::preview;
use crate::tenants::Setting::{Next, Prefix};
use crate::tenants::{next_number, set};
use serialno_tests::site::Site;
use serialno_tests::{assert_distinct, on_every_edition};

const DAY: &str = "2027-01-02";
const SERIES: &str = "[series.invoice]\nformat = '{prefix}-{n}/{YY}'\nreset = 'yearly'\nconfigurable = true\nprefix = 'INV'\n";
const ATTACH: &str =
    "attach = [{ table = 'doc', column = 'no', scope_column = 'tenant', date_column = 'day' }]";

/// A column's type that ignores case.
fn case_blind(site: &Site) -> &'static str {
    site.run(site.pick("CREATE EXTENSION citext", "DO 0"));
    site.pick(
        "citext",
        "varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci",
    )
}

/// Asserts that no two spellings of `acme` get one number, in a scope column of this type.
fn spellings_never_share_a_number(site: &Site, column: &str) {
    site.run(&format!(
        "CREATE TABLE t (tenant {column}, n int); INSERT INTO t VALUES ('ACME', 1)"
    ));
    site.apply("[series.s]\nattach = [{ table = 't', column = 'n', scope_column = 'tenant' }]");
    let insert = |tenant| format!("INSERT INTO t (tenant) VALUES ('{tenant}')");
    let mut answers = vec![site.ask(&insert("acme")), site.ask(&insert("Acme"))];
    site.run(&insert("ACME"));
    let other = site.connect();
    site.run(&format!("BEGIN; {}", insert("beta")));
    let rival = other.start(&insert("Beta"));
    rival.settle();
    site.run("COMMIT");
    answers.push(rival.finish());
    for answer in answers {
        assert!(
            answer.result.is_ok() || answer.sqlstate() == Some("22023"),
            "{answer:?}"
        );
    }
    for tenant in ["acme", "beta"] {
        assert_distinct(site.ints(&format!("SELECT n FROM t WHERE tenant = '{tenant}'")));
    }
    assert_eq!((site.audit("s"), site.check()), (vec![], vec![]));
}

fn create_documents(site: &Site, column: &str) {
    site.run(&format!(
        "CREATE TABLE doc (tenant {column}, no varchar(20), day date DEFAULT '{DAY}')"
    ));
}

/// Adds a row, and returns its number.
fn document(site: &Site, tenant: &str) -> String {
    site.run(&format!(
        "DELETE FROM doc; INSERT INTO doc (tenant) VALUES ('{tenant}')"
    ));
    site.text("SELECT no FROM doc")
}

fn call(site: &Site, scope: &str) -> String {
    site.text(&next_number(scope, DAY))
}

/// Asserts that rows and calls share a counter, whichever meets a scope first.
fn calls_count_with_the_rows(site: &Site, column: &str) {
    create_documents(site, column);
    site.apply(&format!("{SERIES}{ATTACH}"));
    let foretell = |scope| site.text(&preview(site, scope, DAY));
    assert_eq!(
        [
            document(site, "acme"),
            foretell("ACME"),
            call(site, "Acme  "),
            document(site, "ACME")
        ],
        ["INV-1/27", "INV-2/27", "INV-2/27", "INV-3/27"]
    );
    assert_eq!(
        [
            foretell("beta"),
            call(site, "BETA"),
            document(site, "beta"),
            call(site, "Beta")
        ],
        ["INV-1/27", "INV-1/27", "INV-2/27", "INV-3/27"]
    );
    let mut counters = site.counters();
    counters.retain(|it| it.starts_with("invoice"));
    assert_eq!(counters, ["invoice:BETA:2027 3", "invoice:acme:2027 3"]);
}

on_every_edition! {
    fn spellings_that_the_scope_column_takes_as_one_never_share_a_number(site) {
        spellings_never_share_a_number(site, case_blind(site));
    }

    fn attaching_keeps_to_the_spelling_that_has_a_counter(site) {
        let column = case_blind(site);
        for (name, fields, key) in [("s", "", "s:acme"), ("y", "reset = 'yearly'", "y:acme:2027")] {
            site.run(&format!(
                "CREATE TABLE {name} (tenant {column}, n int, day date DEFAULT '2027-01-02');
                 INSERT INTO {name} (tenant, n) VALUES ('ACME', 1), ('ACME', 2), ('acme', 3)"
            ));
            site.serialno.ok(&["advance", key, "50"]);
            site.apply(&format!(
                "[series.{name}]\n{fields}
                 attach = [{{ table = '{name}', column = 'n', scope_column = 'tenant', date_column = 'day' }}]"
            ));
            site.run(&format!("INSERT INTO {name} (tenant) VALUES ('ACME')"));
            assert_eq!(site.int(&format!("SELECT max(n) FROM {name}")), 51);
        }
    }

    #[needs(icu)]
    fn spellings_that_a_collation_takes_as_one_never_share_a_number(site) {
        site.run("CREATE COLLATION \"bl$$ind\\\" (provider = icu, locale = '@colStrength=primary', deterministic = false)");
        let column = "text COLLATE \"bl$$ind\\\"";
        spellings_never_share_a_number(site, column);
        calls_count_with_the_rows(site, column);
    }

    fn spellings_that_the_scope_column_tells_apart_count_apart(site) {
        let column = site.pick("text", "varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
        site.run(&format!("CREATE TABLE t (tenant {column}, n int, UNIQUE (tenant, n))"));
        site.apply("[series.s]\nattach = [{ table = 't', column = 'n', scope_column = 'tenant' }]");
        site.run("INSERT INTO t (tenant) VALUES ('acme'), ('Acme'), ('acme')");
        assert_eq!(site.counters(), ["s:Acme 1", "s:acme 2"]);
    }

    fn a_call_shares_the_counter_of_any_spelling(site) {
        calls_count_with_the_rows(site, case_blind(site));
        let other_way = site.pick(
            "SELECT serialno.key('invoice', 'ACME', '2027-01-02')",
            "CALL serialno_next_number('invoice', 'ACME', '2027-01-02')",
        );
        assert_eq!(site.text(other_way), site.pick("invoice:acme:2027", "INV-4/27"));
    }

    fn next_serial_shares_the_counter_of_any_spelling(site) {
        create_documents(site, case_blind(site));
        site.apply(&format!("[series.next_serial]\n{ATTACH}"));
        let serial = |module: &str| site.int(&format!("SELECT next_serial('{module}', 202701)"));
        assert_eq!((serial("FRS"), document(site, "frs"), serial("Frs")), (1, "FRS-2027010002".into(), 3));
    }

    fn two_calls_that_meet_a_scope_at_once_share_a_counter(site) {
        create_documents(site, case_blind(site));
        site.apply(&format!("{SERIES}{ATTACH}"));
        let other = site.connect();
        for (scope, end, expected) in [("acme", "COMMIT", "INV-2/27"), ("beta", "ROLLBACK", "INV-1/27")] {
            site.run(&format!("BEGIN; {}", next_number(scope, DAY)));
            let rival = other.start(&next_number(&scope.to_uppercase(), DAY));
            rival.settle();
            site.run(end);
            assert_eq!(rival.finish().text(), expected);
        }
        assert_eq!(call(site, "beta"), "INV-2/27");
    }

    #[needs(extension)]
    fn an_old_snapshot_meets_a_new_scope_without_a_serialization_failure(site) {
        create_documents(site, case_blind(site));
        site.apply(&format!("{SERIES}{ATTACH}"));
        let begin = |scope| format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {}", next_number(scope, DAY));
        site.run(&begin("acme"));
        let rival = site.connect().start_blocked(&begin("ACME"));
        site.run("COMMIT");
        assert_eq!(rival.finish().text(), "INV-2/27");
    }

    fn settings_and_repairs_take_any_spelling(site) {
        create_documents(site, case_blind(site));
        site.apply(&format!("{SERIES}{ATTACH}"));
        set(site, "ACME", &[Prefix("A")]);
        assert_eq!(document(site, "acme"), "A-1/27");
        set(site, "Acme", &[Prefix("B")]);
        site.run(&site.under("restoring", "INSERT INTO doc (tenant, no) VALUES ('acme', 'B-7/27')"));
        site.serialno.ok(&["sync", "invoice", "--scope", "aCme"]);
        assert_eq!(call(site, "acme"), "B-8/27");
        site.run("DELETE FROM doc");
        site.serialno.ok(&["forget-scope", "invoice", "acME"]);
        assert_eq!(site.counters(), [""; 0]);
        set(site, "acme", &[Next(40)]);
        let number = site.text(&next_number("ACME", &site.text("SELECT CURRENT_DATE")));
        assert!(number.starts_with("INV-40/"), "{number}");
    }

    fn attaching_repeats_no_number_that_any_spelling_has_had(site) {
        for (site, by_script) in [(site, false), (&site.another(), true)] {
            create_documents(site, case_blind(site));
            site.apply(SERIES);
            set(site, "beta", &[Prefix("B")]);
            for (key, last) in [("ACME:2027", "5"), ("acme:2027", "50"), ("Acme:2026", "7"), ("BETA:2027", "9")] {
                site.serialno.ok(&["advance", &format!("invoice:{key}"), last]);
            }
            let file = format!("{SERIES}{ATTACH}");
            drop(if by_script { site.deploy_script(&file, &[]) } else { site.apply(&file) });
            assert_eq!([document(site, "aCME"), call(site, "acme"), call(site, "ACME")], ["INV-51/27", "INV-52/27", "INV-53/27"]);
            assert_eq!(site.text(&next_number("acme", "2026-12-31")), "INV-8/26");
            assert_eq!(document(site, "Beta"), "B-10/27");
        }
    }

    fn scope_columns_of_one_series_compare_alike(site) {
        create_documents(site, case_blind(site));
        let exact = site.pick("text", "varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
        site.run(&format!("CREATE TABLE note (tenant {exact}, shop int, no varchar(20))"));
        let file = |scope: &str| format!(
            "[series.s]\nattach = [{{ table = 'doc', column = 'no', scope_column = 'tenant' }},
               {{ table = 'note', column = 'no', scope_column = '{scope}' }}]"
        );
        site.refuses(&file("tenant"), "compared in another way");
        site.refuses(&file("x").replace("scope_column = 'x'", "scope = 'ACME'"), "compared in another way");
        site.apply(&file("shop"));
    }

    fn calls_keep_their_counter_after_detaching(site) {
        create_documents(site, case_blind(site));
        site.apply(&format!("{SERIES}{ATTACH}"));
        assert_eq!([document(site, "ACME"), call(site, "acme")], ["INV-1/27", "INV-2/27"]);
        site.serialno.apply_with(format!("{SERIES}max = 9000"), &["--prune"]).ok();
        site.run("DROP TABLE doc");
        site.serialno.ok(&["migrate"]);
        assert_eq!(call(site, "acme"), "INV-3/27");
    }

    fn calls_tell_spellings_apart_once_the_column_does(site) {
        create_documents(site, case_blind(site));
        let file = format!("{SERIES}{ATTACH}");
        site.apply(&file);
        assert_eq!(document(site, "ACME"), "INV-1/27");
        site.run(site.pick(
            "ALTER TABLE doc ALTER tenant TYPE text",
            "ALTER TABLE doc MODIFY tenant varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
        ));
        site.apply(&file);
        assert_eq!([call(site, "acme"), document(site, "acme"), call(site, "ACME")], ["INV-1/27", "INV-2/27", "INV-2/27"]);
    }

    fn what_is_caught_up_with_counts_for_every_spelling(site) {
        create_documents(site, case_blind(site));
        site.run("CREATE TABLE history (tenant varchar(9), no varchar(20))");
        let file = format!("{SERIES}{ATTACH}\nsource = [{{ table = 'history', column = 'no', scope_column = 'tenant' }}]");
        site.apply(&file);
        site.run(&site.under("restoring", "INSERT INTO doc (tenant, no) VALUES ('ACME', 'INV-7/27')"));
        site.serialno.ok(&["sync", "invoice"]);
        assert_eq!(call(site, "acme"), "INV-8/27");
        site.run("INSERT INTO history VALUES ('Acme', 'INV-900/27')");
        site.serialno.ok(&["advance", "invoice:BETA:2027", "30"]);
        site.apply(&file);
        assert_eq!([call(site, "acme"), document(site, "beta")], ["INV-901/27", "INV-31/27"]);
    }

    fn an_own_number_that_shows_another_spelling_moves_the_counter(site) {
        create_documents(site, case_blind(site));
        site.run("INSERT INTO doc (tenant, no) VALUES ('acme', 'acme-1'), ('acme', 'Acme-2')");
        site.apply(&format!("[series.invoice]\nformat = '{{scope}}-{{n}}'\n{ATTACH}"));
        site.run("INSERT INTO doc (tenant, no) VALUES ('ACME', NULL), ('ACME', 'ACME-4'), ('acme', 'aCME-5')");
        site.serialno.ok(&["rewind", "invoice:acme"]);
        assert_eq!((site.audit("invoice"), site.check()), (vec![], vec![]));
        assert_eq!(document(site, "Acme"), "acme-6");
    }

    #[needs(mysql)]
    fn a_new_collation_keeps_the_counters(site) {
        create_documents(site, "varchar(9) CHARACTER SET latin1");
        let file = format!("{SERIES}{ATTACH}");
        site.serialno.ok(&["advance", "invoice:한국:2027", "5"]);
        site.apply(&file);
        assert_eq!([document(site, "äcme"), call(site, "ÄCME")], ["INV-1/27", "INV-2/27"]);
        assert_eq!([call(site, "日本"), call(site, "中国")], ["INV-1/27"; 2]);
        site.run("ALTER TABLE doc CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci");
        assert_eq!(document(site, "Äcme"), "INV-3/27");
        site.apply(&file);
        assert_eq!([document(site, "ACME"), call(site, "acme"), document(site, "日本")], ["INV-4/27", "INV-5/27", "INV-2/27"]);
    }
}
