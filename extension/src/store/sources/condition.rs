//! A source's condition, in a form that outlives the renaming of its columns.

use serialno_core::Result;

use crate::pg::relation::{Relation, quoted};
use crate::pg::{condition, role};

#[derive(PartialEq, Eq)]
pub struct Condition {
    /// The normalized condition as SQL's `format` takes it, with `%1$I` for the first of `columns`.
    pub template: String,
    pub columns: Vec<String>,
}

impl Condition {
    pub fn new(series: &str, table: &Relation, written: &str) -> Result<Self> {
        let normalized = role::explaining(
            || {
                format!(
                    "series \"{series}\" on {}: bad condition \"{written}\"",
                    table.name
                )
            },
            "Write it as after WHERE, over the table's own columns, such as status = 'posted'.",
            || condition::normalize(table, written),
        )?;
        let mut condition = Self {
            template: String::new(),
            columns: Vec::new(),
        };
        let mut before = ["", ""];
        for token in tokens(&normalized) {
            if before == ["new", "."] && token != "*" {
                condition.columns.push(unquoted(token));
                condition.template += &format!("%{}$I", condition.columns.len());
            } else {
                condition.template += &token.replace('%', "%%");
            }
            before = [before[1], token];
        }
        Ok(condition)
    }

    /// The condition as SQL, about a row called `new`.
    pub fn sql(&self) -> String {
        let fill = |piece: &str| {
            let mut pieces = piece.split('%');
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |sql, piece| {
                let (position, rest) = piece.split_once("$I").unwrap_or_default();
                let column = position
                    .parse()
                    .ok()
                    .and_then(|n: usize| self.columns.get(n.checked_sub(1)?));
                sql + &quoted(column.map_or("", |column| column)) + rest
            })
        };
        self.template
            .split("%%")
            .map(fill)
            .collect::<Vec<_>>()
            .join("%")
    }
}

/// The name that an identifier stands for.
pub fn unquoted(identifier: &str) -> String {
    match identifier
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(name) => name.replace("\"\"", "\""),
        None => identifier.to_ascii_lowercase(),
    }
}

/// Splits SQL as PostgreSQL prints it into words, quoted stretches and single characters.
fn tokens(mut sql: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    std::iter::from_fn(move || {
        let first = sql.chars().next()?;
        let mut len = 0;
        if first == '\'' || first == '"' {
            // A doubled quote reads as one stretch that ends and another that starts.
            while sql[len..].starts_with(first) {
                len += sql[len + 1..].find(first)? + 2;
            }
        } else {
            len = sql
                .find(|c| !in_word(c))
                .unwrap_or(sql.len())
                .max(first.len_utf8());
        }
        let (token, rest) = sql.split_at(len);
        sql = rest;
        Some(token)
    })
}
