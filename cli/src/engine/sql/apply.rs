//! `apply`: making the changes, in an order that is safe to stop in and to run again.

use std::collections::{BTreeMap, BTreeSet};

use serialno_core::Definition;
use serialno_core::plan::{Highest, KeyRange, Occasion};

use super::Session;
use super::deployment::Deployment;
use super::dialect::{Lock, Step};
use crate::args::ApplyOptions;
use crate::catalog::Change;
use crate::engine::Progress;
use crate::engine::stored::Keys;
use crate::error::Result;
use crate::file::Wanted;

/// What the sources hold, by series.
type Readings = BTreeMap<String, Highest>;

impl Session<'_> {
    pub(super) fn apply(
        &mut self,
        wanted: Wanted,
        args: &ApplyOptions,
        done: &mut Progress,
    ) -> Result<()> {
        match args.dry_run {
            true => self.preview(wanted, args, done),
            false => self.deploy_with(done, |it, done| it.make_all(wanted.clone(), args, done)),
        }
    }

    fn preview(&mut self, wanted: Wanted, args: &ApplyOptions, done: &mut Progress) -> Result<()> {
        let mut deployment = Deployment::new(self, wanted, args, done)?;
        deployment.check_counters(self, done)?;
        done.changes
            .extend(deployment.changes.iter().map(Change::to_string));
        done.changes
            .extend(repairs(&deployment, &deployment.compilation(self)?.steps));
        for (name, highest) in self.read_all(&deployment)? {
            let behind = self.behind(
                &deployment.series[&name],
                &highest,
                deployment.occasion(&name),
            )?;
            done.caught_up(&name, behind.len() as u64);
        }
        Ok(())
    }

    fn make_all(&mut self, wanted: Wanted, args: &ApplyOptions, done: &mut Progress) -> Result<()> {
        let mut deployment = Deployment::new(self, wanted, args, done)?;
        let (tables, series) = (deployment.recompiled_tables(), deployment.changed_series());
        self.run_all(self.dialect.prepare_changes(&tables, &series))?;
        let earlier = deployment.check_counters(self, done)?;
        let steps = deployment.compilation(self)?.steps;
        let repairs = repairs(&deployment, &steps);
        (steps.iter().filter(|step| step.early)).try_for_each(|step| self.take_step(step))?;
        let readings = self.read_all(&deployment)?;

        // Counters are past their sources before a trigger can take from them.
        let mut moved = BTreeMap::<&str, u64>::new();
        let is_last = |change: &&Change| matches!(change, Change::DropSeries(_));
        for change in deployment.changes.iter().filter(|change| !is_last(change)) {
            let made = self.make(&deployment, change, &earlier, &readings);
            let count = made.map_err(|error| change.failed(error))?;
            *moved.entry(change.series().unwrap_or("")).or_default() += count;
            done.changes.push(change.to_string());
        }
        self.catch_up_all(&deployment, &readings, &mut moved)?;

        let steps = match deployment.changes.is_empty() && !steps.iter().any(|step| step.early) {
            true => steps,
            false => deployment.compilation(self)?.steps,
        };
        steps.iter().try_for_each(|step| self.take_step(step))?;
        for change in deployment.changes.iter().filter(is_last) {
            let made = self.make(&deployment, change, &earlier, &readings);
            made.map_err(|error| change.failed(error))?;
            done.changes.push(change.to_string());
        }
        done.changes.extend(repairs);
        // Until its triggers were there, the application may have stored numbers of its own.
        let was_locked = self.dialect.has_transactional_ddl() && !deployment.changes.is_empty();
        if !was_locked && steps.iter().any(|step| step.column.is_some()) {
            let readings = self.read_all(&deployment)?;
            self.catch_up_all(&deployment, &readings, &mut moved)?;
        }
        for name in deployment.wanted.series.keys() {
            self.merge_spellings(&deployment.series[name], deployment.sources_of(name))?;
        }
        moved
            .into_iter()
            .for_each(|(name, count)| done.caught_up(name, count));
        Ok(())
    }

    /// Reads the sources of the series in the file.
    fn read_all(&mut self, deployment: &Deployment) -> Result<Readings> {
        let read = |name: &String| {
            let highest =
                self.highest(&deployment.series[name], deployment.sources_of(name), None)?;
            Ok((name.clone(), highest))
        };
        deployment.wanted.series.keys().map(read).collect()
    }

    fn catch_up_all<'a>(
        &mut self,
        deployment: &'a Deployment,
        readings: &Readings,
        moved: &mut BTreeMap<&'a str, u64>,
    ) -> Result<()> {
        for (name, highest) in readings.iter().filter(|(_, highest)| !highest.is_empty()) {
            let (series, occasion) = (&deployment.series[name], deployment.occasion(name));
            let count = self.transaction(|it| it.catch_up(series, highest, occasion))?;
            *moved.entry(&series.name).or_default() += count;
        }
        Ok(())
    }

    /// Returns how many counters have caught up on the way.
    fn make(
        &mut self,
        deployment: &Deployment,
        change: &Change,
        earlier: &Readings,
        readings: &Readings,
    ) -> Result<u64> {
        let dialect = self.dialect;
        match change {
            Change::Define { old, new } => {
                let (name, old) = (&new.name, old.as_deref());
                if old.is_none() {
                    dialect
                        .prepare_series(name)
                        .iter()
                        .try_for_each(|it| dialect.alter(self.db, it))?;
                }
                // In one transaction, so that no caller sees the new format with the old counters.
                return self.transaction(|it| {
                    let new = it.define(old, new, &earlier[name])?;
                    it.catch_up(&new, &readings[name], deployment.occasion(name))
                });
            }
            Change::AddSource { new, .. } => {
                let statements = dialect.store_source(deployment.resolved(new));
                self.transaction(|it| it.run_all(statements.clone()))?;
            }
            Change::DropSource(old) => {
                self.transaction(|it| it.run_all(dialect.delete_source(old)))?
            }
            Change::DropSeries(name) => self.transaction(|it| {
                dialect.series(it.db, Some(name), Lock::Update)?;
                it.check_drop(name, Lock::Update)?;
                it.run_all(dialect.delete_series(name))
            })?,
            Change::UseRedis(_) => {}
        }
        Ok(0)
    }

    fn define(
        &mut self,
        old: Option<&Definition>,
        new: &Definition,
        earlier: &Highest,
    ) -> Result<Definition> {
        self.dialect
            .series(self.db, Some(&new.name), Lock::Update)?;
        let keys = KeyRange::of_series(&new.name);
        self.run_all(self.dialect.empty_lanes(Keys::Within(&keys)))?;
        let planned = self.redefinition(old, new, earlier, Lock::Update)?;
        if let Some(old) = old {
            self.catch_up(old, earlier, Occasion::Routine)?;
        }
        self.run_all(self.dialect.store_series(&planned.series))?;
        if let Some(step) = planned.step {
            let (table, keys) = (
                self.dialect.layout().counters,
                Keys::Within(&keys).sql(self.db.language()),
            );
            self.db
                .run(format!("UPDATE {table} SET step = {step} WHERE {keys}"))?;
        }
        Ok(planned.series)
    }
}

/// What `steps` mend that is no consequence of the deployment's changes.
fn repairs(deployment: &Deployment, steps: &[Step]) -> Vec<String> {
    let dropped = deployment.changes.iter().filter_map(|change| match change {
        Change::DropSource(old) => Some(old.to_string()),
        _ => None,
    });
    let mut told: BTreeSet<String> = deployment
        .affected()
        .map(|it| it.source.to_string())
        .chain(dropped)
        .collect();
    let attached = deployment
        .sources
        .found
        .iter()
        .filter(|it| it.source.attached);
    let by_column: BTreeMap<String, _> = attached
        .map(|it| (it.source.to_string(), &it.source))
        .collect();
    let repair = |step: &Step| match &step.column {
        None => deployment.changes.is_empty().then(|| step.name.clone()),
        Some(column) if !told.insert(column.clone()) => None,
        Some(column) => Some(match by_column.get(column) {
            Some(source) => format!("attach {source} to series \"{}\" anew", source.series),
            None => step.name.clone(),
        }),
    };
    steps.iter().filter_map(repair).collect()
}
