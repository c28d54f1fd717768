//! The write-ahead log, and how a commit waits for it.

use std::sync::LazyLock;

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
    const REMOTE_APPLY: Self = Self(SyncCommitLevel::SYNCHRONOUS_COMMIT_REMOTE_APPLY as i32);

    pub fn current() -> Self {
        // SAFETY: only this thread writes the variable.
        Self(unsafe { pg_sys::synchronous_commit })
    }

    /// Sets the level behind the back of the setting; the caller puts the old one back.
    pub fn impose(self) {
        // SAFETY: only this thread uses the variable, and the value is one of its own.
        unsafe { pg_sys::synchronous_commit = self.0 }
    }

    /// Whether [`finish_last_commit`] waits for what a commit at this level does. A standby reports
    /// that it has applied a commit only if the commit's record asks for that.
    pub fn can_wait_later(self) -> bool {
        (Self::LOCAL.0..Self::REMOTE_APPLY.0).contains(&self.0)
    }
}

/// Waits for this backend's last commit record as a commit does at the current level: for the disk,
/// and for the standbys that are synchronous by now.
pub fn finish_last_commit() {
    // SAFETY: the position is the end of a record that has been written. Interrupts are held until
    // the commit is over, as the wait for standbys requires.
    unsafe {
        pg_sys::XLogFlush(pg_sys::XactLastCommitEnd);
        pg_sys::SyncRepWaitForLSN(pg_sys::XactLastCommitEnd, true);
    }
}

/// Whether Citus is loaded, which happens only as the server starts. Its writes on other nodes
/// leave no log here, and it commits them as soon as it takes this server's commit to be durable.
pub fn has_remote_commits() -> bool {
    // SAFETY: the name is NUL-terminated, and a setting that is missing gives null.
    static CITUS: LazyLock<bool> = LazyLock::new(|| unsafe {
        !pg_sys::GetConfigOption(c"citus.version".as_ptr(), true, false).is_null()
    });
    *CITUS
}
