//! The write-ahead log, and how a commit waits for it.

use pgrx::pg_sys::{self, SyncCommitLevel};

pub type Position = pg_sys::XLogRecPtr;

/// A value of `synchronous_commit`.
#[derive(Clone, Copy)]
pub struct CommitLevel(i32);

/// The end of this transaction's last record, or 0 if it has written none.
pub fn last_write() -> Position {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::XactLastRecEnd }
}

impl CommitLevel {
    pub const OFF: Self = Self(SyncCommitLevel::SYNCHRONOUS_COMMIT_OFF as i32);
    const LOCAL: Self = Self(SyncCommitLevel::SYNCHRONOUS_COMMIT_LOCAL_FLUSH as i32);

    pub fn current() -> Self {
        // SAFETY: only this thread writes the variable.
        Self(unsafe { pg_sys::synchronous_commit })
    }

    /// Sets the level behind the back of the setting; the caller puts the old one back.
    pub fn impose(self) {
        // SAFETY: only this thread uses the variable, and the value is one of its own.
        unsafe { pg_sys::synchronous_commit = self.0 }
    }

    /// Whether a commit at this level waits for the local flush and for nothing else.
    pub fn waits_for_disk_alone(self) -> bool {
        // SAFETY: the setting is null or a NUL-terminated string.
        let has_standbys =
            unsafe { pg_sys::SyncRepStandbyNames.as_ref() }.is_some_and(|&first| first != 0);
        self.0 == Self::LOCAL.0 || self.0 > Self::LOCAL.0 && !has_standbys
    }
}

/// Returns once this backend's last commit record is on disk.
pub fn flush_last_commit() {
    // SAFETY: the position is the end of a record that has been written.
    unsafe { pg_sys::XLogFlush(pg_sys::XactLastCommitEnd) }
}
