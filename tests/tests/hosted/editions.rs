//! Choosing an edition, and moving from one to the other.

use crate::{CONCURRENT, assert_sound};
use serialno_tests::site::{Edition, INSERT, Site, invoices_with};

fn has_extension(site: &Site) -> bool {
    site.bool("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'serialno')")
}

#[test]
fn migrate_prefers_the_extension_and_keeps_what_is_there() {
    let (default, chosen) = (
        Site::empty(Edition::Extension),
        Site::empty(Edition::Extension),
    );
    assert!(default.serialno.ok(&["migrate"]).contains("extension"));
    assert!(
        chosen
            .serialno
            .ok(&["migrate", "--edition", "sql"])
            .contains("SQL edition")
    );
    chosen.serialno.ok(&["migrate"]);
    assert_eq!(
        (has_extension(&default), has_extension(&chosen)),
        (true, false)
    );

    let hosted = Site::empty(Edition::Hosted);
    hosted
        .serialno
        .run(&["migrate", "--edition", "extension"])
        .refused("extension's files");
}

#[test]
fn neither_is_installed_over_the_other_by_the_command_or_by_a_script() {
    let (extension, sql) = (
        Site::new(Edition::Extension),
        Site::empty(Edition::Extension),
    );
    let script = sql
        .serialno
        .ok(&["migrate", "--edition", "sql", "--dry-run"]);
    sql.script(&script);
    for (site, other) in [(&extension, "sql"), (&sql, "extension")] {
        site.serialno
            .run(&["migrate", "--edition", other])
            .refused("serialno copy");
    }
    assert!(
        extension
            .try_script(&script)
            .stderr
            .contains("serialno copy")
    );
    assert!(
        sql.try_script("CREATE EXTENSION serialno")
            .stderr
            .contains("serialno copy")
    );
    assert_sound(&extension);
    assert_sound(&sql);
}

#[test]
fn a_database_moves_to_the_sql_edition_and_back_as_the_refusal_says() {
    let site = Site::new(Edition::Extension);
    let file = format!("{CONCURRENT}{}", invoices_with("configurable = true", ""));
    site.create_invoices();
    site.apply(&file);
    site.run(&format!(
        "{INSERT}; SELECT serialno.configure('invoice', 1, time_zone => '+09:00')"
    ));
    let mut last = site.next("c");

    let moves = [
        ("DROP EXTENSION serialno CASCADE", "sql"),
        ("SELECT serialno.uninstall()", "extension"),
    ];
    for (round, (removal, edition)) in moves.into_iter().enumerate() {
        let spare = Site::new(Edition::Hosted);
        site.serialno
            .ok(&["copy", "--from", &site.url, "--to", &spare.url]);
        site.run(removal);
        site.serialno.ok(&["migrate", "--edition", edition]);
        site.serialno
            .ok(&["copy", "--from", &spare.url, "--to", &site.url]);
        site.apply(&file);

        assert_sound(&site);
        assert_eq!(has_extension(&site), edition == "extension");
        assert_eq!(site.invoice(), format!("INV-2027-000{}", round + 2));
        assert_eq!(
            site.text("SELECT time_zone FROM serialno.settings"),
            "+09:00"
        );
        assert!(std::mem::replace(&mut last, site.next("c")) < last);
    }
}
