//! `apply` as a script, for a database whose rows and counters are not known.

use serialno_core::plan::{ColumnKind, KeyRange, Occasion};
use serialno_core::sql::{Own, Stored};
use serialno_core::{Definition, Unseen, plan};

use super::deployment::Deployment;
use super::dialect::Step;
use super::sources::{for_scope, scope_of};
use super::{Session, migrations};
use crate::args::ApplyOptions;
use crate::catalog::{Catalog, Change};
use crate::engine::stored::Keys;
use crate::engine::tables::Resolved;
use crate::engine::{Progress, records};
use crate::error::Result;
use crate::file::Wanted;
use crate::script::{Definitions, Script};

const USE_APPLY: &str = "Run `serialno apply`. It can check each of them.";

impl Script {
    pub fn steps<'a>(&mut self, steps: impl IntoIterator<Item = &'a Step>) {
        for step in steps {
            self.remark(&step.name);
            self.run(&step.statements);
        }
    }
}

/// A condition that stops a script, and why.
type Stop = (String, String);

impl Session<'_> {
    pub(super) fn script(
        &mut self,
        wanted: Wanted,
        args: &ApplyOptions,
        done: &mut Progress,
    ) -> Result<String> {
        let (dialect, language) = (self.dialect, self.db.language());
        let mut deployment = Deployment::new(self, wanted, args, done)?;
        let stops = self.foresee(&mut deployment)?;
        let steps = deployment.compilation(self)?.steps;
        let mut script = Script::new(language);
        dialect.guard_server(&mut script);
        let layout = dialect.layout();
        script.stop_if(
            &format!(
                "(SELECT COUNT(*) FROM {}) <> {}",
                layout.history,
                migrations::count(layout)
            ),
            "this database has another release of serialno. Install or upgrade it first.",
        );
        let after = Catalog {
            series: deployment.series.clone(),
            ..deployment.current.after(&deployment.changes)
        };
        let definitions = Definitions {
            edition: dialect.edition(),
            before: &deployment.current,
            after: &after,
        };
        let is_due = definitions.guard(&mut script);
        let check = |script: &mut Script| {
            stops
                .iter()
                .for_each(|(when, why)| script.stop_if(&format!("{is_due} AND {when}"), why));
        };
        // Where a failure undoes nothing, the counters are looked at before the first change too.
        if !dialect.has_transactional_ddl() {
            check(&mut script);
        }

        let changed = deployment.changed_series();
        script.run(dialect.prepare_changes(&deployment.recompiled_tables(), &changed));
        let is_new = |name: &&&str| !deployment.current.series.contains_key(**name);
        script.run(
            changed
                .iter()
                .filter(is_new)
                .flat_map(|name| dialect.prepare_series(name)),
        );
        script.steps(steps.iter().filter(|step| step.early));
        let (locked, others): (Vec<&str>, Vec<&str>) = deployment
            .wanted
            .series
            .keys()
            .map(String::as_str)
            .partition(|name| changed.contains(name));
        if !deployment.changes.is_empty() {
            dialect.script_transaction(&mut script, &changed, &mut |script| {
                check(script);
                for change in &deployment.changes {
                    script.remark(&change.to_string());
                    script.run(self.statements(&deployment, change, is_due));
                }
                self.script_catch_up(script, &deployment, &locked);
            });
        }
        let catch_up = |script: &mut Script, names: &[&str]| {
            if names
                .iter()
                .any(|name| deployment.sources_of(name).next().is_some())
            {
                dialect.script_transaction(script, &[], &mut |it| {
                    self.script_catch_up(it, &deployment, names)
                });
            }
        };
        catch_up(&mut script, &others);
        script.steps(steps.iter().filter(|step| !step.early));
        // Until its triggers were there, the application may have stored numbers of its own.
        if !dialect.has_transactional_ddl() && steps.iter().any(|step| step.column.is_some()) {
            catch_up(&mut script, &[locked, others].concat());
        }
        Ok(script.finish())
    }

    /// Gives the deployment its series as a script stores them, and finds what must stop it.
    fn foresee(&mut self, deployment: &mut Deployment) -> Result<Vec<Stop>> {
        let (dialect, language) = (self.dialect, self.db.language());
        let any_counter = |name: &str, condition: &str| {
            let keys = Keys::Within(&KeyRange::of_series(name)).sql(language);
            format!(
                "EXISTS (SELECT 1 FROM {} WHERE {keys} AND ({condition}))",
                dialect.layout().counters
            )
        };
        let mut stops = Vec::new();
        for change in &deployment.changes {
            if let Change::DropSeries(name) = change {
                stops.push((
                    any_counter(name, "TRUE"),
                    format!("series \"{name}\" still has counters."),
                ));
            }
            let Change::Define { old, new } = change else {
                continue;
            };
            let name = &new.name;
            dialect.check_series(self.db, new, false)?;
            let Unseen {
                series,
                doubtful_counter,
                doubts_settings,
            } = new.clone().replacing_unseen(old.as_deref(), language)?;
            let why = |what: &str| {
                format!(
                    "series \"{name}\" has {what} that this script cannot vouch for. {USE_APPLY}"
                )
            };
            stops.extend(doubtful_counter.map(|it| (any_counter(name, &it), why("counters"))));
            if doubts_settings {
                let (table, name) = (records::names(language).settings, language.text(name));
                stops.push((
                    format!("EXISTS (SELECT 1 FROM {table} WHERE series = {name})"),
                    why("settings"),
                ));
            }
            if let Some(rival) = dialect.has_rival().filter(|_| old.is_none()) {
                let why = format!(
                    "series \"{name}\" has counters that your own procedure would still wrap. Replace it first."
                );
                stops.push((format!("{rival} AND {}", any_counter(name, "TRUE")), why));
            }
            if serialno_core::fixed_offset(&series.time_zone).is_none() {
                let why = format!("this server lacks the time zone \"{}\".", series.time_zone);
                stops.push((format!("({}) IS NULL", series.sql(language).today()), why));
            }
            deployment.series.insert(name.clone(), series);
        }
        Ok(stops)
    }

    fn statements(&self, deployment: &Deployment, change: &Change, is_due: &str) -> Vec<String> {
        let dialect = self.dialect;
        match change {
            Change::Define { old, new } => {
                let range = KeyRange::of_series(&new.name);
                let (table, keys) = (dialect.layout().counters, Keys::Within(&range));
                let restep = plan::change_between(old.as_deref(), new).step.map(|step| {
                    format!(
                        "UPDATE {table} SET step = {step} WHERE {is_due} AND {}",
                        keys.sql(self.db.language())
                    )
                });
                let stored = dialect.store_series(&deployment.series[&new.name]);
                dialect
                    .empty_lanes(keys)
                    .into_iter()
                    .chain(stored)
                    .chain(restep)
                    .collect()
            }
            Change::AddSource { new, .. } => dialect.store_source(deployment.resolved(new)),
            Change::DropSource(old) => dialect.delete_source(old),
            Change::DropSeries(name) => dialect.delete_series(name),
            Change::UseRedis(_) => Vec::new(),
        }
    }

    fn script_catch_up(&self, script: &mut Script, deployment: &Deployment, names: &[&str]) {
        for (name, series) in names.iter().map(|&name| (name, &deployment.series[name])) {
            let sources: Vec<&Resolved> = deployment.sources_of(name).collect();
            let readings = |only_dated: bool| {
                let sources = sources
                    .iter()
                    .filter(|it| it.source.chronological || !only_dated);
                let readings = sources.map(|it| self.reading(series, it));
                readings.reduce(|all, one| format!("{all}\nUNION ALL {one}"))
            };
            if let Some(rows) = readings(false) {
                script.remark(&format!(
                    "move the counters of series \"{name}\" past the numbers in its sources"
                ));
                let found =
                    format!("SELECT counter, MAX(n) AS n FROM ({rows}) numbers GROUP BY counter");
                let only_new = series.cycle && deployment.occasion(name) == Occasion::Routine;
                script.run([self.dialect.catch_up(series, &found, only_new)]);
            }
            if let Some(rows) = readings(true) {
                let found = format!(
                    "SELECT * FROM (SELECT counter, MAX(dated) AS latest FROM ({rows}) numbers GROUP BY counter) days
                     WHERE latest IS NOT NULL"
                );
                script.run([records::raising_latest_days(script.language(), &found)]);
            }
        }
    }

    /// A query for the `counter`, the number `n` and the day `dated` of each row of a source that
    /// holds one of the series' numbers.
    fn reading(&self, series: &Definition, source: &Resolved) -> String {
        let (dialect, language) = (self.dialect, self.db.language());
        let scope = scope_of(dialect, source, language);
        let day = source
            .date
            .as_ref()
            .map(|it| dialect.as_day(it, &for_scope(series, &scope, language)));
        let stored = Stored {
            value: "held.value",
            integer: source.column.kind == ColumnKind::Integer,
            scope: "held.scope",
            day: day.as_ref().map(|_| "held.dated"),
            near: None,
        };
        let settings = match series.configurable {
            true => format!(
                "LEFT JOIN {} own ON own.series = {} AND own.scope = {}",
                records::names(language).settings,
                language.text(&series.name),
                series.sql(language).scope_of(&stored)
            ),
            false => String::new(),
        };
        let own = Own {
            prefix: "own.prefix",
            past_prefixes: "own.past_prefixes",
            time_zone: "own.time_zone",
            year_starts: "own.year_starts",
        };
        let reading = series.sql(language).with(own).read(&stored);
        format!(
            "SELECT {} AS counter, {} AS n, held.dated
             FROM (SELECT {} AS value, {scope} AS scope, CAST({} AS DATE) AS dated FROM {} WHERE ({}\n)) held {settings}
             WHERE {}",
            reading.key,
            reading.number,
            language.name(&source.column.name),
            day.as_deref().unwrap_or("NULL"),
            source.table.sql,
            source.source.counted_rows().unwrap_or("TRUE"),
            reading.is_ours,
        )
    }
}
