//! Reading attached tables once, for a statement that creates many counters.
//!
//! Without an index each new counter would read a whole table. So whenever the time spent on such
//! readings has doubled, as much again goes into reading for all counters at once. The result stays
//! true for the keys without a counter, since a row that brings a number creates its counter.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serialno_core::plan::Highest;
use serialno_core::{Definition, Result};

use super::record::Record;
use super::scan::{Open, Scan};
use super::search::Filter;
use crate::pg::{catalog, cursor};

const FIRST_ATTEMPT: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Survey {
    readings: u32,
    spent: Duration,
    attempted_at: Duration,
    highest: Option<Highest>,
}

#[derive(Default)]
struct Surveys {
    /// The client's statement, and the versions of the definitions and settings.
    occasion: (i64, u64, u64),
    by_series: HashMap<String, Survey>,
}

thread_local! {
    static SURVEYS: RefCell<Surveys> = RefCell::default();
}

/// Call this when counters are deleted, or rows rolled back.
pub fn forget() {
    SURVEYS.take();
}

/// Whether a survey covers this source. A row of a cycling series creates no counter.
pub fn covers(series: &Definition, record: &Record) -> bool {
    record.source.attached && record.source.scope.is_none() && !series.cycle
}

/// The highest number of `key` in the `covered` sources: from a survey, or else as `read` gives it.
pub fn highest(
    series: &Definition,
    key: &str,
    covered: &[Open],
    read: impl FnOnce() -> Result<Option<i64>>,
) -> Result<Option<i64>> {
    if let Some(known) = with(series, |it| Some(it.highest.as_ref()?.get(key))) {
        return Ok(known);
    }
    let started = Instant::now();
    let highest = read()?;
    let allowance = with(series, |survey| {
        survey.readings += 1;
        survey.spent += started.elapsed();
        let is_due =
            survey.readings > 3 && survey.spent > FIRST_ATTEMPT.max(2 * survey.attempted_at);
        is_due.then(|| {
            survey.attempted_at = survey.spent;
            survey.spent
        })
    });
    if let Some(allowance) = allowance {
        let all = attempt(series, covered, allowance)?;
        with(series, |survey| survey.highest = all);
    }
    Ok(highest)
}

fn attempt(series: &Definition, sources: &[Open], allowance: Duration) -> Result<Option<Highest>> {
    let (mut scan, mut all) = (Scan::new(series)?, Highest::default());
    scan.deadline = Some(Instant::now() + allowance);
    for source in sources {
        if !scan.note(source, &Filter::constant(true), |_| true, &mut all)? {
            return Ok(None);
        }
    }
    scan.spellings.record()?;
    Ok(Some(all))
}

fn with<T>(series: &Definition, body: impl FnOnce(&mut Survey) -> T) -> T {
    let occasion = (
        cursor::statement_start(),
        catalog::version(),
        catalog::settings_version(),
    );
    SURVEYS.with_borrow_mut(|surveys| {
        if std::mem::replace(&mut surveys.occasion, occasion) != occasion {
            surveys.by_series.clear();
        }
        body(surveys.by_series.entry(series.name.clone()).or_default())
    })
}
