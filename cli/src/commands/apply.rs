use super::{Context, Outcome};
use crate::args::Apply;
use crate::engine::{Access, Progress};
use crate::error::Result;
use crate::file;

pub fn run(mut context: Context, args: Apply) -> Result<Outcome> {
    let wanted = file::read(&args.file, args.options.prune)?;
    let mut engine = context.connect(Access::write_unless(args.options.dry_run))?;
    let mut done = Progress::default();
    let result = engine.apply(wanted, &args.options, &mut done);
    let label = if args.options.dry_run {
        "pending"
    } else {
        "applied"
    };
    context.report_progress(label, &done, result)
}
