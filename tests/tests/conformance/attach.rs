//! Which rows of an attached column get which number.

use serialno_tests::session::Load;
use serialno_tests::site::{AT_COMMIT, INSERT, INVOICES, POSTED, Session, invoices_with};
use serialno_tests::{assert_one_to, on_every_edition};

pub const CREDIT: &str = "
[series.the_credit]
format = 'CN-{YYYY}-{n}'
reset = 'yearly'
attach = [{ table = 'invoice', column = 'number', scope_column = 'tenant', date_column = 'issued', condition = \"status = 'credit'\" }]
";

fn refuses_null_scope_and_date(session: &Session) {
    for column in ["tenant", "issued"] {
        let naming = format!("whose {column} is null");
        session.refused(
            &format!("INSERT INTO invoice ({column}) VALUES (NULL)"),
            "22004",
            &naming,
        );
    }
    if session.is_postgres() {
        session.refused(
            "INSERT INTO invoice (issued) VALUES ('infinity')",
            "22023",
            "invoice",
        );
    }
}

on_every_edition! {
    fn attaching_says_where_a_series_has_a_zone_and_its_date_column_none(site) {
        let [local, instant] = site.pick(["timestamp", "timestamptz"], ["datetime", "timestamp NULL"]);
        let cases = [
            (local, "time_zone = '+05:30'", true),
            (local, "configurable = true", true),
            (local, "", false),
            (instant, "time_zone = '+05:30'", false),
            ("date", "time_zone = '+05:30'", false),
        ];
        for (n, (kind, field, is_said)) in cases.into_iter().enumerate() {
            site.run(&format!("CREATE TABLE t{n} (at {kind}, no int)"));
            let report = site.apply(&format!(
                "[series.s{n}]\nreset = 'yearly'\n{field}\nattach = [{{ table = 't{n}', column = 'no', date_column = 'at' }}]"
            ));
            assert_eq!(report.contains("at has no time zone"), is_said, "{kind}, {field}: {report}");
        }
    }

    fn each_tenant_and_year_counts_for_itself_and_a_rollback_leaves_no_gap(site) {
        site.invoices("");
        let app = site.connect_with("INSERT", "invoice");
        app.run(&format!("BEGIN; {INSERT}; ROLLBACK"));
        app.run(
            "INSERT INTO invoice (tenant, issued, number) VALUES (1, '2027-01-02', NULL),
               (2, '2027-01-02', ''), (1, '2026-12-31', ' '), (1, '2027-05-05', 'by hand'), (1, '2027-12-31', NULL)",
        );
        assert_eq!(site.numbers(), ["INV-2027-0001", "INV-2027-0001", "INV-2026-0001", "by hand", "INV-2027-0002"]);
        assert_eq!(app.int(site.pick("SELECT 2", "SELECT LAST_INSERT_ID()")), 2);
    }

    fn a_row_without_its_scope_or_date_is_refused(site) {
        site.invoices("");
        refuses_null_scope_and_date(site);
    }

    #[needs(at_commit)]
    fn a_commit_of_a_row_without_its_scope_or_date_is_refused(site) {
        site.invoices(AT_COMMIT);
        refuses_null_scope_and_date(site);
    }

    fn a_table_with_rows_carries_on_after_its_highest_number(site) {
        site.create_invoices();
        site.run("INSERT INTO invoice (tenant, number) VALUES
                    (1, 'INV-2027-9999'), (1, 'INV-2027-10000'), (1, NULL), (2, 'INV-2027-20000')");
        site.apply(INVOICES);
        assert_eq!(site.invoice(), "INV-2027-10001");
    }

    fn a_number_once_given_stays(site) {
        site.invoices("");
        site.run(INSERT);
        for change in ["number = NULL", "number = ''", "number = number", "issued = '2027-12-31'"] {
            site.run(&format!("UPDATE invoice SET {change}"));
            assert_eq!(site.numbers(), ["INV-2027-0001"], "{change}");
        }
        for other in ["INV-2027-0002", "inv-2027-0001", "other"] {
            let naming = site.pick("INV-2027-0001 cannot change", "invoice.number");
            site.refused(&format!("UPDATE invoice SET number = '{other}'"), "22023", naming);
        }
        assert_eq!((site.serials(), site.peek("invoice:1:2027")), (vec![1], Some(1)));
    }

    fn a_draft_is_numbered_when_it_meets_the_condition_and_counts_ever_after(site) {
        site.invoices("condition = \"STATUS = 'posted' -- not drafts\"");
        site.run("INSERT INTO invoice (status, issued) VALUES ('draft', NULL), (NULL, NULL), ('posted', '2027-01-01')");
        site.run("UPDATE invoice SET status = 'posted', issued = '2027-02-02' WHERE id = 1");
        site.run("UPDATE invoice SET status = 'void' WHERE id = 3");
        assert_eq!(site.numbers(), ["INV-2027-0002", "NULL", "INV-2027-0001"]);
        assert_eq!(site.audit("invoice"), [""; 0]);
    }

    fn a_condition_may_name_its_table(site) {
        site.invoices("condition = \"invoice.status = 'posted'\"");
        site.run("INSERT INTO invoice (status) VALUES ('draft'), ('posted')");
        assert_eq!(site.serials(), [0, 1]);
    }

    #[needs(postgres)]
    fn a_condition_means_the_same_under_any_settings(site) {
        site.create_invoices();
        site.run(&format!(
            "CREATE SCHEMA billing; ALTER DATABASE {0} SET search_path = billing, public; ALTER DATABASE {0} SET datestyle = 'SQL, DMY';
             CREATE FUNCTION billing.is_final(text) RETURNS boolean IMMUTABLE LANGUAGE sql AS $$SELECT $1 <> 'draft'$$",
            site.postgres_database().0.name(),
        ));
        site.apply(&invoices_with("", r#"condition = "is_final(status) AND issued >= '2027-02-01' AND status <> '\\'""#));
        site.run("SET search_path = public; SET datestyle = 'ISO, MDY'; SET standard_conforming_strings = off");
        site.run("INSERT INTO invoice (issued) VALUES ('2027-01-31'), ('2027-02-01')");
        assert_eq!(site.serials(), [0, 1]);
    }

    fn a_bulk_load_numbers_every_row_in_order(site) {
        site.invoices("");
        site.load("invoice (tenant)", &"1\n2\n".repeat(2500));
        assert_eq!(site.serials(), Vec::from_iter((2..5002).map(|it| it / 2)));
        assert_eq!(site.invoice(), "INV-2027-2501");
    }

    fn the_tables_own_triggers_run_first(site) {
        site.create_invoices();
        site.run(site.pick(
            "CREATE FUNCTION prepare() RETURNS trigger LANGUAGE plpgsql AS
               $$BEGIN NEW.tenant := 7; RETURN CASE WHEN NEW.status <> 'skip' THEN NEW END; END$$;
             CREATE TRIGGER set_tenant BEFORE INSERT ON invoice FOR EACH ROW EXECUTE FUNCTION prepare()",
            "CREATE TRIGGER set_tenant BEFORE INSERT ON invoice FOR EACH ROW SET NEW.tenant = 7",
        ));
        site.apply(INVOICES);
        site.run(site.pick("INSERT INTO invoice (status) VALUES ('skip'), ('posted')", INSERT));
        assert_eq!(site.counters(), ["invoice:7:2027 1"]);
    }

    fn a_series_with_a_condition_is_tried_before_the_one_without(site) {
        site.invoices("");
        let insert = "INSERT INTO invoice (status) VALUES ('credit'), ('posted')";
        for credit in [CREDIT, &CREDIT.replace("= 'credit'", "IN ('credit', 'refund')")] {
            site.apply(&format!("{INVOICES}{credit}"));
            site.run(insert);
        }
        site.serialno.apply_with(format!("{INVOICES}{}", CREDIT.split("attach").next().unwrap()), &["--prune"]).ok();
        site.run(insert);
        assert_eq!(
            site.numbers(),
            ["CN-2027-1", "INV-2027-0001", "CN-2027-2", "INV-2027-0002", "INV-2027-0003", "INV-2027-0004"],
        );
    }

    fn two_series_share_a_column_only_if_their_numbers_differ(site) {
        site.invoices("");
        site.refuses(&format!("{INVOICES}{}", CREDIT.replace("CN-{YYYY}-{n}", "INV-{YYYY}-{n:4}")), "the same number");
        let unconditional = CREDIT.replace(", condition = \"status = 'credit'\"", "");
        site.refuses(&format!("{INVOICES}{unconditional}"), "fills every row");
        site.apply(&format!("{INVOICES}{CREDIT}"));
        site.refuses(&format!("{INVOICES}{}", CREDIT.replace("CN-{YYYY}-{n}", "INV-{YYYY}-9{n:3}")), "the same number");
    }

    fn a_number_that_outgrows_its_column_is_never_cut(site) {
        site.run("CREATE TABLE t (no CHAR(3)); INSERT INTO t VALUES ('A-9')");
        site.run(site.pick("SELECT", "SET sql_mode = ''"));
        site.apply("[series.a]\nformat = 'A-{n}'\nattach = [{ table = 't', column = 'no' }]");
        for insert in ["INSERT INTO t VALUES (NULL)", &site.ignoring("t VALUES (NULL)")] {
            site.refused(insert, "22001", "no");
        }
        assert_eq!((site.int("SELECT count(*) FROM t"), site.peek("a")), (1, Some(9)));
    }

    fn zero_in_an_integer_column_is_no_number_unless_the_series_can_issue_it(site) {
        site.run("CREATE TABLE t (id int, n int NOT NULL DEFAULT 0); CREATE TABLE z (id int, n int DEFAULT 0)");
        site.apply("[series.t]\nattach = [{ table = 't', column = 'n' }]");
        site.run("INSERT INTO t (id) VALUES (1); INSERT INTO t VALUES (2, 0); UPDATE t SET n = 0");
        assert_eq!(site.ints("SELECT n FROM t ORDER BY id"), [1, 2]);

        let from_zero = "[series.z]\nstart = 0\nattach = [{ table = 'z', column = 'n' }]";
        site.refuses(from_zero, "default");
        site.run("ALTER TABLE z ALTER n SET DEFAULT NULL");
        site.apply(from_zero);
        site.run("INSERT INTO z (id) VALUES (1), (2); UPDATE z SET id = id + 1");
        assert_eq!(site.ints("SELECT n FROM z ORDER BY id"), [0, 1]);
    }

    fn no_row_misses_its_number_while_an_attachment_changes(site) {
        site.invoices("");
        let insert = format!("BEGIN; {INSERT}; COMMIT; BEGIN; {INSERT}; ROLLBACK");
        let load = Load::start((0..4).map(|_| site.connect()), &insert);
        site.apply(&invoices_with("", POSTED));
        assert_eq!(site.audit("invoice"), [""; 0]);
        load.finish();
        assert_one_to(site.int("SELECT count(*) FROM invoice"), site.serials());
    }
}
