//! `apply`. DDL is not transactional, so all that can be refused is checked before the first change,
//! and the changes come in an order that is safe to stop in and to run again.

use std::collections::BTreeMap;

use serialno_core::{Definition, Mode};

use super::columns::{self, Resolved};
use super::counters::{self, Lock};
use super::series::{self, Highest};
use super::triggers::{self, Triggers};
use super::{MySql, catalog};
use crate::args::ApplyOptions;
use crate::catalog::{Catalog, Change, Source};
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::file::Wanted;

struct Plan<'a> {
    changes: Vec<Change>,
    /// The series and the sources that there will be afterwards.
    series: BTreeMap<String, Definition>,
    sources: Vec<Resolved>,
    definer: Option<&'a str>,
}

pub async fn apply(
    db: &mut MySql,
    wanted: Wanted,
    args: &ApplyOptions,
    done: &mut Progress,
) -> Result<()> {
    if !args.dry_run {
        db.lock_deploys().await?;
    }
    let wanted = adapt(db, wanted).await?;
    let plan = Plan::new(db, &wanted, args, done).await?;
    let mut highest = BTreeMap::new();
    let mut catch_ups = Vec::new();
    for name in wanted.series.keys() {
        let found = plan.highest(db, name).await?;
        let behind = series::moves(db, &plan.series[name], &found, Lock::No)
            .await?
            .len();
        if behind > 0 {
            catch_ups.push((name, behind));
        }
        highest.insert(name.as_str(), found);
    }
    let describe = |&(name, behind): &(&String, usize)| {
        let noun = if behind == 1 { "counter" } else { "counters" };
        format!("move {behind} {noun} of series \"{name}\" past the numbers in its sources")
    };
    if args.dry_run {
        done.changes
            .extend(plan.changes.iter().map(Change::to_string));
        done.changes.extend(catch_ups.iter().map(describe));
        return Ok(());
    }

    catalog::follow_renames(db).await?;
    for change in &plan.changes {
        let made = plan.make(db, change, &highest).await;
        made.map_err(|error| change.failed(error))?;
        done.changes.push(change.to_string());
    }
    for catch_up in &catch_ups {
        plan.catch_up(db, catch_up.0, &highest[catch_up.0.as_str()])
            .await?;
        done.changes.push(describe(catch_up));
    }
    triggers::drop_unrecorded(db).await
}

/// The file's wishes in this database's spelling, unless it cannot meet them.
async fn adapt(db: &mut MySql, wanted: Wanted) -> Result<Catalog> {
    let mut wanted = wanted.with_builtin_mode(Mode::Gapless);
    if wanted.redis.is_some() {
        return Err(Error::new(
            "[redis] needs PostgreSQL",
            "Remove it. MySQL has only gapless mode.",
        ));
    }
    for series in wanted.series.values() {
        series::refuse_unsupported(db, series).await?;
    }
    for source in &mut wanted.sources {
        *source = columns::resolve(db, source).await??.source;
    }
    Ok(wanted)
}

impl<'a> Plan<'a> {
    async fn new(
        db: &mut MySql,
        wanted: &Catalog,
        args: &'a ApplyOptions,
        done: &mut Progress,
    ) -> Result<Self> {
        let current = catalog::read(db).await?;
        let mut plan = Self {
            changes: current.changes_to(wanted, args.prune),
            series: current.series.clone(),
            sources: Vec::new(),
            definer: args.definer.as_deref(),
        };
        let mut sources = current.sources.clone();
        for change in &plan.changes {
            match change {
                Change::Define { old, new } => {
                    let (new, counters) =
                        series::succession(db, old.as_deref(), new, Lock::No).await?;
                    if old.is_none() && counters > 0 {
                        done.notes.push(format!(
                            "series \"{}\" takes over counters that wrapped past 999999 until now.",
                            new.name
                        ));
                    }
                    plan.series.insert(new.name.clone(), new);
                }
                Change::AddSource { new, .. } => {
                    sources.retain(|source| !source.is_column_of(new));
                    sources.push(new.clone());
                }
                Change::DropSource(old) => sources.retain(|source| source != old),
                Change::DropSeries(name) => series::refuse_drop(db, name, Lock::No).await?,
                Change::UseRedis(_) => {}
            }
        }
        for source in sources {
            match columns::resolve(db, &source).await? {
                Ok(resolved) => plan.sources.push(resolved),
                // Its triggers would fail every insert, over a column that was renamed or dropped.
                Err(_) if wanted.series.contains_key(&source.series) => {
                    plan.changes.insert(0, Change::DropSource(source));
                }
                Err(_) => {}
            }
        }
        if !args.prune {
            let remains = |old: &&Source| plan.sources.iter().any(|it| it.source.is_column_of(old));
            done.note_leftovers(current.leftovers(wanted).filter(remains));
        }
        plan.check_sources(db, wanted).await?;
        Ok(plan)
    }

    /// Checks the sources of the wanted series, and plans triggers that are missing or out of date.
    async fn check_sources(&mut self, db: &mut MySql, wanted: &Catalog) -> Result<()> {
        for it in self
            .sources
            .iter()
            .filter(|it| wanted.series.contains_key(&it.source.series))
        {
            let (source, series) = (&it.source, &self.series[&it.source.series]);
            it.check(db, series).await?;
            if !source.attached {
                continue;
            }
            for other in self.sources.iter().map(|it| &it.source) {
                let shares = (&other.table, &other.column) == (&source.table, &source.column);
                if let Some(other) = self
                    .series
                    .get(&other.series)
                    .filter(|_| shares && other.attached)
                    && other.name != series.name
                {
                    series.check_apart(other, &source.to_string(), it.column.is_integer())?;
                }
            }
            triggers::refuse_unusable(db, self.definer).await?;
            let planned =
                |change: &Change| matches!(change, Change::AddSource { new, .. } if new == source);
            if !self.changes.iter().any(planned)
                && !Triggers::new(series, it, self.definer).exist(db).await?
            {
                self.changes.push(Change::AddSource {
                    old: Some(source.clone()),
                    new: source.clone(),
                });
            }
        }
        Ok(())
    }

    async fn highest(&self, db: &mut MySql, name: &str) -> Result<Highest> {
        let series = &self.series[name];
        let mut highest = Highest::new();
        for source in self.sources.iter().filter(|it| it.source.series == name) {
            let note = |key: &str, number: i64| match highest.get_mut(key) {
                Some(last) => *last = number.max(*last),
                None => drop(highest.insert(key.to_owned(), number)),
            };
            source.scan(db, series, note).await?;
        }
        // Once a counter has wrapped, its sources are rightly ahead of it. Only a new source counts.
        let is_new = |change: &Change| matches!(change, Change::AddSource { old: None, new } if new.series == name);
        if series.cycle && !self.changes.iter().any(is_new) {
            let counters = counters::of_series(db, name, Lock::No).await?;
            highest.retain(|key, _| !counters.contains_key(key));
        }
        Ok(highest)
    }

    async fn catch_up(&self, db: &mut MySql, name: &str, highest: &Highest) -> Result<()> {
        let moves = series::moves(db, &self.series[name], highest, Lock::No).await?;
        db.transaction(async |db| counters::raise(db, &moves).await)
            .await
    }

    async fn make(
        &self,
        db: &mut MySql,
        change: &Change,
        highest: &BTreeMap<&str, Highest>,
    ) -> Result<()> {
        match change {
            Change::Define { old, new } => {
                series::define(db, old.as_deref(), new, &highest[&*new.name]).await
            }
            Change::AddSource { new, .. } if new.attached => {
                self.attach(db, new, &highest[&*new.series]).await
            }
            Change::AddSource { new, .. } => catalog::save_source(db, new, None).await,
            Change::DropSource(old) => catalog::delete_source(db, old).await,
            Change::DropSeries(name) => {
                triggers::drop_unrecorded(db).await?;
                series::drop(db, name).await
            }
            Change::UseRedis(_) => Ok(()),
        }
    }

    async fn attach(&self, db: &mut MySql, source: &Source, highest: &Highest) -> Result<()> {
        let resolved = columns::resolve(db, source).await??;
        let triggers = Triggers::new(&self.series[&source.series], &resolved, self.definer);
        self.catch_up(db, &source.series, highest).await?;
        triggers.create(db).await?;
        catalog::save_source(db, source, Some(&triggers.stem())).await?;
        // The application may have stored numbers of its own since the first reading.
        let highest = self.highest(db, &source.series).await?;
        self.catch_up(db, &source.series, &highest).await
    }
}
