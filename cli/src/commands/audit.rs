use serialno_core::Problem;

use super::{Context, Outcome};
use crate::args::Audit;
use crate::engine::{Access, Finding};
use crate::error::Result;
use crate::output::Row;

pub fn run(mut context: Context, args: Audit) -> Result<Outcome> {
    let mut engine = context.connect(Access::Read)?;
    let catalog = engine.catalog()?;
    let mut table = context
        .output
        .table(&["KEY", "PROBLEM", "NUMBERS", "MEANING"]);
    let mut found = false;
    engine.audit(&catalog, &args.series, &mut |finding| {
        found |= finding.problem.is_finding();
        table.push(&finding)
    })?;
    table.finish(&format!("series \"{}\" has no finding", args.series))?;
    Ok(Outcome::finding_if(found))
}

impl Row for Finding {
    fn cells(&self) -> Vec<String> {
        let numbers = match self.first.zip(self.last) {
            Some((first, last)) if first != last => format!("{first} to {last}"),
            Some((number, _)) => number.to_string(),
            None => "-".into(),
        };
        let count = self.count;
        let meaning = match self.problem {
            Problem::Gap => format!("{count} issued and in no row"),
            Problem::Repeat => format!("in {count} rows"),
            Problem::Ahead => format!("{count} in rows and not yet issued"),
            Problem::Unnumbered => format!("{count} due and without a number"),
            Problem::OutOfOrder => format!("{count} dated before a lower number"),
            Problem::Void => self.reason.clone().unwrap_or_default(),
        };
        vec![
            self.key.clone(),
            self.problem.as_str().into(),
            numbers,
            meaning,
        ]
    }
}
