//! `audit`: the rows of a series' sources, beside its counters.

use serialno_core::{Audit, Counter};

use super::counters::{self, Lock};
use super::{MySql, catalog, columns};
use crate::engine::{Each, Finding};
use crate::error::{Error, Result};

pub async fn audit(db: &mut MySql, name: &str, each: Each<'_, Finding>) -> Result<()> {
    let catalog = catalog::read(db).await?;
    let series = catalog
        .series
        .get(name)
        .ok_or_else(|| Error::no_series(name))?;
    let mut sources = Vec::new();
    for source in catalog
        .sources
        .iter()
        .filter(|source| source.series == name)
    {
        sources.push(columns::resolve(db, source).await??);
    }
    if sources.is_empty() {
        return Err(Error::new(
            format!("series \"{name}\" has no source, so there are no rows to audit"),
            "Give it a source or an attachment in serialno.toml.",
        ));
    }

    // In one snapshot a number and its row are both there or both not, whatever the traffic.
    db.run(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
         START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    )
    .await?;
    let mut audit = Audit::new(series, Audit::DEFAULT_BUDGET);
    let mut more = true;
    while more {
        counters::scan(db, Some(name), Lock::No, |key, counter| {
            audit.counter(key.as_str(), counter);
            Ok(())
        })
        .await?;
        // Here a new counter reads no source, so the rows of a key with no counter are ahead of it.
        let before_start = series.start.checked_sub(series.step);
        let unborn = before_start.map(|current_no| Counter {
            current_no,
            step: series.step,
        });
        let mut previous = String::new();
        let mut note = |key: &str, number| {
            if let Some(counter) = unborn.filter(|_| key != previous) {
                audit.counter(key, counter);
                key.clone_into(&mut previous);
            }
            audit.row(key, number);
        };
        for source in &sources {
            source.scan(db, series, &mut note).await?;
        }
        let mut reported = Ok(());
        more = audit.finish_pass(|found| {
            if reported.is_ok() {
                reported = each(Finding {
                    key: found.key.to_owned(),
                    problem: found.problem.as_str().to_owned(),
                    first: found.first,
                    last: found.last,
                    count: found.count.try_into().unwrap_or(i64::MAX),
                });
            }
        });
        reported?;
    }
    db.run("COMMIT").await
}
