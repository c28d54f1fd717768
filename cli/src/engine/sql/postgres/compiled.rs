//! The routines that are compiled from the series.

use minijinja::{Value, context};
use serialno_core::Definition;
use serialno_core::plan::ColumnKind;
use serialno_core::sql::{Choice, Own, Refusal, Stored};

use super::catalog::{array, digest};
use super::{Blueprint, SQL, Templates, values};
use crate::engine::tables::Resolved;

/// A scope's settings, as the compiled routines name them.
const OWN: Own = Own {
    prefix: "own.prefix",
    past_prefixes: "own.past_prefixes",
    time_zone: "own.time_zone",
    year_starts: "own.year_starts",
};

/// The statement that replaces them, and records which definitions they serve.
pub fn statement(wanted: &Blueprint) -> String {
    let mut all: Vec<(i64, &Definition)> = (wanted.series.values())
        .map(|series| (digest(series), series))
        .collect();
    all.sort_by_key(|it| it.0);
    let branches = |body: &dyn Fn(&Definition) -> Option<String>| -> Vec<Value> {
        let branch = |&(digest, series)| Some(context! { digest, body => body(series)? });
        all.iter().filter_map(branch).collect()
    };
    let context = context! {
        documents => branches(&|series| Some(document(series))),
        choices => branches(&|series| series.configurable.then(|| choice(series))),
        moves => branches(&|series| series.configurable.then(|| next(series))),
        readers => branches(&|series| readers(series, wanted)),
        digests => digests(wanted),
    };
    Templates::new([]).render("postgres/compiled.sql", context)
}

/// Each series' name and digest, as the rows of a `VALUES`.
pub fn digests(wanted: &Blueprint) -> String {
    let row = |it: &Definition| format!("({}, {})", SQL.text(&it.name), digest(it));
    let rows: Vec<String> = wanted.series.values().map(row).collect();
    rows.join(", ")
}

/// PL/pgSQL that raises the first of `refusals` that holds.
pub fn raise(refusals: impl IntoIterator<Item = Refusal>) -> String {
    let raise = |Refusal { when, error }| {
        format!(
            "IF {when} THEN PERFORM serialno.fail('{}', {}, {}); END IF;\n",
            error.kind.sqlstate(),
            SQL.text(&error.message),
            SQL.text(&error.hint)
        )
    };
    refusals.into_iter().map(raise).collect()
}

fn document(series: &Definition) -> String {
    let sql = series.sql(SQL).with(OWN);
    format!(
        "IF number IS NULL THEN {}RETURN {}; END IF;\n    {}RETURN {};",
        raise(sql.scope_refusals("scope")),
        sql.key("scope", "day"),
        raise(sql.number_refusals("number")),
        sql.print("number", "scope", "day")
    )
}

fn choice(series: &Definition) -> String {
    let choice = Choice {
        scope: "own.scope",
        prefix: "prefix",
        time_zone: "time_zone",
        year_starts: "year_starts",
    };
    let it = series.sql(SQL).configure(OWN, choice, "has_counters");
    format!(
        "{}chosen.prefix := {};\nchosen.past_prefixes := {};\nchosen.time_zone := {};\nchosen.year_starts := {};",
        raise(it.refusals),
        it.prefix,
        it.past_prefixes,
        it.time_zone,
        it.year_starts
    )
}

fn next(series: &Definition) -> String {
    raise(series.sql(SQL).next_refusals("next", "upcoming", "step"))
}

fn readers(series: &Definition, wanted: &Blueprint) -> Option<String> {
    let attachments = wanted.filled.iter().flat_map(|it| &it.attachments);
    let own = attachments.filter(|it| it.1.name == series.name);
    (series.configurable && series.printed_format().has_prefix())
        .then(|| format!("RETURN {};", array(own.map(|it| reader(series, it.0)))))
}

/// A query that is whole once the scope is appended, as a literal that takes its column's type.
fn reader(series: &Definition, source: &Resolved) -> String {
    let sql = series.sql(SQL).with(Own {
        prefix: "$2",
        past_prefixes: "$3",
        time_zone: "$4",
        year_starts: "$5",
    });
    let day = source.date.as_ref().map(|it| values::day(it, &sql));
    let reading = sql.read(&Stored {
        value: &SQL.name(&source.column.name),
        integer: source.column.kind == ColumnKind::Integer,
        scope: "$1",
        day: day.as_deref(),
        near: None,
    });
    let scope = match &source.scope {
        Some(column) => SQL.name(&column.name),
        None => SQL.text(source.source.scope.as_deref().unwrap_or("")),
    };
    format!(
        "SELECT {} AS key, {} AS number FROM {} WHERE {} AND {scope} = ",
        reading.key, reading.number, source.table.sql, reading.is_ours
    )
}
