//! The programs in examples/, each deployed and run on real servers by roles that are no superusers.

mod django;
mod drizzle;
mod dump;
mod jdbc;
mod page;
mod prisma;
mod rails;
mod site;
mod sqlalchemy;
mod sqlx;
mod typeorm;

use serialno_tests::process::run;
use serialno_tests::{command, repository};
use std::env;
use std::path::{Path, PathBuf};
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
    in_folder(&example(".venv/bin").join(program), &example(folder), url)
}

/// The same for a program of the Node packages.
fn node(program: &str, folder: &str, url: &str) -> Command {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| install("node"));
    let program = example("node_modules/.bin").join(program);
    in_folder(&program, &example(folder), url)
}

/// A program that finds `serialno` on its path.
fn in_folder(program: &Path, folder: &Path, url: &str) -> Command {
    let binaries = command::binary().parent().expect("the command's folder");
    let path = env::var("PATH").expect("PATH");
    let mut command = Command::new(program);
    command
        .current_dir(folder)
        .env("PATH", format!("{}:{path}", binaries.display()))
        .env("DATABASE_URL", url);
    command
}
