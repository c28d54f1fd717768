//! The rules of `core` as the expressions that the routines' templates are filled with.
//!
//! Each names the variables of the routine that it goes into.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Value, context};
use serialno_core::plan::{ColumnKind, Folding};
use serialno_core::settings::PASSED_OVER;
use serialno_core::sql::{self, Choice, Own, Refusal, Stored};
use serialno_core::{Definition, Format, Reset};

use super::{Blueprint, MySql, SQL};
use crate::connection::Connection;
use crate::engine::sql::sources::scope_of;
use crate::engine::stored::Series;
use crate::engine::tables::Resolved;
use crate::error::Result;

const RESETS: [Reset; 5] = [
    Reset::Yearly,
    Reset::Quarterly,
    Reset::Monthly,
    Reset::Weekly,
    Reset::Daily,
];

const OWN: Own = Own {
    prefix: "v_prefix",
    past_prefixes: "v_past",
    time_zone: "v_zone",
    year_starts: "v_year_starts",
};

/// MySQL allows a message 128 characters, and this leaves some for the series' name.
const MESSAGE_CHARS: usize = 108;

/// What is the same in every database.
pub fn common() -> Value {
    let at = SQL.read_at("p_at", "p_zone");
    let formatted = Definition {
        format: Some(builtin_format()),
        ..any()
    };
    let period = |reset: Reset| {
        let series = Definition { reset, ..any() };
        context! {
            reset => reset.as_str(),
            of_day => in_variables(&series).period("v_day"),
            ends_key => SQL.ends_in_period(reset, "p_key"),
        }
    };
    context! {
        at => context! {
            is_valid => at.is_valid,
            day => at.day,
            is_instant => at.is_instant,
            day_in_zone => at.day_in_zone,
        },
        is_day => SQL.is_day("v_day"),
        day_in_zone => SQL.day_in("p_utc", "p_zone"),
        periods => RESETS.map(period),
        unprintable => refusals(&formatted, formatted.sql(SQL).number_refusals("p_number")),
        builtin_format => printing(&builtin_format()),
        passed_over => SQL.text(PASSED_OVER),
    }
}

/// How to print the formats of `series`, unless the common routines print them all.
///
/// Past formats are among them, for a caller that read its series just before a change.
pub fn formats(series: &Series) -> Option<Value> {
    let builtin = builtin_format();
    let all = (series.values()).flat_map(|it| it.format.iter().chain(&it.past_formats));
    let by_text: BTreeMap<&str, &Format> = (all.filter(|it| **it != builtin))
        .map(|it| (it.as_str(), it))
        .collect();
    let formats: Vec<&Format> = by_text.into_values().collect();
    (!formats.is_empty()).then(|| search_tree(&formats))
}

/// The rules of `configure` for each series that is configurable, if any is.
pub fn choices(dialect: MySql, wanted: &Blueprint) -> Option<Value> {
    let compile = |series: &Definition| {
        let attachments = wanted.filled.iter().flat_map(|it| &it.attachments);
        let own = attachments
            .filter(|it| it.1.name == series.name && series.printed_format().has_prefix());
        let attached: Vec<Value> = own.map(|it| rows_of_scope(dialect, series, it.0)).collect();
        context! { attached, ..choosing(series) }
    };
    let configurable = wanted.series.values().filter(|it| it.configurable);
    let choices: Vec<Value> = configurable.map(compile).collect();
    (!choices.is_empty()).then(|| choices.into())
}

/// How a scope is hashed in each collation that a series has or is about to get, if any has one.
pub fn folds(db: &mut Connection, wanted: &Blueprint) -> Result<Option<Value>> {
    let column = "information_schema.columns
        WHERE table_schema = DATABASE() AND table_name = 'serialno_series' AND column_name = 'folding'";
    let mut all = BTreeSet::new();
    if db.any(column)? {
        let stored = db.column("SELECT folding FROM serialno_series WHERE folding IS NOT NULL")?;
        all.extend(stored.into_iter().map(Folding::Collation));
    }
    let attachments = wanted.filled.iter().flat_map(|it| &it.attachments);
    all.extend(attachments.filter_map(|it| Some(it.0.folding()?.1.clone())));
    let compile = |it: &Folding| (SQL.text(it.as_str()), SQL.fold(it, "p_scope"));
    Ok((!all.is_empty()).then(|| all.iter().map(compile).collect()))
}

/// A series whose prefix and fiscal year come from variables, so that one text serves them all.
fn any() -> Definition {
    Definition {
        configurable: true,
        ..Definition::new("any").expect("a valid name")
    }
}

fn in_variables(series: &Definition) -> sql::Series<'_> {
    series.sql(SQL).with(OWN)
}

fn builtin_format() -> Format {
    let series = Definition::builtin(Definition::NEXT_SERIAL);
    (series.and_then(|it| it.format)).expect("the built-in series has a format")
}

fn search_tree(sorted: &[&Format]) -> Value {
    match sorted.split_at(sorted.len() / 2) {
        ([], only) => printing(only[0]),
        (below, above) => context! {
            below => search_tree(below),
            from => SQL.text(above[0].as_str()),
            above => search_tree(above),
        },
    }
}

fn printing(format: &Format) -> Value {
    let series = Definition {
        format: Some(format.clone()),
        ..any()
    };
    let sql = in_variables(&series);
    context! {
        format => SQL.text(format.as_str()),
        refusals => refusals(&series, sql.scope_refusals("p_scope")),
        printed => sql.print("p_number", "p_scope", "v_day"),
    }
}

fn choosing(series: &Definition) -> Value {
    let sql = series.sql(SQL);
    let choice = Choice {
        scope: "p_scope",
        prefix: "p_prefix",
        time_zone: "p_zone",
        year_starts: "p_year_starts",
    };
    let mut it = sql.configure(OWN, choice, "v_has_counters");
    (it.refusals).extend(sql.next_refusals("p_next", "v_upcoming", "v_step"));
    let (name, max) = (&series.name, series.rule().max);
    let mut shape = format!("{name}:{}:{}:{max}", series.reset, series.year_starts);
    shape.extend(series.format.iter().map(|format| format!(":{format}")));
    context! {
        shape => SQL.text(&shape),
        refusals => refusals(series, it.refusals),
        prefix => it.prefix,
        past_prefixes => it.past_prefixes,
        time_zone => it.time_zone,
        year_starts => it.year_starts,
    }
}

/// How to find and read the numbers that one scope has in `source`.
fn rows_of_scope(dialect: MySql, series: &Definition, source: &Resolved) -> Value {
    let sql = in_variables(series);
    let day = source.date.as_ref().map(|column| {
        let value = SQL.name(&column.name);
        let day = match column.kind {
            ColumnKind::Instant => sql.day_of(&format!(
                "(TIMESTAMP('1970-01-01') + INTERVAL FLOOR(UNIX_TIMESTAMP({value})) SECOND)"
            )),
            _ => format!("DATE({value})"),
        };
        format!("IF({}, {day}, NULL)", SQL.is_day(&day))
    });
    let reading = sql.read(&Stored {
        value: &SQL.name(&source.column.name),
        integer: source.column.kind == ColumnKind::Integer,
        scope: "p_scope",
        day: day.as_deref(),
        near: None,
    });
    let mut of_scope = format!("{} = p_scope", scope_of(&dialect, source, SQL));
    if let Some(column) = (source.scope.as_ref()).filter(|it| it.kind == ColumnKind::Integer) {
        // An index serves this test, and not that of the text.
        let number =
            "IF(p_scope REGEXP '^-?[0-9]{1,20} *$', CAST(RTRIM(p_scope) AS DECIMAL(20)), NULL)";
        of_scope = format!("{} = {number} AND {of_scope}", SQL.name(&column.name));
    }
    context! {
        table => source.table.sql.as_str(),
        of_scope,
        is_ours => reading.is_ours,
        key => reading.key,
        number => reading.number,
    }
}

/// Each with a message for `serialno_fail`, which puts the series' name in place of a `?`.
fn refusals(series: &Definition, refusals: Vec<Refusal>) -> Value {
    let name = format!("\"{}\"", series.name);
    let value = |Refusal { when, error }| {
        let mut message = error.message.replacen(&name, "?", 1) + ".";
        if message.len() + error.hint.len() < MESSAGE_CHARS {
            message = format!("{message} {}", error.hint);
        }
        context! { when, state => error.kind.sqlstate(), message => SQL.text(&message) }
    };
    refusals.into_iter().map(value).collect()
}
