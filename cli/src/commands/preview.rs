use super::{Context, Outcome};
use crate::args::Preview;
use crate::engine::{Access, calls};
use crate::error::Result;

pub fn run(mut context: Context, args: Preview) -> Result<Outcome> {
    let mut engine = context.connect(Access::Read)?;
    let number = calls::preview(engine.connection()?, args.document.of(&args.series))?;
    context.done(&number, &number)
}
