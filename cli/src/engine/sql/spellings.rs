//! One spelling for each scope, where an attached scope column takes `acme` and `Acme` as one.
//!
//! It is recorded under a hash that the others share. Triggers and calls record the first that they meet.
//! Calls go by the folding that is stored with the series, which outlasts the attachment: otherwise
//! a second spelling would then count from the start.

use std::collections::BTreeMap;
use std::fmt::Display;

use serialno_core::plan::{Column, ColumnKind, Folding, KeyRange};
use serialno_core::sql::{Language, Stored};
use serialno_core::{Date, Definition};

use super::Session;
use super::dialect::{Dialect, Step};
use super::triggers::Attached;
use crate::engine::records;
use crate::engine::stored::Keys;
use crate::engine::tables::Resolved;
use crate::error::Result;

/// SQL for the recorded spelling of the scope `text`, or else that text.
pub fn spelt(language: Language, series: &str, folding: &Folding, text: &str) -> String {
    format!(
        "COALESCE((SELECT known.scope FROM {} known WHERE known.series = {} AND known.fold = {}), {text})",
        records::names(language).spellings,
        language.text(series),
        language.fold(folding, text)
    )
}

/// Adds the steps that come with new triggers. The early ones record the spellings in use before
/// anything else can, since the sources are read by them. The last has calls follow.
pub fn add_steps(
    dialect: &dyn Dialect,
    language: Language,
    attached: &Attached,
    steps: &mut Vec<Step>,
) {
    for &(it, series) in attached.columns.iter().flat_map(|it| &it.attachments) {
        let Some(scope) = it.scope.as_ref().filter(|it| it.kind == ColumnKind::Text) else {
            continue;
        };
        let mut add = |name: String, early, statements| {
            if steps.iter().all(|step| step.name != name) {
                let column = Some(it.source.to_string());
                steps.push(Step {
                    name,
                    column,
                    early,
                    statements,
                    ..Step::default()
                });
            }
        };
        let folding = scope.folding.as_ref();
        let mut adoption = dialect.store_folding(series, folding.map(Folding::as_str));
        if let Some(folding) = folding {
            let in_use = InUse {
                dialect,
                language,
                series,
                folding,
            };
            let name = |place: &dyn Display| format!("spellings of the scopes in {place}");
            add(name(&series.name), true, in_use.recording_counters());
            add(name(&it.source), true, in_use.recording_rows(it, scope));
            adoption.extend(in_use.merging());
        }
        add(
            format!("comparison of the scopes of {}", series.name),
            false,
            adoption,
        );
    }
}

struct InUse<'a> {
    dialect: &'a dyn Dialect,
    language: Language,
    series: &'a Definition,
    folding: &'a Folding,
}

impl InUse<'_> {
    /// A query for the series' counters, with the scope `spelt` and the `period` that follows it in the key.
    fn counters(&self) -> String {
        let (language, Definition { name, reset, .. }) = (self.language, self.series);
        let period = (reset.period(Date::ANY, 1)).map_or(0, |it| format!(":{it}").len());
        let (key, stem) = (language.name("key"), name.chars().count() + 1);
        format!(
            "SELECT SUBSTR({key}, {stem} + 1, GREATEST(CHAR_LENGTH({key}) - {stem} - {period}, 0)) AS spelt,
               RIGHT({key}, {period}) AS period, current_no FROM {} WHERE {} AND {}",
            self.dialect.layout().counters,
            Keys::Within(&KeyRange::of_series(name)).sql(language),
            language.ends_in_period(*reset, &key),
        )
    }

    /// A spelling that has settings comes before one that has only counters.
    fn recording_counters(&self) -> Vec<String> {
        self.recording(&format!(
            "SELECT scope AS spelt, 1 AS standing FROM {} WHERE series = {}
               AND (prefix IS NOT NULL OR time_zone IS NOT NULL OR year_starts IS NOT NULL)
             UNION ALL SELECT spelt, 0 FROM ({}) counters",
            records::names(self.language).settings,
            self.language.text(&self.series.name),
            self.counters(),
        ))
    }

    fn recording_rows(&self, source: &Resolved, scope: &Column) -> Vec<String> {
        self.recording(&format!(
            "SELECT RTRIM({}) COLLATE {} AS spelt, 0 AS standing FROM {} WHERE {} IS NOT NULL",
            self.dialect.as_text(scope, ""),
            match self.language {
                Language::Postgres => "pg_catalog.\"C\"",
                Language::MySql => "utf8mb4_bin",
            },
            source.table.sql,
            self.language.name(&source.column.name),
        ))
    }

    /// Gives each scope in `seen` that has no spelling the one with the highest `standing`, or the most uses.
    fn recording(&self, seen: &str) -> Vec<String> {
        let (language, fold) = (self.language, self.language.fold(self.folding, "spelt"));
        self.leniently(format!(
            "INSERT INTO {} (series, fold, scope) SELECT {}, {fold}, spelt FROM (
               SELECT spelt, MAX(standing) AS standing, COUNT(*) AS uses FROM ({seen}) seen GROUP BY spelt
             ) ranked WHERE CHAR_LENGTH(spelt) BETWEEN 1 AND 191 AND {fold} IS NOT NULL
             ORDER BY standing DESC, uses DESC, spelt {}",
            records::names(language).spellings,
            language.text(&self.series.name),
            match language {
                Language::Postgres => "ON CONFLICT DO NOTHING",
                Language::MySql => "",
            },
        ))
    }

    /// Gives each counter's scope a spelling, and moves that spelling's counters past those of the others.
    fn merging(&self) -> Vec<String> {
        let name = &self.series.name;
        let found = format!(
            "SELECT CONCAT({0}, ':', {1}, period) AS counter, MAX(current_no) AS n FROM ({2}) counters
             WHERE spelt <> {1} GROUP BY 1",
            self.language.text(name),
            spelt(self.language, name, self.folding, "spelt"),
            self.counters(),
        );
        let moving = (self.dialect).catch_up(self.series, &found, self.series.cycle);
        [self.recording_counters(), self.leniently(moving)].concat()
    }

    /// Has MySQL read without locks, and pass over a scope that the column could not hold.
    fn leniently(&self, insert: String) -> Vec<String> {
        match self.language {
            Language::Postgres => vec![insert],
            Language::MySql => vec![
                "SET TRANSACTION ISOLATION LEVEL READ COMMITTED".into(),
                insert.replacen("INSERT", "INSERT IGNORE", 1),
            ],
        }
    }
}

/// How the attachments among a series' `sources` take several spellings as one.
fn folding<'a>(sources: impl IntoIterator<Item = &'a Resolved>) -> Option<&'a Folding> {
    let mut attached = sources.into_iter().filter(|it| it.source.attached);
    attached.find_map(|it| Some(it.folding()?.1))
}

impl Session<'_> {
    /// The spelling of `scope` that names the counters of `series`.
    pub(super) fn spelt(
        &mut self,
        series: &Definition,
        sources: &[Resolved],
        scope: &str,
    ) -> Result<String> {
        let (language, Some(folding)) = (self.db.language(), folding(sources)) else {
            return Ok(scope.to_owned());
        };
        let spelt = spelt(language, &series.name, folding, &language.text(scope));
        self.db.value(format!("SELECT {spelt}"))
    }

    /// The recorded spelling of each scope that the numbers in `sources` show in another.
    pub(super) fn shown_spellings(
        &mut self,
        series: &Definition,
        sources: &[&Resolved],
    ) -> Result<BTreeMap<String, String>> {
        let (language, mut found) = (self.db.language(), BTreeMap::new());
        let Some(folding) = folding(sources.iter().copied()).filter(|_| series.shows_scope())
        else {
            return Ok(found);
        };
        for it in sources {
            let shown = series.sql(language).scope_of(&Stored {
                value: &language.name(&it.column.name),
                integer: it.column.kind == ColumnKind::Integer,
                scope: &language.text(""),
                day: None,
                near: None,
            });
            found.extend(self.db.rows::<(String, String)>(format!(
                "SELECT shown, {0} FROM (SELECT DISTINCT {shown} AS shown FROM {1}) numbers WHERE shown <> {0}",
                spelt(language, &series.name, folding, "shown"),
                it.table.sql
            ))?);
        }
        Ok(found)
    }

    /// Follows a catch-up, which may have moved or created the counter of any spelling.
    pub(super) fn merge_spellings<'a>(
        &mut self,
        series: &Definition,
        sources: impl IntoIterator<Item = &'a Resolved>,
    ) -> Result<()> {
        let (dialect, Some(folding)) = (self.dialect, folding(sources)) else {
            return Ok(());
        };
        let in_use = InUse {
            dialect,
            language: self.db.language(),
            series,
            folding,
        };
        (in_use.merging().iter()).try_for_each(|it| dialect.alter(self.db, it))
    }
}
