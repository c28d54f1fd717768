//! The WHERE clause that lets an index find one counter's rows in a source.
//!
//! It may let other rows through, since each is read in full afterwards, but it may miss none.

use serialno_core::{Definition, Key, Period, Search};

use super::record::{Columns, Record};
use crate::pg::any::Kind;
use crate::pg::relation::{Column, quoted};

/// SQL about a row called `new`, and the text of its parameters.
pub struct Filter {
    pub sql: String,
    pub arguments: Vec<String>,
}

impl Filter {
    pub fn constant(value: bool) -> Self {
        Self {
            sql: value.to_string(),
            arguments: Vec::new(),
        }
    }

    /// The rows of every counter of `scope`.
    pub fn scope_of(series: &Definition, scope: &str, columns: &Columns) -> Self {
        let mut filter = Self::constant(true);
        if columns.scope.is_some() && !series.shows_scope() {
            filter.sql = filter.scope(columns.scope.as_ref(), scope);
        }
        filter
    }

    /// The rows of one counter. With `trust_dates`, only those whose date column is in its period.
    pub fn counter(
        series: &Definition,
        (scope, period): (&str, Option<Period>),
        record: &Record,
        columns: &Columns,
        trust_dates: bool,
    ) -> Self {
        let mut filter = Self::constant(false);
        for search in series.searches(scope, period, columns.number.kind.is_integer()) {
            let Search {
                prefix,
                by_scope,
                by_date,
            } = search;
            let mut tests =
                vec![filter.prefix(&columns.number, &prefix, series.searches_meet_letters())];
            if by_scope && record.source.scope.is_none() {
                tests.push(filter.scope(columns.scope.as_ref(), scope));
            }
            if let Some(period) =
                period.filter(|_| by_date || trust_dates && columns.date.is_some())
            {
                tests.push(dated(columns.date.as_ref(), period, series.year_starts));
            }
            filter.sql += &format!(" OR ({})", tests.join(") AND ("));
        }
        filter
    }

    /// A parameter that holds `text`, in the type whose operators the column's indexes use.
    fn parameter(&mut self, column: &Column, text: String) -> String {
        self.arguments.push(text);
        let cast = if column.kind == Kind::Padded {
            "::bpchar"
        } else {
            ""
        };
        format!("${}{cast}", self.arguments.len())
    }

    /// The values that start with `prefix` and then a digit or, with `letters`, a capital.
    fn prefix(&mut self, column: &Column, prefix: &str, letters: bool) -> String {
        let name = reference(column);
        if column.kind.is_integer() {
            return integer_ranges(&name, prefix);
        }
        let from = self.parameter(column, format!("{prefix}0"));
        let below = self.parameter(
            column,
            format!("{prefix}{}", if letters { '[' } else { ':' }),
        );
        // One spelling for indexes with pattern operators, and one for those in the "C" collation.
        let mut sql = format!(
            "{name} ~>=~ {from} AND {name} ~<~ {below} \
             AND {name} COLLATE \"C\" >= {from} AND {name} COLLATE \"C\" < {below}"
        );
        // An ordinary index is in the column's collation, which may put digits after letters or
        // compare runs of digits by value.
        let end = format!("{prefix}z");
        let inside = |digits| {
            let text = format!("{prefix}{digits}");
            column.sorts_before(prefix, &text) && column.sorts_before(&text, &end)
        };
        // No range is sure to hold all letters: some alphabets put AA after Z.
        if !letters
            && ["0", "1", "9", "9999999999999999999"]
                .into_iter()
                .all(inside)
        {
            let (from, below) = (
                self.parameter(column, prefix.to_owned()),
                self.parameter(column, end),
            );
            sql += &format!(" AND {name} >= {from} AND {name} < {below}");
        }
        sql
    }

    fn scope(&mut self, column: Option<&Column>, scope: &str) -> String {
        let Some(column) = column else {
            return scope.is_empty().to_string();
        };
        let name = reference(column);
        let equal = match (
            column.kind,
            scope.parse::<i64>(),
            uuid::Uuid::try_parse(scope),
        ) {
            (Kind::Integer(_) | Kind::Numeric, Ok(number), _) => format!("{name} = {number}"),
            (Kind::Uuid, _, Ok(uuid)) => format!("{name} = '{uuid}'"),
            (Kind::Integer(_) | Kind::Uuid, ..) => false.to_string(),
            (Kind::Text | Kind::Padded, ..) => self.spelled(column, scope, None),
            _ => match column.citext_schema() {
                Some(schema) => self.spelled(column, scope, Some(&schema)),
                None => true.to_string(),
            },
        };
        match scope.is_empty() {
            true => format!("{name} IS NULL OR {equal}"),
            false => equal,
        }
    }

    /// The text that spells `scope`. `citext` is the schema of that type, if the column has it.
    fn spelled(&mut self, column: &Column, scope: &str, citext: Option<&str>) -> String {
        let mut test = |operator: &str, text: String| {
            let (name, value) = (reference(column), self.parameter(column, text));
            match citext {
                Some(schema) => {
                    format!("{name} OPERATOR({schema}.{operator}) {value}::{schema}.citext")
                }
                None => format!("{name} {operator} {value}"),
            }
        };
        // Trailing spaces do not make another scope. Equality is kept apart from that range, as only
        // equality lets an index go on to its next column.
        let padded = scope.to_owned() + &" ".repeat(2 * Key::MAX_CHARS);
        let (equal, above) = (test("=", scope.into()), test(">", scope.into()));
        format!("{equal} OR {above} AND {}", test("<=", padded))
    }
}

pub fn reference(column: &Column) -> String {
    format!("new.{}", quoted(&column.name))
}

/// One range for each count of digits that can follow `prefix`.
fn integer_ranges(name: &str, prefix: &str) -> String {
    let Some(prefix) = prefix.parse::<i64>().ok().filter(|&prefix| prefix > 0) else {
        return true.to_string();
    };
    let range = |scale: i64| {
        let first = prefix.checked_mul(scale)?;
        Some(format!(
            " OR {name} BETWEEN {first} AND {}",
            first.saturating_add(scale - 1)
        ))
    };
    let ranges: String = (1..=18)
        .map_while(|digits| range(10_i64.pow(digits)))
        .collect();
    format!("false{ranges}")
}

fn dated(column: Option<&Column>, period: Period, year_starts: u8) -> String {
    let days = || period.days(year_starts);
    let (Some(column), Some(first), Some(last)) = (column, days().next(), days().last()) else {
        return false.to_string();
    };
    let name = reference(column);
    // These bounds are constants, by which the planner leaves partitions out.
    match column.kind {
        Kind::Timestamptz => format!(
            "{name} >= (date '{first}' - 1)::timestamp AT TIME ZONE 'UTC' \
             AND {name} < (date '{last}' + 2)::timestamp AT TIME ZONE 'UTC'"
        ),
        _ => format!("{name} >= date '{first}' AND {name} < date '{last}' + 1"),
    }
}
