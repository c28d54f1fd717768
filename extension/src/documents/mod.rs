//! Document numbers: formats and periods, sources, attached columns and audits.

mod functions;
mod numbers;
pub mod sources;
