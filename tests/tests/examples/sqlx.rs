use crate::site::{Site, on_each};
use serialno_tests::command;
use serialno_tests::process::{run, without_cargo_variables};
use serialno_tests::repository;
use std::process::Command;

fn numbers_rows(site: &Site) {
    let program = format!("sqlx-{}", site.engine());
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(repository())
        .args(["build", "--package=serialno-sqlx-example"])
        .args(["--bin", &program])
        .args((!cfg!(debug_assertions)).then_some("--release"));
    run(without_cargo_variables(&mut cargo));

    site.deploy_plain_sql();
    let mut program = Command::new(command::binary().with_file_name(program));
    site.assert_numbered(&run(program.env("DATABASE_URL", site.app_url())));
}

on_each!(numbers_rows);
