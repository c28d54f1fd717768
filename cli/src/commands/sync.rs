use serde_json::json;

use super::{Context, Outcome};
use crate::args::Sync;
use crate::engine::Access;
use crate::error::Result;
use crate::output::counted;

pub fn run(mut context: Context, args: Sync) -> Result<Outcome> {
    let mut engine = context.connect(Access::Write)?;
    let moved = engine.sync(&args.series, args.scope.as_deref())?;
    let line = format!(
        "moved {} of series \"{}\"",
        counted(moved, "counter"),
        args.series
    );
    context.done(&json!({ "series": args.series, "moved": moved }), line)
}
