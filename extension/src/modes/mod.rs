//! Where numbers come from in each mode.

pub mod concurrent;
pub mod gapless;
pub mod redis;
