//! Keeps the figures of docs/performance.md, and its chart, current.

use crate::chart;
use crate::report::{self, Cells};
use serialno_tests::repository;
use std::fs;

/// Each table of the page follows this comment, which names the area whose cases it holds.
const MARK: &str = "<!-- figures: ";

/// Puts `new` in the place of the page's rows for the same cases, and adds the others.
pub fn record(new: &[Cells]) {
    let path = repository().join("docs/performance.md");
    let page = fs::read_to_string(&path).expect("read the page");
    let (mut lines, mut text, mut all) = (page.lines().peekable(), String::new(), Vec::new());
    while let Some(line) = lines.next() {
        text.extend([line, "\n"]);
        let Some(area) = line
            .strip_prefix(MARK)
            .and_then(|rest| rest.strip_suffix(" -->"))
        else {
            continue;
        };
        let table = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('|')));
        let mut rows: Vec<Cells> = table.skip(2).map(cells).collect();
        for row in new
            .iter()
            .filter(|[case, ..]| case.split(':').next() == Some(area))
        {
            match rows
                .iter_mut()
                .find(|old| (&old[0], &old[3]) == (&row[0], &row[3]))
            {
                Some(old) => old.clone_from(row),
                None => rows.push(row.clone()),
            }
        }
        text += &report::table(&rows);
        all.extend(rows);
    }
    fs::write(&path, text).expect("write the page");
    if let Some(svg) = chart::draw(&all) {
        fs::write(path.with_extension("svg"), svg).expect("write the chart");
    }
}

fn cells(line: &str) -> Cells {
    let mut cells = line.split('|').skip(1);
    std::array::from_fn(|_| cells.next().expect(line).trim().to_owned())
}
