//! Heavyweight locks on names, held until the transaction ends.

use pgrx::pg_sys::{self, LOCKMODE, LockAcquireResult};
use siphasher::sip::SipHasher13;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Yes,
    No,
}

/// What a name stands for. It shows as `objsubid` in `pg_locks`, where users' advisory locks have
/// 1 or 2.
#[derive(Clone, Copy)]
pub enum Space {
    Key = 21_001,
    Series = 21_002,
    AllSeries = 21_003,
    SeriesRows = 21_004,
    Scope = 21_010,
    AllScopes = 21_011,
    Spelling = 21_012,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum LockMode {
    Read = pg_sys::AccessShareLock,
    /// Conflicts with `Exclusive` alone.
    Intent = pg_sys::RowShareLock,
    /// Conflicts with `Share`, but not with itself.
    Write = pg_sys::RowExclusiveLock,
    Share = pg_sys::ShareLock,
    Exclusive = pg_sys::ExclusiveLock,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Acquired {
    Now,
    Before,
}

#[derive(Clone, Copy)]
pub struct Lock {
    tag: pg_sys::LOCKTAG,
    mode: LOCKMODE,
}

impl PartialEq for Lock {
    fn eq(&self, other: &Self) -> bool {
        let name = |Self { tag, mode }: &Self| {
            (
                tag.locktag_field2,
                tag.locktag_field3,
                tag.locktag_field4,
                *mode,
            )
        };
        name(self) == name(other)
    }
}

/// Runs `body`, whose locks belong to the subtransaction and not to the statement under way, so
/// that another statement can release them.
pub fn for_subtransaction<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: both owners are alive. The old one is put back here, or by the abort after an error.
    unsafe {
        let before = pg_sys::CurrentResourceOwner;
        pg_sys::CurrentResourceOwner = pg_sys::CurTransactionResourceOwner;
        let result = body();
        pg_sys::CurrentResourceOwner = before;
        result
    }
}

impl Lock {
    pub fn new(space: Space, name: &str, mode: LockMode) -> Self {
        let hash = SipHasher13::new().hash(name.as_bytes());
        let tag = pg_sys::LOCKTAG {
            locktag_field1: super::backend::database().to_u32(),
            locktag_field2: (hash >> 32) as u32,
            locktag_field3: hash as u32,
            locktag_field4: space as u16,
            locktag_type: pg_sys::LockTagType::LOCKTAG_ADVISORY as u8,
            locktag_lockmethodid: pg_sys::USER_LOCKMETHOD as u8,
        };
        Self {
            tag,
            mode: mode as LOCKMODE,
        }
    }

    /// None if the lock is taken and `wait` forbids waiting.
    pub fn acquire(&self, wait: Wait) -> Option<Acquired> {
        // SAFETY: the tag and the mode are valid for advisory locks.
        match unsafe { pg_sys::LockAcquire(&self.tag, self.mode, false, wait == Wait::No) } {
            LockAcquireResult::LOCKACQUIRE_NOT_AVAIL => None,
            LockAcquireResult::LOCKACQUIRE_OK => Some(Acquired::Now),
            _ => Some(Acquired::Before),
        }
    }

    /// Undoes one `acquire`.
    pub fn release(&self) {
        // SAFETY: as in `acquire`; releasing a lock that is not held only warns.
        unsafe { pg_sys::LockRelease(&self.tag, self.mode, false) };
    }

    /// Whether it could be had now.
    pub fn is_free(&self) -> bool {
        self.acquire(Wait::No).inspect(|_| self.release()).is_some()
    }

    /// Waits for the transactions that hold it against this mode, and holds nobody up meanwhile.
    pub fn wait_for_holders(&self) {
        // SAFETY: as in `acquire`.
        unsafe { pg_sys::WaitForLockers(self.tag, self.mode, false) }
    }

    pub fn is_mine(&self) -> bool {
        // SAFETY: a look-up in this backend's own table of locks.
        unsafe {
            pg_sys::LockHeldByMe(
                &self.tag,
                self.mode,
                #[cfg(any(feature = "pg17", feature = "pg18"))]
                false,
            )
        }
    }
}
