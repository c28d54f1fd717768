//! `serialno.audit`: a series' counters held against the rows of its sources.

use serialno_core::{
    Audit, Counter, Definition, Edition, Error, Finding, Key, Mode, Result, Source,
};

use crate::pg::sets::Rows;
use crate::pg::{catalog, cursor, spi};
use crate::store::sources::scan;
use crate::store::sources::search::Filter;
use crate::store::{counters, series};
use crate::take::counter;

const COUNTERS: &str = "
    SELECT key, current_no, step FROM serialno.sequence WHERE key = $1 OR key >= $2 AND key < $3";

pub fn audit(name: &str, rows: &Rows) -> Result<()> {
    catalog::refresh();
    let series = &*series::require(name)?;
    let sources = scan::open(series)?;
    if sources.is_empty() {
        return Err(Error::invalid(
            format!("series \"{}\" has no source to audit", series.name),
            "Say where its numbers are stored, with serialno.attach or serialno.add_source.",
        ));
    }
    let owner = counters::table()?.owner();
    let mut audit = Audit::new(
        series,
        scan::locator(series)?,
        Edition::Extension,
        Audit::DEFAULT_BUDGET,
    );
    let original = Source::default();
    let all = Filter::constant(true);
    cursor::in_newest_snapshot(|| {
        loop {
            for source in &sources {
                source.each_row(series, &all, |row| audit.row(&original, row))?;
            }
            match series.mode {
                Mode::Gapless => spi::as_role(owner, || counters_in_snapshot(series, &mut audit)),
                Mode::Concurrent | Mode::Redis => counters_now(series, &mut audit)?,
            }
            if !audit.finish_pass(|finding| report(series, finding, rows)) {
                return Ok(());
            }
        }
    })
}

/// A gapless counter commits with its rows, so only the rows' snapshot shows the two in step.
fn counters_in_snapshot(series: &Definition, audit: &mut Audit) {
    let (from, below) = counters::key_range(&series.name);
    let mut buffer = String::new();
    cursor::stream(
        COUNTERS,
        &[&series.name, &from, &below],
        |[key, current_no, step]| {
            let [current_no, step] = [current_no, step].map(|value| value?.integer());
            if let (Some(key), Some(current_no), Some(step)) =
                (key.and_then(|key| key.text(&mut buffer)), current_no, step)
            {
                audit.counter(key, Counter { current_no, step });
            }
        },
    );
}

/// The stored ceiling would hide numbers that are ahead of what has been issued.
fn counters_now(series: &Definition, audit: &mut Audit) -> Result<()> {
    counters::each(Some(&series.name), |key, stored| {
        let current_no = counter::peek(key)?.unwrap_or(stored.current_no);
        audit.counter(
            key.as_str(),
            Counter {
                current_no,
                ..stored
            },
        );
        Ok(())
    })
}

fn report(series: &Definition, finding: Finding, rows: &Rows) {
    let (scope, period) = Key::new(finding.key)
        .and_then(|key| series.split(key))
        .unwrap_or_default();
    rows.push_and_free(&[
        &finding.key,
        &Some(scope).filter(|scope| !scope.is_empty()),
        &period.map(|period| period.to_string()),
        &finding.problem.as_str(),
        &finding.numbers.map(|(first, _)| first),
        &finding.numbers.map(|(_, last)| last),
        &i64::try_from(finding.count).unwrap_or(i64::MAX),
    ]);
}
