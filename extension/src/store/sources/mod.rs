//! Sources: columns whose numbers a series must stay ahead of.

pub mod condition;
pub mod describe;
pub mod record;
pub mod registry;
pub mod scan;
pub mod search;
pub mod spelling;
pub mod survey;

use serialno_core::plan::Highest;
use serialno_core::{Date, Definition, Key, Result, clean_scope};

use self::scan::{Open, Scan};
use self::search::Filter;
use crate::pg::{catalog, cursor};

pub fn has_sources(series: &Definition) -> Result<bool> {
    Ok(!registry::of_series(&series.name)?.is_empty())
}

/// The highest number that the sources of `series` hold for `key`, which has no counter yet or
/// one that Redis has lost.
pub fn highest(series: &Definition, key: Key) -> Result<Option<i64>> {
    // Outside gapless mode the caller holds no lock that would have told it of a new source.
    catalog::refresh();
    if !has_sources(series)? {
        return Ok(None);
    }
    let rows_key = key_of_rows(series, key)?;
    let sources = scan::open(series, Some(series.split(key)?.0))?.into_iter();
    let (covered, others): (Vec<_>, Vec<_>) =
        sources.partition(|it| survey::covers(series, &it.record));
    // An attached row whose number is of another period than its date has made that counter.
    let reach = |it: &Open| match it.source.attached && it.table.is_partitioned {
        true => Reach::Period,
        false => Reach::Counter,
    };
    let read = |sources| Ok(read(series, key, sources, reach)?.0);
    cursor::in_newest_snapshot(|| {
        let surveyed = survey::highest(series, &rows_key, &covered, || read(&covered))?;
        Ok(surveyed.max(read(&others)?))
    })
}

/// The highest number of `key` in `sources`, and its latest day in the chronological ones.
pub fn highest_and_latest(
    series: &Definition,
    key: Key,
    sources: &[Open],
) -> Result<(Option<i64>, Option<Date>)> {
    // No index finds the numbers that show the scope in another spelling.
    let reach = match series.shows_scope() && spelling::folding(&series.name).is_some() {
        true => Reach::All,
        false => Reach::Counter,
    };
    cursor::in_newest_snapshot(|| read(series, key, sources, |_| reach))
}

/// Which rows are read for a counter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    All,
    Counter,
    /// Those of its rows whose date column is in its period.
    Period,
}

fn read(
    series: &Definition,
    key: Key,
    sources: &[Open],
    reach: impl Fn(&Open) -> Reach,
) -> Result<(Option<i64>, Option<Date>)> {
    let ((scope, period), wanted) = (series.split(key)?, key_of_rows(series, key)?);
    let (scope, mut scan, mut highest) =
        (clean_scope(scope), Scan::new(series)?, Highest::default());
    scan.near = period.map_or(scan.near, |period| period.year());
    let mut locator = scan.locator();
    for open in sources {
        if let Some(folding) = open.folding() {
            scan.spellings.prefer(&series.name, folding, scope);
        }
        let filter = match reach(open) {
            Reach::All => Filter::constant(true),
            reach => Filter::counter(
                locator.series_for(scope),
                (scope, period),
                &open.record,
                &open.columns,
                reach == Reach::Period,
            ),
        };
        scan.note(open, &filter, |key| key == wanted, &mut highest)?;
    }
    let latest = highest.latest_days().next().map(|(_, day)| day);
    Ok((highest.get(&wanted), latest))
}

/// `invoice::2027` is a counter of its own, but its rows are those of `invoice:2027`.
fn key_of_rows(series: &Definition, key: Key) -> Result<String> {
    let ((scope, period), mut key) = (series.split(key)?, String::new());
    series.write_key(scope, period, &mut key)?;
    Ok(key)
}
