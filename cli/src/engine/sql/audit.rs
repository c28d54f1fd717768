//! `audit`: the rows of a series' sources, beside its counters.

use serialno_core::plan::{self, KeyRange};
use serialno_core::{Audit, Definition, Source};

use super::Session;
use super::dialect::Lock;
use super::sources::Resolution;
use crate::catalog::Catalog;
use crate::engine::stored::Keys;
use crate::engine::tables::Resolved;
use crate::engine::{Each, Finding, records};
use crate::error::Result;

impl Session<'_> {
    pub(super) fn audit(
        &mut self,
        catalog: &Catalog,
        name: &str,
        each: Each<Finding>,
    ) -> Result<()> {
        let series = catalog.require(name)?;
        let sources = Resolution::new(self, catalog.sources_of(&series.name))?.whole()?;
        if sources.is_empty() {
            return Err(plan::no_sources(name, "audit").into());
        }
        let sources: Vec<_> = sources
            .iter()
            .map(|it| (it, due_rows(catalog, &it.source)))
            .collect();
        // In one snapshot a number and its row are both there or both not, whatever the traffic.
        let dialect = self.dialect;
        self.db.transaction(dialect.begin_snapshot(), |db| {
            Session { db, dialect }.audit_passes(series, &sources, each)
        })
    }

    fn audit_passes(
        &mut self,
        series: &Definition,
        sources: &[(&Resolved, Option<String>)],
        each: Each<Finding>,
    ) -> Result<()> {
        let keys = KeyRange::of_series(&series.name);
        let edition = self.dialect.edition();
        let locator = self.locator(series, &Vec::from_iter(sources.iter().map(|it| it.0)))?;
        let mut audit = Audit::new(series, locator, edition, Audit::DEFAULT_BUDGET);
        loop {
            self.each_counter(Keys::Within(&keys), Lock::No, |key, counter| {
                audit.counter(key.as_str(), counter);
                Ok(())
            })?;
            records::each_void(self.db, Keys::Within(&keys), |it| {
                audit.void(&it.key, it.void);
                Ok(())
            })?;
            for (it, due) in sources {
                self.scan(series, it, None, due.as_deref(), |row| {
                    audit.row(&it.source, row)
                })?;
            }
            let mut reported = Ok(());
            let has_more = audit.finish_pass(|found| {
                if reported.is_ok() {
                    reported = each(found.into());
                }
            });
            if reported.is_err() || !has_more {
                return reported;
            }
        }
    }
}

/// SQL for the rows that `source` gives a number to, if it is attached.
pub fn due_rows(catalog: &Catalog, source: &Source) -> Option<String> {
    let shares = |it: &&Source| it.is_attached_to((&source.table, &source.column));
    let mut sharers: Vec<&Source> = catalog.sources.iter().filter(shares).collect();
    plan::fill_order(&mut sharers, |it| it);
    let position = sharers.iter().position(|it| it.series == source.series)?;
    // A condition may end in a comment.
    let closed = |it: &Source| {
        it.condition
            .as_ref()
            .map(|condition| format!("{condition}\n"))
    };
    let earlier: Vec<String> = sharers[..position]
        .iter()
        .filter_map(|it| closed(it))
        .collect();
    Some(plan::due_rows(
        closed(source).as_deref(),
        earlier.iter().map(|it| &**it),
    ))
}
