use crate::python;
use crate::site::{Site, on_each};
use serialno_tests::process::run;

fn with_driver(url: &str) -> String {
    url.replace("postgres://", "postgresql+psycopg://")
        .replace("mysql://", "mysql+pymysql://")
}

fn numbers_rows_and_leaves_no_diff(site: &Site) {
    let deployer = with_driver(&site.deployer_url());
    let alembic =
        |arguments: &[&str]| run(python("alembic", "sqlalchemy", &deployer).args(arguments));
    site.deploy(|| drop(alembic(&["upgrade", "head"])));

    let app = with_driver(&site.app_url());
    let program = |file| run(python("python", "sqlalchemy", &app).arg(file));
    let mut printed = program("invoices.py");
    if site.is_postgres() {
        printed += &program("orders.py");
    }

    // First, so that a number that the comparison took would show.
    assert_eq!(alembic(&["check"]), "No new upgrade operations detected.\n");
    site.assert_numbered_around_an_upsert(&printed);
}

on_each!(numbers_rows_and_leaves_no_diff);
