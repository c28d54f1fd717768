//! The serialno extension for PostgreSQL.
//!
//! Each folder is a floor that uses only those below it. From the top: `entry`, `manage`, `take`,
//! `modes`, `store` and `pg`.

mod entry;
mod manage;
mod modes;
mod pg;
mod store;
mod take;

pgrx::pg_module_magic!();

// The install script, for `cargo pgrx`.
include!(concat!(env!("OUT_DIR"), "/install.rs"));
