//! The tables: refinery migrations, with a history of their own.

use refinery_core::traits::r#async::{AsyncQuery, AsyncTransaction};
use refinery_core::{AsyncMigrate, Migration, Runner};
use std::convert::Infallible;
use time::OffsetDateTime;

use super::{MySql, sql};
use crate::error::{Error, Result};

const MIGRATIONS: [(&str, &str); 2] = [
    (
        "V1__counters",
        include_str!("../../../../migrations/tables/V1__counters.sql"),
    ),
    (
        "V2__series",
        include_str!("../../../../migrations/tables/V2__series.sql"),
    ),
];

/// refinery's default name may be the application's own history.
const HISTORY: &str = "serialno_history";

/// Each table, and the migration that creates it.
const TABLES: [(&str, i32); 4] = [
    ("sequence", 1),
    ("serialno_series", 2),
    ("serialno_sources", 2),
    ("serialno_integers", 2),
];

pub struct Tables {
    pub applied: Vec<String>,
    /// Whether a later release has migrated this database.
    pub newer: bool,
    pub pending: Vec<Pending>,
}

pub struct Pending {
    pub name: String,
    /// The last of them records it in the history.
    pub statements: Vec<String>,
}

/// Gives refinery the history and keeps what it would run, so that the same statements serve
/// `status`, `--dry-run` and the real run, where each needs a retry of its own.
struct Recorder {
    history: Vec<Migration>,
    batches: Vec<Vec<String>>,
}

pub async fn plan(db: &mut MySql) -> Result<Tables> {
    // The history comes first, since another deploy records a table only after creating it.
    let history = history(db).await?;
    let names = TABLES.map(|(name, _)| format!("'{name}'")).join(", ");
    let present: Vec<(String,)> = db
        .rows(format!(
            "SELECT CAST(table_name AS CHAR) FROM information_schema.tables
             WHERE table_schema = DATABASE() AND table_name IN ({names})"
        ))
        .await?;
    let exists = |table: &str| present.iter().any(|(name,)| name == table);
    let is_applied = |version| history.iter().any(|it| it.version() == version);
    if let Some((table, _)) = TABLES
        .iter()
        .find(|(table, since)| is_applied(*since) && !exists(table))
    {
        return Err(Error::new(
            format!("table `{table}` is gone, though {HISTORY} says that it was created"),
            format!(
                "Restore it from a backup. Drop {HISTORY} to start it empty, if numbers may repeat."
            ),
        ));
    }
    if !is_applied(1) && exists("sequence") {
        refuse_another_shape(db).await?;
    }
    let applied = history
        .iter()
        .map(|migration| format!("migration {migration}"))
        .collect();
    let newer = history.len() > MIGRATIONS.len();
    Ok(Tables {
        applied,
        newer,
        pending: pending(history).await?,
    })
}

fn migrations() -> [Migration; MIGRATIONS.len()] {
    MIGRATIONS.map(|(name, sql)| Migration::unapplied(name, sql).expect("a migration's name"))
}

async fn history(db: &mut MySql) -> Result<Vec<Migration>> {
    if !db.has_table(HISTORY).await? {
        return Ok(Vec::new());
    }
    let query = format!("SELECT version, name, checksum FROM {HISTORY} ORDER BY version");
    let rows: Vec<(i32, String, String)> = db.rows(query).await?;
    let applied = |(version, name, checksum): (i32, String, String)| {
        // An unreadable checksum matches no migration, and is refused as an edit.
        Migration::applied(
            version,
            name,
            OffsetDateTime::UNIX_EPOCH,
            checksum.parse().unwrap_or(0),
        )
    };
    Ok(rows.into_iter().map(applied).collect())
}

async fn pending(history: Vec<Migration>) -> Result<Vec<Pending>> {
    let mut runner = Runner::new(&migrations()).set_abort_missing(false);
    runner.set_migration_table_name(HISTORY);
    let mut recorder = Recorder {
        history,
        batches: Vec::new(),
    };
    let report = runner
        .run_async(&mut recorder)
        .await
        .map_err(|error| match error.kind() {
            refinery_core::error::Kind::DivergentVersion(applied, _) => Error::new(
                format!("migration {applied} was applied with other contents than this binary's"),
                format!("Use an unmodified serialno, and restore {HISTORY} if it was edited."),
            ),
            _ => Error::new(
                error.to_string(),
                format!("Restore {HISTORY} from a backup."),
            ),
        })?;
    let mut batches = recorder.batches.into_iter();
    let mut create_history = batches.next().unwrap_or_default();
    let pending = report
        .applied_migrations()
        .iter()
        .zip(batches)
        .map(|(migration, batch)| Pending {
            name: format!("migration {migration}"),
            statements: create_history.drain(..).chain(batch).collect(),
        });
    Ok(pending.collect())
}

/// Only the original's table can be widened without changing which keys are one counter.
async fn refuse_another_shape(db: &mut MySql) -> Result<()> {
    let columns: Vec<(String, String, Option<String>, bool)> = db
        .rows(
            "SELECT CAST(LOWER(column_name) AS CHAR), CAST(column_type AS CHAR),
               CAST(collation_name AS CHAR),
               (column_key = 'PRI') = (ordinal_position = 1) AND extra = '' AND IF(ordinal_position = 1,
                 data_type = 'varchar' AND character_maximum_length <= 191
                   AND collation_name = 'utf8mb4_bin',
                 data_type IN ('int', 'bigint'))
             FROM information_schema.columns
             WHERE table_schema = DATABASE() AND table_name = 'sequence' ORDER BY ordinal_position",
        )
        .await?;
    let is_innodb_with_one_key = db
        .any(
            "information_schema.tables
             WHERE table_schema = DATABASE() AND table_name = 'sequence' AND engine = 'InnoDB' AND 1 = (
               SELECT SUM(1 + (sub_part IS NOT NULL)) FROM information_schema.statistics
               WHERE table_schema = DATABASE() AND table_name = 'sequence' AND non_unique = 0)",
        )
        .await?;
    let names = columns.iter().map(|(name, ..)| name.as_str());
    if is_innodb_with_one_key
        && names.eq(["key", "current_no", "step"])
        && columns.iter().all(|column| column.3)
    {
        return Ok(());
    }
    let describe = |(name, kind, collation, _): &(String, String, Option<String>, bool)| {
        format!("{name} {kind} {}", collation.as_deref().unwrap_or(""))
            .trim_end()
            .to_owned()
    };
    let found = columns.iter().map(describe).collect::<Vec<_>>().join(", ");
    Err(Error::new(
        format!("this database has a table `sequence` of another shape: ({found})"),
        "Rename it, or install into another database. Only an InnoDB table of \
         (`key` varchar utf8mb4_bin primary key, current_no int, step int) is adopted.",
    ))
}

impl AsyncTransaction for Recorder {
    type Error = Infallible;

    async fn execute<'a, T: Iterator<Item = &'a str> + Send + 'a>(
        &'a mut self,
        scripts: T,
    ) -> std::result::Result<usize, Infallible> {
        let statements = |script| {
            let script = sql::without_comments(script);
            script
                .split(";\n")
                .map(|it| it.trim_end_matches(';').to_owned())
                .collect::<Vec<_>>()
        };
        self.batches.push(scripts.flat_map(statements).collect());
        Ok(0)
    }
}

impl AsyncQuery<Vec<Migration>> for Recorder {
    async fn query<'a>(
        &'a mut self,
        _: &'a str,
    ) -> std::result::Result<Vec<Migration>, Infallible> {
        Ok(self.history.clone())
    }
}

impl AsyncMigrate for Recorder {
    fn assert_migrations_table_query(name: &str) -> String {
        format!(
            "CREATE TABLE IF NOT EXISTS {name} (
  version INT NOT NULL PRIMARY KEY,
  name VARCHAR(255) NOT NULL,
  applied_on VARCHAR(255) NOT NULL,
  checksum VARCHAR(255) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'The migrations that serialno migrate has applied'"
        )
    }
}

#[cfg(test)]
mod tests {
    /// A database that has applied a migration refuses any binary in which it differs.
    #[test]
    fn released_migrations_are_never_edited() {
        let checksums = super::migrations().map(|migration| migration.checksum());
        assert_eq!(checksums, [13558895262688140138, 3193454956231919882]);
    }
}
