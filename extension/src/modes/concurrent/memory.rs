//! The stocks in shared memory: a fixed table that evicts the counters used longest ago.
//!
//! Whoever changes a row or a definition removes the stocks concerned at once, while it holds the
//! lock. The worker cannot restock them until that transaction ends, however and wherever it ends,
//! so nothing has to happen at commit, not even at `COMMIT PREPARED`.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use serialno_core::{Definition, Key, Micros, Result, Stock};
use siphasher::sip128::{Hasher128, SipHasher13};

use super::queue::Queue;
use crate::pg::shmem::{self, Seen, Shared};
use crate::pg::{backend, catalog};
use crate::store::cache::{self, Cache};

const SETS: usize = 4096;
const WAYS: usize = 16;

type Segment = shmem::Segment<Constants, Queue, Set, SETS>;

const _: () = assert!(size_of::<Segment>() < 24 << 20);

#[derive(Clone, Copy)]
struct Constants {
    /// Keys are known by a 128-bit hash, and nobody can choose two that share one.
    secret: [u8; 16],
    started: Instant,
}

#[derive(Clone, Copy)]
struct Set {
    ids: [u128; WAYS],
    entries: [Option<Entry>; WAYS],
    clock: u64,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub stock: Stock,
    /// Tells this entry from an earlier one of the same key.
    pub generation: u64,
    /// Counts reservations, so that a waiting caller can tell a busy worker from a stuck one.
    pub refills: u32,
    /// Whether the worker has been told that the stock is low.
    pub asked: bool,
    pub start: Start,
    installation: u64,
    series: u64,
    used: u64,
}

/// What the worker knows about where a counter that has no row should start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Unknown,
    /// A caller must read the sources.
    Wanted,
    Above {
        highest: Option<i64>,
        read_at: Micros,
    },
    /// The worker cannot serve this key, and a caller that goes to the row will learn why.
    Refused,
}

/// Where a key's entry is or would be.
#[derive(Clone, Copy)]
pub struct Slot {
    id: u128,
    set: &'static Shared<Set>,
}

/// The shared memory, as one installation of the extension sees it.
#[derive(Clone, Copy)]
pub struct Memory {
    segment: &'static Segment,
    installation: u64,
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
            Queue::EMPTY,
            Set {
                ids: [0; WAYS],
                entries: [None; WAYS],
                clock: 0,
            },
        )
    };
    SEGMENT
        .with(|cell| *cell.get_or_init(|| Segment::attach(ANCHOR.with(|anchor| *anchor), initial)))
}

pub fn queue() -> &'static Shared<Queue> {
    &segment().head
}

pub fn now() -> Micros {
    segment().constants.started.elapsed().as_micros() as Micros
}

impl Memory {
    pub fn get() -> Result<Self> {
        cache::get(&MEMORY, |_| Self::identify())
    }

    fn identify() -> Result<Self> {
        // A database or extension that is made anew must not find the stocks of its predecessor.
        let identity = (
            backend::database(),
            backend::database_created(),
            catalog::get()?.sequence,
        );
        let mut memory = Self {
            segment: segment(),
            installation: 0,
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
        }
    }

    /// Runs `change` on the entry of `slot`, making an empty one if none suits `series`.
    pub fn with_or_create<R>(
        self,
        slot: Slot,
        series: &Definition,
        change: impl FnOnce(&mut Entry) -> R,
    ) -> R {
        slot.set.with(|set| {
            if let Some(entry) = set.find(slot.id).filter(|entry| entry.stock.suits(series)) {
                return change(entry);
            }
            set.remove(|id, _| id == slot.id);
            let way =
                (0..WAYS).min_by_key(|&way| set.entries[way].as_ref().map(|entry| entry.used));
            let way = way.expect("a set has ways");
            set.clock += 1;
            set.ids[way] = slot.id;
            change(set.entries[way].insert(Entry {
                stock: Stock::new(series),
                generation: set.clock,
                refills: 0,
                asked: false,
                start: Start::Unknown,
                installation: self.installation,
                series: self.hash(series.name.as_str()) as u64,
                used: set.clock,
            }))
        })
    }

    /// Removes the stocks of the series `name`, or all of this installation.
    pub fn remove_all(self, name: Option<&str>) {
        let series = name.map(|name| self.hash(name) as u64);
        let doomed = |entry: &Entry| {
            entry.installation == self.installation
                && series.is_none_or(|series| series == entry.series)
        };
        for set in &self.segment.parts {
            if set.with(|set| set.remove(|_, entry| doomed(entry))) {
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
        self.set.with(|set| set.find(self.id).map(change))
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

    pub fn remove(self) {
        if self.set.with(|set| set.remove(|id, _| id == self.id)) {
            self.set.announce();
        }
    }

    pub fn seen(self) -> Seen {
        self.set.seen()
    }

    pub fn wait(self, seen: Seen, round: u32, limit: Duration) {
        self.set.wait(seen, round, limit);
    }
}

impl Set {
    #[inline]
    fn find(&mut self, id: u128) -> Option<&mut Entry> {
        let way = self.ids.iter().position(|&other| other == id)?;
        let entry = self.entries[way].as_mut()?;
        self.clock += 1;
        entry.used = self.clock;
        Some(entry)
    }

    fn remove(&mut self, doomed: impl Fn(u128, &Entry) -> bool) -> bool {
        let mut any = false;
        for (id, entry) in self.ids.iter_mut().zip(&mut self.entries) {
            if *id != 0 && entry.take_if(|entry| doomed(*id, entry)).is_some() {
                (*id, any) = (0, true);
            }
        }
        any
    }
}
