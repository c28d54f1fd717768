use crate::python;
use crate::site::{Site, on_mysql, on_postgres};
use serialno_tests::command;
use serialno_tests::process::run;
use std::env;

fn manage(url: &str, arguments: &[&str]) -> String {
    let folder = command::binary().parent().expect("the command's folder");
    let path = env::var("PATH").expect("PATH");
    run(python("python", "django", url)
        .env("PATH", format!("{}:{path}", folder.display()))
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
    site.assert_numbered(&printed);

    manage(&deployer, &["migrate", "invoices", "zero"]);
}

fn the_test_runner_makes_and_drops_its_database(site: &Site, arguments: &[&str], tests: u32) {
    let url = site.deployer_url();
    let printed = manage(&url, arguments);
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

#[test]
fn numbers_rows_and_leaves_no_diff_on_postgres() {
    on_postgres(numbers_rows_and_leaves_no_diff);
}

#[test]
fn numbers_rows_and_leaves_no_diff_on_mysql() {
    on_mysql(numbers_rows_and_leaves_no_diff);
}

/// In parallel it also copies the database, once for each process.
#[test]
fn the_test_runner_makes_and_drops_its_databases_on_postgres() {
    on_postgres(|site| {
        the_test_runner_makes_and_drops_its_database(site, &["test", "--parallel=2"], 5)
    });
}

#[test]
fn the_test_runner_makes_and_drops_its_database_on_mysql() {
    on_mysql(|site| the_test_runner_makes_and_drops_its_database(site, &["test", "invoices"], 2));
}
