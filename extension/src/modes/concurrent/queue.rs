//! The keys that wait for a worker, and which database has one.

use pgrx::pg_sys::Oid;
use serialno_core::{Key, Micros};

use crate::pg::worker::Latch;

const ORDERS: usize = 128;
const WORKERS: usize = 128;
/// After this, a worker that was launched and has not reported is launched again.
const START_LIMIT: Micros = 1_000_000;

#[derive(Clone, Copy)]
pub struct Queue {
    orders: [Order; ORDERS],
    len: usize,
    workers: [Option<(Oid, Worker)>; WORKERS],
}

#[derive(Clone, Copy)]
struct Order {
    database: Oid,
    len: usize,
    key: [u8; Key::MAX_CHARS * 4],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Worker {
    Starting { since: Micros },
    Running(Latch),
}

impl Queue {
    pub const EMPTY: Self = Self {
        orders: [Order {
            database: Oid::INVALID,
            len: 0,
            key: [0; _],
        }; _],
        len: 0,
        workers: [None; _],
    };

    pub fn push(&mut self, database: Oid, key: Key, now: Micros) {
        let key = key.as_str().as_bytes();
        let same = |order: &Order| order.database == database && order.key() == key;
        if self.orders[..self.len].iter().any(same) {
            return;
        }
        // A full queue loses any one order, so those of a dropped database cannot block it.
        let index = if self.len < ORDERS {
            self.len
        } else {
            now as usize % ORDERS
        };
        self.len = self.len.max(index + 1);
        let order = &mut self.orders[index];
        (order.database, order.len) = (database, key.len());
        order.key[..key.len()].copy_from_slice(key);
    }

    pub fn take_keys(&mut self, database: Oid) -> Vec<String> {
        let (mut keys, mut kept) = (Vec::new(), 0);
        for index in 0..self.len {
            let order = &self.orders[index];
            if order.database == database {
                keys.push(String::from_utf8_lossy(order.key()).into_owned());
            } else {
                self.orders.copy_within(index..=index, kept);
                kept += 1;
            }
        }
        self.len = kept;
        keys
    }

    /// The place of `database`'s worker, or a free one.
    pub fn place_of(&mut self, database: Oid, now: Micros) -> Option<&mut Option<(Oid, Worker)>> {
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

    pub fn remove(&mut self, database: Oid, worker: Worker) -> bool {
        let place = self
            .workers
            .iter_mut()
            .find(|place| **place == Some((database, worker)));
        place.and_then(Option::take).is_some()
    }
}

impl Order {
    fn key(&self) -> &[u8] {
        &self.key[..self.len]
    }
}
