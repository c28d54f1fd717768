//! Creating, changing and dropping series.

use serialno_core::{Change, Definition, Error, Result, fixed_offset};

use super::columns::attach;
use super::{admin, catch_up, suitability};
use crate::modes::concurrent;
use crate::pg::datum::{Row, ToSql};
use crate::pg::relation::Relation;
use crate::pg::{catalog, report, spi, time};
use crate::store::row::require_writable;
use crate::store::sources::{self, registry};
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

    locks::own_series(name)?;
    let old = series::find(name)?;
    let old = old.as_deref();
    let new = old.unwrap_or(&blank).changed(&change)?;
    let mut existing = 0;
    let new = counters::of_series(name, |all| {
        new.replacing(old, all.inspect(|_| existing += 1))
    })??;
    if old.is_some_and(|old| old.configurable) {
        settings::each(name, |scope, settings| new.check_in_use(scope, settings))?;
    }
    store(&new)?;
    if let Some(step) = change.step {
        let (from, below) = counters::key_range(name);
        spi::execute_as_owner(
            "UPDATE serialno.sequence SET step = $4 WHERE (key = $1 OR key >= $2 AND key < $3) AND step <> $4",
            &[name, &from, &below, &step],
        )?;
    }
    follow_sources(old, &new)?;
    if old.is_none() && existing > 0 {
        announce_takeover(&new, existing);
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
    } else if let Some(key) = counters::first_key(name)? {
        return Err(Error::invalid(
            format!("series \"{name}\" still has counters, such as \"{key}\""),
            "Pass cascade => true to drop them too. Their numbers can then be issued again.",
        ));
    }
    settings::remove_all(&*series::require(name)?)?;
    spi::execute_as_owner("DELETE FROM serialno.series WHERE name = $1", &[name])
}

/// Follows every write to a row of `serialno.series`, a restore's too.
pub fn series_written(row: Row) -> Result<()> {
    let series = series::from_row(row)?;
    locks::own_series(&series.name)?;
    concurrent::discard_all(Some(&series))?;
    catalog::announce_change()
}

/// Refuses a new definition that the series' sources could not follow. A new format may match old
/// rows that the last one ignored, so counters move past those.
fn follow_sources(old: Option<&Definition>, new: &Definition) -> Result<()> {
    if !sources::has_sources(new)? {
        return Ok(());
    }
    suitability::check_series(new)?;
    match old.is_some_and(|old| old.prints_like(new)) {
        true => Ok(()),
        false => catch_up::existing(new),
    }
}

/// Removes the sources of a series that is being dropped.
fn drop_sources(name: &str, cascade: bool) -> Result<()> {
    // A built-in series only goes back to its defaults, and still needs its sources.
    if let Some(series) = Definition::builtin(name).filter(|_| !cascade) {
        return suitability::check_series(&series);
    }
    for source in registry::of_series(name)? {
        match (source.attachment(), Relation::find(source.table)) {
            (Some(_), Some(table)) if cascade => {
                attach::detach(table.oid, &source.column, Some(name))?
            }
            (Some(_), Some(table)) => {
                let hint = "Call serialno.detach first, or pass cascade => true.";
                return Err(source.refusal(&table, "the column is still attached", hint));
            }
            _ => source.remove()?,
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

fn announce_takeover(series: &Definition, counters: usize) {
    let end = match (series.max, series.cycle) {
        (None, _) => "have no maximum and do not cycle".to_owned(),
        (Some(max), true) => format!("wrap past {max}"),
        (Some(max), false) => format!("stop at {max} and do not cycle"),
    };
    report::notice(
        &format!(
            "series \"{}\" takes over its existing counters ({counters}), which now {end}",
            series.name
        ),
        "Without a series they wrapped past 999999. To keep that, pass max => 999999, cycle => true.",
    );
}
