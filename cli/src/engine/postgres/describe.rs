//! A user's table, from PostgreSQL's catalog.

use serialno_core::plan::{Column, ColumnDefault, ColumnKind, Folding, Table, TableKind};
use serialno_core::sql::Language;

use crate::connection::{Connection, Row};
use crate::engine::tables::Described;
use crate::error::Result;

const INVALID_NAME: &str = "42602";

/// None if there is no such table. A name that SQL cannot read also ends the open transaction.
pub fn describe(db: &mut Connection, name: &str) -> Result<Option<Described>> {
    // An ORM's "Invoice" is meant as it is spelt, and billing.invoice as SQL reads it.
    let name = Language::Postgres.text(name);
    let found = db.rows::<(u64, String, String, String)>(format!(
        "SELECT c.oid, c.oid::regclass, format('%s.%I', relnamespace::regnamespace, relname),
           concat(relkind, relpersistence)
         FROM pg_class c WHERE c.oid = coalesce(to_regclass(quote_ident({name})), to_regclass({name}))"
    ));
    let (oid, name, sql, kind) = match found.map(|mut rows| rows.pop()) {
        Ok(Some(row)) => row,
        Err(error) if !error.has_code(INVALID_NAME) => return Err(error),
        _ => return Ok(None),
    };
    let table = Table {
        kind: match kind.as_bytes() {
            [_, b't'] => TableKind::Temporary,
            [b'r' | b'p', _] => TableKind::Table,
            _ => TableKind::View,
        },
        columns: columns(db, oid)?,
        unique: unique_indexes(db, oid)?,
    };
    Ok(Some(Described { name, sql, table }))
}

fn columns(db: &mut Connection, table: u64) -> Result<Vec<Column>> {
    // A domain stands for the type beneath it.
    let query = format!(
        "WITH RECURSIVE typed AS (
           SELECT attnum, atttypid AS type, atttypmod AS modifier FROM pg_attribute
           WHERE attrelid = {table} AND attnum > 0 AND NOT attisdropped
           UNION ALL
           SELECT attnum, typbasetype, typtypmod FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd')
         SELECT attname, format_type(type, NULL) AS type, typname, typcategory, modifier, attnotnull,
           attidentity <> '' AS identity, attgenerated <> '' AS generated, pg_get_expr(adbin, adrelid) AS initial,
           CASE WHEN NOT collisdeterministic THEN collname END AS blind,
           (SELECT nspname FROM pg_namespace WHERE oid = collnamespace)
         FROM typed JOIN pg_type t ON t.oid = type AND typtype <> 'd'
         JOIN pg_attribute a ON (attrelid, a.attnum) = ({table}, typed.attnum)
         LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, a.attnum)
         LEFT JOIN pg_collation c ON c.oid = attcollation
         ORDER BY a.attnum"
    );
    let mut columns = Vec::new();
    db.stream(query, |row| column(row).map(|it| columns.push(it)))?;
    Ok(columns)
}

fn column(row: &dyn Row) -> Result<Column> {
    let (base, category): (String, String) = (row.named("typname")?, row.named("typcategory")?);
    let length = usize::try_from(row.named::<i64>("modifier")? - 4).ok();
    let (kind, room) = match (base.as_str(), category.as_str()) {
        ("int2", _) => (ColumnKind::Integer, Some(5)),
        ("int4", _) => (ColumnKind::Integer, Some(10)),
        ("int8", _) => (ColumnKind::Integer, Some(19)),
        ("numeric", _) => (ColumnKind::Integer, length.map(|packed| packed >> 16)),
        ("varchar" | "bpchar", _) => (ColumnKind::Text, length),
        (_, "S") => (ColumnKind::Text, None),
        ("uuid", _) | (_, "E" | "B") => (ColumnKind::Label, None),
        ("date", _) => (ColumnKind::Date, None),
        ("timestamp", _) => (ColumnKind::Timestamp, None),
        ("timestamptz", _) => (ColumnKind::Instant, None),
        _ => (ColumnKind::Other, None),
    };
    let default = match (row.named("identity")?, row.named("generated")?) {
        (true, _) => ColumnDefault::Identity,
        (_, true) => ColumnDefault::Generated,
        _ => ColumnDefault::from_sql(row.named::<Option<String>>("initial")?.as_deref(), kind),
    };
    let folding = match row.named::<Option<String>>("blind")? {
        _ if base == "citext" => Some(Folding::Citext),
        Some(name) => {
            let parts = [row.named("nspname")?, name].map(|it| Language::Postgres.name(&it));
            Some(Folding::Collation(parts.join(".")))
        }
        None => None,
    };
    Ok(Column {
        name: row.named("attname")?,
        kind,
        sql_type: row.named("type")?,
        room,
        max: match base.as_str() {
            "int2" => Some(i16::MAX.into()),
            "int4" => Some(i32::MAX.into()),
            _ => Some(i64::MAX),
        },
        not_null: row.named("attnotnull")?,
        default,
        folding,
    })
}

fn unique_indexes(db: &mut Connection, table: u64) -> Result<Vec<Vec<String>>> {
    let rows: Vec<(u64, String)> = db.rows(format!(
        "SELECT indexrelid, attname
         FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[:indnkeyatts - 1])
         WHERE indrelid = {table} AND indisunique AND indexprs IS NULL
           AND coalesce(pg_get_expr(indpred, indrelid) ~ '^[(][^()]+ IS NOT NULL[)]$', true)
         ORDER BY 1"
    ))?;
    let names = |index: &[(u64, String)]| index.iter().map(|it| it.1.clone()).collect();
    Ok(rows.chunk_by(|a, b| a.0 == b.0).map(names).collect())
}
