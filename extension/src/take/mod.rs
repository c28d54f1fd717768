//! The one way to a number, plain or formatted.

pub mod counter;
pub mod numbers;
pub mod standing;
