//! Sources as the application's tables have them, and the numbers in their rows.

use serialno_core::{At, Definition, Locator, SourceRow, Value};
use sqlx::Row;
use time::OffsetDateTime;

use super::{MySql, sql};
use crate::catalog::Source;
use crate::error::{Error, Result};

pub fn locator(series: &Definition) -> Locator<'_> {
    Locator::new(series, OffsetDateTime::now_utc().year() as u16)
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    kind: String,
    /// In characters, or bytes for a binary type.
    length: Option<u64>,
    generated: bool,
}

/// A source whose table and columns exist.
pub struct Resolved {
    /// With its columns spelt as the table spells them.
    pub source: Source,
    pub column: Column,
    pub scope: Option<Column>,
    pub date: Option<Column>,
    /// Every column of the table.
    pub all: Vec<Column>,
    is_transactional: bool,
}

impl Column {
    pub fn is_integer(&self) -> bool {
        let kinds = [
            "tinyint",
            "smallint",
            "mediumint",
            "int",
            "bigint",
            "decimal",
        ];
        kinds.contains(&self.kind.as_str())
    }

    pub fn is_timestamp(&self) -> bool {
        self.kind == "timestamp"
    }

    fn is_text(&self) -> bool {
        self.kind.ends_with("char") || self.kind.ends_with("text")
    }

    /// Its value as text, in the row that `row` names, such as `NEW.`.
    pub fn as_text(&self, row: &str) -> String {
        let value = format!("{row}{}", sql::name(&self.name));
        let text = match (self.kind.as_str(), self.length) {
            // MySQL has no type for a UUID, so this is how one is kept.
            ("binary", Some(16)) => [9, 14, 19, 24]
                .iter()
                .fold(format!("LOWER(HEX({value}))"), |hex, at| {
                    format!("INSERT({hex}, {at}, 0, '-')")
                }),
            ("binary" | "varbinary", _) => format!("LOWER(HEX({value}))"),
            // Without the zeros of ZEROFILL.
            _ if self.is_integer() => format!("{value} + 0"),
            _ => value,
        };
        format!("CAST({text} AS CHAR)")
    }
}

/// The source's columns, or an error that names the one that is missing.
pub async fn resolve(db: &mut MySql, source: &Source) -> Result<Result<Resolved>> {
    let table = format!(
        "table_schema = DATABASE() AND table_name = {}",
        sql::text(&source.table)
    );
    let rows = db.rows(format!(
        "SELECT CAST(column_name AS CHAR), CAST(data_type AS CHAR),
           CAST(character_maximum_length AS UNSIGNED),
           extra REGEXP 'auto_increment|VIRTUAL|STORED'
         FROM information_schema.columns WHERE {table} ORDER BY ordinal_position"
    ));
    let column = |(name, kind, length, generated)| Column {
        name,
        kind,
        length,
        generated,
    };
    let all: Vec<Column> = rows.await?.into_iter().map(column).collect();
    let is_transactional = db
        .any(&format!(
            "information_schema.tables WHERE {table} AND engine = 'InnoDB'"
        ))
        .await?;
    Ok(Resolved::new(source, all, is_transactional))
}

impl Resolved {
    fn new(source: &Source, all: Vec<Column>, is_transactional: bool) -> Result<Self> {
        let find = |name: &String| {
            let column = all
                .iter()
                .find(|it| it.name.to_lowercase() == name.to_lowercase());
            column.cloned().ok_or_else(|| match all.is_empty() {
                true => Error::no_table(&source.table),
                false => Error::new(
                    format!("table {} has no column \"{name}\"", source.table),
                    "Correct the name in the file, and run `serialno apply`.",
                ),
            })
        };
        let column = find(&source.column)?;
        let scope = source.scope_column.as_ref().map(find).transpose()?;
        let date = source.date_column.as_ref().map(find).transpose()?;
        let source = Source {
            column: column.name.clone(),
            scope_column: scope.as_ref().map(|it| it.name.clone()),
            date_column: date.as_ref().map(|it| it.name.clone()),
            ..source.clone()
        };
        Ok(Self {
            source,
            column,
            scope,
            date,
            all,
            is_transactional,
        })
    }

    /// Refuses columns that cannot hold or place the numbers of `series`.
    pub async fn check(&self, db: &mut MySql, series: &Definition) -> Result<()> {
        let Self { source, column, .. } = self;
        let refuse =
            |reason: String, hint: &str| Err(Error::new(format!("{source} {reason}"), hint));
        if !column.is_text() && !column.is_integer() {
            return refuse(
                format!("is of type {}", column.kind),
                "Use a text or an integer column.",
            );
        }
        if let Some(date) = &self.date
            && !["date", "datetime", "timestamp"].contains(&date.kind.as_str())
        {
            let reason = format!("is dated by {}, which is of type {}", date.name, date.kind);
            return refuse(reason, "Use a date, datetime or timestamp as date_column.");
        }
        series.check_source(
            &source.to_string(),
            column.is_integer(),
            self.date.is_some(),
        )?;
        if let Some(condition) = &source.condition {
            // Prepared, so that it can be one expression and no more.
            let query = format!(
                "SELECT 1 FROM {} WHERE ({condition}\n) LIMIT 0",
                sql::name(&source.table)
            );
            let tried = sqlx::query(sqlx::AssertSqlSafe(query))
                .execute(&mut db.connection)
                .await;
            tried.map_err(|error| Error {
                hint: "Write it as in a WHERE on that table.".into(),
                ..Error::from(error).during(format_args!("the condition of {source}"))
            })?;
        }
        if !source.attached {
            return Ok(());
        }
        let needed = series.printed_format().min_chars() as u64;
        if source.at_commit {
            refuse(
                "has at_commit, which needs PostgreSQL".into(),
                "Remove it. MySQL has no deferred triggers.",
            )
        } else if !self.is_transactional {
            refuse(
                "is not in an InnoDB table".into(),
                "Only there does a row roll back with its number.",
            )
        } else if column.generated {
            refuse(
                "is filled by the server already".into(),
                "Attach a plain column.",
            )
        } else if let Some(length) = column.length.filter(|&length| length < needed) {
            let reason = format!(
                "holds {length} characters, and format \"{}\" prints at least {needed}",
                series.printed_format()
            );
            refuse(reason, "Widen the column, or shorten the format.")
        } else {
            Ok(())
        }
    }

    /// Gives `each` the key and the number of every row that holds one of the series' numbers.
    pub async fn scan(
        &self,
        db: &mut MySql,
        series: &Definition,
        mut each: impl FnMut(&str, i64),
    ) -> Result<()> {
        let mut locator = locator(series);
        self.scan_rows(db, series, |row| {
            let found = (row.value).and_then(|value| locator.locate(value, row.scope, row.date));
            found
                .into_iter()
                .for_each(|(key, number)| each(key, number));
        })
        .await
    }

    pub async fn scan_rows(
        &self,
        db: &mut MySql,
        series: &Definition,
        mut each: impl FnMut(SourceRow),
    ) -> Result<()> {
        let Self { source, column, .. } = self;
        let scope = self
            .scope
            .as_ref()
            .map_or("NULL".into(), |scope| scope.as_text(""));
        let date = self.date.as_ref().map_or("NULL".into(), |date| {
            let (mut value, zone) = (sql::name(&date.name), &series.time_zone);
            if date.is_timestamp() && zone != "UTC" {
                value = format!("CONVERT_TZ({value}, '+00:00', {})", sql::text(zone));
            }
            format!("DATE_FORMAT({value}, '%Y-%m-%d')")
        });
        // An attachment's condition says when a row is numbered. It keeps its number afterwards.
        let condition = source
            .condition
            .as_deref()
            .filter(|_| !source.attached)
            .unwrap_or("TRUE");
        let query = format!(
            "SELECT {}, {scope}, {date} FROM {} WHERE {} IS NOT NULL AND ({condition}\n)",
            column.as_text(""),
            sql::name(&source.table),
            sql::name(&column.name),
        );

        let is_integer = column.is_integer();
        let scanned = db.stream(query, |row| {
            let text: &str = row.try_get_unchecked(0)?;
            let value = match text.parse() {
                Ok(number) if is_integer => Value::Integer(number),
                _ => Value::Text(text),
            };
            let scope: Option<&str> = row.try_get_unchecked(1)?;
            let date = match row.try_get_unchecked::<Option<&str>, _>(2)?.map(At::parse) {
                Some(Ok(At::Local(date))) => Some(date),
                _ => None,
            };
            each(SourceRow {
                value: Some(value),
                scope: scope.unwrap_or(""),
                date,
                due: false,
            });
            Ok(())
        });
        scanned
            .await
            .map_err(|error| error.during(format_args!("cannot read {source}")))
    }
}
