use crate::site::{Site, on_each};
use crate::{example, in_folder};
use serialno_tests::process::{Scratch, copy_directory, run};
use std::fs;
use std::path::Path;

fn numbers_rows_and_tests_in_parallel_from_its_schema_file(site: &Site) {
    // Rails writes schema.rb, so each run has a copy of the project.
    let scratch = Scratch::new("rails");
    let folder = scratch.join("rails");
    copy_directory(&example("rails"), &folder);
    for file in ["serialno.toml", "postgres.toml"] {
        fs::copy(example(file), scratch.join(file)).expect(file);
    }
    let ruby = |environment, url: &str, arguments: &[&str]| {
        let url = url.replace("mysql://", "mysql2://");
        let mut ruby = in_folder(Path::new("ruby"), &folder, &url);
        run(ruby.env("RAILS_ENV", environment).args(arguments))
    };
    let schema = || fs::read_to_string(folder.join("db/schema.rb")).expect("read schema.rb");

    let deployer = site.deployer_url();
    ruby("production", &deployer, &["bin/rails", "db:migrate"]);
    let printed = ruby("production", &site.app_url(), &["main.rb"]);
    site.assert_numbered_around_an_upsert(&printed);

    let migrated = schema();
    let tables = migrated.matches("create_table").count();
    assert_eq!(tables, if site.is_postgres() { 3 } else { 1 }, "{migrated}");
    let test = site.test_url();
    let tasks = ["bin/rails", "db:create", "db:schema:load", "db:schema:dump"];
    ruby("test", &test, &tasks);
    assert_eq!(schema(), migrated);

    // The first run builds each worker's database, and the second empties its tables.
    for _ in 0..2 {
        let report = ruby("test", &test, &["bin/rails", "test"]);
        let passed = "3 runs, 3 assertions, 0 failures, 0 errors";
        assert!(report.contains(passed), "{report}");
    }
}

on_each!(numbers_rows_and_tests_in_parallel_from_its_schema_file);
