//! `audit`: the rows of a series' sources, beside its counters.

use serialno_core::{Audit, Edition, Source};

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
    let mut audit = Audit::new(
        series,
        columns::locator(series),
        Edition::MySql,
        Audit::DEFAULT_BUDGET,
    );
    let mut more = true;
    while more {
        counters::scan(db, Some(name), Lock::No, |key, counter| {
            audit.counter(key.as_str(), counter);
            Ok(())
        })
        .await?;
        for source in &sources {
            let original = Source::default();
            (source.scan_rows(db, series, |row| audit.row(&original, row))).await?;
        }
        let mut reported = Ok(());
        more = audit.finish_pass(|found| {
            let (first, last) = found.numbers.unwrap_or_default();
            if reported.is_ok() {
                reported = each(Finding {
                    key: found.key.to_owned(),
                    problem: found.problem.as_str().to_owned(),
                    first,
                    last,
                    count: found.count.try_into().unwrap_or(i64::MAX),
                });
            }
        });
        reported?;
    }
    db.run("COMMIT").await
}
