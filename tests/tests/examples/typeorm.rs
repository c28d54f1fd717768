use crate::node;
use crate::site::{Site, on_each};
use serialno_tests::process::run;

fn tsx(site: &Site, url: &str, arguments: &[&str]) -> String {
    let url = match site.is_mariadb() {
        true => url.replace("mysql://", "mariadb://"),
        false => url.to_owned(),
    };
    let mut tsx = node("tsx", "typeorm", &url);
    run(tsx.arg("--tsconfig=../tsconfig.json").args(arguments))
}

fn numbers_rows_leaves_no_diff_and_builds_a_test_database(site: &Site) {
    let deployer = site.deployer_url();
    let typeorm = |command| {
        let cli = "../node_modules/typeorm/cli.js";
        tsx(site, &deployer, &[cli, command, "-d", "data-source.ts"])
    };
    site.deploy(|| drop(typeorm("migration:run")));
    let printed = tsx(site, &site.app_url(), &["main.ts"]);
    let diff = typeorm("schema:log");
    assert!(diff.contains("Your schema is up to date"), "{diff}");
    site.assert_numbered_around_an_upsert(&printed);

    // The test drops every table that it finds, and starts again.
    let report = tsx(site, &deployer, &["invoice.test.ts"]);
    assert!(report.contains(" pass 1\n"), "{report}");
}

on_each!(numbers_rows_leaves_no_diff_and_builds_a_test_database);
