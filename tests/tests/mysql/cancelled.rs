//! Deploys onto a table whose triggers a cancelled statement has left half read in MariaDB's cache.

use serialno_tests::mysql::{Distribution, Server};
use serialno_tests::session::Failure;
use serialno_tests::site::{Site, invoices_with};
use serialno_tests::wait_until;

const DETACHED: &str = "[series.invoice]\nformat = 'INV-{YYYY}-{n:4}'\nreset = 'yearly'";
const OWN: [&str; 2] = ["last_one", "long_one"];
const ALL: [&str; 6] = ["insert", "inserted", OWN[0], OWN[1], "update", "updated"];

/// Runs `test` on an attached table that has two triggers of the user's, the first slow to read.
fn on_mariadb(test: impl Fn(&Site)) {
    for mariadb in Distribution::all().iter().filter(|it| it.is_mariadb()) {
        let site = Site::on_mysql(&Server::start(mariadb, &[]).database());
        site.create_invoices();
        site.connect().run(&format!(
            "CREATE TRIGGER long_one BEFORE INSERT ON invoice FOR EACH ROW BEGIN {} END;
             CREATE TRIGGER last_one AFTER DELETE ON invoice FOR EACH ROW SET @deleted = 1",
            "SET @seen = 1; ".repeat(3000)
        ));
        site.apply(&invoices_with("", ""));
        test(&site);
    }
}

/// Cancels a reader at later and later moments, until one is caught reading the first trigger.
/// A cancel that comes later loses only the triggers behind it, which may be none of ours.
fn spoil(site: &Site) {
    let (a, mut moments) = (site.connect(), (1..40).cycle());
    wait_until("a half-read trigger", || {
        let moment = f64::from(moments.next().unwrap()) / 2000.0;
        a.run("FLUSH TABLES");
        a.ask(&format!(
            "SET STATEMENT max_statement_time = {moment} FOR SELECT 1 FROM invoice"
        ));
        let tried = a.ask("BEGIN; INSERT INTO invoice (status) VALUES ('draft')");
        a.run("ROLLBACK");
        (tried.result).is_err_and(|it| it.message().contains("Trigger 'long_one' has an error"))
    });
}

fn triggers(site: &Site) -> Vec<String> {
    site.connect().texts(
        "SELECT SUBSTRING_INDEX(trigger_name, IF(trigger_name LIKE 'serialno%', '_', ' '), -1)
         FROM information_schema.triggers WHERE trigger_schema = DATABASE() ORDER BY 1",
    )
}

#[test]
#[cfg_attr(not(has_mariadb), ignore = "skipped: needs MariaDB")]
fn detaching_keeps_the_users_triggers() {
    on_mariadb(|site| {
        spoil(site);
        site.serialno.apply_with(DETACHED, &["--prune"]).ok();
        assert_eq!(triggers(site), OWN);

        site.apply(&invoices_with("", ""));
        spoil(site);
        site.deploy_script(DETACHED, &["--prune"]);
        assert_eq!(triggers(site), OWN);
    });
}

#[test]
#[cfg_attr(not(has_mariadb), ignore = "skipped: needs MariaDB")]
fn replacing_keeps_every_trigger_and_mends_the_table() {
    on_mariadb(|site| {
        spoil(site);
        site.apply(&invoices_with("max = 9000", ""));
        assert_eq!(triggers(site), ALL);
        assert_eq!(site.invoice(), "INV-2027-0001");

        let script = site.deploy_script(&invoices_with("max = 9999", ""), &[]);
        spoil(site);
        site.script(&script);
        assert_eq!(triggers(site), ALL);
        assert_eq!(site.invoice(), "INV-2027-0002");
    });
}

#[test]
#[cfg_attr(not(has_mariadb), ignore = "skipped: needs MariaDB")]
fn triggers_that_went_with_one_of_the_users_are_reported_and_restored() {
    on_mariadb(|site| {
        spoil(site);
        site.run("DROP TRIGGER long_one");
        assert_eq!(site.check().len(), 1);
        site.apply(&invoices_with("", ""));
        assert_eq!(site.check(), [""; 0]);
        assert_eq!(site.invoice(), "INV-2027-0001");
    });
}
