//! Locking and writing the newest version of a row of `serialno.sequence`, without SQL.
//!
//! No snapshot limits what is found, so REPEATABLE READ and SERIALIZABLE see no conflict here.

use std::ffi::CStr;
use std::ptr;

use pgrx::itemptr;
use pgrx::pg_sys::submodules::htup;
use pgrx::pg_sys::{self, CommandId, Datum, ItemPointerData, LOCKMODE, TM_Result};
use serialno_core::{Counter, Error, Key, Result};

use super::backend::{self, Scratch};
use super::datum::{Row, Typed};
use super::lock::{LockMode, Wait};
use super::table::{Keys, Table};
use super::versions::{self, Writing, is_mine};

/// Where one version of a row is stored.
#[derive(Clone, Copy)]
pub struct Place(ItemPointerData);

pub enum Claim {
    /// The row is this transaction's until it ends.
    Locked(Place, Counter),
    Missing,
    Busy,
}

/// The table `serialno.sequence`, open for writing.
pub struct Counters(Table);

pub fn counter_in(row: Row) -> Counter {
    Counter {
        current_no: row.get(2),
        step: row.get(3),
    }
}

impl Counters {
    pub fn open(wait: Wait) -> Result<Option<Self>> {
        let Some(table) = Table::try_open(super::catalog::get()?.sequence, LockMode::Write, wait)
        else {
            return Ok(None);
        };
        let counters = Self(table);
        counters.refuse_foreign_triggers()?;
        Ok(Some(counters))
    }

    /// Tools that copy a table by trigger would miss these writes and put old counters back.
    fn refuse_foreign_triggers(&self) -> Result<()> {
        // SAFETY: the relation is open, and nothing here lets its description be rebuilt.
        unsafe {
            let Some(all) = (*self.0.relation).trigdesc.as_ref() else {
                return Ok(());
            };
            for trigger in std::slice::from_raw_parts(all.triggers, all.numtriggers as usize) {
                let name = CStr::from_ptr(trigger.tgname);
                if !trigger.tgisinternal && !name.to_bytes().starts_with(b"serialno_") {
                    return Err(Error::invalid(
                        format!(
                            "trigger {name:?} on serialno.sequence would miss the numbers taken"
                        ),
                        "Drop the trigger. To compact the table, use VACUUM FULL.",
                    ));
                }
            }
        }
        Ok(())
    }

    /// The counter at `place`, if this transaction wrote it there and has not changed it since.
    pub fn reclaim(&self, key: Key, place: Place) -> Option<Counter> {
        let relation = self.0.relation;
        let mut tuple = pg_sys::HeapTupleData {
            t_self: place.0,
            ..Default::default()
        };
        let mut buffer = 0;
        // SAFETY: the block exists, even after a TRUNCATE, and is pinned while the tuple is read.
        unsafe {
            let blocks =
                pg_sys::RelationGetNumberOfBlocksInFork(relation, pg_sys::ForkNumber::MAIN_FORKNUM);
            let found = itemptr::item_pointer_get_block_number_no_check(place.0) < blocks
                && pg_sys::heap_fetch(
                    relation,
                    &raw mut pg_sys::SnapshotSelfData,
                    &mut tuple,
                    &mut buffer,
                    #[cfg(not(feature = "pg14"))]
                    false,
                );
            if !found {
                return None;
            }
            let row = Row::new(&mut tuple, (*relation).rd_att);
            let mine = is_mine(htup::HeapTupleHeaderGetXmin(tuple.t_data))
                && row.get::<super::datum::Text>(1) == key.as_str();
            let counter = mine.then(|| counter_in(row));
            pg_sys::ReleaseBuffer(buffer);
            counter
        }
    }

    pub fn contains(&self, key: Key) -> bool {
        backend::show_own_writes();
        self.0
            .newest(Keys::One(key.as_str()), |_| ())
            .next()
            .is_some()
    }

    /// Locks the newest version of `key`'s row.
    ///
    /// A row that moves during the search can be missed. `insert` then fails, and `contains` finds it.
    pub fn claim(&self, key: Key, wait: Wait) -> Claim {
        loop {
            backend::check_for_interrupts();
            let mut dirty = versions::dirty_snapshot();
            let snapshot = &raw mut dirty;
            // SAFETY: the scan is dropped before `dirty`, in which it reports who is writing the row.
            unsafe {
                let mut scan = self.0.scan(Keys::One(key.as_str()), snapshot);
                let Some((tuple, row)) = scan.next_tuple() else {
                    return Claim::Missing;
                };
                let (place, counter) = (Place(tuple.t_self), counter_in(row));
                let Some(writer) = Writing::reported_in(&*snapshot) else {
                    // The scan's pin keeps the version in its place until it is locked.
                    match self.lock(place, wait) {
                        TM_Result::TM_Ok => return Claim::Locked(place, counter),
                        TM_Result::TM_WouldBlock => return Claim::Busy,
                        TM_Result::TM_Updated | TM_Result::TM_Deleted => continue,
                        other => panic!("locking counter \"{key}\" gave result {other}"),
                    }
                };
                drop(scan);
                if wait == Wait::No {
                    return Claim::Busy;
                }
                writer.wait();
            }
        }
    }

    /// # Safety
    /// The page of `place` is pinned.
    unsafe fn lock(&self, place: Place, wait: Wait) -> TM_Result::Type {
        let mut tuple = pg_sys::HeapTupleData {
            t_self: place.0,
            ..Default::default()
        };
        let policy = match wait {
            Wait::Yes => pg_sys::LockWaitPolicy::LockWaitBlock,
            Wait::No => pg_sys::LockWaitPolicy::LockWaitSkip,
        };
        let mode = pg_sys::LockTupleMode::LockTupleNoKeyExclusive;
        let (mut buffer, mut failure) = (0, Default::default());
        let command = backend::next_command();
        // SAFETY: the place holds a tuple. The call pins its page once more, whatever the result.
        unsafe {
            let result = pg_sys::heap_lock_tuple(
                self.0.relation,
                &mut tuple,
                command,
                mode,
                policy,
                false,
                &mut buffer,
                &mut failure,
            );
            pg_sys::ReleaseBuffer(buffer);
            result
        }
    }

    /// Replaces the version at `place`, which this transaction has locked or written.
    pub fn update(
        &self,
        key: Key,
        place: Place,
        counter: Counter,
        command: CommandId,
    ) -> Result<Place> {
        let (mut old, mut failure, mut mode) = (place.0, Default::default(), 0);
        #[cfg(not(any(feature = "pg14", feature = "pg15")))]
        let mut indexes = 0;
        // SAFETY: a version that this transaction holds is not pruned, so `old` is a tuple.
        self.with_tuple(key, counter, |tuple, values| unsafe {
            let result = pg_sys::heap_update(
                self.0.relation,
                &mut old,
                tuple,
                command,
                ptr::null_mut(),
                true,
                &mut failure,
                &mut mode,
                #[cfg(not(any(feature = "pg14", feature = "pg15")))]
                &mut indexes,
            );
            assert!(
                result == TM_Result::TM_Ok,
                "updating counter \"{key}\" gave result {result}"
            );
            // The row stayed on its page, and an index such as BRIN still needs an entry for it.
            #[cfg(not(any(feature = "pg14", feature = "pg15")))]
            if indexes == pg_sys::TU_UpdateIndexes::TU_Summarizing {
                return Err(unmaintainable_index());
            }
            if !htup::HeapTupleHeaderIsHeapOnly((*tuple).t_data) {
                // The key has not changed, and a check would walk all of this transaction's versions.
                self.index(tuple, values, pg_sys::IndexUniqueCheck::UNIQUE_CHECK_NO)?;
            }
            Ok(Place((*tuple).t_self))
        })
    }

    /// Adds a row as `ON CONFLICT DO NOTHING` would. None if another transaction got there first.
    pub fn insert(&self, key: Key, counter: Counter, command: CommandId) -> Result<Option<Place>> {
        let relation = self.0.relation;
        // SAFETY: the steps of a speculative insertion, in the executor's order.
        self.with_tuple(key, counter, |tuple, values| unsafe {
            let xid = pg_sys::GetCurrentTransactionId();
            let token = pg_sys::SpeculativeInsertionLockAcquire(xid);
            itemptr::item_pointer_set_all(
                &mut (*(*tuple).t_data).t_ctid,
                token,
                pg_sys::SpecTokenOffsetNumber as u16,
            );
            pg_sys::heap_insert(
                relation,
                tuple,
                command,
                pg_sys::HEAP_INSERT_SPECULATIVE as i32,
                ptr::null_mut(),
            );
            let unique = self.index(
                tuple,
                values,
                pg_sys::IndexUniqueCheck::UNIQUE_CHECK_PARTIAL,
            )?;
            if unique {
                pg_sys::heap_finish_speculative(relation, &raw mut (*tuple).t_self);
            } else {
                pg_sys::heap_abort_speculative(relation, &raw mut (*tuple).t_self);
            }
            pg_sys::SpeculativeInsertionLockRelease(xid);
            Ok(unique.then_some(Place((*tuple).t_self)))
        })
    }

    fn with_tuple<T>(
        &self,
        key: Key,
        counter: Counter,
        write: impl FnOnce(pg_sys::HeapTuple, [Datum; 3]) -> T,
    ) -> T {
        // SAFETY: the values match the table's three columns, and no result points at the tuple.
        unsafe {
            let columns = (*self.0.relation).rd_att;
            assert!(
                (*columns).natts == 3,
                "serialno.sequence has been given another column"
            );
            Scratch::new().run(|| {
                let mut values = [
                    key.datum(),
                    counter.current_no.datum(),
                    counter.step.datum(),
                ];
                write(
                    pg_sys::heap_form_tuple(columns, values.as_mut_ptr(), [false; 3].as_mut_ptr()),
                    values,
                )
            })
        }
    }

    /// Enters a tuple in every index, as there are two during `REINDEX CONCURRENTLY`. False if its
    /// key may be taken.
    ///
    /// # Safety
    /// `tuple` has just been stored, with `values`.
    unsafe fn index(
        &self,
        tuple: pg_sys::HeapTuple,
        values: [Datum; 3],
        check: pg_sys::IndexUniqueCheck::Type,
    ) -> Result<bool> {
        let mut unique = true;
        // SAFETY: each index is locked and open while it is used, and B-trees need no `IndexInfo`.
        unsafe {
            let indexes =
                pgrx::PgList::<()>::from_pg(pg_sys::RelationGetIndexList(self.0.relation));
            for oid in indexes.iter_oid() {
                let index = pg_sys::index_open(oid, LockMode::Write as LOCKMODE);
                let form = &*(*index).rd_index;
                let columns = form.indkey.values.as_slice(form.indnatts as usize);
                let value = |&column: &i16| values.get(usize::try_from(column - 1).ok()?).copied();
                let entry: Option<Vec<Datum>> = columns.iter().map(value).collect();
                let plain = (*(*index).rd_rel).relam == pg_sys::BTREE_AM_OID
                    && pg_sys::RelationGetIndexPredicate(index).is_null()
                    && (!form.indisunique || columns[0] == 1);
                let Some(mut entry) = entry.filter(|_| plain) else {
                    return Err(unmaintainable_index());
                };
                if form.indisready {
                    let check = if form.indisunique {
                        check
                    } else {
                        pg_sys::IndexUniqueCheck::UNIQUE_CHECK_NO
                    };
                    let mut nulls = vec![false; entry.len()];
                    let alone = pg_sys::index_insert(
                        index,
                        entry.as_mut_ptr(),
                        nulls.as_mut_ptr(),
                        &raw mut (*tuple).t_self,
                        self.0.relation,
                        check,
                        false,
                        ptr::null_mut(),
                    );
                    unique &= alone || check == pg_sys::IndexUniqueCheck::UNIQUE_CHECK_NO;
                }
                pg_sys::index_close(index, pg_sys::NoLock as LOCKMODE);
            }
        }
        Ok(unique)
    }
}

#[cold]
fn unmaintainable_index() -> Error {
    Error::invalid(
        "serialno.sequence has an index that calls cannot maintain",
        "Drop it. Only plain B-trees work, and a unique one must start with the key.",
    )
}
