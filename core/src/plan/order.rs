//! The order in which `backfill` numbers rows.

use super::Source;
use crate::Result;
use crate::sql::Language;

/// `text`, such as `issued desc, id`, as what follows an `ORDER BY`.
///
/// `spelling` gives the table's own name for a column that it has. Nothing but columns gets through.
pub fn order_by(
    source: &Source,
    text: &str,
    language: Language,
    spelling: impl Fn(&str) -> Option<String>,
) -> Result<String> {
    let term = |term: &str| {
        let (term, directions) = (term.trim(), ["ASC", "DESC"]);
        let directed = term
            .rsplit_once(char::is_whitespace)
            .and_then(|(name, word)| {
                let direction = directions
                    .into_iter()
                    .find(|it| word.eq_ignore_ascii_case(it))?;
                Some((name.trim_end(), direction))
            });
        let (name, direction) = directed.unwrap_or((term, directions[0]));
        let column = spelling(name).or_else(|| spelling(name.trim_matches(['"', '`'])));
        let column = column.ok_or_else(|| {
            source.refusal(
                &format!("there is no column \"{name:.80}\" to order by"),
                "List columns with commas between them, each with or without desc.",
            )
        })?;
        // The two databases disagree on where nulls go.
        let column = language.name(&column);
        Ok(match (language, direction) {
            (Language::Postgres, "ASC") => format!("{column} NULLS FIRST"),
            (Language::Postgres, _) => format!("{column} DESC NULLS LAST"),
            (Language::MySql, _) => format!("{column} {direction}"),
        })
    };
    Ok(text
        .split(',')
        .map(term)
        .collect::<Result<Vec<_>>>()?
        .join(", "))
}
