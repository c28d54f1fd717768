//! The BEFORE trigger, which fills an attached column and keeps its numbers as they are.

use serialno_core::plan::RowRefusal;
use serialno_core::{Count, Key, Mode, OwnNumbers, Result, Value};

use super::attached::{self, Attached, Fired};
use super::choice::Held;
use super::flight::{self, Duty, Flight};
use super::pending::{self, Origin};
use super::settings::{self, Restore, SET_RESTORING, refuse};
use super::value::{spelled, value_for};
use super::{days, write};
use crate::pg::row_trigger::{NewRow, Side};
use crate::store::sources::registry::find_table;
use crate::take::{claims, counter};

struct Row<'a, 'f> {
    fired: &'a Fired<'f>,
    attached: &'a mut Attached,
    duty: Duty,
}

#[inline]
pub fn fill(fired: &Fired) -> Result<NewRow> {
    if is_restored(fired)? {
        return Ok(fired.unchanged());
    }
    let attached = &mut *fired.state(|| Attached::new(fired))?;
    let earlier =
        flight::divert(|| fired.life(), &attached.stem).filter(|it| it.root == attached.root);
    let mut row = Row {
        fired,
        attached,
        duty: Duty::None,
    };
    let moved = earlier.filter(|update| update.is_update && fired.is_insert());
    let was_uncertain = moved.as_ref().is_some_and(|update| update.is_uncertain);
    let written = match moved {
        Some(update) => row.change_partition(update.duty),
        None if fired.is_insert() => row.insert(),
        None => row.update(),
    }?;
    let duty = row.duty;
    let is_uncertain = was_uncertain || attached.siblings.later_stranger;
    let is_settled = fired.is_insert() && !is_uncertain && matches!(duty, Duty::None);
    if attached.is_confirmed() && !is_settled {
        flight::start(Flight {
            row: fired.life(),
            stem: attached.stem.clone(),
            root: attached.root,
            table: fired.table(),
            is_update: !fired.is_insert(),
            is_uncertain,
            duty,
        });
    }
    Ok(written)
}

/// Whether the row comes from a dump, and is loaded as it was. Triggers usually follow the rows,
/// but not in a restore of data alone, nor always on a partitioned table in a parallel one.
#[inline]
pub(super) fn is_restored(fired: &Fired) -> Result<bool> {
    match settings::restore() {
        Restore::No => Ok(false),
        _ if !fired.is_insert() => Ok(false),
        restore => is_restored_under(restore, fired),
    }
}

#[cold]
fn is_restored_under(restore: Restore, fired: &Fired) -> Result<bool> {
    let is_recorded =
        || Ok(!attached::records_of(&find_table(fired.table())?, &fired.argument())?.is_empty());
    if restore == Restore::Declared || !is_recorded()? {
        return Ok(true);
    } else if restore == Restore::Possible {
        return Ok(false);
    }
    let attached = &mut *fired.state(|| Attached::new(fired))?;
    if let Some(value) = attached.value(fired, Side::New, &mut String::new()) {
        // A counter that is missing may be on its way, and otherwise will read this row.
        if let Some(held) = attached.held(fired, Side::New, value)?
            && counter::passed(Key::new(&held.key)?)?.is_some_and(|it| it.current_no < held.number)
        {
            held.follow()?;
        }
    } else if restore == Restore::Likely
        && let Some(choice) = attached.due(fired, Side::New)?
    {
        let refusal = RowRefusal::Restored {
            restoring: SET_RESTORING,
        };
        return Err(refuse(&attached.choices[choice].source, refusal));
    }
    Ok(true)
}

impl Row<'_, '_> {
    #[inline]
    fn insert(&mut self) -> Result<NewRow> {
        let fired = self.fired;
        self.attached.given.clear();
        if let Some(value) = self.attached.value(fired, Side::New, &mut String::new()) {
            return self.bring(value);
        }
        match self.attached.due(fired, Side::New)? {
            Some(choice) => self.number(choice, Origin::Inserted),
            None => Ok(fired.unchanged()),
        }
    }

    /// The insert that follows an update which this trigger has seen on another partition.
    fn change_partition(&mut self, duty: Duty) -> Result<NewRow> {
        self.attached.given.clear();
        if let Duty::NumberAtCommit(_, origin) = duty
            && let Some(choice) = self.attached.due(self.fired, Side::New)?
        {
            return self.number(choice, origin);
        }
        Ok(self.fired.unchanged())
    }

    fn update(&mut self) -> Result<NewRow> {
        let fired = self.fired;
        let given = &self.attached.given;
        let (mut old_buffer, mut new_buffer) = (String::new(), String::new());
        let old = self.attached.value(fired, Side::Old, &mut old_buffer);
        let written = self.attached.value(fired, Side::New, &mut new_buffer);
        // An upsert that copies what its insert was given asks for a number, not for that one.
        let new = written.filter(|&new| given.is_empty() || spelled(new) != *given);
        let is_copied = new != written;
        if let Some(old) = old
            && self.keeps(old, new, is_copied)?
        {
            return Ok(match written == Some(old) {
                true => fired.unchanged(),
                false => fired.with_old_value(&self.attached.column),
            });
        }
        let (address, writer) = fired.old_version().expect("it is an update");
        let column = self.attached.column.number;
        match new {
            Some(_) if write::is_under_way(address, column) => return Ok(fired.unchanged()),
            Some(new) => return self.bring(new),
            None => {}
        }
        if let Some(choice) = self.attached.due(fired, Side::New)? {
            let origin = pending::origin(address, column)?;
            let may_be_waiting = self.attached.choices[choice].source.at_commit
                && self.attached.learns_late()
                && writer.stands();
            let is_left_to_backfill = old.is_none() && origin == Origin::Updated && !may_be_waiting;
            if !is_left_to_backfill || self.attached.due(fired, Side::Old)?.is_none() {
                return self.number(choice, origin);
            }
        }
        Ok(match is_copied {
            true => fired.with_old_value(&self.attached.column),
            false => fired.unchanged(),
        })
    }

    /// Whether the row keeps `old`, where an update writes `new`. It refuses what may not change.
    fn keeps(&mut self, old: Value, new: Option<Value>, is_copied: bool) -> Result<bool> {
        let (fired, is_displaced) = (self.fired, self.attached.is_displaced(self.fired));
        if new == Some(old) && !is_displaced {
            return Ok(true);
        }
        let held = self.attached.held(fired, Side::Old, old)?;
        let is_correcting = settings::is_correcting();
        if new != Some(old) {
            // Other text is a number too, once its row is due.
            let guard = match &held {
                Some(held) => Some(held.choice),
                None => self.attached.due(fired, Side::Old)?,
            };
            let Some(choice) = guard.filter(|_| !is_correcting || is_copied) else {
                return Ok(false);
            };
            if new.is_some() {
                let refusal = RowRefusal::Renumbered {
                    number: &spelled(old),
                };
                return Err(refuse(&self.attached.choices[choice].source, refusal));
            }
        }
        if is_displaced {
            if let Some(held) = held.as_ref().filter(|_| !is_correcting) {
                let choice = &mut self.attached.choices[held.choice];
                if choice.is_moved(fired)? {
                    return Err(refuse(
                        &choice.source,
                        RowRefusal::Moved {
                            number: &spelled(old),
                        },
                    ));
                }
            }
            let is_news = |now: &Held| {
                held.as_ref()
                    .is_none_or(|was| was.key != now.key || was.day < now.day)
            };
            if let Some(now) = self.attached.held(fired, Side::New, old)?.filter(is_news) {
                self.follow(now)?;
            }
        }
        Ok(true)
    }

    /// Lets the row bring `value`.
    #[inline]
    fn bring(&mut self, value: Value) -> Result<NewRow> {
        if let Some(held) = self.attached.held(self.fired, Side::New, value)? {
            let source = &self.attached.choices[held.choice].source;
            if source.own_numbers == OwnNumbers::Advance || settings::is_correcting() {
                self.follow(held)?;
            } else {
                let error = refuse(
                    source,
                    RowRefusal::OwnNumber {
                        number: &spelled(value),
                    },
                );
                if !self.may_wait() {
                    return Err(error);
                }
                // The retry of a row that is stored already is dropped, or turns into an update.
                self.duty = Duty::Refuse(error.into());
            }
        }
        Ok(self.fired.unchanged())
    }

    #[inline]
    fn follow(&mut self, held: Held) -> Result<()> {
        if held.series.mode == Mode::Gapless
            && !held.series.cycle
            && self.may_wait()
            && let Some(claim) = claims::up_to(&held.key, self.fired.life(), held.number)?
        {
            self.duty = Duty::Follow(claim, held.day);
            return Ok(());
        }
        held.follow()
    }

    /// Gives the row a number of that choice, now or at commit.
    #[inline]
    fn number(&mut self, choice: usize, origin: Origin) -> Result<NewRow> {
        let (fired, may_wait, learns_late) =
            (self.fired, self.may_wait(), self.attached.learns_late());
        let Attached {
            choices,
            column,
            siblings,
            given,
            ..
        } = &mut *self.attached;
        let choice = &mut choices[choice];
        if choice.source.at_commit && siblings.after && siblings.deferred {
            if !learns_late {
                self.duty = Duty::NumberAtCommit(choice.document(fired)?, origin);
            }
            // Empty text would collide in a unique index while the row waits.
            return Ok(fired.with_value(column, None));
        }
        let key = choice.turn_to_counter(fired)?;
        let claim = match may_wait && choice.numberer.definition().mode == Mode::Gapless {
            true => claims::next(&key, fired.life())?,
            false => None,
        };
        let number = match claim {
            Some(claim) => {
                choice.numberer.follow_changes()?;
                let number = claim.number();
                self.duty = Duty::Issue(claim, choice.source.clone(), choice.day());
                number
            }
            None => {
                let number = choice.numberer.take(Count::ONE)?.first();
                if let Some(day) = choice.day() {
                    days::keep_order(&choice.source, Key::new(&key)?, day)?;
                }
                number
            }
        };
        let value = value_for(&mut choice.numberer, number, &choice.source, column)?;
        match value {
            _ if !fired.is_insert() => {}
            Value::Text(text) => given.push_str(text.trim_end_matches(' ')),
            Value::Integer(number) => given.push_str(itoa::Buffer::new().format(number)),
        }
        Ok(fired.with_value(column, Some(value)))
    }

    /// Whether the counter is to wait until the row is stored. An update may take the row to a
    /// partition that would not tell.
    #[inline]
    fn may_wait(&self) -> bool {
        self.attached.is_confirmed()
            && match self.fired.is_insert() {
                true => self.attached.awaits_storing,
                false => !self.attached.is_partition,
            }
    }
}
