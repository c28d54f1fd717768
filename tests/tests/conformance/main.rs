//! The rules that hold on every edition, each stated once.

mod apply;
mod at_commit;
mod attach;
mod audit;
mod backfill;
mod check;
mod chronological;
mod conflicts;
mod counters;
mod define;
mod differential;
mod draws;
mod edits;
mod mixes;
mod own_numbers;
mod pages;
mod partitions;
mod preview;
mod printing;
mod refusals;
mod repairs;
mod restores;
mod scopes;
mod sources;
mod tenants;
mod tokens;
