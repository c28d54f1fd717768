//! Numbering at commit.

use serialno_tests::on_every_edition;
use serialno_tests::site::{AT_COMMIT, INSERT, INVOICES, POSTED};

on_every_edition! {
    #[needs(at_commit)]
    fn an_open_transaction_holds_nobody_up(site) {
        site.invoices(AT_COMMIT);
        site.run("BEGIN; INSERT INTO invoice (number) VALUES ('')");
        assert_eq!(site.numbers(), ["NULL"]);
        site.connect().run("INSERT INTO invoice (number) VALUES ('')");
        site.run("COMMIT");
        assert_eq!(site.serials(), [2, 1]);
        assert_eq!(
            site.text("UPDATE invoice SET number = NULL WHERE id = 1 RETURNING number"),
            "INV-2027-0002"
        );
    }

    #[needs(at_commit)]
    fn a_row_that_is_gone_by_the_commit_takes_no_number(site) {
        site.invoices(&format!("{AT_COMMIT}{POSTED}"));
        site.run(&format!("BEGIN; {INSERT}; ROLLBACK"));
        site.run(&format!(
            "BEGIN; {INSERT}; {INSERT}; {INSERT}; {INSERT};
             DELETE FROM invoice WHERE id = 2; UPDATE invoice SET status = 'draft' WHERE id = 3;
             SAVEPOINT s; {INSERT}; DELETE FROM invoice WHERE id = 4; ROLLBACK TO s;
             INSERT INTO invoice (id) VALUES (5) ON CONFLICT DO NOTHING;
             COMMIT"
        ));
        assert_eq!(site.serials(), [0, 1, 2]);
        assert_eq!(site.peek("invoice:1:2027"), Some(2));
    }

    #[needs(at_commit)]
    fn rows_are_numbered_in_order_of_arrival_and_as_they_are_at_the_commit(site) {
        site.invoices(AT_COMMIT);
        site.run(&format!(
            "BEGIN; {INSERT}; {INSERT}; {INSERT};
             UPDATE invoice SET status = 'paid' WHERE id = 1; UPDATE invoice SET issued = '2026-12-31' WHERE id = 2;
             SAVEPOINT s; UPDATE invoice SET tenant = 2 WHERE id = 3; ROLLBACK TO s; COMMIT"
        ));
        assert_eq!(
            site.numbers(),
            ["INV-2027-0001", "INV-2026-0001", "INV-2027-0002"]
        );
    }

    #[needs(at_commit)]
    fn set_constraints_numbers_at_once_and_a_rollback_to_a_savepoint_undoes_it(site) {
        site.invoices(AT_COMMIT);
        site.run(&format!(
            "BEGIN; {INSERT}; SAVEPOINT s; {INSERT}; SET CONSTRAINTS ALL IMMEDIATE"
        ));
        assert_eq!(site.serials(), [1, 2]);
        site.run("INSERT INTO invoice (tenant) VALUES (1), (1)");
        assert_eq!(site.serials(), [1, 2, 3, 4]);
        site.run("ROLLBACK TO s");
        assert_eq!(site.serials(), [0]);
        site.run(&format!("{INSERT}; COMMIT"));
        assert_eq!(site.serials(), [1, 2]);
    }

    #[needs(at_commit)]
    fn commits_in_a_procedure_number_their_own_rows(site) {
        site.invoices(AT_COMMIT);
        site.run(
            "DO $$BEGIN FOR i IN 1..4 LOOP
                   INSERT INTO invoice DEFAULT VALUES; IF i = 2 THEN ROLLBACK; ELSE COMMIT; END IF;
               END LOOP; END$$",
        );
        assert_eq!(site.serials(), [1, 2, 3]);
    }

    #[needs(at_commit)]
    fn counters_touched_in_opposite_orders_do_not_deadlock(site) {
        site.create_invoices();
        site.run("CREATE TABLE receipt (LIKE invoice INCLUDING ALL)");
        let receipt = INVOICES[INVOICES.find("[[").unwrap()..].replace("= 'invoice'", "= 'receipt'");
        site.apply(&format!("{INVOICES}{AT_COMMIT}{receipt}{AT_COMMIT}"));
        let (a, b) = (site.connect(), site.connect());
        a.run("BEGIN; INSERT INTO invoice (tenant) VALUES (1), (2); INSERT INTO receipt (tenant) VALUES (3)");
        b.run("BEGIN; INSERT INTO receipt (tenant) VALUES (3), (2); INSERT INTO invoice (tenant) VALUES (1)");
        // In the order of their rows, each would now hold what the other needs after the site.
        site.run("BEGIN; SELECT next_sequence('invoice:2:2027')");
        let commits = [a.start_blocked("COMMIT"), b.start_blocked("COMMIT")];
        site.run("ROLLBACK");
        commits
            .into_iter()
            .for_each(|commit| drop(commit.finish().rows()));
        assert_eq!(site.ints("SELECT last FROM serialno.counters"), [2, 2, 2]);
    }

    #[needs(at_commit)]
    fn a_posted_draft_does_not_deadlock_with_a_row_that_refers_to_it(site) {
        site.invoices(&format!("{AT_COMMIT}{POSTED}"));
        site.run("CREATE TABLE line (invoice int REFERENCES invoice); INSERT INTO invoice (status) VALUES ('draft')");
        let b = site.connect();
        b.run(&format!("BEGIN; INSERT INTO line VALUES (1); {INSERT}"));
        site.run("BEGIN; UPDATE invoice SET status = 'posted'");
        let commit = site.start_blocked("COMMIT");
        b.run("COMMIT");
        commit.finish().rows();
        assert_eq!(site.serials(), [2, 1]);
    }

    #[needs(at_commit)]
    fn two_columns_of_one_row_are_both_numbered(site) {
        site.create_invoices();
        site.run("ALTER TABLE invoice ADD entry bigint");
        site.apply(&format!("{INVOICES}{AT_COMMIT}[[series.journal.attach]]\ntable = 'invoice'\ncolumn = 'entry'\n{AT_COMMIT}"));
        site.run("INSERT INTO invoice (tenant) VALUES (2), (1), (2)");
        assert_eq!(site.serials(), [1, 1, 2]);
        assert_eq!(site.ints("SELECT entry FROM invoice ORDER BY id"), [1, 2, 3]);
        assert_eq!(site.peek("journal"), Some(3));
    }

    #[needs(at_commit)]
    fn a_commit_fails_rather_than_lose_a_number(site) {
        site.invoices(AT_COMMIT);
        for (count, answer) in (1..).zip(["NULL", "OLD"]) {
            site.run(&format!(
                "CREATE OR REPLACE FUNCTION frozen() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN {answer}; END$$;
                 CREATE TRIGGER frozen BEFORE UPDATE ON invoice FOR EACH ROW EXECUTE FUNCTION frozen()"
            ));
            site.refused(INSERT, "22023", "did not keep the number");
            site.run(&format!("DROP TRIGGER frozen ON invoice; {INSERT}"));
            assert_eq!(site.serials(), Vec::from_iter(1..=count));
        }
    }

    #[needs(at_commit)]
    fn an_upsert_that_writes_every_column_keeps_the_number(site) {
        site.invoices(AT_COMMIT);
        for _ in 0..2 {
            site.run("INSERT INTO invoice (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET number = EXCLUDED.number");
        }
        assert_eq!((site.serials(), site.peek("invoice:1:2027")), (vec![1], Some(1)));
    }
}
