//! The table `serialno.source`: which columns hold a series' numbers, and which of them it fills.

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;

use foldhash::HashMap;
use pgrx::pg_sys::Oid;
use serialno_core::{Error, Result, Source, plan};

use super::condition::Condition;
use super::record::{Attachment, Record, Usage};
use crate::pg::datum::{Row, ToSql};
use crate::pg::relation::{Relation, own_table};
use crate::pg::spi;
use crate::store::cache::{self, Cache};

pub type Records = Rc<[Rc<Record>]>;

type Part<K> = RefCell<HashMap<K, Records>>;

/// What has been asked for so far. Reading it all at each change would be slow with many tables.
#[derive(Default)]
struct Registry {
    by_series: Part<String>,
    by_table: Part<Oid>,
}

thread_local! {
    static REGISTRY: Cache<Rc<Registry>> = const { Cache::new() };
}

const COLUMNS: &str = "series, tbl::oid, col, scope_column, date_column, condition, template,
                       template_columns, role::oid, trigger, at_commit, search_path";

const STORE: &str = "
    INSERT INTO serialno.source
    VALUES ($1, $2::serialno.table_name, $3, $4, $5, $6, $7, $8, $9::serialno.role_name, $10, $11, $12";

const REMOVE: &str = "DELETE FROM serialno.source WHERE series = $1 AND tbl = $2::oid AND col = $3";

/// False between installing this library and upgrading the database from 0.1.0.
pub fn is_upgraded() -> bool {
    let table = own_table(c"source").and_then(Relation::find);
    table.is_some_and(|table| table.column("copies").is_some())
}

pub fn of_series(name: &str) -> Result<Records> {
    remembered(|it| &it.by_series, name, || load("series = $1", &[&name]))
}

/// Those of a series that are read for `scope`, without reading the others.
pub fn of_scope(name: &str, scope: &str) -> Result<Records> {
    load(
        "series = $1 AND (scope IS NULL OR scope = $2)",
        &[&name, &scope],
    )
}

/// The attachments of a series that have a scope column, without reading the others.
pub fn scoped(name: &str) -> Result<Records> {
    let filter = "series = $1 AND scope_column IS NOT NULL AND trigger IS NOT NULL";
    load(filter, &[&name])
}

/// The attachments of one column come in the order in which a row tries them.
pub fn of_table(table: Oid) -> Result<Records> {
    remembered(|it| &it.by_table, &table, || load("tbl = $1", &[&table]))
}

/// The sources of any series on one column.
pub fn of_column(table: Oid, column: &str) -> Result<Vec<Rc<Record>>> {
    let is_it = |record: &&Rc<Record>| record.source.column == column;
    Ok(of_table(table)?.iter().filter(is_it).cloned().collect())
}

pub fn attached_to(table: Oid, column: &str) -> Result<Vec<Rc<Record>>> {
    let mut records = of_column(table, column)?;
    records.retain(|record| record.source.attached);
    Ok(records)
}

pub fn find_table(table: Oid) -> Result<Relation> {
    let missing = || {
        Error::invalid(
            format!("there is no table with OID {table}"),
            "Pass the table's name.",
        )
    };
    Relation::find(table).ok_or_else(missing)
}

/// Stores `record`, in place of any of the same series on the same column.
pub fn store(record: &Record) -> Result<()> {
    remove(record)?;
    let (source, condition) = (&record.source, record.condition.as_ref());
    let role = match record.usage {
        Usage::Read(role) => role,
        Usage::Attached(_) => None,
    };
    let options = if is_upgraded() {
        ", $13, $14, $15, $16"
    } else {
        ""
    };
    spi::execute_as_owner(
        &format!("{STORE}{options})"),
        &[
            &source.series,
            &record.table,
            &source.column,
            &source.scope_column,
            &source.date_column,
            &source.condition,
            &condition.map(|condition| condition.template.as_str()),
            &condition.map(|condition| condition.columns.clone()),
            &role,
            &record.stem(),
            &source.at_commit,
            &record.attachment().map(|it| it.search_path.as_str()),
            &source.own_numbers.as_str(),
            &source.chronological,
            &source.scope,
            &source.copies,
        ],
    )
}

pub fn remove(record: &Record) -> Result<()> {
    let Source { series, column, .. } = &record.source;
    spi::execute_as_owner(REMOVE, &[series, &record.table, column])
}

fn remembered<K: ToOwned<Owned: Hash + Eq> + Hash + Eq + ?Sized>(
    part: fn(&Registry) -> &Part<K::Owned>,
    key: &K,
    read: impl FnOnce() -> Result<Records>,
) -> Result<Records> {
    let registry = cache::get(&REGISTRY, |_| Ok(Rc::default()))?;
    if let Some(records) = part(&registry).borrow().get(key) {
        return Ok(records.clone());
    }
    let records = read()?;
    (part(&registry).borrow_mut()).insert(key.to_owned(), records.clone());
    Ok(records)
}

fn load(filter: &str, arguments: &[&dyn ToSql]) -> Result<Records> {
    let options = match is_upgraded() {
        true => "own_numbers, chronological, scope, copies",
        false => "'advance', false, NULL, false",
    };
    let sql = format!(
        "SELECT {COLUMNS}, {options} FROM serialno.source WHERE {filter} ORDER BY tbl::oid, col"
    );
    let records = spi::query_as_owner(&sql, arguments, from_row)?;
    let mut records = records.into_iter().collect::<Result<Vec<_>>>()?;
    plan::fill_order(&mut records, |record| &record.source);
    Ok(records.into())
}

fn from_row(row: Row) -> Result<Rc<Record>> {
    let condition = |template| Condition {
        template,
        columns: row.get(8),
    };
    let usage = match row.get(10) {
        Some(stem) => Usage::Attached(Attachment {
            stem,
            search_path: row.get(12),
        }),
        None => Usage::Read(row.get(9)),
    };
    let source = Source {
        series: row.get(1),
        table: String::new(),
        column: row.get(3),
        scope_column: row.get(4),
        date_column: row.get(5),
        condition: row.get(6),
        attached: matches!(usage, Usage::Attached(_)),
        at_commit: row.get(11),
        own_numbers: row.get::<String>(13).parse()?,
        chronological: row.get(14),
        scope: row.get(15),
        copies: row.get(16),
    };
    Ok(Rc::new(Record {
        source,
        table: row.get(2),
        condition: row.get::<Option<String>>(7).map(condition),
        usage,
    }))
}
