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
    /// Print what migrate or apply would do, as a script for a migration tool or an administrator
    #[command(after_help = "Examples:
  serialno sql --engine postgres > install.sql
  serialno sql serialno.toml --url postgres://localhost/development > numbers.sql")]
    Sql(Sql),
    /// Take the next numbers of a counter
    #[command(
        after_help = "With --scope or --at, KEY is a series and the numbers are in its format.

Examples:
  serialno next order -n 3
  serialno next invoice --scope acme --at 2027-01-31"
    )]
    Next(Next),
    /// Show the formatted number that would come next, and take none
    #[command(after_help = "Example:
  serialno preview invoice --scope acme")]
    Preview(Preview),
    /// Give a scope of a configurable series its own prefix, time zone, fiscal year or next number
    #[command(after_help = "Example:
  serialno configure invoice acme --prefix AC- --next 418")]
    Configure(Configure),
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
    /// Move a series' counters past the numbers in its sources
    #[command(after_help = "Example:
  serialno sync invoice --scope acme")]
    Sync(Sync),
    /// Number the rows of an attached column that are due and have no number
    #[command(after_help = "It can be interrupted and run again.

Example:
  serialno backfill invoice number --order-by issued,id")]
    Backfill(Backfill),
    /// Set a gapless counter back to the highest number in its sources, after a corrected typo
    #[command(after_help = "Example:
  serialno rewind invoice:acme:2027")]
    Rewind(Rewind),
    /// Record why issued numbers are in no row
    #[command(after_help = "Example:
  serialno void invoice:acme:2027 41 42 --reason 'test invoices, deleted'")]
    Void(Void),
    /// Remove a scope's counters, settings and records, once its rows are gone
    #[command(after_help = "Example:
  serialno forget-scope invoice acme")]
    ForgetScope(ForgetScope),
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
    /// Copy series, counters and their records to another database, of any edition, moving no counter back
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
    /// PostgreSQL: the edition for a new database. Without it, the extension where that can be created
    #[arg(long)]
    pub edition: Option<Edition>,
    #[command(flatten)]
    pub routines: Routines,
}

/// The editions for PostgreSQL.
#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum Edition {
    /// The library, which the server must have
    Extension,
    /// Tables and routines, which need only the right to create a schema
    Sql,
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
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Sql {
    /// Print what apply would do with this file, in any database that is like the one of --url
    #[arg(group = "subject", conflicts_with_all = ["procedures_only", "replace_procedure"])]
    pub file: Option<PathBuf>,
    /// Print the install or upgrade for this server, with no connection
    #[arg(long, group = "subject", conflicts_with_all = ["prune", "definer"])]
    pub engine: Option<Server>,
    /// PostgreSQL: the edition. With --engine the default is sql
    #[arg(long)]
    pub edition: Option<Edition>,
    /// MySQL and MariaDB: what SELECT VERSION() gives. The defaults are 8.4 and 10.11.8
    #[arg(long, value_name = "VERSION", conflicts_with = "file")]
    pub server_version: Option<String>,
    #[command(flatten)]
    pub routines: Routines,
    /// Also remove what the file does not name
    #[arg(long)]
    pub prune: bool,
    /// MySQL: the account that triggers run as, if the one that runs the script will not last
    #[arg(long, value_name = "USER@HOST")]
    pub definer: Option<String>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum Server {
    #[value(alias = "postgresql")]
    Postgres,
    Mysql,
    Mariadb,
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
    #[command(flatten)]
    pub document: Document,
}

/// What a formatted number is for.
#[derive(clap::Args)]
pub struct Document {
    /// The document's scope. '' is none
    #[arg(long, allow_hyphen_values = true)]
    pub scope: Option<String>,
    /// The document's date or time. The default is now
    #[arg(long, value_name = "DATE")]
    pub at: Option<String>,
}

#[derive(clap::Args)]
pub struct Preview {
    /// The series
    pub series: String,
    #[command(flatten)]
    pub document: Document,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("setting").required(true).multiple(true))]
pub struct Configure {
    /// The series
    pub series: String,
    /// The scope
    pub scope: String,
    /// What {prefix} prints
    #[arg(long, group = "setting", allow_hyphen_values = true)]
    pub prefix: Option<String>,
    /// A name such as Asia/Tokyo, or an offset such as +08:00
    #[arg(
        long,
        group = "setting",
        value_name = "ZONE",
        allow_hyphen_values = true
    )]
    pub time_zone: Option<String>,
    /// The first month of the fiscal year
    #[arg(long, group = "setting", value_name = "MONTH")]
    pub year_starts: Option<i64>,
    /// The next number of the current period. It moves forward only
    #[arg(long, group = "setting", value_name = "NUMBER")]
    pub next: Option<i64>,
}

#[derive(clap::Args)]
pub struct Sync {
    /// The series
    pub series: String,
    /// Only this scope's counters
    #[arg(long, allow_hyphen_values = true)]
    pub scope: Option<String>,
}

#[derive(clap::Args)]
pub struct Backfill {
    /// The table
    pub table: String,
    /// Its attached column
    pub column: String,
    /// The order of the numbers: columns with commas between them, each with or without desc
    #[arg(long, value_name = "COLUMNS")]
    pub order_by: String,
}

#[derive(clap::Args)]
pub struct Rewind {
    /// The counter
    pub key: String,
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Void {
    /// The counter
    pub key: String,
    /// The first number
    pub first: i64,
    /// The last number
    pub last: i64,
    /// Why they are in no row
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
}

#[derive(clap::Args)]
pub struct ForgetScope {
    /// The series
    pub series: String,
    /// The scope
    pub scope: String,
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
