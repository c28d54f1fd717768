//! Definitions, formats and periods, through the crate's public interface.

mod audit;
mod cases;
mod dates;
mod definitions;
mod plans;
mod properties;
mod settings;
mod sources;

use serialno_core::{At, Change, Counter, Date, Definition, Result};

fn date(text: &str) -> Date {
    match At::parse(text).unwrap() {
        At::Local(date) => date,
        instant => panic!("{text} is {instant:?}"),
    }
}

fn change(format: &str, reset: &str) -> Change {
    Change {
        format: Some(format.into()),
        reset: Some(reset.into()),
        ..Change::default()
    }
}

fn define(change: &Change) -> Result<Definition> {
    Definition::new("s")?.changed(change)
}

fn redefine(old: &Definition, change: &Change, counters: &[(&str, i64)]) -> Result<Definition> {
    old.changed(change)?
        .replacing(Some(old), rows(counters, old.step))
}

fn rows(counters: &[(&str, i64)], step: i64) -> impl Iterator<Item = (String, Counter)> {
    let row = move |&(key, current_no): &(&str, i64)| (key.into(), Counter { current_no, step });
    counters.iter().map(row)
}
