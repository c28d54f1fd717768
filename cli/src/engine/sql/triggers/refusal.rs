//! The errors that triggers raise, as SQL.

use serde::Serialize;
use serialno_core::Error;
use serialno_core::sql::{self, Language};

/// Where a value of the row goes in the text of an error. No name can hold it.
pub const VALUE: &str = "\0";

#[derive(Serialize)]
pub struct Refusal {
    state: &'static str,
    message: String,
    hint: String,
}

/// A refusal, and when to raise it.
#[derive(Serialize)]
pub struct Check {
    when: String,
    refusal: Refusal,
}

impl Refusal {
    /// `values` take the place of each [`VALUE`] in the message.
    pub fn new(sql: Language, error: &Error, values: &[&str]) -> Self {
        let mut pieces = Vec::new();
        for (at, text) in error.message.split(VALUE).enumerate() {
            pieces.push(sql.text(text));
            pieces.extend(values.get(at).map(|value| match sql {
                Language::Postgres => format!("left({value}::text, 200)"),
                Language::MySql => format!("LEFT(CONVERT({value} USING utf8mb4), 40)"),
            }));
        }
        Self {
            state: error.kind.sqlstate(),
            message: match &pieces[..] {
                [only] => only.clone(),
                _ => format!("concat({})", pieces.join(", ")),
            },
            hint: sql.text(&error.hint),
        }
    }

    pub fn when(self, when: String) -> Check {
        let refusal = self;
        Check { when, refusal }
    }
}

impl Check {
    pub fn of(sql: Language, refusal: sql::Refusal) -> Self {
        Refusal::new(sql, &refusal.error, &[]).when(refusal.when)
    }
}
