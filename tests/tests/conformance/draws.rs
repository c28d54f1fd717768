//! Numbers that are drawn while a row is being written, and triggers that have lost their partner.

use serialno_tests::site::{Edition, INSERT, INVOICES, Site};
use serialno_tests::{assert_distinct, on_every_edition};

const ROWS: [&str; 3] = [
    INSERT,
    "INSERT INTO invoice (tenant) VALUES (1), (1), (1)",
    INSERT,
];

/// Creates a trigger that draws from the invoices' counter. Its name, or its age on MySQL, decides when it fires.
fn draw_in_trigger(site: &Site, name: &str, moment: &str) {
    let draw = "INSERT INTO drawn VALUES (next_sequence('invoice:1:2027'))";
    let head = format!("CREATE TRIGGER {name} {moment} INSERT ON invoice FOR EACH ROW");
    site.run(&site.pick(
        format!(
            "CREATE OR REPLACE FUNCTION draw() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {draw}; RETURN NEW; END$$;
             {head} EXECUTE FUNCTION draw()"
        ),
        format!("{head} {draw}"),
    ));
}

/// Creates a trigger that fires after those of the attachment, and sets the number to `value`.
fn write_in_later_trigger(site: &Site, value: &str) {
    let head = "CREATE TRIGGER zzz BEFORE INSERT ON invoice FOR EACH ROW";
    site.run(&site.pick(
        format!(
            "CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.number := {value}; RETURN NEW; END$$;
             {head} EXECUTE FUNCTION late()"
        ),
        format!("{head} SET NEW.number = {value}"),
    ));
}

/// Adds rows, which may be refused, and asserts that all that is stored is numbered and distinct.
#[track_caller]
fn assert_no_repeat(site: &Site) -> Vec<i64> {
    for insert in ROWS {
        let answer = site.ask(insert);
        assert!(
            answer.result.is_ok() || answer.sqlstate() == Some("22023"),
            "{answer:?}"
        );
    }
    let mut numbers = [site.serials(), site.ints("SELECT n FROM drawn")].concat();
    numbers.push(site.next("invoice:1:2027"));
    let numbers = assert_distinct(numbers);
    assert!(numbers[0] > 0, "a row has no number");
    numbers
}

/// Drops or disables the triggers that follow a stored row.
fn stop_confirming(site: &Site) {
    let confirming = site.texts(site.pick(
        "SELECT format('ALTER TABLE invoice DISABLE TRIGGER %I', tgname) FROM pg_trigger
         WHERE tgrelid = 'invoice'::regclass AND tgtype & 2 = 0",
        "SELECT CONCAT('DROP TRIGGER `', trigger_name, '`') FROM information_schema.triggers
         WHERE event_object_schema = DATABASE() AND action_timing = 'AFTER'",
    ));
    assert!(!confirming.is_empty(), "no confirming trigger");
    confirming.iter().for_each(|sql| site.run(sql));
}

fn create_tables(site: &Site) {
    site.create_invoices();
    site.allow_repeats();
    site.run("CREATE TABLE drawn (n bigint)");
}

on_every_edition! {
    fn a_trigger_that_draws_before_the_proposal_gets_the_number_before(site) {
        create_tables(site);
        draw_in_trigger(site, "a_first", "BEFORE");
        site.apply(INVOICES);
        assert_eq!(assert_no_repeat(site), Vec::from_iter(1..=11));
    }

    fn a_trigger_that_draws_at_any_later_moment_causes_no_repeat(site) {
        site.in_each_way(|site, way| {
            create_tables(site);
            draw_in_trigger(site, "a_first", "AFTER");
            site.apply(&way.invoices(""));
            let mut name = "a_first";
            for (next, moment) in [("zzz_before", "BEFORE"), ("zzz_last", "AFTER")] {
                assert_no_repeat(site);
                site.run(&format!("DROP TRIGGER {name} {}", site.pick("ON invoice", "")));
                draw_in_trigger(site, next, moment);
                name = next;
            }
            assert_no_repeat(site);
        });
    }

    fn a_later_trigger_that_rewrites_every_number_causes_no_repeat(site) {
        create_tables(site);
        site.apply(INVOICES);
        write_in_later_trigger(site, "REPLACE(NEW.number, '2027', '2028')");
        site.apply(INVOICES);
        assert_no_repeat(site);
    }

    fn the_counter_follows_a_number_that_a_later_trigger_writes(site) {
        site.in_each_way(|site, way| {
            create_tables(site);
            site.apply(&way.invoices(""));
            write_in_later_trigger(site, "CASE NEW.status WHEN 'own' THEN 'INV-2027-5000' ELSE NEW.number END");
            let unfollowed = (site.edition == Edition::Hosted).then_some("invoice.number trigger");
            assert_eq!(site.check(), unfollowed.as_slice());
            site.apply(&way.invoices(""));
            site.run(INSERT);
            site.run("INSERT INTO invoice (status) VALUES ('own')");
            site.run(INSERT);
            assert_eq!(site.serials(), [1, 5000, 5001]);
        });
    }

    fn an_upsert_that_draws_a_number_stores_it_or_is_refused(site) {
        create_tables(site);
        site.run("INSERT INTO invoice (id) VALUES (100)");
        site.apply(INVOICES);
        let conflict = site.pick("ON CONFLICT (id) DO UPDATE SET", "ON DUPLICATE KEY UPDATE");
        let answer = site.ask(&format!(
            "INSERT INTO invoice (id) VALUES (100) {conflict} number = next_number('invoice', '1', '2027-01-02')"
        ));
        match answer.sqlstate() {
            Some(state) => assert_eq!((state, site.invoice()), ("22023", "INV-2027-0001".into())),
            None => assert_eq!(Some(site.serials()[0]), site.peek("invoice:1:2027")),
        }
    }

    #[needs(postgres)]
    fn an_insert_within_an_upsert_causes_no_repeat(site) {
        create_tables(site);
        site.run("INSERT INTO invoice (id) VALUES (100)");
        site.apply(INVOICES);
        site.run("CREATE FUNCTION add_two() RETURNS text LANGUAGE sql AS $$INSERT INTO invoice (tenant) VALUES (1), (1) RETURNING status$$");
        let upsert = site.upsert("invoice (id) VALUES (100)", &["number"]);
        for statement in [
            format!("WITH a AS (INSERT INTO invoice (tenant) VALUES (1) RETURNING status) {upsert}, status = (SELECT status FROM a)"),
            format!("{upsert}, status = add_two()"),
        ] {
            let answer = site.ask(&statement);
            assert!(answer.result.is_ok() || answer.sqlstate() == Some("22023"), "{answer:?}");
            assert_eq!(site.text("SELECT number FROM invoice WHERE id = 100"), "NULL");
        }
        site.invoice();
        assert_distinct(site.serials());
    }

    #[needs(extension)]
    fn a_statement_that_drops_the_triggers_still_numbers_its_row(site) {
        create_tables(site);
        site.apply(INVOICES);
        site.run(
            "CREATE FUNCTION sabotage() RETURNS int LANGUAGE plpgsql AS $$DECLARE it name; BEGIN
                 FOR it IN SELECT tgname FROM pg_trigger WHERE tgrelid = 'invoice'::regclass LOOP
                     EXECUTE format('DROP TRIGGER %I ON invoice', it);
                 END LOOP;
                 RETURN 1;
             END$$;
             INSERT INTO invoice (tenant) SELECT sabotage()",
        );
        assert_eq!((site.serials(), site.peek("invoice:1:2027")), (vec![1], Some(1)));
    }

    fn two_columns_on_one_series_get_distinct_numbers(site) {
        site.in_each_way(|site, way| {
            site.run("CREATE TABLE t (id int PRIMARY KEY, a int, b int)");
            let attach = |column| format!("[[series.s.attach]]\ntable = 't'\ncolumn = '{column}'\n{}", way.attachment());
            site.apply(&format!("[series.s]\n{}{}{}", way.series(), attach("a"), attach("b")));
            site.run("INSERT INTO t (id) VALUES (1), (2)");
            site.run(&site.ignoring("t (id) VALUES (2), (3)"));
            site.run("INSERT INTO t VALUES (4, NULL, 5000); INSERT INTO t VALUES (5, 6000, NULL); INSERT INTO t (id) VALUES (6)");
            let numbers = assert_distinct(site.ints("SELECT a, b FROM t"));
            assert!(numbers[11] > 6000, "{numbers:?}");
            if way.is_gapless() {
                assert_eq!(numbers[..6], [1, 2, 3, 4, 5, 6]);
            }
        });
    }

    fn a_proposing_trigger_without_its_confirming_one_causes_no_repeat(site) {
        create_tables(site);
        site.apply(INVOICES);
        site.run(INSERT);
        let other = site.connect();
        other.run(INSERT);
        stop_confirming(site);
        // Each has just seen its number confirmed.
        for session in [&other, &**site] {
            let answer = session.ask(INSERT);
            assert!(answer.result.is_ok() || answer.sqlstate() == Some("22023"), "{answer:?}");
            site.run("INSERT INTO drawn VALUES (next_sequence('invoice:1:2027'))");
        }
        assert_no_repeat(site);
        assert_eq!(site.check(), ["invoice.number trigger"]);
        site.apply(INVOICES);
        assert_eq!(site.check(), [""; 0]);
        let before = site.serials().len();
        assert_no_repeat(site);
        assert_eq!(site.serials().len(), before + 5);
    }

    fn without_its_confirming_trigger_a_unique_index_drops_no_row(site) {
        site.create_invoices();
        site.apply(INVOICES);
        stop_confirming(site);
        let insert = site.ignoring("invoice (tenant) VALUES (1), (1)");
        let answers = [site.connect().ask(&insert), site.connect().ask(&insert)];
        match answers.each_ref().map(|it| it.sqlstate()) {
            [None, None] => assert_eq!(site.serials(), [1, 2, 3, 4]),
            states => assert_eq!(states, [Some("22023"); 2]),
        }
    }
}
