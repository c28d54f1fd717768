//! Series, sources and counters from the rows in which every edition stores them.
//!
//! Columns are read by name, so that a database of an earlier release, which lacks some, is read too.

use std::collections::BTreeMap;

use serialno_core::plan::KeyRange;
use serialno_core::sql::Language;
use serialno_core::{Change, Counter, Definition, Format, Source};

use crate::connection::{Connection, Row};
use crate::error::{Error, Result};

pub type Series = BTreeMap<String, Definition>;

/// The rows of `query`: the arguments of `define`, and `past` as a JSON array of formats.
pub fn series(db: &mut Connection, query: &str) -> Result<Series> {
    let mut all = Series::new();
    db.stream(query, |row| {
        let series = definition(row)?;
        all.insert(series.name.clone(), series);
        Ok(())
    })?;
    Ok(all)
}

fn definition(row: &dyn Row) -> Result<Definition> {
    let mut series = Definition::new(&row.named::<String>("name")?)?.changed(&Change {
        mode: row.named("mode")?,
        start: row.named("start")?,
        step: row.named("step")?,
        max: row.named("max")?,
        cycle: row.named("cycle")?,
        format: row.named("format")?,
        reset: row.named("reset")?,
        time_zone: row.named("time_zone")?,
        year_starts: row.named("year_starts")?,
        prefetch: row.named("prefetch")?,
        configurable: row.named("configurable")?,
        prefix: row.named("prefix")?,
    })?;
    let past: Option<String> = row.named("past")?;
    let past = serde_json::from_str::<Vec<String>>(past.as_deref().unwrap_or("[]"));
    let past = past.map_err(|error| {
        let name = &series.name;
        let message = format!("the past formats of series \"{name}\" are damaged: {error}");
        Error::new(message, "Restore the series' row from a backup.")
    })?;
    for format in past {
        series.past_formats.push(Format::new(&format)?);
    }
    Ok(series)
}

/// The rows of `query`, with the columns of the view `serialno.sources`.
pub fn sources(db: &mut Connection, query: &str) -> Result<Vec<Source>> {
    let mut all = Vec::new();
    db.stream(query, |row| {
        let is_set = |name| Ok::<_, Error>(row.named::<Option<bool>>(name)? == Some(true));
        let own_numbers: Option<String> = row.named("own_numbers")?;
        let own_numbers = own_numbers.map(|text| text.parse()).transpose()?;
        all.push(Source {
            series: row.named("series")?,
            table: row.named("tbl")?,
            column: row.named("col")?,
            scope_column: row.named("scope_column")?,
            scope: row.named("scope")?,
            date_column: row.named("date_column")?,
            condition: row.named("condition")?,
            attached: is_set("attached")?,
            at_commit: is_set("at_commit")?,
            own_numbers: own_numbers.unwrap_or_default(),
            chronological: is_set("chronological")?,
            copies: is_set("copies")?,
        });
        Ok(())
    })?;
    all.sort_by(|a, b| a.identity().cmp(&b.identity()));
    Ok(all)
}

/// The rows of `query`: a key, its `current_no` and its `step`.
pub fn counters(db: &mut Connection, query: &str) -> Result<Vec<(String, Counter)>> {
    let rows = db.rows(query)?.into_iter();
    let counter = |(key, current_no, step)| (key, Counter { current_no, step });
    Ok(rows.map(counter).collect())
}

/// Counters as the rows of a `VALUES`.
pub fn counter_values(language: Language, counters: &[(String, Counter)]) -> String {
    let row = |(key, it): &(String, Counter)| {
        format!("({}, {}, {})", language.text(key), it.current_no, it.step)
    };
    counters.iter().map(row).collect::<Vec<_>>().join(",")
}

/// Which rows of a table with a column `key` are meant.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    All,
    After(&'a str),
    Listed(&'a [&'a str]),
    Within(&'a KeyRange),
}

impl Keys<'_> {
    /// As a condition that an index on the key can serve.
    pub fn sql(self, language: Language) -> String {
        let key = language.name("key");
        match self {
            Self::All => "TRUE".into(),
            Self::After(last) => format!("{key} > {}", language.text(last)),
            Self::Listed(keys) => {
                let keys: Vec<String> = keys.iter().map(|it| language.text(it)).collect();
                format!("{key} IN ({})", keys.join(","))
            }
            // MySQL pads what it compares with spaces, so a range would miss a key with a tab.
            Self::Within(range) => {
                let escape = |text: String, special| text.replace(special, &format!("!{special}"));
                let prefix = ['!', '%', '_'].into_iter().fold(range.from.clone(), escape);
                format!(
                    "({key} = {} OR {key} LIKE {} ESCAPE '!')",
                    language.text(&range.exact),
                    language.text(&(prefix + "%"))
                )
            }
        }
    }
}
