use serde_json::json;
use serialno_core::Key;

use super::{Context, Outcome};
use crate::args::Advance;
use crate::engine::Access;
use crate::error::Result;

pub fn run(mut context: Context, args: Advance) -> Result<Outcome> {
    let key = Key::new(&args.key)?;
    let mut engine = context.connect(Access::Write)?;
    let last = engine.advance(key, args.last)?;
    let line = match last {
        Some(last) => format!("\"{key}\" is at {last}"),
        None => format!("\"{key}\" will start above {}", args.last),
    };
    context.done(&json!({ "key": key.as_str(), "last": last }), line)
}
