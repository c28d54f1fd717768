//! The background worker that raises ceilings, so that no caller's rollback can lower one.

use std::time::{Duration, Instant};

use pgrx::pg_sys::Oid;
use serialno_core::{Counter, Key, Micros, Reservation, Result};

use super::dispatch::{self, Readiness, Work};
use super::entry::{Entry, Obstacle, Start};
use super::memory::{self, Memory, Slot};
use super::offset;
use crate::pg::counters::Counters;
use crate::pg::lock::Wait;
use crate::pg::worker;
use crate::store::row::{self, Found};
use crate::store::{flush, locks, sources};

/// `DROP DATABASE` waits five seconds for other processes to leave.
const IDLE_LIMIT: Duration = Duration::from_secs(2);

/// How long a worker that has delivered nothing keeps other databases waiting. A caller that waits
/// asks again within this time.
const TURN: Duration = Duration::from_millis(100);

/// An older reading was left by a caller that gave up, and rows may have been added since.
const SOURCES_FRESH: Micros = 1_000_000;

/// What to tell the callers of one key, once the transaction has committed.
struct Delivery {
    slot: Slot,
    generation: u64,
    content: Content,
}

enum Content {
    Numbers(Reservation),
    Blocked(Obstacle),
    /// It is dropped if a caller has answered an earlier one meanwhile.
    Question {
        was: Start,
        start: Start,
    },
}

pub fn main(build: u32, database: Oid) -> Result<()> {
    // The library was replaced after the caller loaded it, so we would not share its memory.
    if build != memory::build() {
        return Ok(());
    }
    worker::connect(database);
    for (name, value) in [
        (c"synchronous_commit", c"on"),
        (c"default_transaction_isolation", c"read committed"),
        (c"default_transaction_read_only", c"off"),
        (c"lock_timeout", c"2s"),
    ] {
        worker::force_setting(name, value);
    }
    worker::answer_to_database_owner()?;
    if !dispatch::report_for_work() {
        return Ok(());
    }
    worker::on_exit(dispatch::resign);
    let started = Instant::now();
    let (mut last_work, mut delivered) = (started, false);
    while let Some(Work { keys, crowded }) = dispatch::take_work(Readiness {
        if_idle: last_work.elapsed() >= IDLE_LIMIT,
        if_wanted: delivered || started.elapsed() >= TURN,
    }) {
        for batch in keys.chunks(locks::BUDGET) {
            delivered |= serve(batch, crowded)?;
            last_work = Instant::now();
        }
        if keys.is_empty() {
            worker::sleep(
                IDLE_LIMIT.saturating_sub(last_work.elapsed()) + Duration::from_millis(1),
            );
        }
    }
    Ok(())
}

/// Numbers are published only after their ceiling is durable, or a crash could issue them again.
/// True if any were.
fn serve(keys: &[String], crowded: bool) -> Result<bool> {
    let deliveries = worker::transaction(|| {
        let memory = Memory::get()?;
        let reserved = keys
            .iter()
            .map(|key| reserve(memory, Key::new(key)?, crowded));
        let deliveries = reserved
            .filter_map(Result::transpose)
            .collect::<Result<Vec<_>>>()?;
        flush::commit_ordinarily();
        Ok(deliveries)
    })?;
    let mut delivered = false;
    for Delivery {
        slot,
        generation,
        content,
    } in deliveries
    {
        // Its callers are not woken: they would only ask again at once.
        if let Content::Blocked(obstacle) = content {
            slot.with(|entry| {
                entry.obstacle = (entry.generation == generation).then_some(obstacle)
            });
            continue;
        }
        if let Content::Numbers(_) = content {
            // Only now is the row past what was spent.
            slot.with_way(|way| {
                let is_same = way.entry.is_some_and(|it| it.generation == generation);
                way.spent.take_if(|_| is_same);
            });
        }
        slot.publish(generation, None, |entry| match content {
            Content::Numbers(reservation) => {
                entry.stock.refill(&reservation);
                (entry.asked, entry.obstacle, entry.start) = (false, None, Start::Unknown);
                entry.refills = entry.refills.wrapping_add(1);
                delivered = true;
            }
            Content::Question { was, start } if entry.start == was => entry.start = start,
            Content::Question { .. } | Content::Blocked(_) => {}
        });
    }
    Ok(delivered)
}

/// It waits for no lock, so a counter that some transaction holds delays no other.
fn reserve(memory: Memory, key: Key, crowded: bool) -> Result<Option<Delivery>> {
    let slot = memory.slot(key);
    let Some((true, generation)) = slot.with(|entry| (entry.stock.is_low(), entry.generation))
    else {
        return Ok(None);
    };
    let blocked = |obstacle| Delivery {
        slot,
        generation,
        content: Content::Blocked(obstacle),
    };
    if Counters::open(Wait::No)?.is_none() || !locks::share_series(key.series(), Wait::No)? {
        return Ok(Some(blocked(Obstacle::TableOrSeries)));
    }
    let updated = row::try_update(key, Wait::No, |found| {
        // With the row locked, whoever changes it next will remove the entry of this generation.
        let Some(entry) = slot.with(|entry| *entry) else {
            return Ok((None, None));
        };
        let (counter, content) = decide(slot, key, found, &entry, crowded)?;
        Ok((
            counter,
            Some(Delivery {
                slot,
                generation: entry.generation,
                content,
            }),
        ))
    })?;
    Ok(updated.map_or(Some(blocked(Obstacle::Row)), |updated| updated.outcome))
}

fn decide(
    slot: Slot,
    key: Key,
    found: &Found,
    entry: &Entry,
    crowded: bool,
) -> Result<(Option<Counter>, Content)> {
    let ask = |start| {
        Ok((
            None,
            Content::Question {
                was: entry.start,
                start,
            },
        ))
    };
    // The caller that made the entry may have known an older definition.
    let series = found.series.as_deref();
    let Some(series) =
        series.filter(|series| entry.stock.suits(series) && series.split(key).is_ok())
    else {
        return ask(Start::Refused);
    };
    let now = memory::now();
    let counter = match (found.counter, entry.start) {
        (None, Start::Above { highest, read_at }) if now < read_at + SOURCES_FRESH => {
            highest.and_then(|highest| series.rule().pass(None, highest))
        }
        (None, _) if sources::has_sources(series)? => return ask(Start::Wanted),
        (counter, _) => counter,
    };
    let Ok(rule) = series.rule().following(key, counter) else {
        return ask(Start::Refused);
    };
    let spent = slot.with_way(|way| way.spent).flatten();
    let counter = spent.map_or(counter, |spent| spent.resume(series, counter));
    let order = |entry: &mut Entry| {
        let now = entry.pace(now, crowded);
        entry.stock.order(rule, counter, now)
    };
    let n = slot.with(order).unwrap_or(0);
    let reservation = offset::reserve(key, series, counter, n)?;
    let moved = counter.filter(|_| spent.is_some());
    Ok((
        reservation.counter().or(moved),
        Content::Numbers(reservation),
    ))
}
