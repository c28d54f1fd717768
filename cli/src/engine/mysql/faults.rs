//! What `check` looks for that only MySQL can get wrong.

use super::triggers::{self, Triggers};
use super::{MySql, columns, series};
use crate::catalog::Catalog;
use crate::engine::Fault;
use crate::error::{ErrorKind, Result};

pub async fn find(db: &mut MySql, catalog: &Catalog) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    for series in catalog.series.values() {
        match series::refuse_unsupported(db, series).await {
            Err(error) if error.kind == ErrorKind::Other => {
                faults.push(Fault::new(&series.name, "zone", error.message))
            }
            result => result?,
        }
    }
    for source in catalog.sources.iter().filter(|source| source.attached) {
        // Reading the sources reports a column that is gone.
        if let Ok(attached) = columns::resolve(db, source).await?
            && let Some(series) = catalog.series.get(&source.series)
            && !Triggers::new(series, &attached, None).exist(db).await?
        {
            let detail = "its triggers are missing, out of date or hidden from this user: run `serialno apply`";
            faults.push(Fault::new(source.to_string(), "trigger", detail));
        }
    }
    for (table, definer) in triggers::definers(db).await? {
        if triggers::account_exists(db, &definer).await? == Some(false) {
            let detail = format!(
                "its triggers run as {definer}, which is gone: run `serialno apply --definer`"
            );
            faults.push(Fault::new(table, "definer", detail));
        }
    }
    Ok(faults)
}
