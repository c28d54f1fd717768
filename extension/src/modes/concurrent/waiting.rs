//! A call for numbers, which waits for the worker or for Redis if the stock is short.

use std::time::Duration;

use serialno_core::{
    Answer, Caller, Count, Definition, Error, ErrorKind, Key, Micros, Mode, Reply, Result, Run,
    Step, exhausted,
};

use super::dispatch::{self, Helper};
use super::entry::{Entry, Obstacle, Start};
use super::memory::{self, Memory, Slot};
use super::{fetch, stocks};
use crate::pg::lock::LockMode;
use crate::pg::table::Table;
use crate::pg::versions::{self, Touch};
use crate::pg::{backend, catalog};
use crate::store::{locks, series, sources};

/// The deadlock detector cannot see a wait for the worker, so the wait has an end.
const DEADLINE: Micros = 5_000_000;
/// A caller is woken when its stock changes. These pauses only pace how often it asks again.
const SHORTEST_PAUSE: Micros = 2_000;
const LONGEST_PAUSE: Micros = 50_000;

/// A caller that has got past the worker's obstacle this often is ahead of it in a lock's queue,
/// behind which someone waits for this very transaction.
const PASSES: u32 = 4;

pub enum Outcome {
    Served(Run),
    /// The worker cannot help, or the series is gapless by now.
    GoToRow,
}

/// What a caller does with the numbers that it has waited for.
#[derive(Clone, Copy)]
enum Purpose {
    Take,
    TakeUpTo(i64),
    Leave,
}

/// What a caller saw in its entry.
enum Sight {
    Served { run: Run, ask: bool },
    Short { step: Step, start: Start },
}

struct Waiter {
    caller: Caller,
    purpose: Purpose,
    generation: u64,
    refills: u32,
    /// When the worker last did something for this key.
    progress: Micros,
    /// Whether this transaction is known not to be in the worker's way.
    cleared: bool,
    /// Whether the reading of the sources in the entry is this call's own.
    has_read: bool,
    obstacle: Option<Obstacle>,
    passes: u32,
}

pub fn take(key: Key, n: Count) -> Result<Outcome> {
    let outcome = match stocks::take(key, n)? {
        Some(run) => Outcome::Served(run),
        None => wait_for(key, n.get(), Purpose::Take)?,
    };
    // This stock may follow a redefinition, and then its numbers must not be printed the old way.
    catalog::refresh();
    Ok(outcome)
}

/// Takes those of the next `n` numbers that are not above `last`. False if only the row can.
pub fn take_up_to(key: Key, n: Count, last: i64) -> Result<bool> {
    let outcome = wait_for(key, n.get(), Purpose::TakeUpTo(last))?;
    Ok(matches!(outcome, Outcome::Served(_)))
}

/// Stocks `key` and takes nothing.
pub fn warm(key: Key) -> Result<()> {
    wait_for(key, 1, Purpose::Leave).map(drop)
}

/// Waits until `n` numbers are in stock.
fn wait_for(key: Key, n: u64, purpose: Purpose) -> Result<Outcome> {
    backend::refuse_parallel_mode();
    let now = memory::now();
    let mut waiter = Waiter {
        caller: Caller::new(n, now),
        purpose,
        generation: 0,
        refills: 0,
        progress: now,
        cleared: false,
        has_read: false,
        obstacle: None,
        passes: 0,
    };
    loop {
        backend::check_for_interrupts();
        catalog::refresh();
        let Some(series) =
            series::find(key.series())?.filter(|series| series.mode != Mode::Gapless)
        else {
            return Ok(Outcome::GoToRow);
        };
        match waiter.go_on(key, &series) {
            Ok(Some(outcome)) => return Ok(outcome),
            Ok(None) => {}
            // Redis may have been taken away together with the mode that needed it.
            Err(error) if error.kind == ErrorKind::Unavailable && has_changed_mode(&series)? => {}
            Err(error) => return Err(error),
        }
    }
}

/// This reads the table, as a change is visible there a moment before the cache hears of it.
fn has_changed_mode(series: &Definition) -> Result<bool> {
    Ok(series::stored(&series.name)?.is_some_and(|newest| newest.mode != series.mode))
}

impl Waiter {
    /// Looks at the stock and takes one step. None if the call is not over.
    fn go_on(&mut self, key: Key, series: &Definition) -> Result<Option<Outcome>> {
        let memory = Memory::get()?;
        let slot = memory.slot(key);
        let (seen, now) = (slot.seen(), memory::now());
        let (step, start) = match memory
            .with_or_create(slot, series, |way| self.look(way.entry_for(series), now))
        {
            Sight::Short { step, start } => (step, start),
            Sight::Served { run, ask } => {
                if ask {
                    dispatch::ask_ahead(key);
                }
                return Ok(Some(Outcome::Served(run)));
            }
        };
        match (step, start) {
            (Step::Reserve(_), Start::Refused) => {
                slot.remove_stock();
                return Ok(Some(Outcome::GoToRow));
            }
            (Step::Reserve(_), Start::Wanted) => self.read_sources(slot, key, series)?,
            (Step::Reserve(_), _) if !self.ask_worker(slot, key, series)? => {
                return Ok(Some(Outcome::GoToRow));
            }
            (Step::Reserve(_) | Step::Wait, _) => {
                let pause = now
                    .saturating_sub(self.progress)
                    .clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
                slot.wait(seen, self.caller.round(), Duration::from_micros(pause));
            }
            (Step::Send(request), _) => {
                let (generation, round) = (self.generation, self.caller.round());
                fetch::send(key, series, request, &mut self.caller, |answer| {
                    // A failure, or a pool of numbers, concerns every caller.
                    let exact =
                        series.prefetch == 1 && matches!(answer, Answer::Reply(Reply::Value(_)));
                    slot.publish(generation, exact.then_some(round), |entry| {
                        entry.stock.answered(request, answer, memory::now())
                    });
                })?;
                self.progress = memory::now();
            }
            (Step::RedisDown, _) => fetch::share_failure(key, series, &mut self.caller)?,
            (Step::UsedUp(left), _) => return Err(exhausted(key, self.caller.count(), left)),
            (Step::Ready, _) => unreachable!("a ready stock serves its caller"),
        }
        Ok(None)
    }

    fn look(&mut self, entry: &mut Entry, now: Micros) -> Sight {
        if std::mem::replace(&mut self.generation, entry.generation) != entry.generation {
            self.caller.start_over();
            (self.refills, self.has_read) = (entry.refills, false);
        }
        if std::mem::replace(&mut self.refills, entry.refills) != entry.refills {
            (self.progress, self.passes) = (now, 0);
        }
        self.obstacle = entry.obstacle;
        if let (true, Start::Above { read_at, .. }) = (self.has_read, &mut entry.start) {
            *read_at = now;
        }
        self.limit(entry);
        match entry.stock.next_step(&mut self.caller, now) {
            Step::Ready => {
                // That step may have passed numbers which Redis gave to others.
                self.limit(entry);
                let taken = match self.purpose {
                    Purpose::Leave => 0,
                    Purpose::Take | Purpose::TakeUpTo(_) => self.caller.count(),
                };
                let (run, ask) = stocks::take_from(entry, taken).expect("the stock is ready");
                Sight::Served { run, ask }
            }
            step => Sight::Short {
                step,
                start: entry.start,
            },
        }
    }

    fn limit(&mut self, entry: &mut Entry) {
        if let Purpose::TakeUpTo(last) = self.purpose {
            entry.stock.limit(&mut self.caller, last);
        }
    }

    /// Sources are read here and not by the worker, which cannot see this transaction's rows.
    fn read_sources(&mut self, slot: Slot, key: Key, series: &Definition) -> Result<()> {
        let highest = sources::highest(series, key)?;
        let read_at = memory::now();
        slot.publish(self.generation, None, |entry| {
            if entry.start == Start::Wanted {
                entry.start = Start::Above { highest, read_at };
                self.has_read = true;
            }
        });
        self.progress = read_at;
        Ok(())
    }

    /// False if the worker cannot help.
    fn ask_worker(&mut self, slot: Slot, key: Key, series: &Definition) -> Result<bool> {
        if memory::now() > self.progress + DEADLINE {
            return Err(Error::new(
                ErrorKind::Unavailable,
                format!(
                    "the worker did not raise the ceiling of counter \"{key}\" within {} seconds",
                    DEADLINE / 1_000_000
                ),
                "Look for an open transaction that has written this counter or changed its series, \
                 for a synchronous standby that is away, and for errors in the server's log.",
            ));
        }
        if !self.cleared {
            fetch::require_server(series)?;
            let began = memory::now();
            if is_in_workers_way(key)? {
                return Ok(false);
            }
            self.progress += memory::now() - began;
            self.cleared = true;
        }
        if let Some(obstacle) = self.obstacle {
            self.wait_out(obstacle, key)?;
            slot.with(|entry| entry.obstacle = None);
        }
        if self.passes >= PASSES {
            return Ok(false);
        }
        match dispatch::ask(key, slot) {
            Helper::Worker => {}
            Helper::InLine(moved) => self.progress = self.progress.max(moved),
            Helper::Nobody => return Ok(false),
        }
        Ok(true)
    }

    /// Waits as for any lock, with no deadline and in sight of the deadlock detector.
    fn wait_out(&mut self, obstacle: Obstacle, key: Key) -> Result<()> {
        let began = memory::now();
        match obstacle {
            Obstacle::Row => locks::wait_for_turn_holders(key),
            Obstacle::TableOrSeries => {
                Table::wait_to_write(catalog::get()?.sequence);
                locks::wait_for_series(key.series())?;
                self.passes += 1;
            }
        }
        self.progress += memory::now() - began;
        Ok(())
    }
}

/// Whether this transaction holds a lock that the worker would need. One that created the extension
/// or truncated the table holds the whole table.
fn is_in_workers_way(key: Key) -> Result<bool> {
    let table = Table::open(catalog::get()?.sequence, LockMode::Read);
    Ok(locks::owns_series(key.series())?
        || table.is_mine_alone()
        || versions::own_touch(&table, key.as_str()) != Touch::Nothing)
}
