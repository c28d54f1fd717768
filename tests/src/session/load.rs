//! Traffic that must go on while a test changes things.

use super::{Driver, Session};
use crate::wait_until;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

/// Clients that keep taking numbers, and for which no call may fail.
pub struct Load {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<Vec<i64>>>,
}

#[derive(Default)]
struct Shared {
    stop: AtomicBool,
    calls: AtomicU64,
}

impl Load {
    /// Has each of `sessions` repeat `sql`, and returns once numbers are flowing.
    pub fn start<D: Driver>(sessions: impl IntoIterator<Item = Session<D>>, sql: &str) -> Self {
        let shared = Arc::<Shared>::default();
        let spawn = |session: Session<D>| {
            let (shared, sql) = (shared.clone(), sql.to_owned());
            thread::spawn(move || {
                let mut numbers = Vec::new();
                while !shared.stop.load(Relaxed) {
                    numbers.extend(session.ints(&sql));
                    shared.calls.fetch_add(1, Relaxed);
                }
                numbers
            })
        };
        let clients = sessions.into_iter().map(spawn).collect();
        let load = Self { shared, clients };
        load.goes_on();
        load
    }

    /// Waits for some more calls.
    #[track_caller]
    pub fn goes_on(&self) {
        let enough = self.shared.calls.load(Relaxed) + 50;
        wait_until("more calls", || {
            assert!(
                !self.clients.iter().any(JoinHandle::is_finished),
                "a call failed"
            );
            self.shared.calls.load(Relaxed) >= enough
        });
    }

    /// Stops after some more calls, and returns every number taken.
    #[track_caller]
    pub fn finish(mut self) -> Vec<i64> {
        self.goes_on();
        self.shared.stop.store(true, Relaxed);
        self.clients
            .drain(..)
            .flat_map(|client| client.join().expect("a call failed"))
            .collect()
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.shared.stop.store(true, Relaxed);
    }
}
