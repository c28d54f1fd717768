//! A number as an attached column stores it.

use serialno_core::plan::RowRefusal;
use serialno_core::{Format, Part, Result, Source, Value};

use super::settings::refuse;
use crate::pg::any::Any;
use crate::pg::relation::Column;
use crate::take::numbers::Numberer;

/// What `column` stores for `number`, if it has room.
#[inline]
pub fn value_for<'a>(
    numberer: &'a mut Numberer,
    number: i64,
    source: &Source,
    column: &Column,
) -> Result<Value<'a>> {
    let too_long = |number: &str| refuse(source, RowRefusal::TooLong { number });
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
    let number = numberer.print(number)?;
    if number.starts_with('0') && !starts_with_number {
        return Err(refuse(source, RowRefusal::LeadingZero { number }));
    }
    (number.parse().map(Value::Integer)).map_err(|_| too_long(number))
}

/// What a column holds, without its padding. A decimal that is no whole number is other text.
#[inline]
pub fn held_in<'a>(value: Any<'a>, buffer: &'a mut String) -> Option<Value<'a>> {
    match value.integer() {
        Some(number) => Some(Value::Integer(number)),
        None => Some(Value::Text(value.text(buffer)?.trim_end_matches(' '))),
    }
}

pub fn spelled(value: Value) -> String {
    match value {
        Value::Text(text) => text.to_owned(),
        Value::Integer(number) => number.to_string(),
    }
}
