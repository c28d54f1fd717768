use serde_json::json;
use serialno_core::Key;

use super::{Context, Outcome};
use crate::args::Void;
use crate::engine::Access;
use crate::error::Result;

pub fn run(mut context: Context, args: Void) -> Result<Outcome> {
    let (key, first, last) = (Key::new(&args.key)?, args.first, args.last);
    context
        .connect(Access::Write)?
        .void(key, first, last, &args.reason)?;
    let report =
        json!({ "key": key.as_str(), "first": first, "last": last, "reason": args.reason });
    context.done(&report, format!("voided {first} to {last} of \"{key}\""))
}
