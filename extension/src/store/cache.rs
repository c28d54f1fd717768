//! What a backend keeps of the stored definitions, and the one check of whether it is still true.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::thread::LocalKey;

use serialno_core::Result;

use crate::pg::catalog;

/// A value that holds until a series, a source or the Redis settings change.
pub struct Cached<T> {
    version: u64,
    value: Option<T>,
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> Cached<T> {
    const EMPTY: Self = Self {
        version: 0,
        value: None,
    };

    /// What `read` gives. A change that arrives while it runs leaves the value stale.
    #[inline]
    pub fn load(read: impl FnOnce() -> Result<T>) -> Result<Self> {
        Ok(Self {
            version: catalog::version(),
            value: Some(read()?),
        })
    }

    #[inline]
    pub fn fresh(&self) -> Option<&T> {
        self.last().filter(|_| self.version == catalog::version())
    }

    /// The value, stale or not.
    #[inline]
    pub fn last(&self) -> Option<&T> {
        self.value.as_ref()
    }
}

/// A [`Cached`] for a `thread_local!`. It is never dropped: a panic in a destructor at exit would
/// restart every backend.
pub struct Cache<T>(ManuallyDrop<RefCell<Cached<T>>>);

impl<T> Cache<T> {
    pub const fn new() -> Self {
        Self(ManuallyDrop::new(RefCell::new(Cached::EMPTY)))
    }
}

/// Looks at the value if it is fresh. `look` must not call PostgreSQL.
#[inline]
pub fn peek<T, R>(
    cache: &'static LocalKey<Cache<T>>,
    look: impl FnOnce(&T) -> Option<R>,
) -> Option<R> {
    cache.with(|cache| look(cache.0.borrow().fresh()?))
}

/// The value, which `read` gives anew if it is stale. `read` is shown the stale one.
#[inline]
pub fn get<T: Clone>(
    cache: &'static LocalKey<Cache<T>>,
    read: impl FnOnce(Option<T>) -> Result<T>,
) -> Result<T> {
    if let Some(value) = peek(cache, |value| Some(value.clone())) {
        return Ok(value);
    }
    let stale = cache.with(|cache| cache.0.borrow().last().cloned());
    let loaded = Cached::load(|| read(stale))?;
    let value = loaded.last().expect("it was just loaded").clone();
    cache.with(|cache| cache.0.replace(loaded));
    Ok(value)
}
