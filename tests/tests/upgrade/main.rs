//! What was stored with 0.1.0 goes on with today's code.
//!
//! The folder `0.1.0` holds dumps that the release itself made of the books. The ignored tests
//! build the release from the history, and leave such dumps in `target/0.1.0/dumps`.

mod books;
mod dumps;
mod release;
