//! Gapless mode on PostgreSQL, seen from outside.

mod admin;
mod bad_input;
mod concurrency;
mod differential;
mod dump;
mod durability;
mod encodings;
mod locks;
mod numbers;
mod rights;
mod series;
mod transactions;
mod twins;

use serialno_tests::pg::Session;

/// The next `n` numbers of `key`, one call at a time.
fn take(session: &Session, key: &str, n: usize) -> Vec<i64> {
    (0..n).map(|_| session.next(key)).collect()
}

/// Every counter and definition, to show that nothing has changed.
fn state(session: &Session) -> Vec<String> {
    session.texts(
        "SELECT c::text FROM serialno.sequence c
         UNION ALL SELECT s::text FROM serialno.series s ORDER BY 1",
    )
}
