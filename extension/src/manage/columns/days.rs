//! The latest day of a chronological counter. The caller has locked the counter.

use serialno_core::plan::RowRefusal;
use serialno_core::{Date, Key, Result, Source};

use super::settings::refuse;
use crate::store::records;

/// Notes the day of a row that gets a number, unless it comes too late.
pub fn keep_order(source: &Source, key: Key, day: Date) -> Result<()> {
    match records::raise_latest_day(key, day)? {
        Some(latest) if latest > day => {
            let (day, latest) = (&day.to_string(), &latest.to_string());
            Err(refuse(source, RowRefusal::Backdated { day, latest }))
        }
        _ => Ok(()),
    }
}
