use crate::site::{Site, on_mysql, on_postgres};
use crate::{example, install};
use serialno_tests::process::run;
use std::process::Command;
use std::sync::Once;

fn node(program: &str, url: &str, arguments: &[&str]) -> String {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| install("node"));
    run(
        Command::new(example("drizzle/node_modules/.bin").join(program))
            .current_dir(example("drizzle"))
            .env("DATABASE_URL", url)
            .args(arguments),
    )
}

fn numbers_rows_and_leaves_no_diff(site: &Site) {
    let config = format!("--config={}/drizzle.config.ts", site.engine());
    // drizzle-kit exits 0 after some errors, so only its words tell.
    let push = |outcome| {
        let printed = node(
            "drizzle-kit",
            &site.deployer_url(),
            &["push", "--verbose", &config],
        );
        assert!(printed.contains(outcome), "{printed}");
    };
    site.deploy(|| push("Changes applied"));

    let main = format!("{}/main.ts", site.engine());
    let printed = node("tsx", &site.app_url(), &[&main]);

    // drizzle-kit takes MariaDB's int(11) for another type, with or without serialno.
    if !site.is_mariadb() {
        push("No changes detected");
    }
    site.assert_numbered(&printed);
}

#[test]
fn numbers_rows_and_leaves_no_diff_on_postgres() {
    on_postgres(numbers_rows_and_leaves_no_diff);
}

#[test]
fn numbers_rows_and_leaves_no_diff_on_mysql() {
    on_mysql(numbers_rows_and_leaves_no_diff);
}
