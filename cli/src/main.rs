//! The `serialno` command.

mod args;
mod catalog;
mod commands;
mod connection;
mod engine;
mod error;
mod file;
mod output;
mod patience;
mod script;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Outcome;
use crate::error::ErrorKind;

fn main() -> ExitCode {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    connection::resolver::use_built_in_services();
    let args = match args::Args::try_parse() {
        Ok(args) => args,
        // A usage error quotes the arguments, and one of them may be a URL.
        Err(error) if error.use_stderr() => return fail(&error.to_string()),
        Err(help) => help.exit(),
    };
    match commands::run(args) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Finding) => ExitCode::from(1),
        Err(error) if error.kind == ErrorKind::OutputClosed => ExitCode::from(2),
        Err(error) => fail(&format!("error: {error}")),
    }
}

fn fail(message: &str) -> ExitCode {
    eprintln!("{}", connection::mask_passwords(message.trim_end()));
    ExitCode::from(2)
}
