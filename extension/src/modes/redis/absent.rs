//! Stands in for `server` in a build without Redis, where no [`Server`] can be made.

use std::convert::Infallible;

use serialno_core::{Error, ErrorKind, Key, Reply, Request, Result};

use super::terms::{Failure, Settings};

pub struct Server {
    pub(super) settings: Settings,
    never: Infallible,
}

pub fn check_url(_: &str) -> Result<()> {
    Err(not_built())
}

impl Server {
    pub(super) fn new(_: Settings) -> Result<Self> {
        Err(not_built())
    }

    pub fn fallback(&self) -> bool {
        match self.never {}
    }

    pub fn draw(&self, _: Key, _: Request) -> std::result::Result<Reply, Failure> {
        match self.never {}
    }

    pub(super) fn probe(&self) -> std::result::Result<(), Failure> {
        match self.never {}
    }
}

fn not_built() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "this build of serialno has no Redis client",
        "Install one with the Cargo feature redis. Or call serialno.use_redis(null), \
         and define the series with mode => 'concurrent'.",
    )
}
