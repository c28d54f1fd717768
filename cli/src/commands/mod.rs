//! A file for each command.

mod advance;
mod apply;
mod audit;
mod backfill;
mod check;
mod completions;
mod configure;
mod copy;
mod forget_scope;
mod list;
mod man;
mod migrate;
mod next;
mod preview;
mod rewind;
mod skip;
mod sql;
mod status;
mod sync;
mod void;

use std::fmt::Display;

use serde::Serialize;
use serde_json::json;

use crate::args::{Args, Command, Common};
use crate::engine::{self, Access, Engine, Progress};
use crate::error::{Error, Result};
use crate::output::Output;

pub enum Outcome {
    Done,
    /// The command worked, and found something that needs attention.
    Finding,
}

/// What every command has to work with.
pub struct Context {
    common: Common,
    output: Output,
}

pub fn run(args: Args) -> Result<Outcome> {
    let output = Output::new(args.common.json);
    let context = Context {
        common: args.common,
        output,
    };
    match args.command {
        Command::Migrate(args) => migrate::run(context, args),
        Command::Status(args) => status::run(context, args),
        Command::Apply(args) => apply::run(context, args),
        Command::Sql(args) => sql::run(context, args),
        Command::Next(args) => next::run(context, args),
        Command::List(args) => list::run(context, args),
        Command::Advance(args) => advance::run(context, args),
        Command::Skip(args) => skip::run(context, args),
        Command::Preview(args) => preview::run(context, args),
        Command::Configure(args) => configure::run(context, args),
        Command::Sync(args) => sync::run(context, args),
        Command::Backfill(args) => backfill::run(context, args),
        Command::Rewind(args) => rewind::run(context, args),
        Command::Void(args) => void::run(context, args),
        Command::ForgetScope(args) => forget_scope::run(context, args),
        Command::Audit(args) => audit::run(context, args),
        Command::Check(args) => check::run(context, args),
        Command::Copy(args) => copy::run(context, args),
        Command::Man { directory } => man::run(&directory),
        Command::Completions { shell } => completions::run(shell),
    }
}

impl Context {
    /// Connects to the database that `--url` names.
    fn connect(&self, access: Access) -> Result<Box<dyn Engine>> {
        engine::connect(self.url()?, access, &self.common)
    }

    fn url(&self) -> Result<&str> {
        let url = self.common.url.as_deref().filter(|url| !url.is_empty());
        url.ok_or_else(|| Error::new("no database is given", "Pass --url, or set DATABASE_URL."))
    }

    /// Ends a command whose whole report is one line.
    fn done(&mut self, report: &impl Serialize, line: impl Display) -> Result<Outcome> {
        self.output.report(report, [line])?;
        Ok(Outcome::Done)
    }

    /// DDL is not transactional on MySQL, so even a run that fails may have work to report.
    fn report_progress(
        &mut self,
        label: &str,
        done: &Progress,
        result: Result<()>,
    ) -> Result<Outcome> {
        if result.is_ok() || !done.changes.is_empty() {
            let idle = done.changes.is_empty().then(|| "up to date".to_owned());
            let lines = labelled(label, &done.changes)
                .chain(idle)
                .chain(labelled("note", &done.notes));
            let report = json!({ label: done.changes, "notes": done.notes });
            self.output.report(&report, lines)?;
        }
        result.map(|()| Outcome::Done)
    }
}

impl Outcome {
    fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Done }
    }
}

/// Each of `items` as a line that starts with `label`.
fn labelled<'a>(label: &'a str, items: &'a [String]) -> impl Iterator<Item = String> + 'a {
    items.iter().map(move |item| format!("{label}: {item}"))
}

/// `notes` as the comments at the head of a script.
fn commented(notes: &[String]) -> impl Iterator<Item = String> {
    let comment =
        |note: String| Vec::from_iter(note.split(['\n', '\r']).map(|line| format!("-- {line}")));
    labelled("note", notes).flat_map(comment)
}
