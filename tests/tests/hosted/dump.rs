//! Dumps, restored under another owner.

use crate::{CONCURRENT, assert_sound, fill_lanes, site};
use serialno_tests::site::{Edition, INSERT, INVOICES, Part, Site};

#[test]
fn counters_rights_and_deploys_go_on_and_lanes_stay_behind() {
    let site = site();
    let file = format!("{CONCURRENT}{INVOICES}");
    site.create_invoices();
    site.apply(&file);
    fill_lanes(&site);
    let app = site.postgres_database().0.role("app");
    site.run(&format!("{INSERT}; SELECT serialno.grant_usage('{app}')"));

    let copy = Site::empty(Edition::Hosted);
    copy.script(&site.dump(Part::Everything));
    assert_sound(&copy);
    assert_eq!(site.next("c"), 202);
    assert_eq!(copy.postgres_database().0.connect_as(&app).next("c"), 402);
    copy.apply(&file.replace("INV-", "RE-"));
    assert_eq!(copy.invoice(), "RE-2027-0002");
}

#[test]
fn data_alone_counts_by_its_own_series_and_prints_after_migrate() {
    let site = site();
    site.apply("[series.a]\nformat = 'A{n}'");
    site.run("SELECT serialno.advance('a', 999999)");
    let copy = site.another();
    copy.script(&site.dump(Part::Data));
    assert_eq!(copy.next("a"), 1_000_000);
    copy.refused("SELECT next_number('a')", "55000", "\"a\"");
    copy.serialno.ok(&["migrate"]);
    assert_eq!(copy.text("SELECT next_number('a')"), "A1000001");
}
