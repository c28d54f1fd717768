//! What `apply` will do. DDL need not be transactional, so all that can be refused is refused here,
//! before the first change.

use std::collections::{BTreeMap, BTreeSet};

use serialno_core::plan::{self, Highest, KeyRange, Occasion, Redefinition};
use serialno_core::{Definition, Source};

use super::Session;
use super::counters::moves;
use super::dialect::{Blueprint, Lock, Plan};
use super::sources::Resolution;
use crate::args::{ApplyOptions, Routines};
use crate::catalog::{Catalog, Change};
use crate::engine::stored::{Keys, Series};
use crate::engine::tables::{Described, Filled, Resolved, Tables};
use crate::engine::{Progress, records};
use crate::error::{Error, Result};
use crate::file::Wanted;

const KEEP: &str = "Keep it in the file, or delete its counters if its numbers may repeat.";

pub struct Deployment<'a> {
    pub current: Catalog,
    /// What the file asks for, in the database's spelling.
    pub wanted: Catalog,
    pub changes: Vec<Change>,
    /// The series and the sources that there will be afterwards.
    pub series: Series,
    pub sources: Resolution,
    definer: Option<&'a str>,
}

/// The file's wishes in this database's spelling, unless its edition cannot meet them.
pub fn adapt(session: &mut Session, tables: &mut Tables, wanted: Wanted) -> Result<Catalog> {
    let edition = session.dialect.edition();
    let wanted = wanted.with_builtin_mode(edition.builtin_mode());
    if wanted.redis.is_some() {
        let hint = "Remove it. Only the extension for PostgreSQL has Redis mode.";
        return Err(edition.lacks("the file", "[redis]", hint).into());
    }
    (wanted.series.values()).try_for_each(|series| edition.check_series(series))?;
    wanted.respelt(|source| {
        edition.check_source(source)?;
        Ok(session.resolve(tables, source)??.source)
    })
}

impl<'a> Deployment<'a> {
    /// Finds the changes, and refuses those that the file and the tables alone rule out.
    pub fn new(
        session: &mut Session,
        wanted: Wanted,
        args: &'a ApplyOptions,
        done: &mut Progress,
    ) -> Result<Self> {
        let mut tables = Tables::default();
        let wanted = adapt(session, &mut tables, wanted)?;
        let current = session.up_to_date_catalog()?;
        let mut changes = current.changes_to(&wanted, args.prune);
        let after = current.after(&changes);
        let mut sources = Resolution::among(&mut tables, session, &after.sources)?;
        (sources.found).sort_by(|a, b| a.source.identity().cmp(&b.source.identity()));
        // Its triggers would fail every insert, over a column that was renamed or dropped.
        let is_named =
            |(source, _): &mut (Source, Error)| wanted.series.contains_key(&source.series);
        let lost = sources.broken.extract_if(.., is_named);
        changes.splice(
            ..0,
            lost.map(|(source, _)| Change::DropSource(Box::new(source))),
        );
        if !args.prune {
            let found: BTreeSet<_> = sources
                .found
                .iter()
                .map(|it| it.source.identity())
                .collect();
            done.note_leftovers(
                current
                    .leftovers(&wanted)
                    .filter(|it| found.contains(&it.identity())),
            );
        }
        let deployment = Self {
            current,
            wanted,
            changes,
            series: after.series,
            sources,
            definer: args.definer.as_deref(),
        };
        deployment.check_sources(session, done)?;
        Ok(deployment)
    }

    /// Checks the sources that are new, or whose series changes. `check` reports on the others.
    fn check_sources(&self, session: &mut Session, done: &mut Progress) -> Result<()> {
        let filled = Filled::all(&self.sources.found, &self.series);
        let sharers: BTreeMap<_, _> = filled
            .iter()
            .map(|it| (it.first().place(), it.sharers()))
            .collect();
        for it in self.affected() {
            let sharers = sharers.get(&it.place()).map_or(&[][..], Vec::as_slice);
            let notices = it.check(&self.series[&it.source.series], sharers)?;
            session.dialect.check_source(session.db, it, self.definer)?;
            notices.into_iter().for_each(|notice| done.note(notice));
        }
        for change in &self.changes {
            if let Change::AddSource { new, .. } = change {
                self.check_folding(self.resolved(new))?;
            }
        }
        // Triggers are compiled anew for another definer, whatever else changes.
        if let Some(it) = filled.first().filter(|_| self.definer.is_some()) {
            (session.dialect).check_source(session.db, it.first(), self.definer)?;
        }
        Ok(())
    }

    fn check_folding(&self, it: &Resolved) -> Result<()> {
        let others = self.sources_of(&it.source.series);
        for other in others.filter(|other| it.source.attached && other.source.attached) {
            plan::check_folding(
                (&it.source, it.scope.as_ref()),
                (&other.source, other.scope.as_ref()),
            )?;
        }
        Ok(())
    }

    /// The sources that are new, or whose series changes.
    pub fn affected(&self) -> impl Iterator<Item = &Resolved> {
        let (mut series, mut sources) = (BTreeSet::new(), BTreeSet::new());
        for change in &self.changes {
            match change {
                Change::Define { new, .. } => drop(series.insert(&new.name)),
                Change::AddSource { new, .. } => drop(sources.insert(new.identity())),
                _ => {}
            }
        }
        self.sources.found.iter().filter(move |it| {
            series.contains(&it.source.series) || sources.contains(&it.source.identity())
        })
    }

    /// The tables whose triggers will be compiled anew, each once and in the order of their names.
    pub fn recompiled_tables(&self) -> Vec<&Described> {
        let attached = self.affected().filter(|it| it.source.attached);
        let by_name: BTreeMap<_, _> = attached.map(|it| (&it.table.name, &*it.table)).collect();
        by_name.into_values().collect()
    }

    /// The series that are defined, changed or dropped.
    pub fn changed_series(&self) -> Vec<&str> {
        let is_of_series =
            |it: &&Change| matches!(it, Change::Define { .. } | Change::DropSeries(_));
        (self.changes.iter().filter(is_of_series))
            .filter_map(Change::series)
            .collect()
    }

    pub fn sources_of(&self, series: &str) -> impl Iterator<Item = &Resolved> {
        self.sources
            .found
            .iter()
            .filter(move |it| it.source.series == series)
    }

    /// A source of the file, as it was found.
    pub fn resolved(&self, source: &Source) -> &Resolved {
        let at = (self.sources.found)
            .binary_search_by_key(&source.identity(), |it| it.source.identity());
        &self.sources.found[at.expect("a source of the file")]
    }

    pub fn occasion(&self, series: &str) -> Occasion {
        let is_new = |change: &Change| matches!(change, Change::AddSource { old: None, new } if new.series == series);
        match self.changes.iter().any(is_new) {
            true => Occasion::Asked,
            false => Occasion::Routine,
        }
    }

    /// Refuses the changes that the counters rule out. Gives, for each series whose format changes,
    /// what its sources hold in the old one.
    pub fn check_counters(
        &mut self,
        session: &mut Session,
        done: &mut Progress,
    ) -> Result<BTreeMap<String, Highest>> {
        let mut earlier = BTreeMap::new();
        for change in &self.changes {
            match change {
                Change::Define { old, new } => {
                    let old = old.as_deref();
                    let highest = match old.filter(|old| plan::rereads_sources(old, new)) {
                        Some(old) => session.highest(old, self.sources_of(&new.name), None)?,
                        None => Highest::default(),
                    };
                    let planned = session.redefinition(old, new, &highest, Lock::No)?;
                    (session.dialect).check_series(session.db, new, planned.takeover.is_some())?;
                    planned
                        .takeover
                        .into_iter()
                        .for_each(|notice| done.note(notice));
                    self.series.insert(new.name.clone(), planned.series);
                    earlier.insert(new.name.clone(), highest);
                }
                Change::DropSeries(name) => session.check_drop(name, Lock::No)?,
                _ => {}
            }
        }
        Ok(earlier)
    }

    pub fn blueprint(&self) -> Blueprint<'_> {
        // Whether there are functions is for `migrate` to say.
        let routines = Routines {
            procedures_only: true,
            ..Routines::default()
        };
        self.sources.blueprint(&self.series, routines, self.definer)
    }

    /// The steps that compile the routines and triggers as they will be.
    pub fn compilation(&self, session: &mut Session) -> Result<Plan> {
        let mut plan = session.migrations()?;
        session
            .dialect
            .reconcile(session.db, &self.blueprint(), &mut plan)?;
        Ok(plan)
    }
}

impl Session<'_> {
    /// `new` as the successor of `old`, whose sources hold `earlier`, unless a number could repeat.
    pub(super) fn redefinition(
        &mut self,
        old: Option<&Definition>,
        new: &Definition,
        earlier: &Highest,
        lock: Lock,
    ) -> Result<Redefinition> {
        let mut counters = self.counters(Keys::Within(&KeyRange::of_series(&new.name)), lock)?;
        if let Some(old) = old {
            counters.extend(moves(old, earlier, &counters, Occasion::Routine));
        }
        if let Some(old) = old {
            for (scope, settings) in records::settings(self.db, old)? {
                new.check_in_use(&scope, &settings)?;
            }
        }
        let change = plan::change_between(old, new);
        Ok(plan::define(&new.name, old, &change, counters.into_iter())?)
    }

    pub(super) fn check_drop(&mut self, name: &str, lock: Lock) -> Result<()> {
        let keys = KeyRange::of_series(name);
        let first = self
            .dialect
            .select_counters(Keys::Within(&keys), Some(1), lock);
        let first: Option<String> = self.db.value(first)?;
        Ok(plan::check_drop(name, first.as_deref(), KEEP)?)
    }
}
