use serde_json::json;

use super::{Context, Outcome, labelled};
use crate::args::Status;
use crate::engine::Access;
use crate::error::Result;

pub fn run(mut context: Context, args: Status) -> Result<Outcome> {
    let mut engine = context.connect(Access::Read)?;
    let status = engine.status(args.routines)?;
    let current = status.pending.is_empty();
    let report = json!({
        "current": current,
        "applied": status.applied,
        "pending": status.pending,
        "notes": status.notes,
    });
    let lines = labelled("applied", &status.applied)
        .chain(labelled("pending", &status.pending))
        .chain(current.then(|| "up to date".to_owned()))
        .chain(labelled("note", &status.notes));
    context.output.report(&report, lines)?;
    Ok(Outcome::finding_if(args.exit_code && !current))
}
