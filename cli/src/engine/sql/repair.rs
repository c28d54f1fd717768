//! `sync`, `backfill`, `rewind`, `void` and `forget-scope`.

use serialno_core::plan::{self, KeyRange, Occasion, Void};
use serialno_core::{Definition, Key, Mode};

use super::Session;
use super::dialect::Lock;
use super::sources::Resolution;
use super::triggers::is_blank;
use crate::args::Routines;
use crate::catalog::Catalog;
use crate::engine::records::{self, ROWS_PER_WRITE, Voided};
use crate::engine::stored::Keys;
use crate::engine::tables::{Resolved, Tables};
use crate::engine::{Backfill, Batches};
use crate::error::{Error, Result};

impl Session<'_> {
    /// The sources of `series` that can hold numbers of `scope`, or all.
    fn sources_for(
        &mut self,
        catalog: &Catalog,
        series: &str,
        scope: Option<&str>,
    ) -> Result<Vec<Resolved>> {
        let sources = catalog.sources_of(series);
        Resolution::new(
            self,
            sources.filter(|it| scope.is_none_or(|scope| it.serves(scope))),
        )?
        .whole()
    }

    pub(super) fn sync(&mut self, name: &str, scope: Option<&str>) -> Result<u64> {
        let catalog = self.up_to_date_catalog()?;
        let series = catalog.require(name)?;
        let sources = self.sources_for(&catalog, &series.name, scope)?;
        let scope = scope
            .map(|it| self.spelt(series, &sources, it))
            .transpose()?;
        let dialect = self.dialect;
        let highest = self.db.transaction(dialect.begin_snapshot(), |db| {
            Session { db, dialect }.highest(series, &sources, scope.as_deref())
        })?;
        let moved = self.transaction(|it| it.catch_up(series, &highest, Occasion::Asked))?;
        self.merge_spellings(series, &sources)?;
        Ok(moved)
    }

    pub(super) fn rewind(&mut self, key: Key) -> Result<Option<i64>> {
        let catalog = self.up_to_date_catalog()?;
        let has_sources = catalog.sources_of(key.series()).next().is_some();
        let (scope, _) =
            plan::check_rewind(key, catalog.series.get(key.series()), has_sources)?.split(key)?;
        let sources = self.sources_for(&catalog, key.series(), Some(scope))?;
        let this = Keys::Listed(&[key.as_str()]);
        self.transaction(|it| {
            // The locks come before any plain read, which could fix a snapshot without the last rows.
            let series = it.dialect.series(it.db, Some(key.series()), Lock::Share)?;
            let series = plan::check_rewind(key, series.get(key.series()), has_sources)?;
            let Some(counter) = it.counters(this, Lock::Update)?.into_values().next() else {
                return Ok(None);
            };
            let highest = it.highest(series, &sources, Some(scope))?;
            let mut voided = None;
            records::each_void(it.db, this, |it| {
                voided = voided.max(Some(it.void.last));
                Ok(())
            })?;
            let rewound = plan::rewind(series, counter, highest.get(key.as_str()), voided);
            if let Some(counter) = rewound {
                it.write_counters(&[(key.to_string(), counter)], true)?;
            }
            it.delete(records::names(it.db.language()).latest_day, this)?;
            let days = highest.latest_days().filter(|it| it.0 == key.as_str());
            let days: Vec<_> = days
                .map(|(key, day)| (key.to_owned(), day.to_string()))
                .collect();
            records::raise_latest_days(it.db, &days)?;
            Ok(Some(rewound.unwrap_or(counter).current_no))
        })
    }

    pub(super) fn void(&mut self, key: Key, first: i64, last: i64, reason: &str) -> Result<()> {
        self.transaction(|it| {
            let issued = it.hold(key)?.1.map(|counter| counter.current_no);
            let void = Void::new(key, issued, first, last, reason)?;
            let (key, signed) = (key.to_string(), None);
            records::add_voids(it.db, &[Voided { key, void, signed }])
        })
    }

    pub(super) fn forget_scope(&mut self, name: &str, scope: &str) -> Result<u64> {
        let catalog = self.up_to_date_catalog()?;
        let series = catalog.require(name)?;
        let sources = self.sources_for(&catalog, &series.name, Some(scope))?;
        let scope = &self.spelt(series, &sources, scope)?;
        let lock = match series.mode {
            Mode::Gapless => Lock::Share,
            _ => Lock::Update,
        };
        self.transaction(|it| {
            it.dialect.series(it.db, Some(&series.name), lock)?;
            let range = KeyRange::around_scope(series, scope);
            it.run_all(it.dialect.empty_lanes(Keys::Within(&range)))?;
            let counters = it.counters(Keys::Within(&range), Lock::Update)?;
            let highest = it.highest(series, &sources, Some(scope))?;
            plan::check_forget_scope(series, scope, highest.numbers().next().map(|it| it.0))?;
            it.delete_scope(series, scope, counters.into_keys().collect())
        })
    }

    /// Deletes all that is kept of `scope`, and returns how many of `counters` were its own.
    fn delete_scope(
        &mut self,
        series: &Definition,
        scope: &str,
        mut keys: Vec<String>,
    ) -> Result<u64> {
        let is_own = |key: &String| Key::new(key).is_ok_and(|key| series.is_of_scope(key, scope));
        keys.retain(is_own);
        let (count, language) = (keys.len(), self.db.language());
        let (names, range) = (
            records::names(language),
            KeyRange::around_scope(series, scope),
        );
        for table in [names.voided, names.latest_day] {
            let query = format!(
                "SELECT t.key FROM {table} t WHERE {}",
                Keys::Within(&range).sql(language)
            );
            keys.extend(self.db.column(query)?.into_iter().filter(is_own));
        }
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        for keys in keys.chunks(ROWS_PER_WRITE) {
            for table in [
                self.dialect.layout().counters,
                names.voided,
                names.latest_day,
            ] {
                self.delete(table, Keys::Listed(keys))?;
            }
        }
        let [series, scope] =
            [&series.name, serialno_core::clean_scope(scope)].map(|it| language.text(it));
        for table in [names.settings, names.spellings] {
            self.db.run(format!(
                "DELETE FROM {table} WHERE series = {series} AND scope = {scope}"
            ))?;
        }
        Ok(count as u64)
    }

    fn delete(&mut self, table: &str, keys: Keys) -> Result<()> {
        let keys = keys.sql(self.db.language());
        self.db
            .run(format!("DELETE FROM {table} WHERE {keys}"))
            .map(drop)
    }

    pub(super) fn backfill(&mut self, asked: Backfill, batches: &mut Batches) -> Result<()> {
        let catalog = self.up_to_date_catalog()?;
        let column = self.resolve(&mut Tables::default(), &asked.source())??;
        let is_it = |it: &&_| plan::Source::is_attached_to(it, column.place());
        let resolution = Resolution::new(self, catalog.sources.iter().filter(is_it))?;
        let wanted = resolution.blueprint(&catalog.series, Routines::default(), None);
        let Some(filled) = wanted.filled.first() else {
            resolution.whole()?;
            let message = format!("{} is not attached to a series", column.source);
            return Err(Error::new(
                message,
                "Attach it in serialno.toml, and run `serialno apply`.",
            ));
        };
        let first = filled.first();
        // Without its triggers the same rows would be updated for ever.
        if self.stale_columns()?.contains(&first.source.to_string()) {
            let message = format!(
                "the triggers of {} are missing or out of date",
                first.source
            );
            return Err(Error::new(message, "Run `serialno apply` first."));
        }
        let language = self.db.language();
        let spelling = |name: &str| first.table.find(name).map(|it| it.name.clone());
        let order = plan::order_by(&first.source, asked.order_by, language, spelling)?;
        let conditions = filled
            .attachments
            .iter()
            .map(|it| it.0.source.condition.as_deref());
        let due: Vec<String> = conditions
            .map(|it| format!("({}\n)", it.unwrap_or("TRUE")))
            .collect();
        let waiting = format!(
            "{} AND ({})",
            is_blank(language, filled, ""),
            due.join(" OR ")
        );
        self.dialect.prepare_backfill(self.db)?;
        batches.run(|rows| {
            self.transaction(|it| it.dialect.backfill(it.db, filled, &waiting, &order, rows))
        })
    }
}
