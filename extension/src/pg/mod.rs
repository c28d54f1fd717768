//! Safe wrappers around PostgreSQL. All of the extension's `unsafe` is in this module.
//!
//! Calls through `pg_sys` turn a PostgreSQL error into a panic, which unwinds to the nearest entry
//! point and is raised again there. The transaction or subtransaction then aborts and frees
//! relations, scans, snapshots and locks, so the wrappers release those on the normal path alone.

#![allow(unsafe_code)]

pub mod any;
pub mod backend;
pub mod call;
pub mod catalog;
#[cfg(feature = "redis")]
pub mod client;
pub mod condition;
pub mod conflicts;
pub mod counters;
pub mod cursor;
pub mod datum;
pub mod deadlock;
pub mod foreign;
pub mod hooks;
pub mod lock;
pub mod memory;
pub mod relation;
pub mod report;
pub mod role;
pub mod row_trigger;
pub mod sets;
pub mod shmem;
pub mod site;
pub mod spi;
pub mod table;
pub mod time;
pub mod trigger;
pub mod versions;
pub mod wal;
mod witness;
pub mod worker;
