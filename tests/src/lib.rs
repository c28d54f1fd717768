//! Real servers for tests and benchmarks.

pub mod command;
pub mod golden;
pub mod library;
pub mod manual;
pub mod mysql;
pub mod pg;
pub mod process;
pub mod redis;
pub mod session;
pub mod site;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{env, panic, thread};

/// How long anything may take before a test calls it hung, on however busy a machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("tests/ has a parent")
}

/// Where `make setup` has put a conda-forge environment, such as `mysql8.4`. None without micromamba.
pub fn conda_environment(name: &str) -> Option<PathBuf> {
    let script = repository().join("scripts/conda-prefix");
    let prefix = PathBuf::from(process::run(Command::new(script).arg(name)).trim_end());
    prefix.join("bin").is_dir().then_some(prefix)
}

/// The seed of the random tests: `$SERIALNO_SEED`, or 1.
pub fn seed() -> u64 {
    env::var("SERIALNO_SEED").map_or(1, |seed| seed.parse().expect("a number in SERIALNO_SEED"))
}

/// Polls until `attempt` gives a value, and panics with `what` if it never does.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    let mut pause = Duration::from_millis(1);
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for: {what}");
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
}

/// Polls until `condition` holds, and panics with `what` if it never does.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// Gives each of `clients` a thread, starts them together, and returns their results in order.
pub fn at_once<C: Send, T: Send>(
    clients: impl IntoIterator<Item = C>,
    work: impl Fn(usize, C) -> T + Sync,
) -> Vec<T> {
    let clients: Vec<C> = clients.into_iter().collect();
    let (gate, work) = (&Barrier::new(clients.len()), &work);
    thread::scope(|scope| {
        let spawn = |(index, client)| {
            scope.spawn(move || {
                gate.wait();
                work(index, client)
            })
        };
        let threads: Vec<_> = clients.into_iter().enumerate().map(spawn).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|e| panic::resume_unwind(e)))
            .collect()
    })
}

/// Asserts that no number occurs twice, and returns them in order.
#[track_caller]
pub fn assert_distinct(numbers: impl IntoIterator<Item = i64>) -> Vec<i64> {
    let mut numbers: Vec<i64> = numbers.into_iter().collect();
    numbers.sort_unstable();
    if let Some(pair) = numbers.windows(2).find(|pair| pair[0] == pair[1]) {
        panic!("{} was issued twice", pair[0]);
    }
    numbers
}

/// Asserts that the numbers are 1 to `last` in any order, each once.
#[track_caller]
pub fn assert_one_to(last: i64, numbers: impl IntoIterator<Item = i64>) {
    let numbers = assert_distinct(numbers);
    for (expected, &number) in (1..).zip(&numbers) {
        assert_eq!(number, expected, "a gap");
    }
    assert_eq!(numbers.len() as i64, last, "how many were issued");
}
