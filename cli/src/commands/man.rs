use std::fs;
use std::path::Path;

use clap::CommandFactory;

use super::Outcome;
use crate::args::Args;
use crate::error::Result;

pub fn run(directory: &Path) -> Result<Outcome> {
    fs::create_dir_all(directory)?;
    clap_mangen::generate_to(Args::command(), directory)?;
    Ok(Outcome::Done)
}
