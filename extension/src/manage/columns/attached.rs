//! What a statement knows of an attached column: which series a row is due for, and which it holds.

use std::rc::Rc;

use pgrx::pg_sys::Oid;
use serialno_core::{Error, OwnNumbers, Result, Value, plan};

use super::choice::{Choice, Held};
use super::value::held_in;
use crate::pg::any::Any;
use crate::pg::conflicts;
use crate::pg::relation::{Column, Relation};
use crate::pg::row_trigger::{RowTrigger, Siblings, Side};
use crate::store::series;
use crate::store::sources::record::{Columns, Record};
use crate::store::sources::registry::{self, find_table};

pub type Fired<'a> = RowTrigger<'a, Attached>;

/// An attached column, for the length of one statement on one table or partition.
pub struct Attached {
    pub column: Column,
    pub stem: Rc<str>,
    /// The table that the series are attached to: this one, or an ancestor.
    pub root: Oid,
    pub is_partition: bool,
    pub siblings: Siblings,
    /// Whether it matters that an inserted row is really stored: it may be dropped after this trigger,
    /// or be refused for a reason that the table's own constraints come before.
    pub awaits_storing: bool,
    /// Never empty. The first whose condition holds gives the number.
    pub choices: Vec<Choice>,
    /// What the statement's last inserted row was given, in digits or text. Empty if nothing.
    pub given: String,
    owner: Oid,
    zero_is_blank: bool,
}

/// The attachments that the triggers named after `stem` serve on `table`.
pub fn records_of(table: &Relation, stem: &str) -> Result<Vec<Rc<Record>>> {
    let of = |table| -> Result<Vec<_>> {
        let is_it = |record: &&Rc<Record>| record.stem() == Some(stem);
        Ok(registry::of_table(table)?
            .iter()
            .filter(is_it)
            .cloned()
            .collect())
    };
    let mut records = of(table.oid)?;
    if records.is_empty() {
        for &ancestor in &table.lineage()[1..] {
            records = of(ancestor)?;
            if !records.is_empty() {
                break;
            }
        }
    }
    Ok(records)
}

impl Attached {
    pub fn new(fired: &Fired) -> Result<Self> {
        let (table, stem) = (find_table(fired.table())?, fired.argument());
        let choices = (records_of(&table, &stem)?.into_iter())
            .map(|record| Choice::new(record, &table))
            .collect::<Result<Vec<_>>>()?;
        let first = choices.first().ok_or_else(|| {
            Error::invalid(
                format!("the triggers {stem}_* on {} belong to no series", table.name),
                "A dump of the schema alone has no series. Call serialno.define and serialno.attach again, or run serialno apply.",
            )
        })?;
        let (column, root) = (first.columns().number.clone(), first.record.table);
        let mut of_integers = Vec::new();
        for choice in choices.iter().filter(|_| column.kind.is_integer()) {
            of_integers.extend(series::find(&choice.source.series)?);
        }
        let siblings = fired.siblings();
        let may_refuse = (choices.iter())
            .any(|it| it.source.chronological || it.source.own_numbers == OwnNumbers::Refuse);
        Ok(Self {
            column,
            stem: stem.into(),
            root,
            is_partition: table.is_partition,
            siblings,
            awaits_storing: may_refuse
                || !table.is_table
                || siblings.later_stranger
                || conflicts::may_drop_rows(),
            choices,
            given: String::new(),
            owner: if root == table.oid {
                table.owner
            } else {
                find_table(root)?.owner
            },
            zero_is_blank: plan::zero_is_blank(of_integers.iter().map(|series| &**series)),
        })
    }

    /// What the row holds in the column, unless that is null or blank.
    #[inline]
    pub fn value<'a>(
        &self,
        fired: &Fired<'a>,
        side: Side,
        buffer: &'a mut String,
    ) -> Option<Value<'a>> {
        let value = held_in(fired.value(side, &self.column)?, buffer);
        value.filter(|value| !value.is_blank(self.zero_is_blank))
    }

    /// The choice that the row is due for.
    #[inline]
    pub fn due(&self, fired: &Fired, side: Side) -> Result<Option<usize>> {
        for (index, choice) in self.choices.iter().enumerate() {
            match &choice.condition {
                Some(condition) if !fired.meets(side, index, condition, self.owner)? => {}
                _ => return Ok(Some(index)),
            }
        }
        Ok(None)
    }

    /// The number that `value` is in that row, if it is one of any choice.
    #[inline]
    pub fn held(&mut self, fired: &Fired, side: Side, value: Value) -> Result<Option<Held>> {
        for (index, choice) in self.choices.iter_mut().enumerate() {
            if let Some(held) = choice.held(index, fired, side, value)? {
                return Ok(Some(held));
            }
        }
        Ok(None)
    }

    /// Whether an update changes any scope or date column.
    #[inline]
    pub fn is_displaced(&self, fired: &Fired) -> bool {
        let (mut old, mut new) = (String::new(), String::new());
        self.choices.iter().any(|choice| {
            let Columns { scope, date, .. } = choice.columns();
            let value = |column: &Option<Column>, side| fired.value(side, column.as_ref()?);
            let moment = |side| value(date, side).and_then(Any::moment);
            moment(Side::Old) != moment(Side::New)
                || value(scope, Side::Old).and_then(|it| it.text(&mut old))
                    != value(scope, Side::New).and_then(|it| it.text(&mut new))
        })
    }

    /// Whether a trigger that fires once a row is stored will be told of it by [`super::flight`].
    #[inline]
    pub fn is_confirmed(&self) -> bool {
        self.siblings.after_when
    }

    /// Whether only the AFTER trigger, at the end of the statement, knows what a row holds.
    #[inline]
    pub fn learns_late(&self) -> bool {
        !self.is_confirmed() || self.siblings.later_stranger
    }
}
