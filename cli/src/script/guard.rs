//! Telling in SQL whether a database holds the definitions that a script expects.

use serialno_core::sql::Language;
use serialno_core::{Definition, Edition, Source};

use super::Script;
use crate::catalog::Catalog;

/// The series and sources of a database before a script, and after it.
pub struct Definitions<'a> {
    pub edition: Edition,
    pub before: &'a Catalog,
    pub after: &'a Catalog,
}

/// A table of definitions, and its columns in a form that is never null.
struct Table {
    name: &'static str,
    columns: &'static str,
}

const POSTGRES: [Table; 2] = [
    Table {
        name: "serialno.series WHERE TRUE",
        columns: "name, mode, start, step, coalesce(max, 9223372036854775807), cycle, coalesce(format, ''), reset,
    lower(time_zone), year_starts, configurable, coalesce(prefix, '')",
    },
    Table {
        name: "serialno.sources WHERE TRUE",
        columns: "series, tbl::oid, col, coalesce(scope_column, ''), coalesce(scope, ''), coalesce(date_column, ''),
    coalesce(condition, ''), attached, at_commit, coalesce(own_numbers, 'advance'), chronological, copies",
    },
];

const MYSQL: [Table; 2] = [
    Table {
        name: "serialno_series WHERE revision > 0",
        columns: "name, mode, start_no, step, max_no, cycles, IFNULL(format, ''), resets,
    LOWER(time_zone), year_starts, configurable, IFNULL(prefix, '')",
    },
    Table {
        name: "serialno_sources WHERE TRUE",
        columns: "series, table_name, column_name, IFNULL(scope_column, ''), IFNULL(scope, ''), IFNULL(date_column, ''),
    IFNULL(row_condition, ''), trigger_stem IS NOT NULL, FALSE, own_numbers, chronological, copies",
    },
];

impl Definitions<'_> {
    /// Stops `script` in a database that holds neither. Gives SQL for whether its changes are due.
    pub fn guard(&self, script: &mut Script) -> &'static str {
        let language = script.language();
        script.remark(
            "Stop unless the definitions are those that this script starts from, or its own.",
        );
        let is_due = script.remember(&format!("NOT ({})", self.holds(self.after, language)));
        script.stop_if(
            &format!("{is_due} AND NOT ({})", self.holds(self.before, language)),
            "the series and sources of this database differ from those that this script was made for. \
             Run `serialno apply` or make the script anew.",
        );
        is_due
    }

    fn holds(&self, catalog: &Catalog, language: Language) -> String {
        let [series, sources] = match language {
            Language::Postgres => POSTGRES,
            Language::MySql => MYSQL,
        };
        // A script for an SQL edition stores past formats. The extension works them out itself.
        let past = match self.edition {
            Edition::Extension => "''",
            Edition::Postgres => "replace(to_json(past_formats)::text, '[]', '')",
            Edition::MySql => "REPLACE(IFNULL(past_formats, ''), '[]', '')",
        };
        let columns = format!("{}, {past}", series.columns);
        // The built-in series need not have a row until it is changed.
        let builtin = Definition::builtin(Definition::NEXT_SERIAL).map(|it| {
            let mode = self.edition.builtin_mode();
            self.series_row(&Definition { mode, ..it }, language)
        });
        let builtin = builtin.unwrap_or_default();
        let defined = format!("{} AND ({columns}) <> {builtin}", series.name);
        let rows = catalog
            .series
            .values()
            .map(|it| self.series_row(it, language));
        let series = is_exactly(
            &defined,
            &columns,
            rows.filter(|it| *it != builtin).collect(),
            language,
        );
        let rows = catalog.sources.iter().map(|it| source_row(it, language));
        let sources = is_exactly(sources.name, sources.columns, rows.collect(), language);
        format!("{series}\n  AND {sources}")
    }

    fn series_row(&self, it: &Definition, language: Language) -> String {
        let past: Vec<&str> = it
            .past_formats
            .iter()
            .map(|format| format.as_str())
            .collect();
        let past = match self.edition {
            Edition::Extension => String::new(),
            _ => serde_json::json!(past).to_string().replace("[]", ""),
        };
        let values = [
            language.text(&it.name),
            language.text(it.mode.as_str()),
            it.start.to_string(),
            it.step.to_string(),
            it.rule().max.to_string(),
            it.cycle.to_string(),
            language.text(it.format.as_ref().map_or("", |format| format.as_str())),
            language.text(it.reset.as_str()),
            language.text(&it.time_zone.to_lowercase()),
            it.year_starts.to_string(),
            it.configurable.to_string(),
            language.text(&it.prefix),
            language.text(&past),
        ];
        format!("({})", values.join(", "))
    }
}

fn source_row(it: &Source, language: Language) -> String {
    let optional = |text: &Option<String>| language.text(text.as_deref().unwrap_or(""));
    let values = [
        language.text(&it.series),
        match language {
            Language::Postgres => format!("to_regclass({})::oid", language.text(&it.table)),
            Language::MySql => language.text(&it.table),
        },
        language.text(&it.column),
        optional(&it.scope_column),
        optional(&it.scope),
        optional(&it.date_column),
        optional(&it.condition),
        it.attached.to_string(),
        it.at_commit.to_string(),
        language.text(it.own_numbers.as_str()),
        it.chronological.to_string(),
        it.copies.to_string(),
    ];
    format!("({})", values.join(", "))
}

/// SQL for whether the `columns` of what `from` gives are these `rows`, which differ, and no others.
fn is_exactly(from: &str, columns: &str, rows: Vec<String>, language: Language) -> String {
    let count = rows.len();
    if count == 0 {
        return format!("NOT EXISTS (SELECT 1 FROM {from})");
    }
    // PostgreSQL would turn a list into as many levels of OR.
    let values = if language == Language::Postgres {
        "VALUES"
    } else {
        ""
    };
    format!(
        "(SELECT COUNT(*) = {count} AND COUNT(CASE WHEN ({columns}) IN ({values}\n    {}\n  ) THEN 1 END) = {count}\n  FROM {from})",
        rows.join(",\n    ")
    )
}
