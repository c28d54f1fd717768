use crate::node;
use crate::site::{Site, on_each};
use serialno_tests::process::run;

fn numbers_rows_and_leaves_no_diff(site: &Site) {
    let config = format!("--config={}/drizzle.config.ts", site.engine());
    // drizzle-kit exits 0 after some errors, so only its words tell.
    let push = |outcome| {
        let mut kit = node("drizzle-kit", "drizzle", &site.deployer_url());
        let printed = run(kit.args(["push", "--verbose", &config]));
        assert!(printed.contains(outcome), "{printed}");
    };
    site.deploy(|| push("Changes applied"));

    let main = format!("{}/main.ts", site.engine());
    let printed = run(node("tsx", "drizzle", &site.app_url()).arg(main));

    // drizzle-kit takes MariaDB's int(11) for another type, with or without serialno.
    if !site.is_mariadb() {
        push("No changes detected");
    }
    site.assert_numbered_around_an_upsert(&printed);
}

on_each!(numbers_rows_and_leaves_no_diff);
