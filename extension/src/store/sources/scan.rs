//! Reading the numbers that a series' sources hold.

use std::rc::Rc;

use serialno_core::{Definition, Locator, Result, SourceRow};

use super::registry::{self, Columns, Source};
use super::search::{Filter, reference};
use crate::pg::datum::ToSql;
use crate::pg::relation::Relation;
use crate::pg::time::Moment;
use crate::pg::{cursor, role};
use crate::store::cache::Cached;
use crate::store::settings::{self, Configured};

/// A source whose table is locked.
pub struct Open {
    pub source: Rc<Source>,
    pub table: Relation,
    pub columns: Columns,
}

/// The sources of `series`. Take the snapshot afterwards, or it could predate a rewrite of a table.
pub fn open(series: &Definition) -> Result<Vec<Open>> {
    let sources = loop {
        let sources = Cached::load(|| {
            let sources = registry::of_series(&series.name)?;
            for source in &sources {
                Relation::lock_to_read(source.table);
            }
            Ok(sources)
        })?;
        // What held a lock may have renamed a column.
        if let Some(sources) = sources.fresh() {
            break sources.clone();
        }
    };
    let with_table = |source: Rc<Source>| Some((Relation::find(source.table)?, source));
    let open = |(table, source): (Relation, Rc<Source>)| {
        let columns = source.columns(&table)?;
        series.check_source(
            &source.place(&table),
            columns.number.kind.is_integer(),
            columns.date.is_some(),
        )?;
        Ok(Open {
            source,
            table,
            columns,
        })
    };
    sources
        .into_iter()
        .filter_map(with_table)
        .map(open)
        .collect()
}

/// A locator for rows of any period.
pub fn locator(series: &Definition) -> Result<Locator<'_>> {
    Ok(settings::locator(
        series,
        Moment::now().date_in(&series.time_zone)?.year(),
    ))
}

impl Open {
    /// Visits the key and number of each row that passes `filter` and is in the series' format.
    /// Call it within [`cursor::in_newest_snapshot`].
    pub fn each_number(
        &self,
        series: &Definition,
        filter: &Filter,
        locator: &mut Locator,
        mut visit: impl FnMut(&str, i64),
    ) -> Result<()> {
        self.each_row(series, filter, |row| {
            let found = (row.value).and_then(|value| locator.locate(value, row.scope, row.date));
            found
                .into_iter()
                .for_each(|(key, number)| visit(key, number));
        })
    }

    pub fn each_row(
        &self,
        series: &Definition,
        filter: &Filter,
        mut visit: impl FnMut(SourceRow),
    ) -> Result<()> {
        let Self { source, table, .. } = self;
        let reader = source.reader(table);
        let hint = "The role that added the source must be able to read all of its rows. \
                    Grant it that, or call serialno.add_source again as a role that can.";
        let Some(reader_name) = role::name(reader) else {
            return Err(source.refusal(
                table,
                "the role that added this source has been dropped",
                hint,
            ));
        };
        // With an unknown zone, every row would look as if it had no date.
        Moment::now().date_in(&series.time_zone)?;

        let arguments: Vec<&dyn ToSql> = filter.arguments.iter().map(|text| text as _).collect();
        let (mut number_buffer, mut scope_buffer) = (String::new(), String::new());
        let mut configured = Configured::default();
        let read = || {
            cursor::stream(&self.query(filter), &arguments, |[number, scope, date]| {
                let Some(value) = number.and_then(|number| number.number(&mut number_buffer))
                else {
                    return;
                };
                let scope = scope.and_then(|scope| scope.text(&mut scope_buffer));
                let scope = scope.unwrap_or("");
                let date = date.and_then(|date| configured.day(series, scope, date.moment()?).ok());
                visit(SourceRow {
                    value: Some(value),
                    scope,
                    date,
                    due: false,
                });
            });
        };
        let what = || {
            format!(
                "series \"{}\" cannot read {} as role \"{reader_name}\"",
                series.name,
                source.place(table)
            )
        };
        role::explaining(what, hint, || {
            role::read_as(reader, read);
            Ok(())
        })
    }

    fn query(&self, filter: &Filter) -> String {
        let Columns {
            number,
            scope,
            date,
        } = &self.columns;
        let [scope, date] =
            [scope, date].map(|column| column.as_ref().map_or("NULL".into(), reference));
        // An attachment's condition says when a row gets its number, which it keeps ever after.
        let condition =
            (self.source.condition.as_ref()).filter(|_| self.source.attachment().is_none());
        format!(
            "SELECT {}, {scope}, {date} FROM {} AS new WHERE ({}) AND ({})",
            reference(number),
            self.table.name,
            filter.sql,
            condition.map_or("true".into(), |condition| condition.sql()),
        )
    }
}
