use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::Outcome;
use crate::args::Args;
use crate::error::Result;

pub fn run(shell: Shell) -> Result<Outcome> {
    // The generator panics where it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "serialno", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Outcome::Done)
}
