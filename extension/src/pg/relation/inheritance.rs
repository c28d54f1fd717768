//! A table's parents and children, as partitions or by plain inheritance.

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};

use super::table::Relation;
use crate::pg::datum::Row;

const PG_INHERITS: Oid = Oid::from_u32(2611);
const PG_INHERITS_BY_CHILD: Oid = Oid::from_u32(2680);

impl Relation {
    /// The table itself, and then its ancestors, the nearest first.
    pub fn lineage(&self) -> Vec<Oid> {
        let (mut lineage, mut next) = (vec![self.oid], 0);
        while let Some(&child) = lineage.get(next) {
            let mut parents = parents(child);
            parents.retain(|parent| !lineage.contains(parent));
            lineage.append(&mut parents);
            next += 1;
        }
        lineage
    }

    /// The table itself, and then its descendants, the nearest first.
    pub fn family(&self) -> Vec<Oid> {
        family(self.oid, pg_sys::NoLock)
    }

    /// Keeps others from writing rows to it or its descendants, as creating a trigger does.
    pub fn lock_out_writers(&self) {
        // SAFETY: any OID can be locked.
        unsafe { pg_sys::LockRelationOid(self.oid, pg_sys::ShareRowExclusiveLock.cast_signed()) };
        family(self.oid, pg_sys::ShareRowExclusiveLock);
    }
}

fn family(table: Oid, lock: u32) -> Vec<Oid> {
    type List = *mut pg_sys::List;
    unsafe extern "C-unwind" {
        fn find_all_inheritors(parent: Oid, lock: pg_sys::LOCKMODE, counts: *mut List) -> List;
    }
    // SAFETY: the boundary catches a jump, and the result is a list of OIDs.
    unsafe {
        let find = || find_all_inheritors(table, lock.cast_signed(), std::ptr::null_mut());
        let list = pg_sys::ffi::pg_guard_ffi_boundary(find);
        PgList::<()>::from_pg(list).iter_oid().collect()
    }
}

fn parents(child: Oid) -> Vec<Oid> {
    let (lock, mut key) = (pg_sys::AccessShareLock as _, Default::default());
    let mut parents = Vec::new();
    // SAFETY: a scan of the catalog by its index, each row of which is read before the next.
    unsafe {
        let (strategy, equal) = (pg_sys::BTEqualStrategyNumber as _, pg_sys::F_OIDEQ.into());
        pg_sys::ScanKeyInit(&mut key, 1, strategy, equal, child.into());
        let catalog = pg_sys::table_open(PG_INHERITS, lock);
        let newest = std::ptr::null_mut();
        let scan =
            pg_sys::systable_beginscan(catalog, PG_INHERITS_BY_CHILD, true, newest, 1, &mut key);
        while let Some(tuple) = pg_sys::systable_getnext(scan).as_mut() {
            parents.push(Row::new(tuple, (*catalog).rd_att).get(2));
        }
        pg_sys::systable_endscan(scan);
        pg_sys::table_close(catalog, lock);
    }
    parents
}
