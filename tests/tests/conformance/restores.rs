//! Dumps of attached tables, and connections that look like a restore.

use crate::chronological::{CHRONOLOGICAL, dated};
use serialno_tests::on_every_edition;
use serialno_tests::process::{Scratch, run};
use serialno_tests::site::{INSERT, INVOICES, POSTED, Part, Site, Way};

fn file(way: Way) -> String {
    way.invoices(&format!("{POSTED}{CHRONOLOGICAL}own_numbers = 'refuse'"))
}

/// Rows of every kind: an old one without a number, numbered ones, a draft, and one that is void.
fn keep_books(site: &Site, way: Way) {
    site.create_invoices();
    site.run(INSERT);
    site.apply(&file(way));
    site.run("INSERT INTO invoice (tenant, status) VALUES (1, 'posted'), (1, 'posted'), (2, 'posted'), (1, 'draft')");
    site.run("DELETE FROM invoice WHERE id = 3");
    site.serialno
        .ok(&["void", "invoice:1:2027", "2", "2", "--reason", "torn"]);
}

#[track_caller]
fn assert_goes_on(copy: &Site, original: &Site, way: Way) {
    let contents = |site: &Site| {
        (
            site.rows("SELECT * FROM invoice ORDER BY id"),
            site.counters(),
            site.audit("invoice"),
            site.check(),
        )
    };
    assert_eq!(contents(copy), contents(original));
    copy.refused(&dated("2027-01-01"), "22023", "cannot follow");
    assert_eq!(copy.invoice(), "INV-2027-0003");
    assert_eq!(copy.apply(&file(way)), "up to date\n");
}

on_every_edition! {
    fn a_dump_restores_every_row_and_counter_as_it_was(site) {
        site.in_each_gapless_way(|site, way| {
            keep_books(site, way);
            for part in [Part::Everything, Part::Inserts] {
                let copy = Site::empty(site.edition);
                copy.script(&site.dump(part));
                assert_goes_on(&copy, site, way);
            }
        });
    }

    #[needs(postgres)]
    fn a_custom_dump_restores_in_one_job_or_several(site) {
        site.in_each_gapless_way(|site, way| {
            keep_books(site, way);
            let (directory, (db, owner)) = (Scratch::new("dump"), site.postgres_database());
            run(db.command("pg_dump").args(["-U", owner, "-Fc", "-f"]).arg(directory.join("dump")));
            for jobs in ["-j1", "-j4"] {
                let copy = Site::empty(site.edition);
                let (db, owner) = copy.postgres_database();
                run(db.command("pg_restore").args(["-U", owner, "--no-owner", jobs, "-d", db.name()]).arg(directory.join("dump")));
                assert_goes_on(&copy, site, way);
            }
        });
    }

    fn data_alone_is_restored_under_the_setting_and_never_wrongly_without_it(site) {
        site.in_each_gapless_way(|site, way| {
            keep_books(site, way);
            let (schema, data) = (site.dump(Part::Schema), site.dump(Part::Data));
            for setting in [site.pick("SET serialno.restoring = on;", "SET @serialno_restoring = 1;"), ""] {
                let copy = Site::empty(site.edition);
                copy.script(&schema);
                let ran = copy.try_script(&format!("{setting}\n{data}"));
                if ran.code == Some(0) {
                    assert_goes_on(&copy, site, way);
                } else {
                    assert!(setting.is_empty() && ran.stderr.contains("restoring"), "{}", ran.stderr);
                }
            }
        });
    }

    fn an_insert_after_a_dumps_script_on_the_same_connection_is_numbered(site) {
        site.in_each_gapless_way(|site, way| {
            keep_books(site, way);
            let (copy, table) = (Site::empty(site.edition), site.pick("public.invoice", "invoice"));
            copy.script(&format!("{}\nINSERT INTO {table} (tenant) VALUES (1);", site.dump(Part::Everything)));
            assert_eq!(copy.serials(), [0, 1, 1, 0, 3]);
        });
    }

    fn the_settings_of_a_restore_do_not_keep_a_row_from_its_number(site) {
        site.invoices("");
        site.connect().run(site.pick(
            "SET search_path = ''; SET check_function_bodies = off; SET row_security = off; SET xmloption = content;
             SET client_min_messages = warning; INSERT INTO public.invoice DEFAULT VALUES",
            "SET unique_checks = 0, foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO', sql_notes = 0, time_zone = '+00:00';
             INSERT INTO invoice () VALUES ()",
        ));
        assert_eq!(site.serials(), [1]);
    }

    fn a_schema_alone_is_a_finding_stores_no_silent_null_and_is_mended_by_a_deploy(site) {
        site.invoices("");
        site.run(INSERT);
        let copy = Site::empty(site.edition);
        copy.script(&site.dump(Part::Schema));
        assert!(copy.check().contains(&"invoice.number trigger".into()), "{:?}", copy.check());
        let stored = copy.ask(INSERT).result.is_ok();
        assert_eq!(copy.serials(), Vec::from_iter(stored.then_some(1)));
        copy.serialno.ok(&["migrate"]);
        copy.apply(INVOICES);
        copy.run(INSERT);
        assert_eq!(copy.serials(), Vec::from_iter(1..=1 + i64::from(stored)));
        assert_eq!(copy.check(), [""; 0]);
    }
}
