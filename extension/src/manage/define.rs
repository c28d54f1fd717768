//! Creating, changing and dropping series.

use serialno_core::plan::{self, KeyRange, Occasion};
use serialno_core::{Change, Definition, Error, Result, fixed_offset};

use super::columns::attach;
use super::{admin, catch_up, suitability};
use crate::modes::concurrent;
use crate::pg::datum::{Row, ToSql};
use crate::pg::relation::Relation;
use crate::pg::{catalog, report, spi, time};
use crate::store::row::require_writable;
use crate::store::sources::{registry, scan, spelling};
use crate::store::{counters, locks, series, settings};

/// The columns of `serialno.series` after the name. An earlier release lacks the last two.
const COLUMNS: [&str; 13] = [
    "mode",
    "start",
    "step",
    "max",
    "cycle",
    "format",
    "reset",
    "time_zone",
    "year_starts",
    "prefetch",
    "past_formats",
    "configurable",
    "prefix",
];

pub fn define(name: &str, mut change: Change) -> Result<()> {
    let blank = Definition::new(name)?;
    let name = &blank.name;
    require_writable(name)?;
    change.time_zone = change
        .time_zone
        .map(|zone| known_zone(name, &zone))
        .transpose()?;

    // Programs define their series at every start, which should hold nobody up.
    if let Some(old) = series::stored(name)?
        && old.changed(&change)? == old
        && change
            .step
            .map_or(Ok(true), |step| all_counters_step_by(name, step))?
    {
        return Ok(());
    }

    locks::give_way();
    // Writers lock their table before the series.
    if let Some(old) = series::find(name)? {
        scan::open(&old, None)?;
    }
    locks::own_series(name)?;
    let old = series::find(name)?;
    let old = old.as_deref();
    let changed = old.unwrap_or(&blank).changed(&change)?;
    let reread = old.filter(|old| plan::rereads_sources(old, &changed));
    if let Some(old) = reread {
        catch_up::past_all(old, None, Occasion::Routine)?;
    }
    let planned = counters::of_series(name, |all| plan::define(name, old, &change, all))??;
    if old.is_some_and(|old| old.configurable) {
        settings::each(name, |scope, settings| {
            planned.series.check_in_use(scope, settings)
        })?;
    }
    store(&planned.series)?;
    if let Some(step) = planned.step {
        let KeyRange { from, below, .. } = KeyRange::of_series(name);
        spi::execute_as_owner(
            "UPDATE serialno.sequence SET step = $4 WHERE (key = $1 OR key >= $2 AND key < $3) AND step <> $4",
            &[name, &from, &below, &step],
        )?;
    }
    suitability::check_series(&planned.series)?;
    if reread.is_some() {
        catch_up::past_all(&planned.series, None, Occasion::Asked)?;
    }
    if let Some(notice) = planned.takeover {
        report::notice(&notice.message, &notice.hint);
    }
    Ok(())
}

pub fn drop_series(name: &str, cascade: bool) -> Result<()> {
    require_writable(name)?;
    let name = &series::require(name)?.name;
    drop_sources(name, cascade)?;
    locks::own_series(name)?;
    if cascade {
        admin::forget_series(name)?;
    }
    let hint = "Pass cascade => true to drop them too. Their numbers can then be issued again.";
    plan::check_drop(name, counters::first_key(name)?.as_deref(), hint)?;
    settings::remove_all(&*series::require(name)?)?;
    if registry::scoped(name)?.is_empty() {
        spelling::set_folding(name, None)?;
    }
    spi::execute_as_owner("DELETE FROM serialno.series WHERE name = $1", &[name])
}

/// Follows every write to a row of `serialno.series`, a restore's too.
pub fn series_written(row: Row) -> Result<()> {
    let series = series::from_row(row)?;
    locks::own_series(&series.name)?;
    concurrent::discard_all(Some(&series))?;
    catalog::announce_change()
}

/// Removes the sources of a series that is being dropped.
fn drop_sources(name: &str, cascade: bool) -> Result<()> {
    // A built-in series only goes back to its defaults, and still needs its sources.
    if let Some(series) = Definition::builtin(name).filter(|_| !cascade) {
        return suitability::check_series(&series);
    }
    for record in registry::of_series(name)?.iter() {
        match Relation::find(record.table).filter(|_| record.source.attached) {
            Some(table) if cascade => attach::detach(table.oid, &record.source.column, Some(name))?,
            Some(table) => {
                let hint = "Call serialno.detach first, or pass cascade => true.";
                return Err(record
                    .on(&table)
                    .refusal("the column is still attached", hint));
            }
            None => registry::remove(record)?,
        }
    }
    Ok(())
}

fn store(series: &Definition) -> Result<()> {
    let past_formats: Vec<String> = series
        .past_formats
        .iter()
        .map(ToString::to_string)
        .collect();
    let arguments: [&dyn ToSql; 14] = [
        &series.name,
        &series.mode.as_str(),
        &series.start,
        &series.step,
        &series.max,
        &series.cycle,
        &series.format.as_ref().map(ToString::to_string),
        &series.reset.as_str(),
        &series.time_zone,
        &i32::from(series.year_starts),
        &series.prefetch.cast_signed(),
        &past_formats,
        &series.configurable,
        &series.prefix,
    ];
    let count = COLUMNS.len() - catalog::get()?.scope_setting.map_or(2, |_| 0);
    let values: Vec<String> = (0..count).map(|at| format!("${}", at + 2)).collect();
    let (columns, values) = (COLUMNS[..count].join(", "), values.join(", "));
    let upsert = format!(
        "INSERT INTO serialno.series VALUES ($1, {values})
         ON CONFLICT (name) DO UPDATE SET ({columns}) = ({values})"
    );
    spi::execute_as_owner(&upsert, &arguments[..=count])
}

fn all_counters_step_by(name: &str, step: i64) -> Result<bool> {
    counters::of_series(name, |all| {
        all.map(|(_, counter)| counter.step).all(|own| own == step)
    })
}

/// A fixed offset, or the zone's name as PostgreSQL lists it.
fn known_zone(series: &str, zone: &str) -> Result<String> {
    let zone = zone.trim();
    let offset = fixed_offset(zone).map(|_| zone.to_owned());
    offset.or_else(|| time::zone_named(zone)).ok_or_else(|| {
        Error::invalid(
            format!("cannot define series \"{series}\": time zone \"{zone:.70}\" is unknown"),
            "Use a name from pg_timezone_names, such as Europe/Berlin, or an offset such as +08:00.",
        )
    })
}
