//! Reports, as text or JSON.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use serde::Serialize;

use crate::error::Result;

pub struct Output {
    out: BufWriter<Stdout>,
    json: bool,
}

/// A report of any length, written as its rows arrive: aligned columns, or a JSON array.
pub struct Table<'a> {
    output: &'a mut Output,
    headings: &'static [&'static str],
    rows: u64,
    /// The rows that the widths are taken from, until they are written.
    held: Vec<Vec<String>>,
    widths: Vec<usize>,
}

pub trait Row: Serialize {
    /// The text under each heading.
    fn cells(&self) -> Vec<String>;
}

/// A count that rises on the terminal's last line, and nowhere else.
pub struct Meter {
    label: &'static str,
    shown: bool,
}

impl Meter {
    pub fn new(label: &'static str) -> Self {
        Self {
            label,
            shown: false,
        }
    }

    pub fn show(&mut self, count: u64) {
        if io::stderr().is_terminal() {
            eprint!("\r{}: {count}", self.label);
            self.shown = true;
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.shown {
            eprintln!();
        }
    }
}

/// `1 counter` or `2 counters`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Output {
    pub fn new(json: bool) -> Self {
        let out = BufWriter::new(io::stdout());
        Self { out, json }
    }

    /// Prints `value` with `--json`, and otherwise `lines`.
    pub fn report(
        &mut self,
        value: &impl Serialize,
        lines: impl IntoIterator<Item = impl Display>,
    ) -> Result<()> {
        if self.json {
            self.write_json(value)?;
            writeln!(self.out)?;
        } else {
            for line in lines {
                writeln!(self.out, "{line}")?;
            }
        }
        Ok(self.out.flush()?)
    }

    /// Starts a table. With no headings, the rows stand alone.
    pub fn table(&mut self, headings: &'static [&'static str]) -> Table<'_> {
        Table {
            output: self,
            headings,
            rows: 0,
            held: Vec::new(),
            widths: Vec::new(),
        }
    }

    fn write_json(&mut self, value: &impl Serialize) -> io::Result<()> {
        Ok(serde_json::to_writer(&mut self.out, value)?)
    }
}

impl Table<'_> {
    const MEASURED_ROWS: u64 = 1000;

    pub fn push(&mut self, row: &impl Row) -> Result<()> {
        self.rows += 1;
        if self.output.json {
            let separator = if self.rows == 1 { "[" } else { ",\n" };
            self.output.out.write_all(separator.as_bytes())?;
            return Ok(self.output.write_json(row)?);
        }
        if self.rows == 1 && !self.headings.is_empty() {
            self.held.push(
                self.headings
                    .iter()
                    .map(|&heading| heading.into())
                    .collect(),
            );
        }
        self.held.push(row.cells());
        if self.rows >= Self::MEASURED_ROWS {
            self.write_held()?;
        }
        Ok(())
    }

    /// Ends the table, saying `if_empty` where it has no rows, and returns how many it has.
    pub fn finish(mut self, if_empty: &str) -> Result<u64> {
        self.write_held()?;
        match (self.output.json, self.rows) {
            (true, 0) => writeln!(self.output.out, "[]")?,
            (true, _) => writeln!(self.output.out, "]")?,
            (false, 0) if !if_empty.is_empty() => writeln!(self.output.out, "{if_empty}")?,
            (false, _) => {}
        }
        self.output.out.flush()?;
        Ok(self.rows)
    }

    fn write_held(&mut self) -> io::Result<()> {
        for cells in &self.held {
            self.widths.resize(cells.len(), 0);
            for (width, cell) in self.widths.iter_mut().zip(cells) {
                *width = cell.chars().count().max(*width);
            }
        }
        for cells in self.held.drain(..) {
            let padded = cells.iter().zip(&self.widths);
            let line: String = padded
                .map(|(cell, &width)| format!("{cell:width$}  "))
                .collect();
            writeln!(self.output.out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
