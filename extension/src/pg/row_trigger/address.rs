//! Where a version of a row is stored, and who wrote it.

use pgrx::itemptr;
use pgrx::pg_sys::{self, Datum, ItemPointerData, Oid, TransactionId};

use crate::pg::datum::{FromSql, Typed};

/// A `tid`: a place in one table or partition.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tid {
    block: u32,
    offset: u16,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub table: Oid,
    pub tid: Tid,
}

/// A transaction or subtransaction that has written something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Writer(pub(super) TransactionId);

impl Tid {
    #[inline]
    pub(in crate::pg) fn new(pointer: ItemPointerData) -> Self {
        let (block, offset) = itemptr::item_pointer_get_both(pointer);
        Self { block, offset }
    }

    /// Reads one as SQL prints it.
    pub fn parse(text: &str) -> Option<Self> {
        let (block, offset) = text.trim_matches(['(', ')']).split_once(',')?;
        Some(Self {
            block: block.parse().ok()?,
            offset: offset.parse().ok()?,
        })
    }
}

impl FromSql<'_> for Tid {
    const TYPES: &'static [Oid] = &[pg_sys::TIDOID];

    #[inline]
    unsafe fn from_datum(datum: Datum) -> Self {
        // SAFETY: a `tid` is passed as a pointer to one.
        Self::new(unsafe { datum.cast_mut_ptr::<ItemPointerData>().read() })
    }
}

impl Typed for &[Tid] {
    const TYPE: Oid = pg_sys::TIDARRAYOID;

    fn datum(&self) -> Datum {
        let mut pointers = vec![ItemPointerData::default(); self.len()];
        let mut datums = Vec::new();
        for (pointer, tid) in pointers.iter_mut().zip(*self) {
            itemptr::item_pointer_set_all(pointer, tid.block, tid.offset);
            datums.push(Datum::from(std::ptr::from_mut(pointer)));
        }
        let len = datums.len().try_into().expect("a short list");
        let (size, align) = (size_of::<ItemPointerData>(), pg_sys::TYPALIGN_SHORT);
        // SAFETY: the elements are described as `pg_type` describes a `tid`, and are copied.
        unsafe {
            let datums = datums.as_mut_ptr();
            pg_sys::construct_array(datums, len, pg_sys::TIDOID, size as _, false, align as _)
        }
        .into()
    }
}

impl Writer {
    pub fn current() -> Self {
        // SAFETY: inside a transaction that may write.
        Self(unsafe { pg_sys::GetCurrentTransactionId() })
    }

    /// Whether it is part of this transaction and has not been rolled back.
    pub fn stands(self) -> bool {
        // SAFETY: reads the transaction's state.
        unsafe { pg_sys::TransactionIdIsCurrentTransactionId(self.0) }
    }
}
