//! Which transaction has written or locked a row of the extension's tables.

use std::ptr;

use pgrx::pg_sys::submodules::htup;
use pgrx::pg_sys::{self, SnapshotData, TransactionId};

use super::table::{Keys, Table};

/// Another transaction, which has written a row and not ended.
pub struct Writing {
    xid: TransactionId,
    /// Not 0 while an insertion may yet be taken back.
    token: u32,
}

/// What this transaction has done to a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    Nothing,
    Locked,
    /// Inserted, changed or deleted it.
    Written,
}

/// It sees uncommitted rows too, and reports who is writing the last one seen.
pub(super) fn dirty_snapshot() -> SnapshotData {
    SnapshotData {
        snapshot_type: pg_sys::SnapshotType::SNAPSHOT_DIRTY,
        ..Default::default()
    }
}

impl Writing {
    pub fn of(table: &Table, key: &str) -> Option<Self> {
        let mut dirty = dirty_snapshot();
        // SAFETY: the scan is dropped before the snapshot is read.
        unsafe { table.scan(Keys::One(key), &raw mut dirty) }.next_tuple()?;
        Self::reported_in(&dirty)
    }

    pub(super) fn reported_in(dirty: &SnapshotData) -> Option<Self> {
        let valid = |&xid: &TransactionId| xid != TransactionId::INVALID;
        Some(Self {
            xid: [dirty.xmin, dirty.xmax].into_iter().find(valid)?,
            token: dirty.speculativeToken,
        })
    }

    pub fn wait(self) {
        let (none, unnamed) = (ptr::null_mut(), pg_sys::XLTW_Oper::XLTW_None);
        // SAFETY: the transaction is another's, and no relation is needed where none is named.
        unsafe {
            match self.token {
                0 => pg_sys::XactLockTableWait(self.xid, none, ptr::null_mut(), unnamed),
                token => pg_sys::SpeculativeInsertionWait(self.xid, token),
            }
        }
    }
}

pub fn own_touch(table: &Table, key: &str) -> Touch {
    let mut touch = Touch::Nothing;
    // SAFETY: the snapshot is static, and each tuple is pinned while its header is read.
    unsafe {
        if pg_sys::GetTopTransactionIdIfAny() == TransactionId::INVALID {
            return touch;
        }
        let mut scan = table.scan(Keys::One(key), &raw mut pg_sys::SnapshotAnyData);
        while let Some((tuple, _)) = scan.next_tuple() {
            let (header, flags) = (tuple.t_data, u32::from((*tuple.t_data).t_infomask));
            let has_xmax = flags & (pg_sys::HEAP_XMAX_IS_MULTI | pg_sys::HEAP_XMAX_INVALID) == 0;
            let own_xmax = has_xmax && is_mine((*header).t_choice.t_heap.t_xmax);
            if is_mine(htup::HeapTupleHeaderGetXmin(header))
                || own_xmax && flags & pg_sys::HEAP_XMAX_LOCK_ONLY == 0
            {
                return Touch::Written;
            }
            if own_xmax {
                touch = Touch::Locked;
            }
        }
    }
    touch
}

pub(super) fn is_mine(xid: TransactionId) -> bool {
    // SAFETY: reads the transaction's state.
    unsafe { pg_sys::TransactionIdIsCurrentTransactionId(xid) }
}
