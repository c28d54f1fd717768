//! The one way to a number, plain or formatted.

pub mod claims;
pub mod counter;
pub mod follow;
pub mod numbers;
pub mod standing;
