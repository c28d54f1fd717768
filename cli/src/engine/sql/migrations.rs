//! The tables: refinery migrations, with a history of their own.

use std::convert::Infallible;

use refinery_core::traits::sync::{Migrate, Query, Transaction};
use refinery_core::{Migration, Runner};
use time::OffsetDateTime;

use super::dialect::{Layout, Plan, Step};
use super::{Session, templates};
use crate::error::{Error, Result};

/// Gives refinery the history and keeps what it would run, so that the same statements serve
/// `status`, a script and the real run, where each needs a retry of its own.
struct Recorder {
    history: Vec<Migration>,
    scripts: Vec<String>,
}

impl Session<'_> {
    /// The migrations that have been applied, and those that are pending.
    pub(super) fn migrations(&mut self) -> Result<Plan> {
        let layout = self.dialect.layout();
        let mut present = self.dialect.present_tables(self.db)?;
        let mut history = Vec::new();
        if present.iter().any(|table| table == layout.history) {
            history = self.history(layout)?;
        }
        let lost = |present: &[String]| {
            let is_applied = |version| history.iter().any(|it| it.version() == version);
            let mut tables = layout.tables.iter();
            tables
                .find(|(table, since)| is_applied(*since) && !present.iter().any(|it| it == table))
        };
        // Another deploy may have created and recorded a table between the two readings.
        if lost(&present).is_some() {
            present = self.dialect.present_tables(self.db)?;
        }
        if let Some((table, _)) = lost(&present) {
            let history = layout.history;
            return Err(Error::new(
                format!("table `{table}` is gone, though {history} says that it was created"),
                format!(
                    "Restore it from a backup. Drop {history} to start it empty, if numbers may repeat."
                ),
            ));
        }
        if history.is_empty() {
            self.dialect.check_adoptable(self.db, &present)?;
        }
        Ok(Plan {
            applied: history.iter().map(|it| format!("migration {it}")).collect(),
            newer: history.len() > count(layout),
            steps: pending(layout, history)?,
            notes: Vec::new(),
        })
    }

    fn history(&mut self, layout: &Layout) -> Result<Vec<Migration>> {
        let table = layout.history;
        let query = format!("SELECT version, name, checksum FROM {table} ORDER BY version");
        let applied = |(version, name, checksum): (i32, String, String)| {
            // An unreadable checksum matches no migration, and is refused as an edit.
            let checksum = checksum.parse().unwrap_or(0);
            Migration::applied(version, name, OffsetDateTime::UNIX_EPOCH, checksum)
        };
        Ok(self.db.rows(query)?.into_iter().map(applied).collect())
    }
}

pub fn count(layout: &Layout) -> usize {
    embedded(layout.folder).len()
}

fn embedded(folder: &str) -> Vec<Migration> {
    let migration = |(name, sql)| Migration::unapplied(name, sql).expect("a migration's name");
    templates::files_in(&format!("{folder}/tables"))
        .map(migration)
        .collect()
}

/// A step for each migration that `history` lacks. Its last statement records it there.
pub fn pending(layout: &Layout, history: Vec<Migration>) -> Result<Vec<Step>> {
    let table = layout.history;
    let mut runner = Runner::new(&embedded(layout.folder)).set_abort_missing(false);
    runner.set_migration_table_name(table);
    let mut create_history = history.is_empty().then_some(layout.create_history);
    let mut recorder = Recorder {
        history,
        scripts: Vec::new(),
    };
    let report = runner
        .run(&mut recorder)
        .map_err(|error| match error.kind() {
            refinery_core::error::Kind::DivergentVersion(applied, _) => Error::new(
                format!("migration {applied} was applied with other contents than this binary's"),
                format!("Use an unmodified serialno, and restore {table} if it was edited."),
            ),
            _ => Error::new(error.to_string(), format!("Restore {table} from a backup.")),
        })?;
    // refinery creates its table first, and then runs each migration and records it.
    let batches = recorder.scripts[1..].chunks(2);
    let step = |(migration, batch): (&Migration, &[String])| {
        let scripts = create_history
            .take()
            .into_iter()
            .chain(batch.iter().map(|it| &**it));
        Step {
            name: format!("migration {migration}"),
            statements: scripts.flat_map(statements).collect(),
            ..Step::default()
        }
    };
    Ok(report
        .applied_migrations()
        .iter()
        .zip(batches)
        .map(step)
        .collect())
}

fn statements(script: &str) -> Vec<String> {
    let statement = |text: &str| text.trim_end_matches(';').to_owned();
    templates::without_comments(script)
        .split(";\n")
        .map(statement)
        .collect()
}

impl Transaction for Recorder {
    type Error = Infallible;

    fn execute<'a, T: Iterator<Item = &'a str>>(
        &mut self,
        scripts: T,
    ) -> std::result::Result<usize, Infallible> {
        self.scripts.extend(scripts.map(str::to_owned));
        Ok(0)
    }
}

impl Query<Vec<Migration>> for Recorder {
    fn query(&mut self, _: &str) -> std::result::Result<Vec<Migration>, Infallible> {
        Ok(self.history.clone())
    }
}

impl Migrate for Recorder {}

#[cfg(test)]
mod tests {
    /// A database that has applied a migration refuses any binary in which it differs.
    #[test]
    fn released_migrations_are_never_edited() {
        let checksums = super::embedded("mysql").into_iter().map(|it| it.checksum());
        let released = [13558895262688140138, 3193454956231919882];
        assert_eq!(checksums.take(2).collect::<Vec<_>>(), released);
    }
}
