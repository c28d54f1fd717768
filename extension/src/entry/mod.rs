//! What PostgreSQL calls: the SQL functions, the hooks and the worker.

mod columns;
mod counters;
mod documents;
mod hooks;
mod redis;
mod settings;
