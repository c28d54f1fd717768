//! Standbys and logical replication.

use crate::{CONCURRENT, assert_sound, fill_lanes};
use serialno_tests::manual::Page;
use serialno_tests::pg::Server;
use serialno_tests::site::{Edition, INSERT, Site, invoices_with};

fn shop(server: &Server) -> (Site, String) {
    let site = Site::on_postgres(Edition::Hosted, server);
    site.serialno.ok(&["migrate"]);
    site.create_invoices();
    let file = format!(
        "{CONCURRENT}{}",
        invoices_with("configurable = true", "chronological = true")
    );
    site.apply(&file);
    (site, file)
}

#[test]
fn a_standby_shows_the_ceiling_and_goes_on_above_it() {
    let primary = Server::start_hosted(&["fsync = off"]);
    let (site, _) = shop(&primary);
    let standby = primary.standby(&[]);
    fill_lanes(&site);
    assert_eq!(site.next("c"), 202);
    standby.catch_up_with(&primary);

    let session = site.postgres_database().0.on(&standby).connect();
    let looks =
        "SELECT serialno.peek('c'), serialno.preview('c'), (SELECT last FROM serialno.counters)";
    assert_eq!(session.ints(looks), [401, 402, 401]);
    session.refused("SELECT next_sequence('c')", "25006", "read-only");
    standby.promote();
    assert_eq!(session.next("c"), 402);
}

#[test]
fn a_subscriber_goes_on_with_every_counter_definition_and_setting() {
    let settings = [
        "wal_level = logical",
        "fsync = off",
        "wal_retrieve_retry_interval = 50ms",
    ];
    let (publisher, subscriber) = (
        Server::start_hosted(&settings),
        Server::start_hosted(&settings),
    );
    let ((site, file), (copy, _)) = (shop(&publisher), shop(&subscriber));
    let (a, b) = (
        site.postgres_database().0,
        copy.postgres_database().0.connect(),
    );
    let page = Page::read("docs/hosted.md").section("Dumps and replicas");
    let [publish, clear] = page.blocks("sql")[..] else {
        panic!("two examples");
    };
    site.run(&format!(
        "{publish} ALTER PUBLICATION numbers ADD TABLE invoice"
    ));
    copy.run(clear);
    b.run(&format!(
        "CREATE SUBSCRIPTION shop CONNECTION '{}' PUBLICATION numbers",
        a.url()
    ));
    b.wait_until("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");

    site.run(&format!(
        "{INSERT}; SELECT serialno.configure('invoice', 1, time_zone => '+09:00')"
    ));
    site.apply(&file.replace("INV-", "RE-"));
    fill_lanes(&site);
    site.run(&format!(
        "{INSERT}; {INSERT}; SELECT next_sequence('c'), next_sequence('last')"
    ));
    b.wait_until("SELECT serialno.peek('last') = 1");
    b.run("DROP SUBSCRIPTION shop");
    copy.run("ALTER TABLE invoice ALTER id RESTART 100");

    assert_eq!(
        (copy.counters(), copy.numbers()),
        (site.counters(), site.numbers())
    );
    assert_eq!(copy.next("c"), 402);
    copy.refused(INSERT, "55000", "invoice");
    copy.serialno.ok(&["migrate"]);
    assert_sound(&copy);
    assert_eq!(copy.invoice(), "RE-2027-0004");
    assert_eq!(
        copy.text("SELECT time_zone FROM serialno.settings"),
        "+09:00"
    );
}
