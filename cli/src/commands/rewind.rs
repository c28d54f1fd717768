use serde_json::json;
use serialno_core::Key;

use super::{Context, Outcome};
use crate::args::Rewind;
use crate::engine::Access;
use crate::error::Result;

pub fn run(mut context: Context, args: Rewind) -> Result<Outcome> {
    let key = Key::new(&args.key)?;
    let last = context.connect(Access::Write)?.rewind(key)?;
    let line = match last {
        Some(last) => format!("\"{key}\" is at {last}"),
        None => format!("\"{key}\" has issued nothing"),
    };
    context.done(&json!({ "key": key.as_str(), "last": last }), line)
}
