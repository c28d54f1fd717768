use serde_json::json;

use super::{Context, Outcome, labelled};
use crate::args::Migrate;
use crate::engine::{self, Access, Progress};
use crate::error::Result;

pub fn run(mut context: Context, args: Migrate) -> Result<Outcome> {
    let access = Access::write_unless(args.dry_run);
    let mut engine = engine::connect_as(args.edition, context.url()?, access, &context.common)?;
    if args.dry_run {
        let status = engine.status(args.routines)?;
        let report = json!({ "pending": status.pending, "notes": status.notes, "sql": status.sql });
        let notes: Vec<String> = labelled("note", &status.notes).collect();
        let comments = notes
            .iter()
            .flat_map(|note| note.lines())
            .map(|line| format!("-- {line}"));
        let sql = if status.pending.is_empty() {
            "-- Nothing to do."
        } else {
            &status.sql
        };
        context
            .output
            .report(&report, comments.chain([sql.to_owned()]))?;
        return Ok(Outcome::Done);
    }

    let mut done = Progress::default();
    let result = engine.migrate(args.routines, &mut done);
    context.report_progress("applied", &done, result)
}
