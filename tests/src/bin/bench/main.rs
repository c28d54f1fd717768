//! `make bench`: each case beside its baseline, in one run.

mod case;
mod command;
mod concurrent;
mod documents;
mod gapless;
mod mysql;
mod pg;
mod redis;
mod report;

use case::Bench;
use std::process::ExitCode;

const AREAS: &[fn(&Bench)] = &[
    gapless::run,
    concurrent::run,
    redis::run,
    documents::run,
    mysql::run,
    command::run,
];

const USAGE: &str = "Usage: bench [--smoke] [WORD...]
Runs the cases whose names hold every WORD. --smoke runs each once, too briefly to measure it.";

fn main() -> ExitCode {
    let (options, words): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|argument| argument.starts_with('-'));
    if options.iter().any(|option| option != "--smoke") {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    }
    let smoke = !options.is_empty();

    let bench = Bench::new(words, smoke);
    for area in AREAS {
        area(&bench);
    }
    let rows = bench.into_rows();
    if rows.is_empty() {
        eprintln!("No case has all those words in its name.\n{USAGE}");
        return ExitCode::FAILURE;
    }
    println!("\n{}", report::table(&rows));
    if smoke {
        println!("This was a smoke run: its figures mean nothing.");
    }
    ExitCode::SUCCESS
}
