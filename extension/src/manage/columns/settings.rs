//! The settings by which a connection corrects numbers or restores rows, and the refusals that name them.

use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting};
use serialno_core::plan::RowRefusal;
use serialno_core::{Error, Source};

use crate::pg::row_trigger::restore;

static CORRECTING: GucSetting<bool> = GucSetting::<bool>::new(false);
static RESTORING: GucSetting<bool> = GucSetting::<bool>::new(false);
static LOADING_DATA: GucSetting<bool> = GucSetting::<bool>::new(false);

pub const SET_RESTORING: &str = "SET serialno.restoring = on";

/// What is known of the connection that inserts a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Restore {
    No,
    /// It says that it restores.
    Declared,
    /// It runs `pg_restore`, which may load a partition after its parent's triggers.
    Certain,
    /// It loads a dump's rows into a table that has its triggers.
    Likely,
    /// It has a dump's settings, which outlast the dump.
    Possible,
}

pub fn define() {
    for (name, purpose, setting, flags) in [
        (
            c"serialno.correcting",
            c"Lets updates change the numbers in attached columns, and move their rows.",
            &CORRECTING,
            GucFlags::default(),
        ),
        (
            c"serialno.restoring",
            c"Has attached columns take inserted rows as they are.",
            &RESTORING,
            GucFlags::default(),
        ),
        (
            c"serialno.loading_data",
            c"Set when an attachment is restored after its triggers.",
            &LOADING_DATA,
            GucFlags::NO_SHOW_ALL,
        ),
    ] {
        GucRegistry::define_bool_guc(name, purpose, c"", setting, GucContext::Userset, flags);
    }
}

#[inline]
pub fn is_correcting() -> bool {
    CORRECTING.get()
}

#[inline]
pub fn restore() -> Restore {
    if RESTORING.get() {
        Restore::Declared
    } else if !restore::has_dump_settings() {
        Restore::No
    } else if restore::is_pg_restore() {
        Restore::Certain
    } else if LOADING_DATA.get() || restore::is_copying() {
        Restore::Likely
    } else {
        Restore::Possible
    }
}

#[cold]
pub fn refuse(source: &Source, refusal: RowRefusal) -> Error {
    refusal.error(source, "SET LOCAL serialno.correcting = on")
}
