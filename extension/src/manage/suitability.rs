//! Whether a series suits the columns that hold its numbers.

use serialno_core::{Definition, Result};

use crate::pg::any::Kind;
use crate::store::series;
use crate::store::sources::registry::attached_to;
use crate::store::sources::scan::{self, Open};

/// Refuses a definition under which the series' sources could not be read or filled.
pub fn check_series(series: &Definition) -> Result<()> {
    for Open {
        source,
        table,
        columns,
    } in scan::open(series)?
    {
        if source.attachment().is_none() {
            continue;
        }
        let integer = columns.number.kind.is_integer();
        let format = series.column_format(integer);
        let room = match columns.number.kind {
            Kind::Integer(digits) => Some(digits.into()),
            _ => columns.number.max_chars,
        };
        let needed =
            format.min_chars() + usize::from(format.has_scope() && columns.scope.is_some());
        if let Some(room) = room.filter(|&room| room < needed) {
            let reason = format!(
                "the column is too short: it holds {room} characters, and format \"{format}\" prints at least {needed}"
            );
            return Err(source.refusal(&table, &reason, "Widen the column or shorten the format."));
        }
        for other in attached_to(&table, &source.column)?
            .iter()
            .filter(|other| other.series != series.name)
        {
            series.check_apart(
                &*series::require(&other.series)?,
                &source.place(&table),
                integer,
            )?;
            if source.condition.is_none() && other.condition.is_none() {
                let reason = format!(
                    "series \"{}\" fills every row of the column already",
                    other.series
                );
                return Err(source.refusal(
                    &table,
                    &reason,
                    "Detach that series, or give one of them a condition.",
                ));
            }
        }
    }
    Ok(())
}
