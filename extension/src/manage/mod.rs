//! What is built on taking numbers: attached columns, definitions, audits and moving counters.

pub mod admin;
pub mod audit;
pub mod catch_up;
pub mod columns;
pub mod configure;
pub mod define;
pub mod redis;
pub mod repair;
pub mod sources;
mod spellings;
pub mod suitability;
pub mod uninstall;
