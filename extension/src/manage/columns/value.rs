//! A number as an attached column stores it.

use serialno_core::{Error, ErrorKind, Format, Part, Result, Value};

use crate::pg::relation::{Column, Relation};
use crate::store::sources::registry::Source;
use crate::take::numbers::Numberer;

/// What `column` stores for `number`, if it has room.
#[inline]
pub fn value_for<'a>(
    numberer: &'a mut Numberer,
    number: i64,
    source: &Source,
    table: &Relation,
    column: &Column,
) -> Result<Value<'a>> {
    let too_long = |text: &str| Error {
        kind: ErrorKind::KeyTooLong,
        ..source.refusal(
            table,
            &format!("the column is too short for the number {text}"),
            "Widen the column.",
        )
    };
    if !column.kind.is_integer() {
        let text = numberer.print(number)?;
        let overflows = |max| text.len() > max && text.chars().count() > max;
        return match column.max_chars.is_some_and(overflows) {
            true => Err(too_long(text)),
            false => Ok(Value::Text(text)),
        };
    }
    let format = numberer.definition().column_format(true);
    if format == Format::bare() {
        return Ok(Value::Integer(number));
    }
    let starts_with_number = matches!(format.parts()[0], Part::Number { .. });
    let text = numberer.print(number)?;
    if text.starts_with('0') && !starts_with_number {
        let reason = format!("an integer cannot keep the leading zero of {text}");
        return Err(source.refusal(table, &reason, "Make it a text column."));
    }
    text.parse().map(Value::Integer).map_err(|_| too_long(text))
}
