//! Keeps the figures of docs/performance.md, and its chart, current.

use crate::chart;
use crate::report::{self, Cells};
use serialno_tests::repository;
use std::fs;

/// Each table of figures follows this comment.
const MARK: &str = "<!-- figures -->";
/// The page has no use for a case's target.
const COLUMNS: usize = 6;

/// Puts `new` in the place of the page's rows for the same cases. The page chooses which it shows.
pub fn record(new: &[Cells]) {
    let path = repository().join("docs/performance.md");
    let page = fs::read_to_string(&path).expect("read the page");
    let (mut lines, mut text, mut all) = (page.lines().peekable(), String::new(), Vec::new());
    while let Some(line) = lines.next() {
        text.extend([line, "\n"]);
        if line != MARK {
            continue;
        }
        let table = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('|')));
        let newest = |old: Cells| {
            let is_same = |row: &&Cells| (&row[0], &row[3]) == (&old[0], &old[3]);
            new.iter().find(is_same).cloned().unwrap_or(old)
        };
        let rows: Vec<Cells> = table.skip(2).map(cells).map(newest).collect();
        text += &report::first_columns(&rows, COLUMNS);
        all.extend(rows);
    }
    fs::write(&path, text).expect("write the page");
    if let Some(svg) = chart::draw(&all) {
        fs::write(path.with_extension("svg"), svg).expect("write the chart");
    }
}

fn cells(line: &str) -> Cells {
    let mut cells = line.split('|').skip(1);
    std::array::from_fn(|_| cells.next().unwrap_or_default().trim().to_owned())
}
