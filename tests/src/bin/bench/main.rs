//! `make bench`: each case beside its baseline, in one run.

mod case;
mod chart;
mod command;
mod commits;
mod concurrent;
mod documents;
mod gapless;
mod growth;
mod hosted;
mod mysql;
mod mysql_lanes;
mod mysql_triggers;
mod pg;
mod record;
mod redis;
mod report;
mod scale;
mod tenants;
mod unusual;

use case::Bench;
use std::process::ExitCode;

const AREAS: &[fn(&Bench)] = &[
    gapless::run,
    commits::run,
    concurrent::run,
    redis::run,
    documents::run,
    tenants::run,
    hosted::run,
    mysql::run,
    mysql_lanes::run,
    mysql_triggers::run,
    command::run,
    unusual::run,
    scale::run,
    growth::run,
];

const USAGE: &str = "Usage: bench [--smoke | --record] [--rounds=N] [WORD...]
Runs the cases whose names hold every WORD, five times each unless told otherwise.
--smoke runs each once, too briefly to measure it. --record updates docs/performance.md.";

fn main() -> ExitCode {
    let (mut words, mut smoke, mut record, mut rounds) = (Vec::new(), false, false, 5);
    for argument in std::env::args().skip(1) {
        match (
            &*argument,
            argument.strip_prefix("--rounds=").map(str::parse),
        ) {
            ("--smoke", _) if !record => smoke = true,
            ("--record", _) if !smoke => record = true,
            (_, Some(Ok(count @ 1..))) => rounds = count,
            (word, _) if !word.starts_with('-') => words.push(argument),
            _ => {
                eprintln!("{USAGE}");
                return ExitCode::FAILURE;
            }
        }
    }

    let bench = Bench::new(words, smoke, rounds);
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
    } else if record {
        record::record(&rows);
    } else if let Some(svg) = chart::draw(&rows) {
        let path = std::env::current_exe()
            .expect("this program's path")
            .with_extension("svg");
        std::fs::write(&path, svg).expect("write the chart");
        println!("The chart is in {}.", path.display());
    }
    ExitCode::SUCCESS
}
