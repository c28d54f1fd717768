use serde_json::json;

use super::{Context, Outcome};
use crate::args::Skip;
use crate::engine::Access;
use crate::error::Result;

pub fn run(mut context: Context, args: Skip) -> Result<Outcome> {
    let mut engine = context.connect(Access::Write)?;
    engine.skip(args.n, args.series.as_deref())?;
    let series = args
        .series
        .as_ref()
        .map_or(String::new(), |name| format!(" of series \"{name}\""));
    let line = format!("skipped {} in every counter{series}", args.n);
    context.done(&json!({ "skipped": args.n, "series": args.series }), line)
}
