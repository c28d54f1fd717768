//! `migrate`, `status` and `check`: what a database lacks, and adding it.

use serialno_core::Definition;

use super::Session;
use super::dialect::{Blueprint, Plan, Step};
use super::sources::Resolution;
use crate::args::Routines;
use crate::catalog::Catalog;
use crate::engine::{Fault, Progress, Status};
use crate::error::{Error, ErrorKind, MIGRATE, Result};
use crate::script::Script;

impl Session<'_> {
    /// The catalog, given the plan of the `tables`. Before their migrations there is only the
    /// built-in series, as beside the table of the original procedure.
    pub(super) fn catalog_if_installed(&mut self, tables: &Plan) -> Result<Catalog> {
        if tables.applied.len() >= self.dialect.layout().catalog_since {
            return self.dialect.catalog(self.db);
        }
        let mut catalog = Catalog::default();
        if let Some(mut series) = Definition::builtin(Definition::NEXT_SERIAL) {
            series.mode = self.dialect.edition().builtin_mode();
            catalog.series.insert(series.name.clone(), series);
        }
        Ok(catalog)
    }

    /// The catalog, unless a migration is pending.
    pub(super) fn up_to_date_catalog(&mut self) -> Result<Catalog> {
        match self.migrations()?.steps.is_empty() {
            true => self.dialect.catalog(self.db),
            false => Err(Error::new(
                "serialno is not up to date in this database",
                MIGRATE,
            )),
        }
    }

    /// The attached columns whose triggers are not what they should be.
    pub(super) fn stale_columns(&mut self) -> Result<Vec<String>> {
        let steps = self.plan(Routines::default())?.steps;
        Ok(steps.into_iter().filter_map(|step| step.column).collect())
    }

    /// Gives `conclude` what the database should have by its own catalog, and what it lacks of that.
    fn survey<T>(
        &mut self,
        routines: Routines,
        conclude: impl FnOnce(&mut Self, &Blueprint, Plan) -> Result<T>,
    ) -> Result<T> {
        let mut plan = self.migrations()?;
        let catalog = self.catalog_if_installed(&plan)?;
        let attached = catalog.sources.iter().filter(|it| it.attached);
        let resolution = Resolution::new(self, attached)?;
        let wanted = resolution.blueprint(&catalog.series, routines, None);
        self.dialect.reconcile(self.db, &wanted, &mut plan)?;
        if plan.newer {
            let note = "a later serialno has migrated this database, and its work is kept.";
            plan.notes.push(note.into());
        }
        conclude(self, &wanted, plan)
    }

    fn plan(&mut self, routines: Routines) -> Result<Plan> {
        let mut plan = self.survey(routines, |_, _, plan| Ok(plan))?;
        plan.steps.retain(|step| !step.removes_triggers);
        Ok(plan)
    }

    pub(super) fn status(&mut self, routines: Routines) -> Result<Status> {
        let plan = self.plan(routines)?;
        let mut script = Script::new(self.db.language());
        script.steps(&plan.steps);
        Ok(Status {
            sql: script.finish(),
            pending: plan.steps.into_iter().map(|step| step.name).collect(),
            applied: plan.applied,
            notes: plan.notes,
        })
    }

    pub(super) fn migrate(&mut self, routines: Routines, done: &mut Progress) -> Result<()> {
        // Most runs have nothing to do, and need not queue behind one another to find that out.
        let plan = self.plan(routines)?;
        if plan.steps.is_empty() {
            done.notes = plan.notes;
            return Ok(());
        }
        self.deploy_with(done, |it, done| {
            let plan = it.plan(routines)?;
            done.notes = plan.notes;
            for step in plan.steps {
                it.take_step(&step)?;
                done.changes.push(step.name);
            }
            Ok(())
        })
    }

    /// A deploy, which leaves in `done` only the changes that have lasted.
    pub(super) fn deploy_with(
        &mut self,
        done: &mut Progress,
        mut work: impl FnMut(&mut Session, &mut Progress) -> Result<()>,
    ) -> Result<()> {
        let result = self.deploy(|it| {
            *done = Progress::default();
            work(it, done)
        });
        if result.is_err() && self.dialect.has_transactional_ddl() {
            done.changes.clear();
        }
        result
    }

    pub(super) fn take_step(&mut self, step: &Step) -> Result<()> {
        let taken = match &step.live {
            Some(run) => run(self.db),
            None => (step.statements.iter()).try_for_each(|it| self.dialect.alter(self.db, it)),
        };
        taken.map_err(|mut error| {
            if error.kind == ErrorKind::BinaryLog {
                error.message = "the binary log is on, and this account lacks SUPER".into();
                error.hint += " The tables and procedures work as they are, and --procedures-only accepts that.";
            }
            error.during(format_args!("cannot apply {}", step.name))
        })
    }

    pub(super) fn faults(&mut self, routines: Routines) -> Result<Vec<Fault>> {
        self.survey(routines, |it, wanted, plan| {
            let (triggers, others) = plan.steps.iter().partition::<Vec<_>, _>(|it| it.column.is_some());
            let mut faults: Vec<Fault> = others.iter().map(|it| Fault::pending(&it.name)).collect();
            for series in wanted.series.values() {
                match it.dialect.check_series(it.db, series, false) {
                    Err(error) if error.kind == ErrorKind::Other => {
                        faults.push(Fault::new(&series.name, "zone", error.message));
                    }
                    result => result?,
                }
            }
            let mut columns: Vec<&String> = triggers.iter().flat_map(|it| &it.column).collect();
            columns.sort();
            columns.dedup();
            let detail = "its triggers are missing, out of date or hidden from this user: run `serialno apply`";
            faults.extend(columns.into_iter().map(|it| Fault::new(it, "trigger", detail)));
            faults.extend(it.dialect.faults(it.db, wanted)?);
            Ok(faults)
        })
    }
}
