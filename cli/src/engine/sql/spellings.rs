//! One spelling for each scope, where an attached scope column takes `acme` and `Acme` as one.
//!
//! It is recorded under a hash that the others share. Triggers and calls record the first that they meet.

use std::collections::BTreeMap;

use serialno_core::plan::{Folding, KeyRange};
use serialno_core::sql::Language;
use serialno_core::{Date, Definition};

use super::Session;
use super::dialect::{Blueprint, Dialect, Step};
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

/// For each way of folding, the hash of `scope` and a list of the series that fold so.
pub fn folds(language: Language, wanted: &Blueprint, scope: &str) -> Vec<(String, String)> {
    let mut by_series = BTreeMap::new();
    for (it, series) in wanted.filled.iter().flat_map(|it| &it.attachments) {
        by_series.extend(it.folding().map(|(_, folding)| (&series.name, folding)));
    }
    let mut by_folding = BTreeMap::<_, Vec<_>>::new();
    for (name, folding) in by_series {
        let names = by_folding.entry(folding).or_default();
        names.push(language.text(name));
    }
    let compile = |(folding, names): (_, Vec<_>)| (language.fold(folding, scope), names.join(", "));
    by_folding.into_iter().map(compile).collect()
}

/// Records the spellings that are in use before anything else can. The sources are read by them.
pub fn step(dialect: &dyn Dialect, language: Language, attached: &Attached) -> Option<Step> {
    let mut statements = Vec::new();
    for &(it, series) in attached.columns.iter().flat_map(|it| &it.attachments) {
        let Some((scope, folding)) = it.folding() else {
            continue;
        };
        let in_use = InUse {
            dialect,
            language,
            series,
            folding,
        };
        let scope = dialect.as_text(scope, "");
        let merging = (!series.cycle).then(|| in_use.merging());
        for statement in [in_use.recording(it, &scope)].into_iter().chain(merging) {
            match language {
                Language::Postgres => statements.push(statement),
                // The rows are read without locks, and a scope that the column cannot hold is no error.
                Language::MySql => statements.extend([
                    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED".into(),
                    statement.replacen("INSERT", "INSERT IGNORE", 1),
                ]),
            }
        }
    }
    (!statements.is_empty()).then(|| Step {
        name: format!("spellings of the scopes in {}", attached.table.name),
        column: Some(attached.columns[0].first().source.to_string()),
        early: true,
        statements,
        ..Step::default()
    })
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

    /// A spelling that has settings comes first, then one with counters, and then the one in most rows.
    fn recording(&self, source: &Resolved, scope: &str) -> String {
        let (language, names) = (self.language, records::names(self.language));
        let (exactly, ending) = match language {
            Language::Postgres => ("pg_catalog.\"C\"", " ON CONFLICT DO NOTHING"),
            Language::MySql => ("utf8mb4_bin", ""),
        };
        let (series, fold) = (
            language.text(&self.series.name),
            language.fold(self.folding, "spelt"),
        );
        format!(
            "INSERT INTO {} (series, fold, scope) SELECT {series}, {fold}, spelt FROM (
               SELECT spelt, MAX(standing) AS standing, COUNT(*) AS uses FROM (
                 SELECT RTRIM({scope}) COLLATE {exactly} AS spelt, 0 AS standing FROM {} WHERE {} IS NOT NULL
                 UNION ALL SELECT spelt, 1 FROM ({}) counters
                 UNION ALL SELECT scope, 2 FROM {} WHERE series = {series} AND COALESCE(prefix, time_zone, CAST(year_starts AS CHAR(2))) IS NOT NULL
               ) seen GROUP BY spelt
             ) ranked WHERE CHAR_LENGTH(spelt) BETWEEN 1 AND 191 AND {fold} IS NOT NULL
             ORDER BY standing DESC, uses DESC, spelt{ending}",
            names.spellings,
            source.table.sql,
            language.name(&source.column.name),
            self.counters(),
            names.settings,
        )
    }

    /// Moves the recorded spelling's counters past those of the others, whose callers come to it now.
    fn merging(&self) -> String {
        let (language, name) = (self.language, &self.series.name);
        let found = format!(
            "SELECT CONCAT({0}, ':', known.scope, period) AS counter, MAX(current_no) AS n FROM ({1}) counters
             JOIN {2} known ON known.series = {0} AND known.fold = {3} AND known.scope <> spelt GROUP BY 1",
            language.text(name),
            self.counters(),
            records::names(language).spellings,
            language.fold(self.folding, "spelt"),
        );
        self.dialect.catch_up(self.series, &found, false)
    }
}

impl Session<'_> {
    /// The spelling of `scope` that names the counters of the series with these `sources`.
    pub(super) fn spelt(&mut self, sources: &[Resolved], scope: &str) -> Result<String> {
        let language = self.db.language();
        let mut attached = sources.iter().filter(|it| it.source.attached);
        let Some((it, folding)) = attached.find_map(|it| Some((it, it.folding()?.1))) else {
            return Ok(scope.to_owned());
        };
        let spelt = spelt(language, &it.source.series, folding, &language.text(scope));
        self.db.value(format!("SELECT {spelt}"))
    }
}
