//! The tables and routines on MySQL and MariaDB, and installing them.

mod adoption;
mod attach;
mod cancelled;
mod compiled;
mod concurrent;
mod differential;
mod galera;
mod jdbc;
mod manual;
mod migrate;
mod numbers;
mod printing;
mod races;
mod refusing;
mod rights;
mod series;
mod settings;
mod transactions;

/// Each way to take one number from the key `k`.
const CALLS: [&str; 3] = [
    "CALL get_sequence_proc('k')",
    "SELECT next_sequence('k')",
    "CALL next_sequences('k', 1)",
];

/// Turns the binary log on, in each server's own default format.
const BINARY_LOG: [&str; 3] = ["--log-bin=binlog", "--server-id=1", "--sync-binlog=0"];

#[track_caller]
fn json(text: &str) -> serde_json::Value {
    text.parse().expect(text)
}

/// New scopes that must not wait for the scope `b`. MySQL 5.7.20 locks the gap before a counter.
fn neighbours_of_b(db: &serialno_tests::mysql::Database) -> &'static [&'static str] {
    match db.server().distribution().is_mysql5() {
        true => &["c"],
        false => &["a", "c"],
    }
}
