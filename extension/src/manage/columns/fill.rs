//! The triggers that fill an attached column and keep its numbers as they are.

use std::rc::Rc;

use pgrx::pg_sys::Oid;
use serialno_core::{Count, Error, ErrorKind, Result};

use super::commit;
use super::value::value_for;
use crate::pg::any::Any;
use crate::pg::relation::{Column, Relation, quoted};
use crate::pg::row_trigger::{NewRow, RowTrigger, is_restoring};
use crate::pg::time::Moment;
use crate::store::sources::registry::{self, Columns, Source, find_table};
use crate::take::numbers::Numberer;

/// An attached column, for the length of one statement on one table or partition.
pub struct Attached {
    table: Relation,
    column: Column,
    /// The owner of the table that the series are attached to.
    owner: Oid,
    /// Never empty. The first whose condition holds gives the number.
    choices: Vec<Choice>,
    buffer: String,
}

/// One of the series that fill the column.
struct Choice {
    source: Rc<Source>,
    columns: Columns,
    condition: Option<String>,
    numberer: Numberer,
}

type Fired<'a> = RowTrigger<'a, Attached>;

/// Before a row is inserted or updated.
#[inline]
pub fn fill(fired: &Fired) -> Result<NewRow> {
    if is_restored(fired) {
        return Ok(fired.unchanged());
    }
    let attached = &mut *fired.state(|| Attached::new(fired))?;
    let mut old_buffer = String::new();
    let old = number_in(fired.old_value(&attached.column), &mut old_buffer);
    match (
        old,
        number_in(fired.new_value(&attached.column), &mut attached.buffer),
    ) {
        (None, None) => {}
        (Some(_), None) => return Ok(fired.with_old_value(&attached.column)),
        (Some(old), Some(new)) if old != new => return Err(attached.renumbered(old)),
        (_, Some(_)) => return Ok(fired.unchanged()),
    }
    let Some(index) = attached.choose(fired)? else {
        return Ok(fired.unchanged());
    };
    if attached.choices[index].source.is_at_commit() {
        // Empty text would collide in a unique index while the row waits.
        return Ok(fired.with_value(&attached.column, None));
    }
    attached.turn_to_counter(index, fired)?;
    let Choice {
        source, numberer, ..
    } = &mut attached.choices[index];
    let number = numberer.take(Count::ONE)?.first();
    let value = value_for(numberer, number, source, &attached.table, &attached.column)?;
    Ok(fired.with_value(&attached.column, Some(value)))
}

/// After a row is inserted or updated, where a series numbers at commit.
pub fn note(fired: &Fired) -> Result<()> {
    if is_restored(fired) {
        return Ok(());
    }
    let attached = &mut *fired.state(|| Attached::new(fired))?;
    if number_in(fired.new_value(&attached.column), &mut attached.buffer).is_some() {
        return Ok(());
    }
    let chosen = attached.choose(fired)?;
    if let Some(index) = chosen.filter(|&index| attached.choices[index].source.is_at_commit()) {
        attached.turn_to_counter(index, fired)?;
        let Choice {
            source, numberer, ..
        } = &attached.choices[index];
        commit::note(
            fired.addresses(),
            source,
            attached.column.number,
            numberer.document(),
        );
    }
    Ok(())
}

/// A restore loads rows as they were. Triggers usually come after the rows, but not in a restore of
/// data alone, nor always on a partitioned table in a parallel one.
#[inline]
fn is_restored(fired: &Fired) -> bool {
    fired.is_insert() && is_restoring()
}

/// The number that a column holds. Null and blank text are none.
#[inline]
fn number_in<'a>(value: Option<Any<'a>>, buffer: &'a mut String) -> Option<&'a str> {
    let text = value?.text(buffer)?.trim_end_matches(' ');
    (!text.is_empty()).then_some(text)
}

impl Attached {
    fn new(fired: &Fired) -> Result<Self> {
        let (table, trigger) = (find_table(fired.table())?, fired.argument());
        let mut choices = Vec::new();
        for parent in table.lineage() {
            for source in registry::of_table(parent)? {
                if source
                    .attachment()
                    .is_some_and(|attachment| attachment.trigger == trigger)
                {
                    choices.push(Choice {
                        columns: source.columns(&table)?,
                        condition: source.condition.as_ref().map(|condition| condition.sql()),
                        numberer: Numberer::default(),
                        source,
                    });
                }
            }
        }
        let first = choices.first().ok_or_else(|| {
            Error::invalid(
                format!("the triggers {trigger}_* on {} belong to no series", table.name),
                "A dump of the schema alone has no series. Call serialno.define and serialno.attach again, or run serialno apply.",
            )
        })?;
        Ok(Self {
            column: first.columns.number.clone(),
            owner: match first.source.table == table.oid {
                true => table.owner,
                false => find_table(first.source.table)?.owner,
            },
            table,
            choices,
            buffer: String::new(),
        })
    }

    #[inline]
    fn choose(&self, fired: &Fired) -> Result<Option<usize>> {
        for (index, choice) in self.choices.iter().enumerate() {
            match &choice.condition {
                Some(condition) if !fired.meets(index, condition, self.owner)? => {}
                _ => return Ok(Some(index)),
            }
        }
        Ok(None)
    }

    /// Turns the numberer of a choice to the counter of the new row's scope and date.
    #[inline]
    fn turn_to_counter(&mut self, index: usize, fired: &Fired) -> Result<()> {
        let Choice {
            source,
            columns,
            numberer,
            ..
        } = &mut self.choices[index];
        let required = |column: &Column| {
            fired.new_value(column).ok_or_else(|| Error {
                kind: ErrorKind::Null,
                ..source.refusal(
                    &self.table,
                    &format!("cannot number a row whose {} is null", quoted(&column.name)),
                    "Give the row a value there, or attach with a condition that leaves such rows out.",
                )
            })
        };
        let scope = columns.scope.as_ref().map(required).transpose()?;
        let date = columns.date.as_ref().map(required).transpose()?;
        let scope = scope
            .and_then(|scope| scope.text(&mut self.buffer))
            .unwrap_or("");
        numberer.series(&source.series)?;
        numberer.counter(
            scope,
            date.and_then(Any::moment).unwrap_or_else(Moment::now),
        )?;
        Ok(())
    }

    #[cold]
    fn renumbered(&self, old: &str) -> Error {
        self.choices[0].source.refusal(
            &self.table,
            &format!("the number {old} cannot change once it is given"),
            "Leave the column out of the UPDATE, or write null to keep it.",
        )
    }
}
