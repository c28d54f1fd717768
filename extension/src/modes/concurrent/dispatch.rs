//! Getting a key to its database's worker, and starting one where there is none.
//!
//! Nothing here needs to be reliable. A waiting caller asks again every few milliseconds, which
//! makes up for a key that was dropped and for a worker that died.

use std::cell::RefCell;

use serialno_core::Key;

use super::memory;
use super::queue::Worker;
use crate::pg::backend;
use crate::pg::worker::{self, Latch, Launched};

thread_local! {
    /// The last worker that this backend launched, and its mark in the queue.
    static LAUNCHED: RefCell<Option<(Worker, Launched)>> = const { RefCell::new(None) };
}

/// Has this database's worker look at `key`'s stock. False if no worker can be had.
pub fn ask(key: Key) -> bool {
    let (database, now) = (backend::database(), memory::now());
    let mark = Worker::Starting { since: now };
    let found = memory::queue().with(|queue| {
        queue.push(database, key, now);
        Some(
            queue
                .place_of(database, now)?
                .get_or_insert((database, mark))
                .1,
        )
    });
    match found {
        None => false,
        Some(Worker::Running(latch)) => {
            latch.set();
            true
        }
        Some(starting) if starting == mark => launch(mark),
        Some(starting) => {
            let failed = LAUNCHED.with_borrow(|launched| {
                launched
                    .as_ref()
                    .is_some_and(|(mark, launched)| *mark == starting && launched.has_stopped())
            });
            !(failed && unmark(starting))
        }
    }
}

fn launch(mark: Worker) -> bool {
    let Some(launched) = worker::launch(memory::build()) else {
        unmark(mark);
        return false;
    };
    if let Some((_, earlier)) = LAUNCHED.replace(Some((mark, launched))) {
        earlier.forget();
    }
    true
}

fn unmark(worker: Worker) -> bool {
    memory::queue().with(|queue| queue.remove(backend::database(), worker))
}

/// Makes this process its database's worker. False if there is one already.
pub fn report_for_work() -> bool {
    let (database, now) = (backend::database(), memory::now());
    memory::queue().with(|queue| match queue.place_of(database, now) {
        None | Some(Some((_, Worker::Running(_)))) => false,
        Some(place) => {
            *place = Some((database, Worker::Running(Latch::mine())));
            true
        }
    })
}

pub fn resign() {
    unmark(Worker::Running(Latch::mine()));
}

/// Takes this database's keys. With `or_resign`, None if there were none and this worker is out.
pub fn take_keys(or_resign: bool) -> Option<Vec<String>> {
    let database = backend::database();
    memory::queue().with(|queue| {
        let keys = queue.take_keys(database);
        if or_resign && keys.is_empty() {
            queue.remove(database, Worker::Running(Latch::mine()));
            return None;
        }
        Some(keys)
    })
}
