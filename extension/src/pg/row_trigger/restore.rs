//! The signs that a connection is restoring a dump.

use std::ffi::CStr;

use pgrx::pg_sys;

/// Whether it has the settings that every dump starts with.
#[inline]
pub fn has_dump_settings() -> bool {
    // SAFETY: only this thread writes the settings, and the path is always a C string.
    unsafe {
        !pg_sys::check_function_bodies
            && !pg_sys::row_security
            && CStr::from_ptr(pg_sys::namespace_search_path).is_empty()
    }
}

pub fn is_pg_restore() -> bool {
    // SAFETY: only this thread writes the setting, which is always a C string.
    unsafe { CStr::from_ptr(pg_sys::application_name) == c"pg_restore" }
}

/// Whether the client's statement is a COPY.
pub fn is_copying() -> bool {
    // SAFETY: the portal is null or the one that is running.
    unsafe { pg_sys::ActivePortal.as_ref() }
        .is_some_and(|portal| portal.commandTag == pg_sys::CommandTag::CMDTAG_COPY)
}
