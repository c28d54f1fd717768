//! The policy of defining series, attaching columns and moving counters.
//!
//! Each planner is given what a database holds, and returns a refusal or what to write. An edition
//! only reads the inputs, under the locks that keep them true, and carries the plan out.

mod attach;
mod catch_up;
mod define;
mod keys;
mod order;
mod repair;
mod rows;
mod source;
mod table;

pub use attach::{
    Notice, Sharer, check_attachment, check_folding, check_source, fill_order, outgrown,
    zero_is_blank,
};
pub use catch_up::{Highest, Occasion, catch_up};
pub use define::{Redefinition, change_between, check_drop, define, rereads_sources};
pub use keys::{KeyRange, Listing, rule_of};
pub use order::order_by;
pub use repair::{Void, check_forget_scope, check_rewind, no_sources, rewind};
pub use rows::{RowRefusal, due_rows};
pub use source::{OwnNumbers, Source};
pub use table::{Column, ColumnDefault, ColumnKind, Folding, Table, TableKind};
