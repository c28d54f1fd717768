//! `preview`: the next number, before anybody takes it.

use crate::tenants::Setting::{Month, Next, Prefix};
use crate::tenants::{fiscal, next_number, prefixed, set};
use serialno_tests::on_every_edition;
use serialno_tests::site::{INSERT, INVOICES, Session};

pub fn preview(session: &Session, scope: &str, at: &str) -> String {
    let function = session.pick("serialno.preview", "serialno_preview");
    format!("SELECT {function}('invoice', '{scope}', '{at}')")
}

/// Asserts that two previews and then the real call all give `expected`.
#[track_caller]
fn foretells(session: &Session, scope: &str, at: &str, expected: &str) {
    let preview = preview(session, scope, at);
    let calls = [&preview, &preview, &next_number(scope, at)];
    assert_eq!(calls.map(|call| session.text(call)), [expected; 3]);
}

on_every_edition! {
    fn it_is_the_next_real_number(site) {
        site.in_each_way(|site, way| {
            site.create_invoices();
            site.run("INSERT INTO invoice (number, tenant) VALUES ('INV-2027-0041', 1)");
            site.apply(&way.invoices(""));
            foretells(site, "1", "2027-01-02", "INV-2027-0042");
            foretells(site, "1", "2027-01-02", "INV-2027-0043");
            foretells(site, "1", "2028-01-02", "INV-2028-0001");
            foretells(site, "2", "2027-01-02", "INV-2027-0001");
            let expected = site.text(&preview(site, "1", "2027-01-02"));
            assert_eq!(site.invoice(), expected);
        });
    }

    fn it_follows_configure(site) {
        site.create_invoices();
        site.apply(&prefixed());
        set(site, "1", &[Prefix("A"), Next(418)]);
        foretells(site, "1", "2027-01-02", "A-0418");
        set(&site.connect(), "1", &[Prefix("B")]);
        foretells(site, "1", "2027-01-02", "B-0419");
        assert_eq!(site.serialno.ok(&["preview", "invoice", "--scope", "1"]).trim(), "B-0420");
    }

    fn it_follows_steps_laps_and_the_end(site) {
        let series = "[series.invoice]\nstart = 5\nstep = 10\nmax = 20\n";
        site.apply(series);
        foretells(site, "", "2027-01-02", "5");
        foretells(site, "", "2027-01-02", "15");
        site.fails(&preview(site, "", "2027-01-02"), "2200H");
        site.apply(&format!("{series}cycle = true"));
        foretells(site, "", "2027-01-02", "5");
    }

    fn it_takes_nothing_and_waits_for_nobody(site) {
        site.create_invoices();
        site.apply(&fiscal());
        site.invoice();
        let (other, counters) = (site.connect(), site.counters());
        other.run(&format!("BEGIN; {INSERT}"));
        set(&other, "2", &[Prefix("A"), Month(4)]);
        site.run("START TRANSACTION READ ONLY");
        assert_eq!(site.text(&preview(site, "1", "2027-01-02")), "INV/2027/2");
        assert_eq!(site.text(&preview(site, "2", "2027-01-02")), "INV/2027/1");
        site.run("COMMIT");
        assert_eq!(other.text(&preview(site, "1", "2027-01-02")), "INV/2027/3");
        other.run("ROLLBACK");
        assert_eq!(site.counters(), counters);
    }

    fn it_refuses_what_next_number_would(site) {
        site.fails(&preview(site, "1", "2027-01-02"), "22023");
        site.create_invoices();
        site.apply(INVOICES);
        site.fails(&preview(site, "1", "2027-02-30"), "22023");
        site.fails(&preview(site, &"x".repeat(190), "2027-01-02"), "22001");
    }
}
