//! Reading and moving counters.

use std::collections::BTreeMap;

use serialno_core::{Count, Counter, Definition, Key, Mode, Rule};
use sqlx::Row;

use super::{MySql, catalog, sql};
use crate::engine::{CounterRow, Each, PAGE};
use crate::error::{Error, Result};

/// How many counters one statement writes, well within any server's packet size.
const ROWS_PER_WRITE: usize = 1000;

#[derive(Clone, Copy)]
pub enum Lock {
    No,
    ForUpdate,
}

/// Gives `each` the counters of `series`, or all, in the order of their keys.
pub async fn scan(
    db: &mut MySql,
    series: Option<&str>,
    lock: Lock,
    each: impl FnMut(Key, Counter) -> Result<()>,
) -> Result<()> {
    let ending = match lock {
        Lock::No => "",
        Lock::ForUpdate => "FOR UPDATE",
    };
    scan_where(db, &sql::keys_of(series), ending, each).await
}

async fn scan_where(
    db: &mut MySql,
    condition: &str,
    ending: &str,
    mut each: impl FnMut(Key, Counter) -> Result<()>,
) -> Result<()> {
    let query = format!(
        "SELECT `key`, current_no, step FROM `sequence` WHERE {condition} ORDER BY `key` {ending}"
    );
    db.stream(query, |row| {
        let counter = Counter {
            current_no: row.try_get(1)?,
            step: row.try_get(2)?,
        };
        each(Key::new(row.try_get(0)?)?, counter)
    })
    .await
}

pub async fn of_series(
    db: &mut MySql,
    series: &str,
    lock: Lock,
) -> Result<BTreeMap<String, Counter>> {
    let mut counters = BTreeMap::new();
    scan(db, Some(series), lock, |key, counter| {
        counters.insert(key.to_string(), counter);
        Ok(())
    })
    .await?;
    Ok(counters)
}

pub async fn page(db: &mut MySql, after: Option<&str>) -> Result<Vec<(String, Counter)>> {
    let condition = after.map_or("TRUE".into(), |key| format!("`key` > {}", sql::text(key)));
    let mut page = Vec::new();
    scan_where(db, &condition, &format!("LIMIT {PAGE}"), |key, counter| {
        page.push((key.to_string(), counter));
        Ok(())
    })
    .await?;
    Ok(page)
}

/// Writes counters, none of which goes back: a caller may have created one since it was missed.
pub async fn raise(db: &mut MySql, counters: &[(String, Counter)]) -> Result<()> {
    let forward = "step = IF(VALUES(current_no) > current_no, VALUES(step), step),
        current_no = GREATEST(current_no, VALUES(current_no))";
    write(db, counters, forward).await
}

async fn write(db: &mut MySql, counters: &[(String, Counter)], on_duplicate: &str) -> Result<()> {
    for counters in counters.chunks(ROWS_PER_WRITE) {
        let row = |(key, it): &(String, Counter)| {
            format!("({}, {}, {})", sql::text(key), it.current_no, it.step)
        };
        let rows = counters.iter().map(row).collect::<Vec<_>>().join(",");
        db.run(format!(
            "INSERT INTO `sequence` (`key`, current_no, step) VALUES {rows}
             ON DUPLICATE KEY UPDATE {on_duplicate}"
        ))
        .await?;
    }
    Ok(())
}

pub async fn next(db: &mut MySql, key: Key<'_>, count: Count) -> Result<Vec<i64>> {
    let call = format!(
        "CALL next_sequences({}, {})",
        sql::text(key.as_str()),
        count.get()
    );
    let mut numbers = Vec::new();
    db.stream(call, |row| {
        numbers.push(row.try_get(0)?);
        Ok(())
    })
    .await?;
    Ok(numbers)
}

pub async fn list(db: &mut MySql, only: Option<&str>, each: Each<'_, CounterRow>) -> Result<()> {
    let all = catalog::series(db, "").await?;
    scan(db, only, Lock::No, |key, counter| {
        let series = all.get(key.series());
        let (scope, period) = series
            .and_then(|series| series.split(key).ok())
            .unwrap_or_default();
        let remaining = rule_of(series).remaining(counter);
        each(CounterRow {
            key: key.to_string(),
            series: series.map(|series| series.name.clone()),
            scope: (!scope.is_empty()).then(|| scope.to_owned()),
            period: period.map(|period| period.to_string()),
            mode: Mode::Gapless.to_string(),
            last: counter.current_no,
            remaining: remaining.map(|count| count.try_into().unwrap_or(i64::MAX)),
        })
    })
    .await
}

fn rule_of(series: Option<&Definition>) -> Rule {
    series.map_or(Rule::PLAIN, Definition::rule)
}

pub async fn advance(db: &mut MySql, key: Key<'_>, last: i64) -> Result<Option<i64>> {
    db.transaction(async |db| {
        let clause = format!("AND name = {} LOCK IN SHARE MODE", sql::text(key.series()));
        let series = catalog::series(db, &clause).await?.remove(key.series());
        if let Some(series) = &series {
            series.split(key)?;
        }
        let mut counter = None;
        let this_key = format!("`key` = {}", sql::text(key.as_str()));
        scan_where(db, &this_key, "FOR UPDATE", |_, found| {
            counter = Some(found);
            Ok(())
        })
        .await?;
        let moved = rule_of(series.as_ref()).advance(key, counter, last)?;
        if let Some(moved) = moved {
            raise(db, &[(key.to_string(), moved)]).await?;
        }
        Ok(moved.or(counter).map(|counter| counter.current_no))
    })
    .await
}

pub async fn skip(db: &mut MySql, n: u64, only: Option<&str>) -> Result<()> {
    db.transaction(async |db| {
        let all = catalog::series(db, "LOCK IN SHARE MODE").await?;
        if let Some(name) = only.filter(|&name| !all.contains_key(name)) {
            return Err(Error::no_series(name));
        }
        let mut moved = Vec::new();
        scan(db, only, Lock::ForUpdate, |key, counter| {
            let run = rule_of(all.get(key.series())).skip(key, counter, n)?;
            moved.extend((!run.is_empty()).then(|| (key.to_string(), run.counter())));
            Ok(())
        })
        .await?;
        write(db, &moved, "current_no = VALUES(current_no)").await
    })
    .await
}
