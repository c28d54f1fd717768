//! The extension as a neighbour: short of memory or workers, during deploys, and beside other extensions.

mod crowding;
mod deploys;
mod errors;
mod identity;
mod memory;
mod no_worker;
mod other_extensions;
mod owner;
mod standby;
