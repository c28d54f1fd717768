//! The counters that this transaction holds, and counting in memory within a statement.
//!
//! A statement's first call for a key writes the row. Later calls only count here, and the row is
//! brought up to date before anything could read it: when any statement starts, and before commit.
//! That write bears the command id that followed the first, so it is visible to exactly the
//! statements that would have seen the calls themselves, even one whose snapshot is already taken.
//!
//! No borrow of the state lasts across a call into PostgreSQL, which may call back into this module.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serialno_core::plan::rule_of;
use serialno_core::{Count, Counter, Definition, Key, Mode, Result, Run};

use super::flush;
use crate::pg::backend::{self, CommandId, SubTransactionId, TOP_LEVEL};
use crate::pg::counters::{Counters, Place};
use crate::pg::lock::Wait;
use crate::pg::memory;

/// A transaction that held more keys than this gives their memory back.
const KEPT_CAPACITY: usize = 256;

#[derive(Clone)]
struct Held {
    place: Place,
    counter: Counter,
    series: Option<Rc<Definition>>,
    /// Counting in memory is allowed while this is the current epoch.
    epoch: u64,
    /// Whether `counter` is ahead of the row.
    unwritten: bool,
    command: CommandId,
    /// The subtransaction that last changed this entry.
    changed_in: SubTransactionId,
}

/// An entry as it was before a subtransaction first changed it.
struct Undo {
    subtransaction: SubTransactionId,
    index: usize,
    before: Held,
}

#[derive(Default)]
struct Holdings {
    by_key: IndexMap<Box<str>, Held, RandomState>,
    /// The index of the key used last, which spares most calls a hash.
    recent: usize,
    /// Indexes of the entries that are unwritten, and of some that no longer are.
    unwritten: Vec<usize>,
    undo: Vec<Undo>,
}

/// Whether the rows will still be brought up to date before the commit.
#[derive(Clone, Copy)]
enum Phase {
    /// The library was loaded in this transaction, perhaps by a callback of its commit.
    Unknown,
    Open,
    /// They have been, and another extension's callback is running.
    Committing,
}

thread_local! {
    static PHASE: Cell<Phase> = const { Cell::new(Phase::Unknown) };
    static HOLDINGS: RefCell<Holdings> = RefCell::default();
    /// Changes whenever something else may have touched the rows. It is never 0.
    static EPOCH: Cell<u64> = const { Cell::new(1) };
}

impl Holdings {
    /// Makes room for one more entry and one change, and for all that a rollback may list as unwritten.
    fn make_room(&mut self) -> Result<()> {
        memory::room(self.by_key.try_reserve(1))?;
        memory::room(self.undo.try_reserve(1))?;
        memory::room(self.unwritten.try_reserve(self.undo.len() + 1))
    }

    /// The entry at `index`, saved first in case `subtransaction` aborts.
    fn change(&mut self, index: usize, subtransaction: SubTransactionId) -> &mut Held {
        let held = &mut self.by_key[index];
        if subtransaction != TOP_LEVEL && subtransaction != held.changed_in {
            self.undo.push(Undo {
                subtransaction,
                index,
                before: held.clone(),
            });
        }
        held.changed_in = subtransaction;
        held
    }
}

/// The next `n` numbers and their mode, if this statement has already written `key`'s row.
#[inline(always)]
pub fn count(key: Key, n: Count) -> Option<Result<(Run, Mode)>> {
    change(key, |series, counter| {
        let run = rule_of(series).take(key, Some(*counter), n.get())?;
        *counter = run.counter();
        Ok((run, series.map_or(Mode::Gapless, |series| series.mode)))
    })
}

/// Lets `body` move `key`'s counter in memory, if this statement holds it. `body` must not call
/// PostgreSQL.
#[inline(always)]
pub fn change<T>(
    key: Key,
    body: impl FnOnce(Option<&Definition>, &mut Counter) -> Result<T>,
) -> Option<Result<T>> {
    HOLDINGS.with_borrow_mut(|holdings| {
        let (recent, _) = holdings.by_key.get_index(holdings.recent)?;
        if **recent != *key.as_str() {
            holdings.recent = holdings.by_key.get_index_of(key.as_str())?;
        }
        let held = &holdings.by_key[holdings.recent];
        if held.epoch != EPOCH.get() {
            return None;
        }
        if !held.unwritten
            && let Err(error) = holdings.make_room()
        {
            return Some(Err(error));
        }
        let held = &mut holdings.by_key[holdings.recent];
        let before = held.counter;
        let result = body(held.series.as_deref(), &mut held.counter);
        if !held.unwritten && held.counter != before {
            held.unwritten = true;
            holdings.unwritten.push(holdings.recent);
        }
        Some(result)
    })
}

/// Notes that `key`'s row has just been written, and whether this statement may count on from there.
pub fn remember(
    key: Key,
    place: Place,
    counter: Counter,
    series: Option<Rc<Definition>>,
    may_count: bool,
) -> Result<()> {
    let may_count = may_count
        && match PHASE.get() {
            Phase::Unknown => backend::is_in_statement(),
            Phase::Open => true,
            Phase::Committing => false,
        };
    let held = Held {
        place,
        counter,
        series,
        epoch: if may_count { EPOCH.get() } else { 0 },
        unwritten: false,
        command: backend::next_command(),
        changed_in: backend::subtransaction(),
    };
    HOLDINGS.with_borrow_mut(|holdings| {
        holdings.make_room()?;
        holdings.recent = match holdings.by_key.get_index_of(key.as_str()) {
            Some(index) => {
                let entry = holdings.change(index, held.changed_in);
                *entry = held;
                index
            }
            None => holdings.by_key.insert_full(key.as_str().into(), held).0,
        };
        Ok(())
    })
}

/// Stops counting `key` in memory. Gives the place where this transaction last wrote its row.
pub fn surrender(table: &Counters, key: Key) -> Result<Option<Place>> {
    let Some(index) = HOLDINGS.with_borrow(|holdings| holdings.by_key.get_index_of(key.as_str()))
    else {
        return Ok(None);
    };
    write_back(table, index)?;
    Ok(HOLDINGS.with_borrow_mut(|holdings| {
        let held = &mut holdings.by_key[index];
        held.epoch = 0;
        Some(held.place)
    }))
}

/// Brings every row up to date and stops counting in memory.
#[inline]
pub fn settle() -> Result<()> {
    next_epoch();
    match HOLDINGS.with_borrow(|holdings| holdings.unwritten.is_empty()) {
        true => Ok(()),
        false => write_back_all(),
    }
}

/// As [`settle`], for the last time in this transaction.
pub fn settle_for_good() -> Result<()> {
    PHASE.set(Phase::Committing);
    settle()
}

fn write_back_all() -> Result<()> {
    let table = Counters::open(Wait::Yes)?.expect("waited for the lock");
    // An index leaves the list only once its row is written, as an error may be caught.
    while let Some(index) = HOLDINGS.with_borrow(|holdings| holdings.unwritten.last().copied()) {
        write_back(&table, index)?;
        HOLDINGS.with_borrow_mut(|holdings| holdings.unwritten.pop());
    }
    Ok(())
}

fn write_back(table: &Counters, index: usize) -> Result<()> {
    let unwritten = HOLDINGS.with_borrow(|holdings| {
        let (key, held) = holdings.by_key.get_index(index)?;
        held.unwritten.then(|| (key.clone(), held.clone()))
    });
    let Some((key, held)) = unwritten else {
        return Ok(());
    };
    let key = Key::new(&key)?;
    HOLDINGS.with_borrow_mut(Holdings::make_room)?;
    let place = flush::counter_write(|| table.update(key, held.place, held.counter, held.command))?;
    let subtransaction = backend::subtransaction();
    HOLDINGS.with_borrow_mut(|holdings| {
        let held = holdings.change(index, subtransaction);
        (held.place, held.unwritten) = (place, false);
    });
    Ok(())
}

fn next_epoch() {
    EPOCH.set(EPOCH.get() + 1);
}

/// Nothing is written here: it would belong to the new subtransaction and go if that aborts.
pub fn subtransaction_started() {
    next_epoch();
}

pub fn subtransaction_committed(parent: SubTransactionId) {
    next_epoch();
    if parent == TOP_LEVEL {
        HOLDINGS.with_borrow_mut(|holdings| holdings.undo.clear());
    }
}

/// Subtransactions are numbered as they start, so `aborted` and all above it are gone.
pub fn subtransaction_aborted(aborted: SubTransactionId) {
    next_epoch();
    HOLDINGS.with_borrow_mut(|holdings| {
        while let Some(undo) = holdings.undo.pop_if(|undo| undo.subtransaction >= aborted) {
            if undo.before.unwritten {
                holdings.unwritten.push(undo.index);
            }
            holdings.by_key[undo.index] = undo.before;
        }
        // What still bears such a number was added by those subtransactions, and so comes last.
        while holdings
            .by_key
            .last()
            .is_some_and(|(_, held)| held.changed_in >= aborted)
        {
            holdings.by_key.pop();
        }
        holdings.recent = 0;
    });
}

pub fn transaction_ended() {
    PHASE.set(Phase::Open);
    HOLDINGS.with_borrow_mut(|holdings| {
        if holdings.by_key.capacity().max(holdings.undo.capacity()) > KEPT_CAPACITY {
            *holdings = Holdings::default();
        }
        holdings.by_key.clear();
        holdings.unwritten.clear();
        holdings.undo.clear();
        holdings.recent = 0;
    });
}
