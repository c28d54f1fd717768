//! The rules that hold on every edition, each stated once.

mod apply;
mod at_commit;
mod attach;
mod audit;
mod check;
mod counters;
mod define;
mod partitions;
mod printing;
mod refusals;
mod sources;
