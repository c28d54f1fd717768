//! The programs in examples/, each deployed and run on real servers by roles that are no superusers.

mod django;
mod drizzle;
mod jdbc;
mod page;
mod site;
mod sqlalchemy;
mod sqlx;

use serialno_tests::process::run;
use serialno_tests::repository;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Once;

fn example(path: &str) -> PathBuf {
    repository().join("examples").join(path)
}

/// Installs the dependencies of a target of examples/Makefile, unless they are there.
fn install(target: &str) {
    run(Command::new("make").arg("-C").arg(example("")).arg(target));
}

/// A program of the Python environment, set to run in an example's folder against `url`.
fn python(program: &str, folder: &str, url: &str) -> Command {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| install("python"));
    let mut command = Command::new(example(".venv/bin").join(program));
    command
        .current_dir(example(folder))
        .env("DATABASE_URL", url);
    command
}
