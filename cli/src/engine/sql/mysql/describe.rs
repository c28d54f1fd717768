//! A user's table, from the information schema.

use serialno_core::plan::{Column, ColumnDefault, ColumnKind, Folding, Table, TableKind};

use super::SQL;
use crate::connection::{Connection, Row};
use crate::engine::tables::Described;
use crate::error::Result;

pub fn table(db: &mut Connection, name: &str) -> Result<Option<Described>> {
    let this = format!(
        "table_schema = DATABASE() AND table_name = {}",
        SQL.text(name)
    );
    // A server that ignores the case of names may answer in the spelling that it was asked in.
    let mut found = db.rows(format!(
        "SELECT IF(@@lower_case_table_names, LOWER(table_name), table_name), engine, VERSION()
         FROM information_schema.tables WHERE {this}"
    ))?;
    let Some((name, engine, version)): Option<(String, Option<String>, String)> = found.pop()
    else {
        return Ok(None);
    };
    let mut table = Table {
        kind: match engine.as_deref() {
            Some("InnoDB") => TableKind::Table,
            Some(_) => TableKind::NotTransactional,
            None => TableKind::View,
        },
        ..Table::default()
    };
    let query = format!(
        "SELECT column_name, data_type, character_maximum_length, numeric_precision, is_nullable = 'NO',
           extra, column_default, collation_name, column_type LIKE '%unsigned%'
         FROM information_schema.columns WHERE {this} ORDER BY ordinal_position"
    );
    let quotes_defaults = version.contains("MariaDB");
    db.stream(query, |row| {
        column(row, quotes_defaults).map(|it| table.columns.push(it))
    })?;

    let parts: Vec<(String, Option<String>)> = db.rows(format!(
        "SELECT index_name, IF(sub_part IS NULL, column_name, NULL) FROM information_schema.statistics
         WHERE {this} AND non_unique = 0 ORDER BY 1"
    ))?;
    let whole_columns =
        |index: &[(String, Option<String>)]| index.iter().map(|it| it.1.clone()).collect();
    table.unique = parts
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(whole_columns)
        .collect();
    let sql = SQL.name(&name);
    Ok(Some(Described { name, sql, table }))
}

fn column(row: &dyn Row, quotes_defaults: bool) -> Result<Column> {
    let sql_type: String = row.get(1)?;
    let (kind, room) = match sql_type.as_str() {
        "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "decimal" => {
            (ColumnKind::Integer, row.get(3)?)
        }
        name if name.ends_with("char") || name.ends_with("text") => (ColumnKind::Text, row.get(2)?),
        "binary" | "varbinary" | "enum" | "uuid" | "year" => (ColumnKind::Label, row.get(2)?),
        "date" => (ColumnKind::Date, None),
        "datetime" => (ColumnKind::Timestamp, None),
        "timestamp" => (ColumnKind::Instant, None),
        _ => (ColumnKind::Other, None),
    };
    let extra = row.text(5).unwrap_or("");
    let default = if extra.contains("auto_increment") {
        ColumnDefault::Identity
    } else if extra.contains("VIRTUAL") || extra.contains("STORED") {
        ColumnDefault::Generated
    } else {
        let is_sql = quotes_defaults || extra.contains("DEFAULT_GENERATED");
        let sql = row.text(6).map(|it| {
            if is_sql {
                it.to_owned()
            } else {
                format!("'{it}'")
            }
        });
        ColumnDefault::from_sql(sql.as_deref(), kind)
    };
    let bits = [
        ("tinyint", 8),
        ("smallint", 16),
        ("mediumint", 24),
        ("int", 32),
    ];
    let bits = bits.into_iter().find(|it| it.0 == sql_type);
    let sign = i32::from(!row.get::<bool>(8)?);
    Ok(Column {
        max: Some(bits.map_or(i64::MAX, |(_, bits)| (1 << (bits - sign)) - 1)),
        name: row.get(0)?,
        kind,
        room,
        not_null: row.get(4)?,
        default,
        folding: (row.text(7))
            .filter(|it| kind == ColumnKind::Text && !it.ends_with("_bin"))
            .map(|it| Folding::Collation(it.to_owned())),
        sql_type,
    })
}

/// The column's value as text, in the row that `row` names, such as `NEW.`.
pub fn as_text(column: &Column, row: &str) -> String {
    let value = format!("{row}{}", SQL.name(&column.name));
    let text = match (column.sql_type.as_str(), column.room) {
        // MySQL has no type for a UUID, so this is how one is kept.
        ("binary", Some(16)) => [9, 14, 19, 24]
            .iter()
            .fold(format!("LOWER(HEX({value}))"), |hex, at| {
                format!("INSERT({hex}, {at}, 0, '-')")
            }),
        ("binary" | "varbinary", _) => format!("LOWER(HEX({value}))"),
        // Without the zeros of ZEROFILL.
        _ if column.kind == ColumnKind::Integer => format!("{value} + 0"),
        _ => value,
    };
    format!("CAST({text} AS CHAR)")
}
