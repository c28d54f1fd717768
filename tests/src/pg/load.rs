use super::{Database, Session};
use crate::{assert_distinct, wait_until};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const CLIENTS: usize = 4;

/// Clients that take numbers without pause while a test does its worst.
///
/// A client whose connection is lost ends. Any error but the tolerated ones fails the test.
pub struct Load {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    stop: AtomicBool,
    numbers: Mutex<Vec<i64>>,
    calls: [AtomicUsize; CLIENTS],
}

impl Load {
    /// Takes from `key` singly, in batches, and in transactions that roll back.
    pub fn on(db: &Database, key: &str, tolerated: &'static [&str]) -> Self {
        let one = format!("SELECT next_sequence('{key}')");
        let batch = format!("SELECT next_sequences('{key}', 3)");
        let undone = format!("BEGIN; {one}; ROLLBACK");
        Self::of(db, [&one, &one, &batch, &undone], tolerated)
    }

    /// Each client repeats one of `statements`. Returns once all are under way.
    pub fn of(db: &Database, statements: [&str; CLIENTS], tolerated: &'static [&str]) -> Self {
        let shared = Arc::new(Shared::default());
        let spawn = |(index, sql): (usize, &str)| {
            let (shared, session, sql) = (Arc::clone(&shared), db.connect(), sql.to_owned());
            thread::spawn(move || shared.repeat(index, &session, &sql, tolerated))
        };
        let clients = statements.into_iter().enumerate().map(spawn).collect();
        let load = Self { shared, clients };
        load.goes_on();
        load
    }

    /// Waits until every client has had many more calls succeed.
    #[track_caller]
    pub fn goes_on(&self) {
        for (calls, client) in self.shared.calls.iter().zip(&self.clients) {
            let goal = calls.load(Relaxed) + 20;
            wait_until("calls to succeed", || {
                assert!(!client.is_finished(), "a client has ended");
                calls.load(Relaxed) >= goal
            });
        }
    }

    /// Stops the clients, asserts that no number came twice, and returns the numbers in order.
    #[track_caller]
    pub fn finish(mut self) -> Vec<i64> {
        self.shared.stop.store(true, Relaxed);
        for client in self.clients.drain(..) {
            assert!(client.join().is_ok(), "a client failed");
        }
        assert_distinct(self.shared.numbers.lock().expect("the numbers").clone())
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.shared.stop.store(true, Relaxed);
    }
}

impl Shared {
    fn repeat(&self, index: usize, session: &Session, sql: &str, tolerated: &[&str]) {
        while !self.stop.load(Relaxed) {
            let answer = session.ask(sql);
            match answer.sqlstate() {
                Some(code) if tolerated.contains(&code) => {
                    let _ = session.ask("ROLLBACK");
                    thread::sleep(Duration::from_millis(5));
                }
                None if answer.result.is_err() => return,
                _ => {
                    let numbers = answer.ints();
                    self.numbers.lock().expect("the numbers").extend(numbers);
                    self.calls[index].fetch_add(1, Relaxed);
                    // Leaves the servers some of a small machine.
                    thread::sleep(Duration::from_micros(200));
                }
            }
        }
    }
}
