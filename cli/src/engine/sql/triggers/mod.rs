//! Attached tables, compiled into the bodies of their triggers.
//!
//! A table has one set of triggers for all its columns, since two of them may share a counter.

mod model;
mod refusal;
mod row;

use std::collections::{BTreeMap, BTreeSet};

use serialno_core::Definition;
use serialno_core::plan::Column;
use serialno_core::sql::Language;

pub use model::Model;
pub use row::is_blank;

use super::dialect::{Blueprint, Step};
use super::templates;
use crate::engine::tables::{Described, Filled, Resolved};

/// Stands for a line break of the user's, which [`tidy`] must leave as it is.
const USERS_BREAK: &str = "\0";

/// The expressions that a dialect writes its own way. A `row` is `OLD.`, `NEW.` or empty.
pub trait Words {
    fn language(&self) -> Language;

    /// The statement that allows corrections, and the one that announces a restore.
    fn settings(&self) -> [&'static str; 2];

    fn as_text(&self, column: &Column, row: &str) -> String;

    /// An instant column, as `core` takes an instant.
    fn as_instant(&self, value: &str) -> String;

    /// Whether two values differ in any way, where either may be null.
    fn differ(&self, column: &Column) -> String;

    /// [`choosing`] for a row of a trigger.
    fn choose(&self, column: &Filled, row: &str) -> String;

    /// The fingerprint of a series, for routines that refuse a trigger which is out of date.
    fn digest(&self, _: &Definition) -> Option<String> {
        None
    }
}

/// A table with attached columns.
pub struct Attached<'a> {
    pub table: &'a Described,
    pub columns: Vec<&'a Filled<'a>>,
}

impl<'a> Attached<'a> {
    /// Those that can be compiled. Triggers that name a lost column fail loudly, and stay until `apply`.
    pub fn all(wanted: &'a Blueprint<'a>) -> Vec<Self> {
        let broken: BTreeSet<&str> = wanted.broken.iter().map(|it| it.table.as_str()).collect();
        let mut by_name = BTreeMap::new();
        for column in &wanted.filled {
            let table = &*column.first().table;
            let columns = Vec::new();
            let attached = by_name
                .entry(&table.name)
                .or_insert(Self { table, columns });
            attached.columns.push(column);
        }
        let is_whole = |it: &Self| !broken.contains(it.table.name.as_str());
        by_name.into_values().filter(is_whole).collect()
    }

    pub fn attachments(&self) -> impl Iterator<Item = &'a Resolved> {
        (self.columns.iter()).flat_map(|column| column.attachments.iter().map(|it| it.0))
    }

    /// `work` as a step for each of its columns, of which the first does it all.
    pub fn steps(&self, mut work: Step) -> impl Iterator<Item = Step> {
        self.columns.iter().map(move |column| {
            let source = &column.first().source;
            Step {
                name: format!("triggers of {source}"),
                column: Some(source.to_string()),
                ..std::mem::take(&mut work)
            }
        })
    }
}

/// The tables that are to have triggers, including those that cannot be compiled now.
pub fn tables_in_use<'a>(wanted: &'a Blueprint) -> BTreeSet<&'a str> {
    let filled = wanted.filled.iter().map(|it| &it.first().source);
    let sources = filled.chain(wanted.broken.iter().copied());
    sources.map(|it| it.table.as_str()).collect()
}

/// The step that drops the triggers of a table which no series fills.
pub fn removal(table: &str, column: Option<&str>, statements: Vec<String>) -> Step {
    Step {
        name: format!("removal of the triggers of {table}"),
        column: Some(column.map_or(table.into(), |column| format!("{table}.{column}"))),
        removes_triggers: true,
        statements,
        ..Step::default()
    }
}

/// What stands for a table or a column in the names of variables and functions.
pub fn id(name: &str) -> String {
    templates::hash(name)[..12].to_owned()
}

/// What a backfill calls its column by.
pub fn tag(it: &Resolved) -> u64 {
    let id = id(&format!("{}.{}", it.table.sql, it.column.name));
    u64::from_str_radix(&id, 16).expect("hexadecimal digits")
}

/// A query for which of a column's series a row is due for: 1 for the first, and 0 for none.
/// It names only the columns that the conditions do, so that the others can be dropped or renamed.
pub fn choosing(language: Language, column: &Filled, row: &str, table: &str) -> String {
    let (mut arms, mut tested) = (String::new(), BTreeSet::new());
    for (n, (it, _)) in (1..).zip(&column.attachments) {
        let condition = it.source.condition.as_deref().unwrap_or("TRUE");
        arms += &format!(" WHEN ({condition}\n) THEN {n}");
        tested.extend(it.tested.iter().map(|name| language.name(name)));
    }
    let values: String = (tested.iter().map(|it| format!(", {row}{it} AS {it}"))).collect();
    let query = format!(
        "(SELECT CASE{arms} ELSE 0 END FROM (SELECT 1 AS serialno_row{values}) AS {table})"
    );
    query.replace('\n', USERS_BREAK)
}

/// A rendered body, indented by its blocks in place of its templates'.
pub fn tidy(body: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0_usize);
    for line in body.lines().map(str::trim).filter(|it| !it.is_empty()) {
        let starts = |words: &[&str]| words.iter().any(|word| line.starts_with(word));
        let ends_declarations = line == "BEGIN" && text.starts_with("DECLARE") && depth == 1;
        if starts(&["END", "ELSE", "EXCEPTION"]) || ends_declarations {
            depth = depth.saturating_sub(1);
        }
        text += &format!("{}{line}\n", "  ".repeat(depth));
        if line.ends_with("THEN")
            || line.ends_with("BEGIN")
            || ["ELSE", "DECLARE", "LOOP"].contains(&line)
        {
            depth += 1;
        }
    }
    text.trim_end().replace(USERS_BREAK, "\n")
}
