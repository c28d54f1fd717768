//! Attached columns: their triggers, and numbering rows as they are written or at commit.

pub mod attach;
mod attached;
pub mod backfill;
mod choice;
pub mod commit;
mod days;
pub mod fill;
pub mod flight;
pub mod pending;
pub mod settings;
pub mod stored;
pub mod triggers;
mod value;
mod write;

pub use attached::Fired;
