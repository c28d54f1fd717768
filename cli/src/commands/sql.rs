use serde_json::json;

use super::{Context, Outcome, commented};
use crate::args::{ApplyOptions, Sql};
use crate::engine::{self, Access, Progress};
use crate::error::Result;
use crate::file;

pub fn run(mut context: Context, args: Sql) -> Result<Outcome> {
    let mut done = Progress::default();
    let script = match (&args.file, args.engine) {
        (Some(path), _) => {
            let wanted = file::read(path, args.prune)?;
            let options = ApplyOptions {
                dry_run: true,
                prune: args.prune,
                definer: args.definer.clone(),
            };
            let mut engine =
                engine::connect_as(args.edition, context.url()?, Access::Read, &context.common)?;
            engine.script(wanted, &options, &mut done)?
        }
        (None, engine) => {
            engine::install_script(engine.expect("clap asks for one of the two"), &args)?
        }
    };
    let report = json!({ "notes": done.notes, "sql": script });
    context
        .output
        .report(&report, commented(&done.notes).chain([script]))?;
    Ok(Outcome::Done)
}
