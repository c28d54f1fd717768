//! Moving counters past the numbers that their sources hold.

use std::rc::Rc;

use serialno_core::plan::{self, Highest, Occasion};
use serialno_core::{Definition, Key, Mode, Result, clean_scope};

use super::{admin, spellings};
use crate::modes::concurrent;
use crate::pg::relation::Relation;
use crate::pg::{catalog, cursor};
use crate::store::row::require_writable;
use crate::store::sources::record::Record;
use crate::store::sources::registry;
use crate::store::sources::scan::{self, Open, Scan};
use crate::store::sources::search::Filter;
use crate::store::sources::spelling::{self, Purpose};
use crate::store::{counters, locks, records, series};
use crate::take::counter;

/// Returns how many counters it moved or created.
pub fn sync(name: &str, scope: Option<&str>) -> Result<i64> {
    require_writable(name)?;
    locks::give_way();
    catalog::refresh();
    let series = series::require(name)?;
    let scope = scope.map(|it| spelling::spelt(&series.name, it, Purpose::Look));
    past_all(&series, scope.transpose()?.as_deref(), Occasion::Asked)
}

/// As [`sync`].
pub fn past_all(series: &Definition, scope: Option<&str>, occasion: Occasion) -> Result<i64> {
    let (scan, highest) = read(series, scope)?;
    move_all(scan, &highest, occasion, scope.is_none())
}

/// What the sources hold for all counters, or for those of one scope.
pub fn read<'a>(series: &'a Definition, scope: Option<&str>) -> Result<(Scan<'a>, Highest)> {
    let scope = scope.map(clean_scope);
    let sources = scan::open(series, scope)?;
    let (mut scan, mut highest) = (Scan::new(series)?, Highest::default());
    if scope.is_none() {
        spellings::adopt(&mut scan, &sources)?;
    }
    let is_of = |key: &str, scope| Key::new(key).is_ok_and(|key| series.is_of_scope(key, scope));
    cursor::in_newest_snapshot(|| {
        sources.iter().try_for_each(|open| {
            let filter = scope.map_or(Filter::constant(true), |it| {
                Filter::scope_of(series, it, &open.columns)
            });
            let wanted = |key: &str| scope.is_none_or(|scope| is_of(key, scope));
            scan.note(open, &filter, wanted, &mut highest).map(drop)
        })
    })?;
    Ok((scan, highest))
}

/// Catches up with the rows of one source in `table`, which is its own or a child of that.
pub fn past_one(series: &Definition, record: Rc<Record>, table: Relation) -> Result<()> {
    let (mut scan, mut highest) = (Scan::new(series)?, Highest::default());
    let (open, all) = (Open::new(series, record, table)?, Filter::constant(true));
    let is_whole = open.record.table == open.table.oid;
    if is_whole {
        spellings::adopt(&mut scan, std::slice::from_ref(&open))?;
    }
    cursor::in_newest_snapshot(|| scan.note(&open, &all, |_| true, &mut highest))?;

    // A new counter must be ahead of the other sources too.
    let mut new = Highest::default();
    for (key, number) in highest.numbers() {
        if counters::find(Key::new(key)?)?.is_none() {
            new.note(key, number);
        }
    }
    if !new.is_empty() {
        let own_scope = open.source.scope.as_deref().filter(|scope| {
            (new.numbers())
                .all(|(key, _)| Key::new(key).is_ok_and(|key| series.is_of_scope(key, scope)))
        });
        let list = || match own_scope {
            Some(scope) => registry::of_scope(&series.name, scope),
            None => registry::of_series(&series.name),
        };
        let is_other =
            |it: &Record| (it.table, &it.source.column) != (open.table.oid, &open.source.column);
        for other in scan::open_among(series, list, is_other)? {
            cursor::in_newest_snapshot(|| {
                scan.note(&other, &all, |key| new.get(key).is_some(), &mut highest)
            })?;
        }
    }
    move_all(scan, &highest, Occasion::Asked, is_whole).map(drop)
}

/// After a reading of `every_scope`, the counters of a scope's other spellings are caught up with too.
fn move_all(
    mut scan: Scan,
    highest: &Highest,
    occasion: Occasion,
    every_scope: bool,
) -> Result<i64> {
    scan.spellings.record()?;
    let mut moved = move_counters(scan.series, highest, occasion)?;
    if every_scope {
        let others = spellings::issued_to_others(scan.series, &mut scan.spellings)?;
        moved += move_counters(scan.series, &others, Occasion::Routine)?;
    }
    Ok(moved)
}

/// It locks only the counters that it moves, in the order in which a commit locks them too.
fn move_counters(series: &Definition, highest: &Highest, occasion: Occasion) -> Result<i64> {
    let mut days = highest.latest_days().peekable();
    let mut moved = 0;
    for (name, number) in highest.numbers() {
        let key = Key::new(name)?;
        if plan::catch_up(series, counter::passed(key)?, number, occasion).is_some() {
            if series.mode == Mode::Gapless || !concurrent::pass(key, number)? {
                admin::rewrite(key, |found| {
                    Ok(plan::catch_up(
                        series,
                        found.accepted(key)?,
                        number,
                        occasion,
                    ))
                })?;
            }
            moved += 1;
        }
        if let Some((_, day)) = days.next_if(|(dated, _)| *dated == name)
            && records::latest_day(key)? < Some(day)
        {
            admin::rewrite(key, |_| records::raise_latest_day(key, day).map(|_| None))?;
        }
    }
    Ok(moved)
}
