//! The keys that wait for a worker.

use pgrx::pg_sys::Oid;
use serialno_core::{Key, Micros};

const ORDERS: usize = 1024;

#[derive(Clone, Copy)]
pub struct Queue {
    orders: [Order; ORDERS],
    len: usize,
}

#[derive(Clone, Copy)]
struct Order {
    database: Oid,
    len: usize,
    key: [u8; Key::MAX_CHARS * 4],
}

impl Queue {
    pub const EMPTY: Self = Self {
        orders: [Order {
            database: Oid::INVALID,
            len: 0,
            key: [0; _],
        }; _],
        len: 0,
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
        let mut keys = Vec::new();
        for index in (0..self.len).rev() {
            if self.orders[index].database == database {
                keys.push(String::from_utf8_lossy(self.orders[index].key()).into_owned());
                self.len -= 1;
                self.orders.copy_within(self.len..=self.len, index);
            }
        }
        keys
    }
}

impl Order {
    fn key(&self) -> &[u8] {
        &self.key[..self.len]
    }
}
