//! Row triggers on users' tables.

mod address;
mod fired;
mod life;
pub mod restore;
mod siblings;

pub use address::{Address, Tid, Writer};
pub use fired::{NewRow, RowTrigger, Side};
pub use life::RowLife;
pub use siblings::{Firing, Siblings};
