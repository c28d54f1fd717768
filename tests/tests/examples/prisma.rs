use crate::site::{Site, on_each};
use crate::{example, node};
use serialno_tests::process::{Scratch, copy_directory, run};
use std::fs;

fn numbers_rows_leaves_no_diff_and_survives_a_reset(site: &Site) {
    let scratch = Scratch::new("prisma");
    let migrations = scratch.join("migrations");
    copy_directory(&example("prisma/migrations"), &migrations);
    fs::create_dir_all(migrations.join("0_serialno")).expect("create a folder");
    let install = ["sql", "--engine=postgres", "--edition", site.edition()];
    let script = site.serialno().ok(&install);
    fs::write(migrations.join("0_serialno/migration.sql"), script).expect("write a migration");

    let deployer = site.deployer_url();
    let tsx = |url: &str, file| {
        let mut tsx = node("tsx", "prisma", url);
        tsx.arg(file);
        tsx
    };
    let migrate = |step| run(tsx(&deployer, "engine.ts").arg(step).arg(&migrations));
    assert_eq!(migrate("deploy"), "0_serialno 1_tables\n");
    site.apply_all();
    let printed = run(&mut tsx(&site.app_url(), "main.ts"));
    assert_eq!(migrate("diff").trim(), "-- This is an empty migration.");
    site.assert_numbered_around_an_upsert(&printed);

    assert_eq!(migrate("reset"), "0_serialno 1_tables\n");
    site.apply_all();
    let report = run(&mut tsx(&deployer, "invoice.test.ts"));
    assert!(report.contains(" pass 2\n"), "{report}");
    site.serialno().ok(&["check"]);
}

on_each!(postgres numbers_rows_leaves_no_diff_and_survives_a_reset);
