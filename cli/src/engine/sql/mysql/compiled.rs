//! The rules of `core` as the expressions that the routines' templates are filled with.
//!
//! Each names the variables of the routine that it goes into.

use std::collections::BTreeMap;

use minijinja::{Value, context};
use serialno_core::settings::PASSED_OVER;
use serialno_core::sql::{self, Choice, Own, Refusal};
use serialno_core::{Definition, Format, Reset};

use super::SQL;
use crate::engine::stored::Series;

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

/// The rules of `configure` for each of `series` that is configurable, if any is.
pub fn choices(series: &Series) -> Option<Value> {
    let configurable = series.values().filter(|it| it.configurable);
    let choices: Vec<Value> = configurable.map(choosing).collect();
    (!choices.is_empty()).then(|| choices.into())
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
    let tests = [
        sql.scope_refusals("p_scope"),
        sql.number_refusals("p_number"),
    ];
    context! {
        format => SQL.text(format.as_str()),
        refusals => refusals(&series, tests.concat()),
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
