//! Users' tables and their columns, as the catalog has them now.

mod column;
mod dropping;
mod inheritance;
mod name;
mod table;
mod wire;

pub use column::{Column, Folding};
pub use dropping::DoomedSchemas;
pub(super) use name::owned;
pub use name::quoted;
pub use table::{Relation, own_table};
pub use wire::Wire;
