//! Talking to Redis. What to ask it, and whether to believe it, is decided in `serialno_core`.

#[cfg(not(feature = "redis"))]
mod absent;
#[cfg(feature = "redis")]
mod announced;
#[cfg(feature = "redis")]
mod connect;
#[cfg(feature = "redis")]
mod link;
#[cfg(feature = "redis")]
mod server;
mod settings;
mod terms;
#[cfg(feature = "redis")]
mod url;

#[cfg(not(feature = "redis"))]
pub use absent::check_url;
#[cfg(feature = "redis")]
pub use server::check_url;
pub use settings::{ping, server};
pub use terms::{DOWN_HINT, Failure};
