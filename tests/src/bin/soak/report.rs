//! What a run prints, and the files that it leaves when it finds something.

use crate::check::Finding;
use crate::log::{Entry, Outcome};
use crate::run::Fault;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub fn site(name: &str, log: &[Entry], faults: &[Fault], findings: &[Finding]) {
    let count = |outcome| log.iter().filter(|entry| entry.outcome == outcome).count();
    let slowest = log.iter().map(|entry| entry.ended - entry.began).max();
    println!(
        "\n{name}: {} numbers. {} commits, {} rollbacks, {} of unknown outcome. The slowest took {:.1?}.",
        log.iter().map(Entry::acknowledged).sum::<u64>(),
        count(Outcome::Committed),
        count(Outcome::RolledBack),
        count(Outcome::Unknown),
        slowest.unwrap_or_default(),
    );
    let committed = log
        .iter()
        .filter(|entry| entry.outcome == Outcome::Committed);
    let draws = || committed.clone().flat_map(|entry| &entry.draws);
    println!(
        "  statements by series: {:?}",
        tally(draws().map(|draw| draw.counter.series.name))
    );
    println!(
        "  statements by way: {:?}",
        tally(draws().map(|draw| draw.way))
    );
    let own = faults.iter().filter(|fault| fault.site == name);
    for (fault, times) in tally(own.map(|fault| fault.name)) {
        println!("  {times:5} × {fault}");
    }
    let excused = log.iter().filter_map(|entry| entry.excused.as_deref());
    for (error, times) in tally(excused.map(without_particulars)) {
        println!("  {times:5} × excused: {error:.150}");
    }
    for (problem, times) in tally(findings.iter().map(|finding| finding.problem)) {
        let first = findings.iter().find(|finding| finding.problem == problem);
        let evidence = first.map_or("", |finding| &finding.evidence);
        println!("  FOUND {times} × {problem:?}, first: {evidence:.1500}");
    }
}

/// An error's first line, without the keys, names and ports in which errors of one kind differ.
fn without_particulars(error: &str) -> String {
    let line = error.lines().next().unwrap_or_default();
    let line = line.split(": '").next().unwrap_or_default();
    let unquoted = line.split('"').step_by(2).collect::<Vec<_>>().join("…");
    let words = unquoted
        .split(' ')
        .filter(|word| !word.contains("127.0.0.1") && !word.contains("serialno_"));
    words.collect::<Vec<_>>().join(" ")
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// Writes one item to a line.
pub fn save(folder: &Path, name: &str, items: impl IntoIterator<Item: Debug>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = BufWriter::new(File::create(folder.join(name))?);
    items
        .into_iter()
        .try_for_each(|item| writeln!(file, "{item:?}"))?;
    file.flush()
}
