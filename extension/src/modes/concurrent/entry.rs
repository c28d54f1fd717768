//! What shared memory holds of one counter, in sets that evict the one used longest ago.

use serialno_core::{Definition, Micros, Stock};

use super::spent::Spent;

const WAYS: usize = 16;

/// While databases take turns with the workers, a block lasts this many times as long.
const CROWDED_STRETCH: Micros = 16;

#[derive(Clone, Copy)]
pub struct Set {
    /// 0 marks a free way.
    ids: [u128; WAYS],
    ways: [Option<Way>; WAYS],
    clock: u64,
}

#[derive(Clone, Copy)]
pub struct Way {
    pub entry: Option<Entry>,
    pub spent: Option<Spent>,
    pub owner: Owner,
    used: u64,
}

/// Whose counter a way holds.
#[derive(Clone, Copy)]
pub struct Owner {
    pub installation: u64,
    pub series: u64,
    pub database: Incarnation,
}

/// Tells a database from an earlier one with the same OID, which `CREATE DATABASE` can be given.
#[derive(Clone, Copy)]
pub struct Incarnation {
    /// The version of its row in `pg_database`, which `ALTER DATABASE` changes too.
    pub version: u32,
    /// When a process that was connected to it saw that version.
    pub seen: Micros,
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
    /// What kept the worker from the row, until a caller has seen it.
    pub obstacle: Option<Obstacle>,
    pub start: Start,
    /// When the last block was sized: on the shared clock, and on the stock's own.
    ordered: (Micros, Micros),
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    /// A lock on the table of counters or on the series, granted or only queued for.
    TableOrSeries,
    Row,
}

impl Incarnation {
    /// Whether this process's database is `other`. No database is dropped while one is connected.
    #[inline]
    fn is(self, other: Self) -> bool {
        self.version == other.version || self.seen <= other.seen
    }
}

impl Entry {
    /// The time by which to size the next block.
    pub fn pace(&mut self, now: Micros, crowded: bool) -> Micros {
        let (then, own) = self.ordered;
        let passed = now.saturating_sub(then) / if crowded { CROWDED_STRETCH } else { 1 };
        self.ordered = (now, own + passed);
        own + passed
    }
}

impl Way {
    /// The entry, which is replaced by an empty one unless it suits `series`.
    pub fn entry_for(&mut self, series: &Definition) -> &mut Entry {
        self.entry.take_if(|entry| !entry.stock.suits(series));
        self.entry.get_or_insert_with(|| Entry {
            stock: Stock::new(series),
            generation: self.used,
            refills: 0,
            asked: false,
            obstacle: None,
            start: Start::Unknown,
            ordered: (0, 0),
        })
    }
}

impl Set {
    pub const EMPTY: Self = Self {
        ids: [0; _],
        ways: [None; _],
        clock: 0,
    };

    #[inline]
    pub fn find(&mut self, id: u128, database: Incarnation) -> Option<&mut Way> {
        let index = self.ids.iter().position(|&other| other == id)?;
        if !database.is(self.ways[index].as_ref()?.owner.database) {
            (self.ids[index], self.ways[index]) = (0, None);
        }
        let way = self.ways[index].as_mut()?;
        self.clock += 1;
        way.used = self.clock;
        Some(way)
    }

    /// Gives `id`, which has no way, an empty one.
    pub fn insert(&mut self, id: u128, owner: Owner) -> &mut Way {
        let oldest = (0..WAYS).min_by_key(|&index| self.ways[index].as_ref().map(|way| way.used));
        let index = oldest.expect("a set has ways");
        self.clock += 1;
        self.ids[index] = id;
        self.ways[index].insert(Way {
            entry: None,
            spent: None,
            owner,
            used: self.clock,
        })
    }

    pub fn remove(&mut self, doomed: impl Fn(u128, &Way) -> bool) -> bool {
        let mut any = false;
        for (id, way) in self.ids.iter_mut().zip(&mut self.ways) {
            if *id != 0 && way.take_if(|way| doomed(*id, way)).is_some() {
                (*id, any) = (0, true);
            }
        }
        any
    }
}
