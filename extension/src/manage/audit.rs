//! `serialno.audit`: showing core a series' counters, voids and rows, all of one moment.

use serialno_core::plan::{self, KeyRange, Void};
use serialno_core::{Audit, Counter, Definition, Edition, Finding, Key, Mode, Result};

use crate::pg::any::Any;
use crate::pg::datum::ToSql;
use crate::pg::sets::Rows;
use crate::pg::{catalog, cursor, spi};
use crate::store::sources::condition::Condition;
use crate::store::sources::registry::attached_to;
use crate::store::sources::scan::{self, Open, Scan};
use crate::store::sources::search::Filter;
use crate::store::{counters, records, series};
use crate::take::counter::last_issued;

const COUNTERS: &str = "SELECT key, current_no, step, '' FROM serialno.sequence";
const VOIDS: &str = "SELECT key, first, last, reason FROM serialno.voided";

pub fn audit(name: &str, rows: &Rows) -> Result<()> {
    catalog::refresh();
    let series = &*series::require(name)?;
    let sources = scan::open(series, None)?;
    if sources.is_empty() {
        return Err(plan::no_sources(&series.name, "audit"));
    }
    let dues = sources.iter().map(due_rows).collect::<Result<Vec<_>>>()?;
    let (mut scan, all) = (Scan::new(series)?, Filter::constant(true));
    let mut audit = Audit::new(
        series,
        scan.locator(),
        Edition::Extension,
        Audit::DEFAULT_BUDGET,
    );
    let (owner, has_voids) = (counters::table()?.owner(), records::are_kept());
    cursor::in_newest_snapshot(|| {
        loop {
            for (open, due) in sources.iter().zip(&dues) {
                scan.rows(open, &all, due, |row| audit.row(&open.source, row))?;
            }
            match series.mode {
                // A gapless counter commits with its rows, so only their snapshot shows the two in step.
                Mode::Gapless => {
                    in_snapshot(owner, COUNTERS, series, |key, [current_no, step], _| {
                        audit.counter(key, Counter { current_no, step });
                    })?
                }
                Mode::Concurrent | Mode::Redis => counters_now(series, &mut audit)?,
            }
            if has_voids {
                in_snapshot(owner, VOIDS, series, |key, [first, last], reason| {
                    let reason = reason.to_owned();
                    audit.void(
                        key,
                        Void {
                            first,
                            last,
                            reason,
                        },
                    );
                })?;
            }
            if !audit.finish_pass(|finding| report(series, finding, rows, has_voids)) {
                return Ok(());
            }
        }
    })
}

fn due_rows(open: &Open) -> Result<String> {
    if !open.source.attached {
        return Ok("false".into());
    }
    let sharers = attached_to(open.table.oid, &open.source.column)?;
    let earlier = sharers
        .iter()
        .take_while(|it| it.source.series != open.source.series);
    let earlier: Vec<_> = earlier
        .filter_map(|it| it.condition.as_ref().map(Condition::sql))
        .collect();
    let own = open.record.condition.as_ref().map(Condition::sql);
    Ok(plan::due_rows(
        own.as_deref(),
        earlier.iter().map(String::as_str),
    ))
}

/// Visits the series' rows of a query for a key, two numbers and a text.
fn in_snapshot(
    owner: pgrx::pg_sys::Oid,
    select: &str,
    series: &Definition,
    mut visit: impl FnMut(&str, [i64; 2], &str),
) -> Result<()> {
    let KeyRange { exact, from, below } = KeyRange::of_series(&series.name);
    let sql = format!("{select} WHERE key = $1 OR key >= $2 AND key < $3");
    let (mut key_buffer, mut text_buffer) = (String::new(), String::new());
    let read = |[key, a, b, text]: [Option<Any>; 4]| {
        let (key, text) = (
            key.and_then(|it| it.text(&mut key_buffer)),
            text.and_then(|it| it.text(&mut text_buffer)),
        );
        if let (Some(key), Some(a), Some(b)) =
            (key, a.and_then(Any::integer), b.and_then(Any::integer))
        {
            visit(key, [a, b], text.unwrap_or_default());
        }
        Ok(true)
    };
    spi::as_role(owner, || {
        cursor::stream(&sql, &[&exact, &from, &below], read)
    })
    .map(drop)
}

/// The stored ceiling would hide numbers that are ahead of what has been issued.
fn counters_now(series: &Definition, audit: &mut Audit) -> Result<()> {
    counters::each(Some(&series.name), |key, stored| {
        let current_no = last_issued(key, Some(series), stored)?.unwrap_or(stored.current_no);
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

/// The function of version 0.1.0 has no column for the reason.
fn report(series: &Definition, finding: Finding, rows: &Rows, has_reason: bool) {
    let parts = Key::new(finding.key).and_then(|key| series.split(key));
    let (scope, period) = parts.unwrap_or_default();
    let row: [&dyn ToSql; 8] = [
        &finding.key,
        &Some(scope).filter(|scope| !scope.is_empty()),
        &period.map(|period| period.to_string()),
        &finding.problem.as_str(),
        &finding.numbers.map(|(first, _)| first),
        &finding.numbers.map(|(_, last)| last),
        &i64::try_from(finding.count).unwrap_or(i64::MAX),
        &finding.reason,
    ];
    rows.push_and_free(&row[..7 + usize::from(has_reason)]);
}
