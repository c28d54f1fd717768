//! The WHERE clause that lets an index find one counter's rows in a source.
//!
//! It may let other rows through, since each is read in full afterwards, but it may miss none.

use serialno_core::{Definition, Key, Period, Search};

use super::registry::Columns;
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

    pub fn counter(
        series: &Definition,
        scope: &str,
        period: Option<Period>,
        columns: &Columns,
    ) -> Self {
        let mut filter = Self::constant(false);
        let letters = series.searches_meet_letters();
        for search in series.searches(scope, period, columns.number.kind.is_integer()) {
            let Search {
                prefix,
                by_scope,
                by_date,
            } = search;
            let mut tests = vec![filter.prefix(&columns.number, &prefix, letters)];
            if by_scope {
                tests.push(filter.scope(columns.scope.as_ref(), scope));
            }
            if let Some(period) = period.filter(|_| by_date) {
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

    /// The values that start with `prefix` and then a digit, or with `letters` a capital too.
    fn prefix(&mut self, column: &Column, prefix: &str, letters: bool) -> String {
        let name = reference(column);
        if column.kind.is_integer() {
            return integer_ranges(&name, prefix);
        }
        let from = self.parameter(column, format!("{prefix}0"));
        let past = if letters { '[' } else { ':' };
        let below = self.parameter(column, format!("{prefix}{past}"));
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
        let samples = ["0", "1", "9", "9999999999999999999"];
        if !letters && samples.into_iter().all(inside) {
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
            (Kind::Text | Kind::Padded, ..) => {
                // Trailing spaces do not make another scope. Equality is kept apart from that range,
                // as only equality lets an index go on to its next column.
                let exact = self.parameter(column, scope.to_owned());
                let padded =
                    self.parameter(column, scope.to_owned() + &" ".repeat(2 * Key::MAX_CHARS));
                format!("{name} = {exact} OR {name} > {exact} AND {name} <= {padded}")
            }
            _ => true.to_string(),
        };
        match scope.is_empty() {
            true => format!("{name} IS NULL OR {equal}"),
            false => equal,
        }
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
    // An instant is compared in the connection's zone, up to 26 hours away from the series'.
    let slack = if column.kind == Kind::Timestamptz {
        2
    } else {
        0
    };
    let name = reference(column);
    format!(
        "{name} >= date '{first}' - {slack} AND {name} < date '{last}' + {}",
        slack + 1
    )
}
