//! The keys that wait for a worker, and which database has one.
//!
//! Nothing here needs to be reliable. A waiting caller asks again every few milliseconds, which
//! makes up for a request that was dropped and for a worker that died.

use std::cell::RefCell;

use pgrx::pg_sys::Oid;
use serialno_core::{Key, Micros};

use super::memory;
use crate::pg::backend;
use crate::pg::worker::{self, Latch, Launched};

const REQUESTS: usize = 128;
const WORKERS: usize = 128;
/// After this, a worker that was launched and has not reported is launched again.
const START_LIMIT: Micros = 1_000_000;

#[derive(Clone, Copy)]
pub struct Queue {
    requests: [Request; REQUESTS],
    len: usize,
    workers: [Option<(Oid, Worker)>; WORKERS],
}

#[derive(Clone, Copy)]
struct Request {
    database: Oid,
    len: usize,
    key: [u8; Key::MAX_CHARS * 4],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Worker {
    Starting { since: Micros },
    Running(Latch),
}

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
        let (mut keys, mut kept) = (Vec::new(), 0);
        for index in 0..queue.len {
            let request = &queue.requests[index];
            if request.database == database {
                keys.push(String::from_utf8_lossy(request.key()).into_owned());
            } else {
                queue.requests.copy_within(index..=index, kept);
                kept += 1;
            }
        }
        queue.len = kept;
        if or_resign && keys.is_empty() {
            queue.remove(database, Worker::Running(Latch::mine()));
            return None;
        }
        Some(keys)
    })
}

impl Queue {
    pub const EMPTY: Self = Self {
        requests: [Request {
            database: Oid::INVALID,
            len: 0,
            key: [0; _],
        }; _],
        len: 0,
        workers: [None; _],
    };

    fn push(&mut self, database: Oid, key: Key, now: Micros) {
        let key = key.as_str().as_bytes();
        let same = |request: &Request| request.database == database && request.key() == key;
        if self.requests[..self.len].iter().any(same) {
            return;
        }
        // A full queue loses any one request, so those of a dropped database cannot block it.
        let index = if self.len < REQUESTS {
            self.len
        } else {
            now as usize % REQUESTS
        };
        self.len = self.len.max(index + 1);
        let request = &mut self.requests[index];
        (request.database, request.len) = (database, key.len());
        request.key[..key.len()].copy_from_slice(key);
    }

    /// The place of `database`'s worker, or a free one.
    fn place_of(&mut self, database: Oid, now: Micros) -> Option<&mut Option<(Oid, Worker)>> {
        for place in &mut self.workers {
            place.take_if(|(_, worker)| matches!(*worker, Worker::Starting { since } if now > since + START_LIMIT));
        }
        let own = self
            .workers
            .iter()
            .position(|place| place.is_some_and(|(other, _)| other == database));
        let index = own.or_else(|| self.workers.iter().position(Option::is_none))?;
        Some(&mut self.workers[index])
    }

    fn remove(&mut self, database: Oid, worker: Worker) -> bool {
        let place = self
            .workers
            .iter_mut()
            .find(|place| **place == Some((database, worker)));
        place.and_then(Option::take).is_some()
    }
}

impl Request {
    fn key(&self) -> &[u8] {
        &self.key[..self.len]
    }
}
