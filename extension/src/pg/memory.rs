//! Running out of memory as an error, and giving memory back.
//!
//! Rust aborts the process when an allocation fails, and PostgreSQL then drops every connection.
//! So whatever grows with the input asks with `try_reserve` and [`room`]. A small allocation that
//! fails is served by freeing a reserve, and the next [`check`] reports that.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicPtr};

use serialno_core::{Error, ErrorKind, Result};

/// Address space that is never touched. It must outlast what is allocated between two checks.
const RESERVE_SIZE: Layout = Layout::new::<[u8; 4 << 20]>();

/// Less than this is not worth handing back to the system.
const WORTH_RETURNING: isize = 1 << 20;

static RESERVE: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());
/// How far the bytes in use are below their peak. Another thread may spoil it, to no harm.
static BELOW_PEAK: AtomicIsize = AtomicIsize::new(0);

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every call is passed on to the system's allocator, at most twice if the first fails.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the system's conditions.
        grow(layout.size().cast_signed(), || unsafe {
            System.alloc(layout)
        })
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let more = size.cast_signed() - layout.size().cast_signed();
        // SAFETY: as above. A failure leaves the old block as it was.
        grow(more, || unsafe { System.realloc(old, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note_growth(-layout.size().cast_signed());
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn grow(bytes: isize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    note_growth(bytes);
    let block = allocate();
    if !block.is_null() {
        return block;
    }
    free_reserve();
    allocate()
}

#[inline]
fn note_growth(bytes: isize) {
    let below = BELOW_PEAK.load(Relaxed).saturating_sub(bytes);
    BELOW_PEAK.store(below.max(0), Relaxed);
}

#[cold]
pub(super) fn free_reserve() {
    let reserve = RESERVE.swap(ptr::null_mut(), Relaxed);
    if !reserve.is_null() {
        // SAFETY: `renew_reserve` allocated it so, and the swap has made it this caller's alone.
        unsafe { System.dealloc(reserve, RESERVE_SIZE) }
    }
}

/// Fails if memory is about to run out. Call it at each turn of a loop that keeps what it allocates.
#[inline]
pub fn check() -> Result<()> {
    match RESERVE.load(Relaxed).is_null() {
        true => renew_reserve(),
        false => Ok(()),
    }
}

#[cold]
fn renew_reserve() -> Result<()> {
    // SAFETY: the size is not zero.
    let reserve = unsafe { System.alloc(RESERVE_SIZE) };
    RESERVE.store(reserve, Relaxed);
    match reserve.is_null() {
        true => Err(out_of_memory()),
        false => Ok(()),
    }
}

/// Takes the result of a `try_reserve`.
#[inline]
pub fn room<E>(reserved: std::result::Result<(), E>) -> Result<()> {
    reserved.map_err(|_| out_of_memory())?;
    check()
}

/// Raises an error unless there is room for the few copies that are made of a user's text.
#[inline]
pub(super) fn require_room_for_copies(bytes: usize) {
    #[cold]
    fn require(bytes: usize) {
        let mut trial = Vec::<u8>::new();
        if let Err(error) = room(trial.try_reserve_exact(bytes)) {
            std::panic::resume_unwind(Box::new(error));
        }
        std::hint::black_box(trial);
    }
    let copies = bytes.saturating_mul(8);
    if copies > RESERVE_SIZE.size() / 2 {
        require(copies);
    }
}

#[cold]
fn out_of_memory() -> Error {
    Error::new(
        ErrorKind::OutOfMemory,
        "serialno is out of memory",
        "Use fewer rows or counters in one transaction, or shorter text.",
    )
}

/// Hands freed memory back to the system. The GNU C library would keep it for this process.
#[inline]
pub fn give_back() {
    if BELOW_PEAK.load(Relaxed) > WORTH_RETURNING {
        BELOW_PEAK.store(0, Relaxed);
        #[cfg(target_env = "gnu")]
        // SAFETY: it touches only memory that is free.
        unsafe {
            libc::malloc_trim(0);
        }
    }
}
