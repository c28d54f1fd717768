use super::{Context, Outcome};
use crate::args::Apply;
use crate::engine::{Access, Progress};
use crate::error::{Error, Result};
use crate::file;

pub fn run(mut context: Context, args: Apply) -> Result<Outcome> {
    let wanted = file::read(&args.file)?;
    if args.options.prune && wanted.catalog.series.is_empty() && wanted.catalog.redis.is_none() {
        return Err(Error::new(
            format!(
                "{} is empty, so --prune would remove everything",
                args.file.display()
            ),
            "Check the file. If that is meant, put the line [series.next_serial] in it.",
        ));
    }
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
