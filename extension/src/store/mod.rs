//! Reading and writing what is stored: series, counters and sources, with their locks and cache.

pub mod cache;
pub mod counters;
pub mod flush;
pub mod held;
pub mod locks;
pub mod records;
pub mod row;
pub mod series;
pub mod settings;
pub mod sources;
pub mod year_lock;
