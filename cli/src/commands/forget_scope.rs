use serde_json::json;

use super::{Context, Outcome};
use crate::args::ForgetScope;
use crate::engine::Access;
use crate::error::Result;
use crate::output::counted;

pub fn run(mut context: Context, args: ForgetScope) -> Result<Outcome> {
    let ForgetScope { series, scope } = &args;
    let count = context
        .connect(Access::Write)?
        .forget_scope(series, scope)?;
    let line = format!(
        "forgot scope \"{scope}\" of series \"{series}\", with {}",
        counted(count, "counter")
    );
    context.done(
        &json!({ "series": series, "scope": scope, "counters": count }),
        line,
    )
}
