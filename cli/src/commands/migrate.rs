use serde_json::json;

use super::{Context, Outcome, commented};
use crate::args::Migrate;
use crate::engine::{self, Access, Progress};
use crate::error::Result;

pub fn run(mut context: Context, args: Migrate) -> Result<Outcome> {
    let access = Access::write_unless(args.dry_run);
    let mut engine = engine::connect_as(args.edition, context.url()?, access, &context.common)?;
    if args.dry_run {
        let status = engine.status(args.routines)?;
        let sql = if status.pending.is_empty() {
            ""
        } else {
            &status.sql
        };
        let report = json!({ "pending": status.pending, "notes": status.notes, "sql": sql });
        let comments = commented(&status.notes);
        let sql = if sql.is_empty() {
            "-- Nothing to do."
        } else {
            sql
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
