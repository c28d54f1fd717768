//! Document numbers: formats and periods, sources, attached columns and audits.

mod attach;
mod audit;
mod commit;
mod condition;
mod fill;
mod functions;
mod numbers;
mod registry;
mod scan;
mod search;
pub mod sources;
