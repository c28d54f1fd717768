use serialno_core::{Count, Key};

use super::{Context, Outcome};
use crate::args::{Document, Next};
use crate::engine::{Access, calls};
use crate::error::Result;
use crate::output::{Output, Row};

pub fn run(mut context: Context, args: Next) -> Result<Outcome> {
    let key = Key::new(&args.key)?;
    let count = Count::new(key, args.count)?;
    let mut engine = context.connect(Access::Write)?;
    // Nothing is printed before the commit, which could still fail.
    match args.document {
        Document {
            scope: None,
            at: None,
        } => print(&mut context.output, engine.next(key, count)?),
        document => print(
            &mut context.output,
            engine.next_numbers(document.of(&args.key), count)?,
        ),
    }
}

fn print(output: &mut Output, numbers: Vec<impl Row>) -> Result<Outcome> {
    let mut table = output.table(&[]);
    numbers.iter().try_for_each(|number| table.push(number))?;
    table.finish("")?;
    Ok(Outcome::Done)
}

impl Document {
    pub(super) fn of<'a>(&'a self, series: &'a str) -> calls::Document<'a> {
        calls::Document {
            series,
            scope: self.scope.as_deref().unwrap_or(""),
            at: self.at.as_deref(),
        }
    }
}

impl Row for i64 {
    fn cells(&self) -> Vec<String> {
        vec![self.to_string()]
    }
}

impl Row for String {
    fn cells(&self) -> Vec<String> {
        vec![self.clone()]
    }
}
