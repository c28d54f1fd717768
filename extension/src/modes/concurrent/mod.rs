//! Concurrent and Redis mode: numbers come from a stock in shared memory, under a stored ceiling.

mod direct;
mod dispatch;
mod entry;
mod fetch;
mod memory;
pub mod offset;
mod queue;
mod roster;
mod spent;
mod stocks;
mod waiting;
pub mod worker;

pub use direct::{counted_on, take_from_row};
pub use stocks::{discard, discard_all, forget, last, last_in_stock, pass, take_again};
pub use waiting::{Outcome, take, take_up_to, warm};
