//! Attached columns: their triggers, and numbering rows as they are written or at commit.

pub mod attach;
pub mod commit;
pub mod fill;
mod value;
