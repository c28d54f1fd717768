//! The `serialno` command. What it does alike on every edition is in the conformance suite.

mod connecting;
mod copy;
mod file;
mod manual;
mod postgres;
mod usage;
