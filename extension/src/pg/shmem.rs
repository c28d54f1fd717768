//! Memory that all backends share, made on first use and so without preloading.

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::ffi::CString;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use pgrx::pg_sys::{self, LWLock, LWLockMode};
use siphasher::sip::SipHasher13;

/// The position of `AddinShmemInitLock` among the named locks.
const ADDIN_LOCK: usize = 21;

// These are on the path of every number, and raise no error while few locks are held. A pgrx guard
// would cost more than they do.
unsafe extern "C-unwind" {
    fn LWLockAcquire(lock: *mut LWLock, mode: LWLockMode::Type) -> bool;
    fn LWLockRelease(lock: *mut LWLock);
}

/// A value in shared memory, with its lock and a way to wait for changes to it.
///
/// `T` is `Copy`, so it owns no private memory. It must not hold a reference either.
pub struct Shared<T: Copy> {
    lock: UnsafeCell<LWLock>,
    rooms: [UnsafeCell<pg_sys::ConditionVariable>; 2],
    changes: AtomicU64,
    value: UnsafeCell<T>,
}

/// How many changes a [`Shared`] had announced at some moment.
#[derive(Clone, Copy)]
pub struct Seen(u64);

struct Held(*mut LWLock);

impl Held {
    /// # Safety
    /// `lock` is initialised, in shared memory, and not held by this process.
    #[inline]
    unsafe fn acquire(lock: *mut LWLock) -> Self {
        // SAFETY: as the caller promises.
        unsafe { LWLockAcquire(lock, LWLockMode::LW_EXCLUSIVE) };
        Self(lock)
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        // After an error the abort releases every lock, and has reset the count that this lowers.
        if !std::thread::panicking() {
            // SAFETY: the lock is held.
            unsafe { LWLockRelease(self.0) }
        }
    }
}

impl<T: Copy> Shared<T> {
    /// Runs `change` under the lock. It must be short, and take no other lock.
    #[inline]
    pub fn with<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the lock is exclusive and not re-entrant, so there is no other reference.
        unsafe {
            let _held = Held::acquire(self.lock.get());
            change(&mut *self.value.get())
        }
    }

    /// Read this before looking at the value, in order to [`Shared::wait`] afterwards.
    pub fn seen(&self) -> Seen {
        Seen(self.changes.load(Ordering::SeqCst))
    }

    /// Wakes all who wait.
    pub fn announce(&self) {
        self.changes.fetch_add(1, Ordering::SeqCst);
        for room in &self.rooms {
            // SAFETY: the variable is initialised.
            unsafe { pg_sys::ConditionVariableBroadcast(room.get()) }
        }
    }

    /// Wakes all who wait for `round`, and one of those who wait for the next.
    pub fn announce_round(&self, round: u32) {
        self.changes.fetch_add(1, Ordering::SeqCst);
        // SAFETY: the variables are initialised.
        unsafe {
            pg_sys::ConditionVariableBroadcast(self.room(round));
            pg_sys::ConditionVariableSignal(self.room(round ^ 1));
        }
    }

    /// Sleeps until a change after `seen` is announced, or for `limit`. It can be cancelled.
    pub fn wait(&self, seen: Seen, round: u32, limit: Duration) {
        let room = self.room(round);
        // SAFETY: the variable is initialised. An abort cancels the sleep by itself.
        unsafe {
            pg_sys::ConditionVariablePrepareToSleep(room);
            if self.seen().0 == seen.0 {
                pg_sys::ConditionVariableTimedSleep(
                    room,
                    limit.as_millis() as _,
                    pg_sys::PG_WAIT_EXTENSION,
                );
            }
            pg_sys::ConditionVariableCancelSleep();
        }
    }

    fn room(&self, round: u32) -> *mut pg_sys::ConditionVariable {
        self.rooms[round as usize % 2].get()
    }

    /// # Safety
    /// `place` is in shared memory that no other process has attached yet.
    unsafe fn initialise(place: *mut Self, tranche: i32, value: &T) {
        // SAFETY: every field is written before any is read.
        unsafe {
            pg_sys::LWLockInitialize(UnsafeCell::raw_get(&raw const (*place).lock), tranche);
            for room in 0..2 {
                pg_sys::ConditionVariableInit(UnsafeCell::raw_get(&raw const (*place).rooms[room]));
            }
            (&raw mut (*place).changes).write(AtomicU64::new(0));
            UnsafeCell::raw_get(&raw const (*place).value).copy_from_nonoverlapping(value, 1);
        }
    }
}

/// A segment that lasts as long as the server: constants, one head, and `N` parts.
pub struct Segment<C: Copy, H: Copy, P: Copy, const N: usize> {
    pub constants: C,
    tranche: i32,
    pub head: Shared<H>,
    pub parts: [Shared<P>; N],
}

impl<C: Copy + 'static, H: Copy + 'static, P: Copy + 'static, const N: usize> Segment<C, H, P, N> {
    /// Tells builds of the library apart. Rust's layouts vary, so each has a segment of its own.
    ///
    /// A type's id follows the compiler and its options, but not the type's fields.
    pub fn build() -> u32 {
        let mut hasher = SipHasher13::new();
        (TypeId::of::<Self>(), env!("SERIALNO_SOURCES")).hash(&mut hasher);
        hasher.finish() as u32
    }

    /// The place that holds the segment's handle, or 0 before it is made.
    pub fn anchor() -> &'static AtomicU32 {
        let name = CString::new(format!("serialno {:08x}", Self::build())).expect("no NUL");
        let mut found = false;
        // SAFETY: the server keeps 100 kB of its main segment free for small late additions, which
        // last as long as it does. The lock lets only one process initialise this one.
        unsafe {
            let _held = Held::acquire(addin_lock());
            let anchor = pg_sys::ShmemInitStruct(name.as_ptr(), size_of::<AtomicU32>(), &mut found)
                .cast::<AtomicU32>();
            if !found {
                anchor.write(AtomicU32::new(0));
            }
            &*anchor
        }
    }

    /// Maps the segment, making it from `initial` if there is none. Call it once in a process.
    pub fn attach(
        anchor: &AtomicU32,
        initial: impl FnOnce() -> (C, &'static H, P),
    ) -> &'static Self {
        // SAFETY: the handle is published only once the segment is initialised and pinned, and the
        // mapping is kept until this process exits.
        unsafe {
            let _held = Held::acquire(addin_lock());
            let segment = match anchor.load(Ordering::Acquire) {
                0 => {
                    let segment = pg_sys::dsm_create(size_of::<Self>() + align_of::<Self>(), 0);
                    Self::initialise(Self::place_in(segment), initial());
                    pg_sys::dsm_pin_segment(segment);
                    anchor.store(pg_sys::dsm_segment_handle(segment), Ordering::Release);
                    segment
                }
                handle => pg_sys::dsm_attach(handle),
            };
            assert!(!segment.is_null(), "a pinned segment is there");
            pg_sys::dsm_pin_mapping(segment);
            let this = &*Self::place_in(segment);
            pg_sys::LWLockRegisterTranche(this.tranche, c"serialno".as_ptr());
            this
        }
    }

    /// # Safety
    /// `segment` is attached.
    unsafe fn place_in(segment: *mut pg_sys::dsm_segment) -> *mut Self {
        // SAFETY: as the caller promises. The segment has room for the padding.
        let start = unsafe { pg_sys::dsm_segment_address(segment) };
        start
            .map_addr(|address| address.next_multiple_of(align_of::<Self>()))
            .cast()
    }

    /// # Safety
    /// As for [`Shared::initialise`].
    unsafe fn initialise(place: *mut Self, (constants, head, part): (C, &'static H, P)) {
        // SAFETY: every field is written in place, as the whole would not fit on the stack.
        unsafe {
            let tranche = pg_sys::LWLockNewTrancheId();
            (&raw mut (*place).constants).write(constants);
            (&raw mut (*place).tranche).write(tranche);
            Shared::initialise(&raw mut (*place).head, tranche, head);
            for index in 0..N {
                Shared::initialise(&raw mut (*place).parts[index], tranche, &part);
            }
        }
    }
}

fn addin_lock() -> *mut LWLock {
    // SAFETY: the array is set up before any backend starts, and has this element.
    unsafe { &raw mut (*pg_sys::MainLWLockArray.add(ADDIN_LOCK)).lock }
}

pub fn random_bytes() -> [u8; 16] {
    let mut bytes = [0; 16];
    // SAFETY: the buffer has the length given.
    let filled = unsafe { pg_sys::pg_strong_random(bytes.as_mut_ptr().cast(), bytes.len()) };
    assert!(filled, "the system gives random bytes");
    bytes
}
