//! What is said to and of a Redis, in a build with its client or without.

use serialno_core::Error;

pub const DOWN_HINT: &str = "Check Redis and the URL given to serialno.use_redis. \
                             With fallback => true, calls go on while Redis is down.";

#[derive(PartialEq, Eq)]
pub struct Settings {
    pub url: String,
    pub prefix: Option<String>,
    pub fallback: bool,
    pub database: String,
}

#[cfg_attr(not(feature = "redis"), expect(dead_code))]
pub enum Failure {
    /// Redis is out of reach or not serving. The request may or may not have been carried out.
    Down(Error),
    /// Redis answered that this key cannot count.
    Refused(Error),
    /// A cancel or termination is pending, which the caller must now let PostgreSQL act on.
    Interrupted,
}
