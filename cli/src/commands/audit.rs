use super::{Context, Outcome};
use crate::args::Audit;
use crate::engine::{Access, Finding};
use crate::error::Result;
use crate::output::Row;

pub async fn run(mut context: Context, args: Audit) -> Result<Outcome> {
    let mut engine = context.connect(Access::Read).await?;
    let mut table = context
        .output
        .table(&["KEY", "PROBLEM", "NUMBERS", "MEANING"]);
    engine
        .audit(&args.series, &mut |finding| table.push(&finding))
        .await?;
    let findings = table.finish(&format!("series \"{}\" has no finding", args.series))?;
    Ok(Outcome::finding_if(findings > 0))
}

impl Row for Finding {
    fn cells(&self) -> Vec<String> {
        let Self {
            key,
            problem,
            first,
            last,
            count,
        } = self;
        let numbers = if first == last {
            first.to_string()
        } else {
            format!("{first} to {last}")
        };
        let meaning = match problem.as_str() {
            "gap" => format!("{count} issued and in no row"),
            "repeat" => format!("in {count} rows"),
            _ => format!("{count} in rows and not yet issued"),
        };
        vec![key.clone(), problem.clone(), numbers, meaning]
    }
}
