//! A user's table in the words of core's planners.

use serialno_core::Result;
use serialno_core::plan::{self, ColumnDefault, ColumnKind, TableKind};

use crate::pg::any::Kind;
use crate::pg::relation::{Column, Folding, Relation};
use crate::pg::spi;

const DEFAULTS: &str = "
    SELECT a.attname::text, pg_get_expr(d.adbin, d.adrelid)
    FROM pg_attrdef d JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.adrelid, d.adnum)
    WHERE d.adrelid = $1";

/// An index that leaves out only the rows without a number covers all that have one.
const UNIQUE_INDEXES: &str = "
    SELECT ARRAY(SELECT attname::text FROM pg_attribute
                 WHERE attrelid = i.indrelid AND attnum = ANY (i.indkey[0:i.indnkeyatts - 1]))
    FROM pg_index i
    WHERE i.indrelid = $1 AND i.indisunique AND i.indexprs IS NULL
      AND coalesce(pg_get_expr(i.indpred, i.indrelid) = format('(%I IS NOT NULL)', $2), true)";

#[inline]
pub fn kind(column: &Column) -> ColumnKind {
    match column.kind {
        Kind::Integer(_) | Kind::Numeric => ColumnKind::Integer,
        Kind::Text | Kind::Padded | Kind::Words(_) => ColumnKind::Text,
        Kind::Uuid | Kind::Label(_) => ColumnKind::Label,
        Kind::Date => ColumnKind::Date,
        Kind::Timestamp => ColumnKind::Timestamp,
        Kind::Timestamptz => ColumnKind::Instant,
        Kind::Other => ColumnKind::Other,
    }
}

/// What the server's caches know of `table` and of those of the named columns that it has.
pub fn outline<'a>(table: &Relation, names: impl Iterator<Item = &'a String>) -> plan::Table {
    let describe = |column: Column| plan::Column {
        kind: kind(&column),
        sql_type: column.type_name(),
        room: match column.kind {
            Kind::Integer(digits) => Some(digits.into()),
            _ => column.max_chars,
        },
        not_null: column.not_null,
        default: match (column.generated, column.identity) {
            (true, _) => ColumnDefault::Generated,
            (_, true) => ColumnDefault::Identity,
            _ => ColumnDefault::Blank,
        },
        folding: column.folding().map(Folding::described),
        name: column.name,
        ..plan::Column::default()
    };
    plan::Table {
        kind: match (table.is_temporary, table.is_table) {
            (true, _) => TableKind::Temporary,
            (_, true) => TableKind::Table,
            _ => TableKind::View,
        },
        columns: names
            .filter_map(|name| table.column(name))
            .map(describe)
            .collect(),
        unique: Vec::new(),
    }
}

/// Adds what attaching the column `number` also depends on: defaults and unique indexes.
pub fn complete(mut outline: plan::Table, table: &Relation, number: &str) -> Result<plan::Table> {
    let defaults: Vec<(String, String)> =
        spi::query_as_owner(DEFAULTS, &[&table.oid], |row| (row.get(1), row.get(2)))?;
    let is_plain = |column: &&mut plan::Column| column.default == ColumnDefault::Blank;
    for column in outline.columns.iter_mut().filter(is_plain) {
        let sql = defaults.iter().find(|(name, _)| *name == column.name);
        column.default = ColumnDefault::from_sql(sql.map(|(_, sql)| &**sql), column.kind);
    }
    outline.unique = spi::query_as_owner(UNIQUE_INDEXES, &[&table.oid, &number], |row| row.get(1))?;
    Ok(outline)
}
