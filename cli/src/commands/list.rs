use super::{Context, Outcome};
use crate::args::List;
use crate::engine::{Access, CounterRow};
use crate::error::Result;
use crate::output::Row;

pub fn run(mut context: Context, args: List) -> Result<Outcome> {
    let mut engine = context.connect(Access::Read)?;
    let mut table = context
        .output
        .table(&["KEY", "SERIES", "MODE", "LAST", "REMAINING"]);
    engine.counters(args.series.as_deref(), &mut |row| table.push(&row))?;
    table.finish("no counters")?;
    Ok(Outcome::Done)
}

impl Row for CounterRow {
    fn cells(&self) -> Vec<String> {
        vec![
            self.key.clone(),
            self.series.clone().unwrap_or_else(|| "-".into()),
            self.mode.clone(),
            self.last.to_string(),
            self.remaining
                .map_or_else(|| "-".into(), |count| count.to_string()),
        ]
    }
}
