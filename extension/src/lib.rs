//! The serialno extension for PostgreSQL.
//!
//! `functions` is the SQL surface, `counter::take` the one way to get numbers, and `pg` all that
//! touches PostgreSQL's internals.

mod admin;
mod concurrent;
mod counter;
mod define;
mod documents;
mod functions;
mod gapless;
mod locks;
mod pg;
mod redis;
mod row;
mod series;

pgrx::pg_module_magic!();
