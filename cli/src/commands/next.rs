use serialno_core::{Count, Key};

use super::{Context, Outcome};
use crate::args::Next;
use crate::engine::Access;
use crate::error::Result;
use crate::output::Row;

pub fn run(mut context: Context, args: Next) -> Result<Outcome> {
    let key = Key::new(&args.key)?;
    let count = Count::new(key, args.count)?;
    let mut engine = context.connect(Access::Write)?;
    // Nothing is printed before the commit, which could still fail.
    let numbers = engine.next(key, count)?;
    let mut table = context.output.table(&[]);
    numbers.iter().try_for_each(|number| table.push(number))?;
    table.finish("")?;
    Ok(Outcome::Done)
}

impl Row for i64 {
    fn cells(&self) -> Vec<String> {
        vec![self.to_string()]
    }
}
