//! The AFTER trigger. It fires only where [`super::flight`] cannot know what a row holds: on a table
//! with a later BEFORE trigger, or with the triggers of version 0.1.0.

use serialno_core::Result;

use super::attached::{Attached, Fired};
use super::fill::is_restored;
use super::pending::{self, Origin};
use crate::pg::row_trigger::Side;

pub fn look_at(fired: &Fired) -> Result<()> {
    if is_restored(fired)? {
        return Ok(());
    }
    let attached = &mut *fired.state(|| Attached::new(fired))?;
    let (mut old_buffer, mut new_buffer) = (String::new(), String::new());
    let old = attached.value(fired, Side::Old, &mut old_buffer);
    if let Some(new) = attached.value(fired, Side::New, &mut new_buffer) {
        if Some(new) != old
            && let Some(held) = attached.held(fired, Side::New, new)?
        {
            held.follow()?;
        }
        return Ok(());
    }
    let due = attached.due(fired, Side::New)?;
    let Some(choice) = due.filter(|&choice| attached.choices[choice].source.at_commit) else {
        return Ok(());
    };
    let mut origin = Origin::Inserted;
    if let Some((address, writer)) = fired.old_version() {
        origin = pending::origin(address, attached.column.number)?;
        // A version of this transaction may be waiting without having been noted yet.
        if old.is_none() && !writer.stands() && attached.due(fired, Side::Old)?.is_some() {
            return Ok(());
        }
    }
    pending::note(
        fired.new_address(),
        attached.choices[choice].document(fired)?,
        origin,
    )
}
