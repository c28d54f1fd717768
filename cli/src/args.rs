//! Every command and option.

use std::path::PathBuf;

use clap::{Parser, Subcommand, value_parser};

#[derive(Parser)]
#[command(
    version,
    about,
    after_help = "Exit status: 0 done, 1 a finding, 2 an error.

Example:
  export DATABASE_URL=mysql://deploy:PASSWORD@localhost/shop
  serialno migrate && serialno apply"
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The database: postgres://USER:PASSWORD@HOST/NAME or mysql://USER:PASSWORD@HOST/NAME
    #[arg(long, global = true, env = "DATABASE_URL", hide_env_values = true)]
    pub url: Option<String>,
    /// Print the report as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Keep trying this long to reach a server that is still starting
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 0)]
    pub wait: u32,
    /// Wait this long for another deploy, or for a transaction that holds a lock
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 60)]
    pub lock_timeout: u32,
}

#[derive(Subcommand)]
pub enum Command {
    /// Install or update serialno: the extension on PostgreSQL, tables and routines on MySQL
    #[command(after_help = "Examples:
  serialno migrate --wait 60
  serialno migrate --dry-run > install.sql")]
    Migrate(Migrate),
    /// Show what is installed and what is pending, and write nothing
    #[command(after_help = "Example:
  serialno status --exit-code || serialno migrate")]
    Status(Status),
    /// Make series, sources and attachments match a file
    #[command(after_help = "Example:
  serialno apply --dry-run serialno.toml

with this in serialno.toml:
  [series.invoice]
  format = \"INV-{YYYY}-{n:6}\"
  reset = \"yearly\"")]
    Apply(Apply),
    /// Take the next numbers of a counter
    #[command(after_help = "Example:
  serialno next order -n 3")]
    Next(Next),
    /// Show each counter's last number and how many it has left
    #[command(after_help = "Example:
  serialno list invoice --json")]
    List(List),
    /// Move a counter forward, so that its next number is above LAST
    #[command(after_help = "Example:
  serialno advance invoice:2027 4100")]
    Advance(Advance),
    /// Move every counter N numbers further, as after a failover that lost commits
    #[command(after_help = "Example:
  serialno skip 1000 invoice")]
    Skip(Skip),
    /// Find gaps, repeats and numbers ahead of their counter in a series' sources
    #[command(after_help = "Exits with 1 on a finding.

Example:
  serialno audit invoice")]
    Audit(Audit),
    /// Show how much each counter has left, and find what would stop or repeat numbers
    #[command(after_help = "Exits with 1 on a finding.

Example:
  serialno check --quiet --min-left 20")]
    Check(Check),
    /// Copy series and counters to another database, of either engine, moving no counter back
    #[command(after_help = "Example:
  serialno copy --from mysql://app@old/shop --to postgres://app@new/shop")]
    Copy(Copy),
    /// Print the completion script for a shell
    #[command(after_help = "Example:
  serialno completions bash > ~/.local/share/bash-completion/completions/serialno")]
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a directory
    #[command(after_help = "Example:
  serialno man ~/.local/share/man/man1")]
    Man { directory: PathBuf },
}

/// What counts as installed on MySQL.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Routines {
    /// MySQL: do without the functions, where the binary log forbids creating them
    #[arg(long)]
    pub procedures_only: bool,
    /// MySQL: replace a get_sequence_proc that serialno did not install
    #[arg(long)]
    pub replace_procedure: bool,
}

#[derive(clap::Args)]
pub struct Migrate {
    /// Print SQL for an administrator to run instead, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub routines: Routines,
}

#[derive(clap::Args)]
pub struct Status {
    /// Exit with 1 when something is pending
    #[arg(long)]
    pub exit_code: bool,
    #[command(flatten)]
    pub routines: Routines,
}

#[derive(clap::Args)]
pub struct Apply {
    /// The file of definitions
    #[arg(default_value = "serialno.toml")]
    pub file: PathBuf,
    #[command(flatten)]
    pub options: ApplyOptions,
}

#[derive(clap::Args, Default)]
pub struct ApplyOptions {
    /// Show the difference, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Also remove what the file does not name. A series with counters is never dropped
    #[arg(long)]
    pub prune: bool,
    /// MySQL: the account that triggers run as, if the deploying one will not last
    #[arg(long, value_name = "USER@HOST")]
    pub definer: Option<String>,
}

#[derive(clap::Args)]
pub struct Next {
    /// The counter
    pub key: String,
    /// How many numbers to take
    #[arg(
        short = 'n',
        long,
        value_name = "N",
        default_value_t = 1,
        allow_negative_numbers = true
    )]
    pub count: i64,
}

#[derive(clap::Args)]
pub struct List {
    /// Only the counter of this name and those that start with SERIES:
    pub series: Option<String>,
}

#[derive(clap::Args)]
pub struct Advance {
    /// The counter
    pub key: String,
    /// The highest number that is already in use
    #[arg(allow_negative_numbers = true)]
    pub last: i64,
}

#[derive(clap::Args)]
pub struct Skip {
    /// How many numbers each counter leaves out
    #[arg(value_parser = value_parser!(u64).range(..=i64::MAX as u64), allow_negative_numbers = true)]
    pub n: u64,
    /// Only this series' counters
    pub series: Option<String>,
}

#[derive(clap::Args)]
pub struct Audit {
    /// The series
    pub series: String,
}

#[derive(clap::Args)]
pub struct Check {
    /// A counter with less than this share of its range left is a finding
    #[arg(long, value_name = "PERCENT", default_value_t = 10, value_parser = value_parser!(u8).range(..=100))]
    pub min_left: u8,
    /// Show only the findings
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub routines: Routines,
}

#[derive(clap::Args)]
pub struct Copy {
    /// The database to read. On MySQL, the original table alone will do
    #[arg(
        long,
        value_name = "URL",
        env = "SERIALNO_FROM",
        hide_env_values = true
    )]
    pub from: String,
    /// The database to write, where serialno is installed
    #[arg(long, value_name = "URL", env = "SERIALNO_TO", hide_env_values = true)]
    pub to: String,
}
