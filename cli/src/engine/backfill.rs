//! What `backfill` asks of an engine.

use serialno_core::Source;

use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Backfill<'a> {
    pub table: &'a str,
    pub column: &'a str,
    pub order_by: &'a str,
}

/// Work in transactions of their own, so that an interrupted run keeps what it has done.
pub struct Batches<'a> {
    pub done: u64,
    /// Hears how many rows have been numbered so far.
    pub progress: &'a mut dyn FnMut(u64),
}

impl Backfill<'_> {
    /// The column, as far as it is known before its series are.
    pub(super) fn source(self) -> Source {
        Source {
            table: self.table.to_owned(),
            column: self.column.to_owned(),
            ..Source::default()
        }
    }
}

impl Batches<'_> {
    /// Calls `batch` with the most rows that it may number, until it numbers none.
    pub(super) fn run(&mut self, mut batch: impl FnMut(u64) -> Result<u64>) -> Result<()> {
        loop {
            // Each batch may sort all the rows that are left, and keeps their counters locked.
            match batch((self.done / 4).clamp(1000, 100_000))? {
                0 => return Ok(()),
                count => self.done += count,
            }
            (self.progress)(self.done);
        }
    }
}
