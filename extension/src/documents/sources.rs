//! Sources keep a counter ahead of existing rows. No series has one yet.

use serialno_core::{Definition, Key, Result};

pub fn has_sources(_: &Definition) -> Result<bool> {
    Ok(false)
}

pub fn highest(_: &Definition, _: Key) -> Result<Option<i64>> {
    Ok(None)
}
