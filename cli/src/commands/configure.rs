use serde_json::json;

use super::{Context, Outcome};
use crate::args::Configure;
use crate::engine::{Access, calls};
use crate::error::Result;

pub fn run(mut context: Context, args: Configure) -> Result<Outcome> {
    let Configure { series, scope, .. } = &args;
    calls::configure(context.connect(Access::Write)?.connection()?, &args)?;
    let line = format!("configured scope \"{scope}\" of series \"{series}\"");
    context.done(&json!({ "series": series, "scope": scope }), line)
}
