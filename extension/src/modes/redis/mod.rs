//! Talking to Redis. What to ask it, and whether to believe it, is decided in `serialno_core`.

mod connect;
mod link;
mod server;
mod settings;
mod url;

pub use server::{DOWN_HINT, Failure};
pub use settings::{check_url, ping, server};
