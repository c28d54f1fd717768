//! What Redis mode asks of Redis, and what Redis answers.

/// One run of the script on one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// How much to add.
    pub by: i64,
    /// The lowest value that the key may hold beforehand.
    pub at_least: i64,
    /// Whether a key that is missing or lower is first set to `at_least`.
    pub raise: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The key's value after the addition.
    Value(i64),
    /// The key was missing or below `at_least`, and nothing changed.
    Behind,
}
