//! The stocks in shared memory: a fixed table that evicts the counters used longest ago.
//!
//! Whoever changes a row or a definition removes the stocks concerned at once, while it holds the
//! lock. The worker cannot restock them until that transaction ends, however and wherever it ends,
//! so nothing has to happen at commit, not even at `COMMIT PREPARED`.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use serialno_core::{Definition, Key, Micros, Result};
use siphasher::sip128::{Hasher128, SipHasher13};

use super::entry::{Entry, Incarnation, Owner, Set, Way};
use super::queue::Queue;
use super::roster::Roster;
use crate::pg::shmem::{self, Seen, Shared};
use crate::pg::{backend, catalog};
use crate::store::cache::{self, Cache};

const SETS: usize = 4096;

type Segment = shmem::Segment<Constants, Office, Set, SETS>;

const _: () = assert!(size_of::<Segment>() < 32 << 20);

#[derive(Clone, Copy)]
struct Constants {
    /// Keys are known by a 128-bit hash, and nobody can choose two that share one.
    secret: [u8; 16],
    started: Instant,
}

#[derive(Clone, Copy)]
pub struct Office {
    pub queue: Queue,
    pub roster: Roster,
}

/// Where a key's entry is or would be.
#[derive(Clone, Copy)]
pub struct Slot {
    id: u128,
    set: &'static Shared<Set>,
    database: Incarnation,
}

/// The shared memory, as one installation of the extension sees it.
#[derive(Clone, Copy)]
pub struct Memory {
    segment: &'static Segment,
    installation: u64,
    database: Incarnation,
}

thread_local! {
    static ANCHOR: &'static AtomicU32 = Segment::anchor();
    static SEGMENT: OnceCell<&'static Segment> = const { OnceCell::new() };
    static MEMORY: Cache<Memory> = const { Cache::new() };
}

pub fn build() -> u32 {
    Segment::build()
}

fn segment() -> &'static Segment {
    let initial = || {
        let constants = Constants {
            secret: shmem::random_bytes(),
            started: Instant::now(),
        };
        (
            constants,
            &Office {
                queue: Queue::EMPTY,
                roster: Roster::EMPTY,
            },
            Set::EMPTY,
        )
    };
    SEGMENT
        .with(|cell| *cell.get_or_init(|| Segment::attach(ANCHOR.with(|anchor| *anchor), initial)))
}

pub fn office() -> &'static Shared<Office> {
    &segment().head
}

/// Wakes the callers that wait on a [`Slot::set_number`].
pub fn wake(set: usize) {
    segment().parts[set].announce();
}

fn incarnation() -> Incarnation {
    Incarnation {
        version: backend::database_version(),
        seen: now(),
    }
}

pub fn now() -> Micros {
    segment().constants.started.elapsed().as_micros() as Micros
}

impl Memory {
    pub fn get() -> Result<Self> {
        cache::get(&MEMORY, |old| {
            Self::identify(old.map_or_else(incarnation, |old| old.database))
        })
    }

    fn identify(database: Incarnation) -> Result<Self> {
        // An extension that is made anew must not find the stocks of its predecessor.
        let identity = (backend::database(), catalog::get()?.sequence);
        let mut memory = Self {
            segment: segment(),
            installation: 0,
            database,
        };
        memory.installation = memory.hash(identity) as u64;
        Ok(memory)
    }

    /// None on a server where no counter has needed shared memory.
    pub fn if_in_use() -> Result<Option<Self>> {
        let in_use = ANCHOR.with(|anchor| anchor.load(Ordering::Acquire)) != 0;
        in_use.then(Self::get).transpose()
    }

    pub fn slot(self, key: Key) -> Slot {
        let id = self.hash(key.as_str());
        Slot {
            id,
            set: &self.segment.parts[id as usize % SETS],
            database: self.database,
        }
    }

    /// Runs `change` on the way of `slot`, making an empty one for `series` if there is none.
    pub fn with_or_create<R>(
        self,
        slot: Slot,
        series: &Definition,
        change: impl FnOnce(&mut Way) -> R,
    ) -> R {
        let owner = Owner {
            installation: self.installation,
            series: self.hash(series.name.as_str()) as u64,
            database: incarnation(),
        };
        slot.set.with(|set| match set.find(slot.id, slot.database) {
            Some(way) => change(way),
            None => change(set.insert(slot.id, owner)),
        })
    }

    /// Removes the stocks of the series `name`, or all of this installation.
    pub fn remove_all(self, name: Option<&str>) {
        let series = name.map(|name| self.hash(name) as u64);
        let doomed = |owner: Owner| {
            owner.installation == self.installation
                && series.is_none_or(|series| series == owner.series)
        };
        for set in &self.segment.parts {
            if set.with(|set| set.remove(|_, way| doomed(way.owner))) {
                set.announce();
            }
        }
    }

    fn hash(self, value: impl Hash) -> u128 {
        let mut hasher = SipHasher13::new_with_key(&self.segment.constants.secret);
        hasher.write_u64(self.installation);
        value.hash(&mut hasher);
        // 0 marks a free way.
        hasher.finish128().as_u128().max(1)
    }
}

impl Slot {
    /// Runs `change` on the entry, if there is one.
    #[inline]
    pub fn with<R>(self, change: impl FnOnce(&mut Entry) -> R) -> Option<R> {
        self.with_way(|way| way.entry.as_mut().map(change))?
    }

    #[inline]
    pub fn with_way<R>(self, change: impl FnOnce(&mut Way) -> R) -> Option<R> {
        self.set
            .with(|set| set.find(self.id, self.database).map(change))
    }

    /// Runs `change` on the entry if it is still the same one, and wakes its waiting callers.
    ///
    /// With a `round`, those who wait for a later request to Redis sleep on, but for one to send it.
    pub fn publish(self, generation: u64, round: Option<u32>, change: impl FnOnce(&mut Entry)) {
        self.with(|entry| (entry.generation == generation).then(|| change(entry)));
        match round {
            Some(round) => self.set.announce_round(round),
            None => self.set.announce(),
        }
    }

    /// Removes the stock, and remembers what was spent.
    pub fn remove_stock(self) {
        if self.with_way(|way| way.entry.take().is_some()) == Some(true) {
            self.set.announce();
        }
    }

    pub fn remove(self) {
        if self.set.with(|set| set.remove(|id, _| id == self.id)) {
            self.set.announce();
        }
    }

    pub fn set_number(self) -> usize {
        self.id as usize % SETS
    }

    pub fn seen(self) -> Seen {
        self.set.seen()
    }

    pub fn wait(self, seen: Seen, round: u32, limit: Duration) {
        self.set.wait(seen, round, limit);
    }
}
