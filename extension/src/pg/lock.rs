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
    Scope = 21_010,
    AllScopes = 21_011,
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
