use serde::Serialize;
use serialno_core::plan::{self, rule_of};
use serialno_core::{Counter, Definition, Key, Problem};

use super::{Context, Outcome};
use crate::args::Check;
use crate::catalog::Catalog;
use crate::engine::tables::{Filled, Resolved, Tables};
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

pub fn run(mut context: Context, args: Check) -> Result<Outcome> {
    let mut engine = context.connect(Access::Read)?;
    let catalog = engine.catalog()?;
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

    for fault in engine.faults(args.routines)? {
        report(fault.into())?;
    }
    let attachments = resolve_attachments(&mut *engine, &catalog)?;
    for filled in Filled::all(&attachments, &catalog.series) {
        let sharers = filled.sharers();
        let refusal = filled
            .attachments
            .iter()
            .find_map(|(it, series)| it.check(series, &sharers).err());
        if let Some(error) = refusal {
            let subject = filled.first().source.to_string();
            report(
                Fault::new(
                    subject,
                    "unfit",
                    format!("{}. {}", error.message, error.hint),
                )
                .into(),
            )?;
        }
    }
    read_sources(&mut *engine, &catalog, &mut report)?;
    let mut page = engine.stored_counters(None)?;
    while let Some((last, _)) = page.last() {
        for (key, counter) in &page {
            let key = Key::new(key)?;
            let series = catalog.series.get(key.series());
            let outgrown = series.and_then(|series| outgrown(&attachments, series, key, *counter));
            report(outgrown.unwrap_or_else(|| range_left(key, *counter, series, args.min_left)))?;
        }
        page = engine.stored_counters(Some(last))?;
    }
    table.finish("no finding")?;
    Ok(Outcome::finding_if(found))
}

/// The attachments, in the order of their series and scopes. Reading the sources reports those that are gone.
fn resolve_attachments(engine: &mut dyn Engine, catalog: &Catalog) -> Result<Vec<Resolved>> {
    let (mut tables, mut found) = (Tables::default(), Vec::new());
    for source in catalog.sources.iter().filter(|it| it.attached) {
        found.extend(tables.resolve(source, |name| engine.describe(name))?.ok());
    }
    found.sort_by(|a, b| tenant(a).cmp(&tenant(b)));
    Ok(found)
}

fn tenant(it: &Resolved) -> (&str, Option<&str>) {
    (&it.source.series, it.source.scope.as_deref())
}

fn outgrown(
    attachments: &[Resolved],
    series: &Definition,
    key: Key,
    counter: Counter,
) -> Option<Line> {
    let of_tenant = |scope| {
        let wanted = (series.name.as_str(), scope);
        let from = attachments.partition_point(|it| tenant(it) < wanted);
        attachments[from..]
            .iter()
            .take_while(move |it| tenant(it) == wanted)
    };
    let (scope, _) = series.split(key).ok()?;
    of_tenant(None)
        .chain(of_tenant(Some(scope)))
        .find_map(|it| {
            let number = plan::outgrown((&it.source, series), &it.column, key, counter)?;
            let detail = format!(
                "its next number, {number}, does not fit {}: widen the column",
                it.source
            );
            Some(Fault::new(key.as_str(), "full", detail).into())
        })
}

/// Reports the counters that are behind their sources, and the rows that lack their number.
fn read_sources(
    engine: &mut dyn Engine,
    catalog: &Catalog,
    report: &mut impl FnMut(Line) -> Result<()>,
) -> Result<()> {
    let has_sources = |series: &&Definition| catalog.sources_of(&series.name).next().is_some();
    for series in catalog.series.values().filter(has_sources) {
        let audited = engine.audit(catalog, &series.name, &mut |finding| {
            let (status, detail) = match (finding.problem, finding.last) {
                // Once a counter has wrapped, its sources are rightly ahead of it.
                (Problem::Ahead, Some(last)) if !series.cycle => (
                    "behind",
                    format!(
                        "its sources hold {last}, which it would issue again: run `serialno sync`"
                    ),
                ),
                (Problem::Unnumbered, _) => (
                    "unnumbered",
                    format!(
                        "{} due and without a number: run `serialno backfill`",
                        finding.count
                    ),
                ),
                _ => return Ok(()),
            };
            report(Fault::new(finding.key, status, detail).into())
        });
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
    let rule = rule_of(series);
    let Some(remaining) = rule.remaining(counter) else {
        let detail = format!("its step is {}, so it repeats numbers", counter.step);
        return Fault::new(key.as_str(), "step", detail).into();
    };
    let lap = (rule.max.abs_diff(rule.start) / counter.step.unsigned_abs()) as f64 + 1.0;
    let percent = (remaining as f64 / lap * 100.0).min(100.0);
    // A series that asks to cycle is meant to reach its end. A key with no series never asked.
    let is_low =
        (percent < min_left.into() || remaining == 0) && !series.is_some_and(|series| series.cycle);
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
