//! `configure`: each scope's own prefix, time zone, fiscal year and next number.

use serialno_tests::site::{INVOICES, Part, Session, Site, fields};
use serialno_tests::{on_every_edition, wait_until};
use std::thread;

/// [`INVOICES`] with another format and reset, whose tenants have settings.
pub fn configurable(format: &str, reset: &str) -> String {
    let series =
        format!("format = '{format}'\nreset = '{reset}'\nconfigurable = true\nprefix = 'INV'");
    INVOICES.replace("format = 'INV-{YYYY}-{n:4}'\nreset = 'yearly'", &series)
}

pub fn prefixed() -> String {
    configurable("{prefix}-{n:4}", "never")
}

pub fn fiscal() -> String {
    configurable("{prefix}/{FY}/{n}", "yearly")
}

#[derive(Clone, Copy)]
pub enum Setting<'a> {
    Prefix(&'a str),
    Zone(&'a str),
    Month(i64),
    Next(i64),
}
use Setting::{Month, Next, Prefix, Zone};

/// The statement that configures a scope of `invoice`.
pub fn configure(session: &Session, scope: &str, settings: &[Setting]) -> String {
    let mut arguments = ["NULL"; 4].map(String::from);
    for setting in settings {
        match setting {
            Prefix(text) => arguments[0] = session.literal(text),
            Zone(text) => arguments[1] = session.literal(text),
            Month(month) => arguments[2] = month.to_string(),
            Next(next) => arguments[3] = next.to_string(),
        }
    }
    let routine = session.pick("SELECT serialno.configure", "CALL serialno_configure");
    format!(
        "{routine}('invoice', {}, {})",
        session.literal(scope),
        arguments.join(", ")
    )
}

#[track_caller]
pub fn set(session: &Session, scope: &str, settings: &[Setting]) {
    session.run(&configure(session, scope, settings));
}

pub fn next_number(scope: &str, at: &str) -> String {
    format!("SELECT next_number('invoice', '{scope}', '{at}')")
}

/// Each scope's choices as `SCOPE PREFIX ZONE MONTH`.
fn settings(site: &Site) -> Vec<String> {
    let rows = site.rows(&format!(
        "SELECT scope, prefix, time_zone, year_starts FROM {} WHERE series = 'invoice'
         AND (prefix IS NOT NULL OR time_zone IS NOT NULL OR year_starts IS NOT NULL) ORDER BY scope",
        site.pick("serialno.settings", "serialno_settings")
    ));
    rows.iter().map(|row| row.join(" ")).collect()
}

fn attached(site: &Site, file: &str) {
    site.create_invoices();
    site.apply(file);
}

fn unattached(site: &Site, file: &str) {
    site.apply(file.split("[[").next().unwrap());
}

on_every_edition! {
    fn each_tenant_has_its_own_prefix_and_counts_on_across_a_change(site) {
        site.in_each_way(|site, way| {
            let file = prefixed().replace("reset =", &format!("{}reset =", way.series()));
            attached(site, &(file + way.attachment()));
            let insert = "INSERT INTO invoice (tenant) VALUES (1), (2), (1)";
            site.run(insert);
            set(&site.connect(), "1", &[Prefix("AC")]);
            site.run(insert);
            set(site, "1", &[Prefix("ACME")]);
            site.invoice();
            let numbers = ["INV-0001", "INV-0001", "INV-0002", "AC-0003", "INV-0002", "AC-0004", "ACME-0005"];
            assert_eq!(site.numbers(), numbers);
            assert_eq!(site.audit("invoice"), [""; 0]);
            assert_eq!(site.check(), [""; 0]);
        });
    }

    fn what_is_not_passed_stays(site) {
        unattached(site, &fiscal());
        set(site, "a", &[Prefix("A"), Zone("+09:00")]);
        set(site, "a  ", &[Month(4)]);
        set(site, "b", &[Zone(" utc ")]);
        set(site, "", &[Prefix("")]);
        assert_eq!(settings(site), ["  NULL NULL", "a A +09:00 4", "b NULL UTC NULL"]);
        assert_eq!(site.text(&next_number("", "2027-01-02")), "/2027/1");
    }

    fn earlier_prefixes_are_read_and_those_of_others_are_not(site) {
        attached(site, &prefixed());
        for prefix in ["A", "B", "A", "C"] {
            set(site, "1", &[Prefix(prefix)]);
        }
        set(site, "2", &[Prefix("X")]);
        for (own, next) in [("X-0050", 1), ("c-0050", 2), ("INV-0010", 11), ("A-20", 21), ("B-0030", 31)] {
            site.run(&format!("INSERT INTO invoice (number) VALUES ('{own}')"));
            assert_eq!(site.invoice(), format!("C-{next:04}"));
        }
        site.allow_repeats();
        site.run("INSERT INTO invoice (number) VALUES ('A-0031')");
        assert!(site.audit("invoice").contains(&"invoice:1 repeat 31 31 2".to_owned()));
    }

    fn the_series_can_change_its_prefix_and_still_reads_the_old(site) {
        attached(site, INVOICES);
        site.invoice();
        let file = configurable("{prefix}-{YYYY}-{n:4}", "yearly");
        site.apply(&file);
        site.invoice();
        site.apply(&file.replace("prefix = 'INV'", "prefix = 'RE'"));
        site.invoice();
        site.run("INSERT INTO invoice (number) VALUES ('INV-2027-0004')");
        assert_eq!(site.invoice(), "RE-2027-0005");
        assert_eq!(site.audit("invoice"), [""; 0]);
    }

    fn rows_that_have_the_new_prefix_already_are_not_numbered_again(site) {
        attached(site, &prefixed());
        site.invoice();
        site.run("INSERT INTO invoice (number, tenant) VALUES ('OLD-0002', 1), ('OLD-0007', 2)");
        for tenant in ["1", "2"] {
            set(site, tenant, &[Prefix("OLD")]);
        }
        site.run("INSERT INTO invoice (tenant) VALUES (1), (2)");
        assert_eq!(site.numbers()[3..], ["OLD-0003", "OLD-0008"]);
    }

    fn a_prefix_stays_text(site) {
        site.run(site.pick(
            "CREATE TABLE invoice (id serial, number text, tenant int, issued date)",
            "CREATE TABLE invoice (id serial, number varchar(60) CHARSET utf8mb4, tenant int, issued date)",
        ));
        site.apply(&prefixed());
        let prefixes = ["O'B \"x\"", "100%", "_", "{n}{{", "\\", "$$ $1", "{{ 7 }}{% %}", "請求🧾", ".*", "a ", "; --", "~n"];
        for (tenant, prefix) in prefixes.into_iter().enumerate() {
            set(site, &tenant.to_string(), &[Prefix(prefix)]);
            let own = site.literal(&format!("{prefix}-0007"));
            site.run(&format!(
                "INSERT INTO invoice (number, tenant, issued) VALUES ({own}, {tenant}, '2027-01-02'),
                     ('a-0050', {tenant}, '2027-01-02'), ('1000-0050', {tenant}, '2027-01-02'), (NULL, {tenant}, '2027-01-02')"
            ));
            assert_eq!(site.numbers().pop(), Some(format!("{prefix}-0008")));
        }
        site.run(&format!("DELETE FROM {}", site.sequence()));
        site.serialno.ok(&["sync", "invoice"]);
        assert!(site.counters().iter().all(|it| it.ends_with(" 8")) && site.counters().len() == prefixes.len());
    }

    fn a_bad_setting_is_refused_and_changes_nothing(site) {
        unattached(site, &configurable("{prefix}{YYYY}-{n}", "yearly").replace("reset =", "max = 900\nstep = 2\nreset ="));
        set(site, "a", &[Prefix("A"), Next(11)]);
        let before = (settings(site), site.counters());
        let long = "x".repeat(33);
        for (bad, reason) in [
            (Prefix(&long), "longer than 32 characters"),
            (Prefix("A\n"), "control character"),
            (Prefix("A1"), "ends in a digit"),
            (Zone("Mars/Base"), "time zone"),
            (Zone("UTC+9"), "time zone"),
            (Zone("+15:00"), "time zone"),
            (Zone("SYSTEM"), "time zone"),
            (Zone(""), "time zone"),
            (Month(4), "allows only year_starts 1"),
            (Month(13), "year_starts"),
            (Next(9), "below the counter"),
            (Next(14), "steps"),
            (Next(901), "above max 900"),
        ] {
            site.refused(&configure(site, "a", &[Prefix("B"), Next(21), bad]), "22023", reason);
            assert_eq!((settings(site), site.counters()), before);
        }
        site.fails(&configure(site, &"x".repeat(190), &[Prefix("B")]), "22001");
    }

    fn only_a_configurable_series_has_settings(site) {
        site.fails(&configure(site, "a", &[Next(5)]), "22023");
        unattached(site, INVOICES);
        site.refused(&configure(site, "a", &[Next(5)]), "22023", "not configurable");
        unattached(site, &configurable("INV-{YYYY}-{n:4}", "yearly"));
        site.refused(&configure(site, "a", &[Prefix("A")]), "22023", "no {prefix}");
        set(site, "a", &[Next(5)]);
    }

    fn next_moves_the_present_period_alone_and_voids_what_it_passes(site) {
        attached(site, &fiscal());
        let year = site.int(site.pick(
            "SELECT extract(year FROM now() AT TIME ZONE 'UTC')::int", "SELECT YEAR(UTC_DATE())"));
        let insert = |year| site.run(&format!("INSERT INTO invoice (issued) VALUES ('{year}-06-01')"));
        insert(year);
        set(site, "1", &[Next(418)]);
        set(site, "1", &[Next(418)]);
        [year, year + 1, year - 1].into_iter().for_each(insert);
        let expected = [(year, 1), (year, 418), (year + 1, 1), (year - 1, 1)];
        assert_eq!(site.numbers(), expected.map(|(year, n)| format!("INV/{year}/{n}")));
        assert_eq!(site.audit("invoice"), [format!("invoice:1:{year} void 2 417 416")]);
        let report = site.serialno.ok(&["audit", "invoice", "--json"]);
        assert_eq!(fields(&report, &["reason"]), ["passed over by configure"]);
    }

    fn next_is_exact_in_concurrent_mode_too(site) {
        unattached(site, &prefixed().replace("reset =", "mode = 'concurrent'\nreset ="));
        let take = || site.text(&next_number("a", "2027-01-02"));
        assert_eq!(take(), "INV-0001");
        for next in [2, 5, 5000] {
            set(site, "a", &[Next(next)]);
            assert_eq!(take(), format!("INV-{next:04}"));
            site.refused(&configure(site, "a", &[Next(next)]), "22023", "below the counter");
        }
    }

    fn a_rollback_undoes_it(site) {
        unattached(site, &prefixed());
        site.run("BEGIN");
        set(site, "a", &[Prefix("A"), Next(7)]);
        assert_eq!(site.text(&next_number("a", "2027-01-02")), "A-0007");
        site.run("ROLLBACK");
        assert_eq!(site.text(&next_number("a", "2027-01-02")), "INV-0001");
    }

    fn a_tenants_zone_and_year_pick_its_period(site) {
        site.run(&format!(
            "CREATE TABLE invoice (id serial, number varchar(20), tenant int, issued {}); {}",
            site.pick("timestamptz", "timestamp NULL"),
            site.pick("SET TimeZone = 'UTC'", "SET time_zone = '+00:00'"),
        ));
        site.apply(&fiscal());
        set(site, "1", &[Zone("+05:30"), Month(4)]);
        set(site, "2", &[Month(4)]);
        site.run("INSERT INTO invoice (tenant, issued)
                  VALUES (1, '2027-03-31 19:00'), (2, '2027-03-31 19:00'), (3, '2027-03-31 19:00'), (1, '2028-02-01')");
        assert_eq!(site.numbers(), ["INV/2027/1", "INV/2026/1", "INV/2027/1", "INV/2027/2"]);
        assert_eq!(site.text(&next_number("1", "2027-03-31 18:29:59Z")), "INV/2026/1");
        assert_eq!(site.text(&next_number("1", "2026-03-31 18:30:00Z")), "INV/2026/2");
        site.run("UPDATE invoice SET issued = '2028-03-01' WHERE id = 1");
        site.fails("UPDATE invoice SET issued = '2028-03-31 19:00' WHERE id = 1", "22023");
    }

    fn bare_numbers_are_audited_in_their_tenants_zone_and_year(site) {
        site.run(&format!(
            "CREATE TABLE invoice (id serial, number int, tenant int, issued {}); {}",
            site.pick("timestamptz", "timestamp NULL"),
            site.pick("SET TimeZone = 'UTC'", "SET time_zone = '+00:00'"),
        ));
        site.apply(&configurable("", "yearly"));
        set(site, "1", &[Zone("+05:30"), Month(4)]);
        site.run("INSERT INTO invoice (tenant, issued) VALUES (1, '2027-03-31 18:00'), (1, '2027-03-31 19:00'), (1, '2028-01-05')");
        assert_eq!(site.numbers(), ["1", "1", "2"]);
        assert_eq!(site.audit("invoice"), [""; 0]);
        site.run(&format!("DELETE FROM {}", site.sequence()));
        site.serialno.ok(&["sync", "invoice"]);
        assert_eq!(site.counters(), ["invoice:1:2026 1", "invoice:1:2027 2"]);
    }

    fn the_year_is_fixed_by_the_first_number(site) {
        unattached(site, &fiscal());
        set(site, "a", &[Month(7)]);
        set(site, "a", &[Month(4)]);
        for scope in ["a", "b:c"] {
            site.run(&next_number(scope, "2027-01-02"));
        }
        site.refused(&configure(site, "a", &[Month(1)]), "22023", "cannot change");
        set(site, "a", &[Month(4), Zone("+01:00")]);
        set(site, "b", &[Month(4)]);
        set(site, "", &[Month(4)]);
    }

    fn a_change_of_year_and_a_first_number_do_not_cross(site) {
        unattached(site, &fiscal());
        let other = site.connect();
        site.run("BEGIN");
        site.run(&next_number("a", "2027-01-02"));
        let change = other.start_blocked(&configure(site, "a", &[Month(4)]));
        site.run("COMMIT");
        change.finish().refused("22023", "cannot change");

        site.run("BEGIN");
        set(site, "b", &[Month(4)]);
        let first = other.start_blocked(&next_number("b", "2027-01-02"));
        site.run("COMMIT");
        assert_eq!(first.finish().text(), "INV/2026/1");
    }

    fn a_caller_that_waited_for_next_gets_the_new_prefix_too(site) {
        unattached(site, &prefixed());
        let other = site.connect();
        other.run(&next_number("a", "2027-01-02"));
        site.run("BEGIN");
        set(site, "a", &[Prefix("A"), Next(418)]);
        let call = other.start_blocked(&next_number("a", "2027-01-02"));
        site.run("COMMIT");
        assert_eq!(call.finish().text(), "A-0418");
    }

    #[needs(mysql)]
    fn the_command_tries_again_where_it_loses_a_deadlock(site) {
        site.apply("[series.invoice]\nformat = '{prefix}-{n}'\nconfigurable = true\nprefix = 'A'");
        let (serialno, caller) = (&site.serialno, site.connect());
        caller.run("CREATE TABLE ballast (i int); SELECT next_sequence('invoice:a')");
        // InnoDB rolls back whoever has written less.
        caller.run("BEGIN; INSERT INTO ballast SELECT i FROM serialno_integers; SELECT next_sequence('invoice:a')");
        thread::scope(|scope| {
            scope.spawn(|| serialno.ok(&["configure", "invoice", "a", "--prefix", "B", "--next", "50"]));
            wait_until("the command to wait", || site.someone_waits());
            assert_eq!(caller.text(&next_number("a", "2027-01-02")), "A-3");
            caller.run("COMMIT");
        });
        assert_eq!(caller.text(&next_number("a", "2027-01-02")), "B-50");
    }

    fn two_changes_of_one_prefix_are_both_remembered(site) {
        attached(site, &prefixed());
        site.run("BEGIN");
        set(site, "1", &[Prefix("A")]);
        let second = site.connect().start_blocked(&configure(site, "1", &[Prefix("B")]));
        site.run("COMMIT");
        second.finish().rows();
        site.run("INSERT INTO invoice (number) VALUES ('A-0004')");
        assert_eq!(site.invoice(), "B-0005");
    }

    fn it_waits_for_no_other_tenant(site) {
        attached(site, &fiscal());
        // MySQL 5.7.20 locks the gap before a counter, and the key of tenant 50 comes before that of 5.
        let is_mysql5 = !site.is_postgres() && site.text("SELECT VERSION()").starts_with("5.7");
        let many: Vec<String> = (if is_mysql5 { 10..=49 } else { 1..=40 }).map(|tenant| format!("({tenant})")).collect();
        let insert = format!("INSERT INTO invoice (tenant) VALUES {}", many.join(", "));
        site.run(&insert);
        let (busy, changing) = (site.connect(), site.connect());
        busy.run(&format!("BEGIN; {insert}"));
        changing.run("BEGIN");
        set(&changing, "50", &[Prefix("A"), Month(4), Next(9)]);
        set(site, "51", &[Prefix("B"), Month(7), Next(9)]);
        site.run("INSERT INTO invoice (tenant) VALUES (52)");
        busy.run(&format!("{insert}; COMMIT"));
        changing.run("COMMIT");
    }

    fn a_new_definition_must_suit_the_settings_in_use(site) {
        let refuses = |file: String, reason| site.refuses(file.split("[[").next().unwrap(), reason);
        unattached(site, &fiscal());
        set(site, "a", &[Prefix("A1"), Month(4)]);
        refuses(configurable("{prefix}/{YYYY}/{n}", "yearly"), "starts in month 4");
        refuses(configurable("{prefix}{FY}/{n}", "yearly"), "\"A1\"");
        refuses(fiscal().replace("configurable = true", ""), "must stay configurable");
        unattached(site, &configurable("{prefix}-{FY_END}-{n}", "yearly"));
    }

    fn only_formats_that_are_safe_for_any_prefix_are_allowed(site) {
        site.create_invoices();
        site.refuses(&configurable("X{prefix}-{n}", "never"), "must come first");
        site.refuses(&configurable("{prefix}-{scope}-{n}", "never"), "excludes");
        site.refuses(&configurable("{prefix}{n}", "never").replace("'INV'", "'A1'"), "ends in a digit");
        let credit = |format: &str| format!(
            "[series.credit]\nformat = '{format}'\n[[series.credit.attach]]\ntable = 'invoice'\ncolumn = 'number'\n\
             scope_column = 'tenant'\ncondition = \"status = 'credit'\"\n");
        site.refuses(&(prefixed() + &credit("CN-{n}")), "could put the same number");
        site.apply(&(prefixed() + &credit("CN/{n}")));
    }

    fn a_unique_index_on_the_number_alone_is_refused(site) {
        site.create_invoices();
        site.run("CREATE UNIQUE INDEX alone ON invoice (number)");
        site.refuses(&prefixed(), "covers the number alone");
    }

    fn forgetting_a_scope_removes_its_settings(site) {
        unattached(site, &fiscal());
        for scope in ["a", "b"] {
            set(site, scope, &[Prefix("X"), Month(4), Next(5)]);
        }
        site.serialno.ok(&["forget-scope", "invoice", "a"]);
        assert_eq!(settings(site), ["b X NULL 4"]);
        assert_eq!(site.text(&next_number("a", "2027-01-02")), "INV/2027/1");
    }

    fn a_dump_and_a_copy_carry_the_settings(site) {
        attached(site, &fiscal());
        set(site, "1", &[Prefix("A"), Zone("+09:00"), Month(4)]);
        site.invoice();
        set(site, "1", &[Prefix("B")]);
        let restored = Site::empty(site.edition);
        restored.script(&site.dump(Part::Everything));
        assert_eq!(restored.invoice(), "B/2026/2");
        assert_eq!(restored.audit("invoice"), [""; 0]);

        let copy = site.another();
        site.serialno.ok(&["copy", "--from", &site.url, "--to", &copy.url]);
        assert_eq!(settings(&copy), ["1 B +09:00 4"]);
        attached(&copy, &fiscal());
        copy.run("INSERT INTO invoice (number) VALUES ('A/2026/6')");
        assert_eq!(copy.invoice(), "B/2026/7");
    }
}
