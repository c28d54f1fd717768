//! Showing core's planners the columns that hold a series' numbers.

use std::rc::Rc;

use serialno_core::plan::{self, Notice};
use serialno_core::{Definition, Result};

use crate::pg::relation::Relation;
use crate::store::series;
use crate::store::sources::record::Record;
use crate::store::sources::registry::{self, attached_to};
use crate::store::sources::{describe, scan};

/// Refuses a definition under which the series' sources could not be read or filled.
pub fn check_series(series: &Definition) -> Result<()> {
    let sources = scan::open(series, None)?;
    (sources.iter()).try_for_each(|open| check(series, &open.record, &open.table).map(drop))
}

pub fn check(series: &Definition, record: &Record, table: &Relation) -> Result<Vec<Notice>> {
    let (source, outline) = (record.on(table), record.outline(table));
    for name in record.tested() {
        outline.column(&source, name)?;
    }
    if !source.attached {
        return plan::check_source(series, &source, &outline).map(|()| Vec::new());
    }
    let described = describe::complete(outline, table, &source.column)?;
    let mut others = Vec::new();
    for other in attached_to(table.oid, &source.column)? {
        others.push((other.on(table), series::require(&other.source.series)?));
    }
    let sharers: Vec<_> = others
        .iter()
        .map(|(source, series)| (source, &**series))
        .collect();
    plan::check_attachment((&source, series), &described, record.tested(), &sharers)
}

/// Refuses an attachment that compares scopes in another way than the series' others.
pub fn check_folding(record: &Record, table: &Relation) -> Result<()> {
    let described = |record: &Record, table: &Relation| {
        let mut outline = describe::outline(table, record.source.scope_column.iter());
        (record.on(table), outline.columns.pop())
    };
    let (source, scope) = described(record, table);
    // A series may have thousands of fixed scopes, and they agree with each other.
    let others = match scope {
        Some(_) => registry::of_series(&source.series)?,
        None => registry::scoped(&source.series)?,
    };
    let is_other = |it: &&Rc<Record>| {
        it.source.attached && (it.table, &it.source.column) != (table.oid, &source.column)
    };
    (others.iter().filter(is_other))
        .filter_map(|it| Some(described(it, &Relation::find(it.table)?)))
        .try_for_each(|it| plan::check_folding((&source, scope.as_ref()), (&it.0, it.1.as_ref())))
}
