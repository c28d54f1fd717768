//! Defining and dropping series, and keeping their counters ahead of their sources.

use std::collections::BTreeMap;

use serialno_core::{Counter, Definition, Field, Mode, Part};

use super::counters::{self, Lock};
use super::routines::{self, ORIGINAL};
use super::{MySql, sql};
use crate::error::{Error, Result};

/// The highest number that a series' sources hold, by key.
pub type Highest = BTreeMap<String, i64>;

/// Refuses what only PostgreSQL can do, and a zone that this server cannot convert to.
pub async fn refuse_unsupported(db: &mut MySql, series: &Definition) -> Result<()> {
    let Definition {
        name,
        mode,
        time_zone,
        ..
    } = series;
    if *mode != Mode::Gapless || series.prefetch != 1 {
        let what = if *mode == Mode::Gapless {
            "prefetch".into()
        } else {
            format!("mode \"{mode}\"")
        };
        return Err(Error::new(
            format!("series \"{name}\" has {what}, which needs PostgreSQL"),
            "Remove it. MySQL has only gapless mode, as no other survives a crash there.",
        ));
    }
    let converts = format!(
        "DUAL WHERE CONVERT_TZ('2027-01-01', '+00:00', {}) IS NOT NULL",
        sql::text(time_zone)
    );
    // SYSTEM would change with the server, and an offset has the other sign on PostgreSQL.
    let is_name =
        time_zone.starts_with(char::is_alphabetic) && !time_zone.eq_ignore_ascii_case("SYSTEM");
    if time_zone == "UTC" || is_name && db.any(&converts).await? {
        return Ok(());
    }
    Err(Error::new(
        format!("series \"{name}\" has the time zone \"{time_zone}\", which this server lacks"),
        "Use a name such as Asia/Tokyo, and load the server's zones with mysql_tzinfo_to_sql.",
    ))
}

/// `new` as it would succeed `old`, unless that could repeat a number.
pub async fn succession(
    db: &mut MySql,
    old: Option<&Definition>,
    new: &Definition,
    lock: Lock,
) -> Result<(Definition, usize)> {
    let counters = counters::of_series(db, &new.name, lock).await?;
    let count = counters.len();
    if old.is_none() && count > 0 {
        let installed = routines::installed(db).await?;
        if installed
            .iter()
            .any(|it| it.name.eq_ignore_ascii_case(ORIGINAL) && it.is_foreign())
        {
            return Err(Error::new(
                format!(
                    "cannot define series \"{}\": it has counters, which your own {ORIGINAL} \
                     would still wrap past 999999",
                    new.name
                ),
                "Run `serialno migrate --replace-procedure` first, or give the series another name.",
            ));
        }
    }
    Ok((new.clone().replacing(old, counters.into_iter())?, count))
}

/// Defines a series and moves its counters past its sources in one transaction, so that no caller
/// sees the one without the other.
pub async fn define(
    db: &mut MySql,
    old: Option<&Definition>,
    new: &Definition,
    highest: &Highest,
) -> Result<()> {
    let name = sql::text(&new.name);
    // Callers of a key with no series lock the gap where its row would be, and under traffic that
    // gap is never free. A table lock gets its turn, and adds a row that can be locked instead.
    if !db
        .any(&format!("serialno_series WHERE name = {name}"))
        .await?
    {
        db.alter("LOCK TABLES serialno_series WRITE").await?;
        db.run(format!(
            "INSERT INTO serialno_series (name) VALUES ({name}); UNLOCK TABLES"
        ))
        .await?;
    }
    db.transaction(async |db| {
        lock(db, &new.name).await?;
        let (new, _) = succession(db, old, new, Lock::ForUpdate).await?;
        store(db, &new).await?;
        if old.is_none_or(|old| old.step != new.step) {
            let keys = sql::keys_of(Some(&new.name));
            db.run(format!(
                "UPDATE `sequence` SET step = {} WHERE {keys}",
                new.step
            ))
            .await?;
        }
        let moves = moves(db, &new, highest, Lock::ForUpdate).await?;
        counters::raise(db, &moves).await
    })
    .await
}

/// Waits for the series' callers to finish, and holds off others until the transaction ends.
async fn lock(db: &mut MySql, name: &str) -> Result<()> {
    db.run(format!(
        "SELECT 1 FROM serialno_series WHERE name = {} FOR UPDATE",
        sql::text(name)
    ))
    .await
}

async fn store(db: &mut MySql, series: &Definition) -> Result<()> {
    let past: Vec<&str> = series
        .past_formats
        .iter()
        .map(|format| format.as_str())
        .collect();
    sqlx::query(
        "UPDATE serialno_series SET revision = revision + 1, start_no = ?, step = ?, max_no = ?,
           cycles = ?, format = ?, resets = ?, time_zone = ?, year_starts = ?, template = ?,
           width = ?, past_formats = ?
         WHERE name = ?",
    )
    .bind(series.start)
    .bind(series.step)
    .bind(series.rule().max)
    .bind(series.cycle)
    .bind(series.format.as_ref().map(|format| format.as_str()))
    .bind(series.reset.as_str())
    .bind(&series.time_zone)
    .bind(series.year_starts)
    .bind(
        series
            .printed_format()
            .parts()
            .iter()
            .map(template)
            .collect::<String>(),
    )
    .bind(series.printed_format().width() as u64)
    .bind(serde_json::json!(past).to_string())
    .bind(&series.name)
    .execute(&mut db.connection)
    .await?;
    Ok(())
}

/// A part of a format as `next_number` reads it.
fn template(part: &Part) -> String {
    let token = match part {
        Part::Text(text) => return text.replace('%', "%%").replace('~', "~t"),
        Part::Number { .. } => "~n",
        Part::Scope { .. } => "~s",
        Part::Check(serialno_core::Check::Luhn) => "~l",
        Part::Date(Field::Year) => "%Y",
        Part::Date(Field::Year2) => "%y",
        Part::Date(Field::Month) => "%m",
        Part::Date(Field::Day) => "%d",
        Part::Date(Field::Quarter) => "~q",
        Part::Date(Field::FiscalYear) => "~F",
        Part::Date(Field::FiscalYear2) => "~f",
        Part::Date(Field::FiscalEnd) => "~E",
        Part::Date(Field::FiscalEnd2) => "~e",
        _ => unimplemented!("a template for {part:?}"),
    };
    token.to_owned()
}

/// The counters that are behind `highest`, as they should be.
pub async fn moves(
    db: &mut MySql,
    series: &Definition,
    highest: &Highest,
    lock: Lock,
) -> Result<Vec<(String, Counter)>> {
    if highest.is_empty() {
        return Ok(Vec::new());
    }
    let counters = counters::of_series(db, &series.name, lock).await?;
    let mut moves = Vec::new();
    for (key, &last) in highest {
        let moved = series.rule().pass(counters.get(key).copied(), last);
        moves.extend(moved.map(|counter| (key.clone(), counter)));
    }
    Ok(moves)
}

pub async fn refuse_drop(db: &mut MySql, name: &str, lock: Lock) -> Result<()> {
    counters::scan(db, Some(name), lock, |key, _| {
        Err(Error::new(
            format!("cannot drop series \"{name}\": it has counters, such as \"{key}\""),
            "Keep it in the file, or delete its rows from `sequence` if its numbers may repeat.",
        ))
    })
    .await
}

pub async fn drop(db: &mut MySql, name: &str) -> Result<()> {
    db.transaction(async |db| {
        lock(db, name).await?;
        refuse_drop(db, name, Lock::ForUpdate).await?;
        db.run(format!(
            "DELETE FROM serialno_series WHERE name = {}",
            sql::text(name)
        ))
        .await
    })
    .await
}
