use serde::Serialize;
use serialno_core::{Counter, Definition, Key, Problem, Rule};

use super::{Context, Outcome};
use crate::args::Check;
use crate::catalog::Catalog;
use crate::engine::{Access, Engine, Fault};
use crate::error::{ErrorKind, Result};
use crate::output::Row;

#[derive(Serialize)]
struct Line {
    /// A counter's key, or what else was checked.
    subject: String,
    /// `ok`, or the kind of finding.
    status: &'static str,
    detail: String,
    remaining: Option<u64>,
    percent_left: Option<f64>,
}

const OK: &str = "ok";

pub async fn run(mut context: Context, args: Check) -> Result<Outcome> {
    let mut engine = context.connect(Access::Read).await?;
    let catalog = engine.catalog().await?;
    let mut table = context.output.table(&["SUBJECT", "STATUS", "DETAIL"]);
    let mut found = false;
    let mut report = |line: Line| {
        found |= line.status != OK;
        if args.quiet && line.status == OK {
            Ok(())
        } else {
            table.push(&line)
        }
    };

    for pending in engine.status(args.routines).await?.pending {
        report(Fault::new(pending, "pending", "run `serialno migrate`").into())?;
    }
    for fault in engine.faults(&catalog).await? {
        report(fault.into())?;
    }
    behind_sources(&mut *engine, &catalog, &mut report).await?;
    let mut page = engine.stored_counters(None).await?;
    while let Some((last, _)) = page.last() {
        for (key, counter) in &page {
            let key = Key::new(key)?;
            report(range_left(
                key,
                *counter,
                catalog.series.get(key.series()),
                args.min_left,
            ))?;
        }
        page = engine.stored_counters(Some(last)).await?;
    }
    table.finish("no finding")?;
    Ok(Outcome::finding_if(found))
}

async fn behind_sources(
    engine: &mut dyn Engine,
    catalog: &Catalog,
    report: &mut impl FnMut(Line) -> Result<()>,
) -> Result<()> {
    let has_sources =
        |series: &&Definition| catalog.sources.iter().any(|it| it.series == series.name);
    // Once a counter has wrapped, its sources are rightly ahead of it.
    for series in catalog
        .series
        .values()
        .filter(has_sources)
        .filter(|series| !series.cycle)
    {
        let audited = engine
            .audit(
                &series.name,
                &mut |finding| match finding.problem == Problem::Ahead.as_str() {
                    true => {
                        let detail = format!(
                            "its sources hold {}, which it would issue again",
                            finding.last
                        );
                        report(Fault::new(finding.key, "behind", detail).into())
                    }
                    false => Ok(()),
                },
            )
            .await;
        match audited {
            Err(error) if error.kind == ErrorKind::Other => {
                report(Fault::new(&series.name, "unreadable", error.message).into())?;
            }
            result => result?,
        }
    }
    Ok(())
}

fn range_left(key: Key, counter: Counter, series: Option<&Definition>, min_left: u8) -> Line {
    let rule = series.map_or(Rule::PLAIN, Definition::rule);
    let Some(remaining) = rule.remaining(counter) else {
        let detail = format!("its step is {}, so it repeats numbers", counter.step);
        return Fault::new(key.as_str(), "step", detail).into();
    };
    let lap = (rule.max.abs_diff(rule.start) / counter.step.unsigned_abs()) as f64 + 1.0;
    let percent = (remaining as f64 / lap * 100.0).min(100.0);
    // A series that asks to cycle is meant to reach its end. A key with no series never asked.
    let is_low = percent < min_left.into() && !series.is_some_and(|series| series.cycle);
    let end = if rule.cycle { "wraps" } else { "is used up" };
    let percent = (percent * 10.0).floor() / 10.0;
    Line {
        subject: key.to_string(),
        status: if is_low { "low" } else { OK },
        detail: format!("{remaining} left ({percent}%) before it {end}"),
        remaining: Some(remaining),
        percent_left: Some(percent),
    }
}

impl From<Fault> for Line {
    fn from(
        Fault {
            subject,
            status,
            detail,
        }: Fault,
    ) -> Self {
        Self {
            subject,
            status,
            detail,
            remaining: None,
            percent_left: None,
        }
    }
}

impl Row for Line {
    fn cells(&self) -> Vec<String> {
        vec![
            self.subject.clone(),
            self.status.into(),
            self.detail.clone(),
        ]
    }
}
