use crate::python;
use crate::site::{Site, on_each};
use serialno_tests::process::run;

fn manage(url: &str, arguments: &[&str]) -> String {
    run(python("python", "django", url)
        .arg("manage.py")
        .args(arguments))
}

fn numbers_rows_and_leaves_no_diff(site: &Site) {
    let deployer = site.deployer_url();
    manage(&deployer, &["migrate"]);

    let app = site.app_url();
    let mut printed = manage(&app, &["invoices"]);
    if site.is_postgres() {
        printed += &manage(&app, &["orders"]);
    }

    let diff = manage(&deployer, &["makemigrations", "--check"]);
    assert_eq!(diff, "No changes detected\n");
    site.assert_numbered_around_an_upsert(&printed);

    manage(&deployer, &["migrate", "invoices", "zero"]);
}

/// In parallel it also copies the database, once for each process.
fn the_test_runner_makes_and_drops_its_databases(site: &Site) {
    let (arguments, tests) = match site.is_postgres() {
        true => (["test", "--parallel=2"], 5),
        false => (["test", "invoices"], 2),
    };
    let url = site.deployer_url();
    let printed = manage(&url, &arguments);
    assert!(
        printed.contains(&format!("Found {tests} test(s)")),
        "{printed}"
    );

    let (_, name) = url.rsplit_once('/').expect("a database");
    let databases = site.texts(match site.is_postgres() {
        true => "SELECT datname FROM pg_database",
        false => "SHOW DATABASES",
    });
    let is_left = |database: &String| format!("{database}_").starts_with(&format!("test_{name}_"));
    assert!(!databases.iter().any(is_left), "{databases:?}");
}

on_each!(numbers_rows_and_leaves_no_diff);
on_each!(the_test_runner_makes_and_drops_its_databases);
