//! Numbering the old rows that are due and have no number.

use std::rc::Rc;

use foldhash::HashMap;
use pgrx::pg_sys::Oid;
use serialno_core::plan::{self, RowRefusal};
use serialno_core::sql::Language;
use serialno_core::{Error, Result, Source};

use super::attach::{self, not_attached};
use super::commit;
use super::pending::{Documents, Version};
use super::settings::refuse;
use super::write::{self, Order};
use crate::manage::sources::column_name;
use crate::pg::any::{Any, Kind};
use crate::pg::relation::{Column, Folding, Relation};
use crate::pg::row_trigger::{Address, Tid};
use crate::pg::time::Moment;
use crate::pg::{cursor, memory, role};
use crate::store::sources::condition::Condition;
use crate::store::sources::record::{Columns, Record};
use crate::store::sources::registry::{self, find_table};
use crate::store::sources::search::reference;
use crate::store::sources::spelling::Spellings;
use crate::store::{locks, series};
use crate::take::numbers::Numberer;

/// One of the series that fill the column.
struct Choice {
    record: Rc<Record>,
    source: Source,
    columns: Columns,
    folding: Option<Folding>,
    spellings: Spellings,
    numberer: Numberer,
    /// The column's number in each table that holds rows, and the documents there.
    tables: HashMap<Oid, (i16, Documents)>,
}

/// Returns how many rows it numbered.
pub fn backfill(table: Oid, column: &str, order_by: &str, max_rows: Option<i64>) -> Result<i64> {
    let table = attach::own_table(table)?;
    locks::give_way();
    let records = registry::attached_to(table.oid, &column_name(&table, column))?;
    let first = records
        .first()
        .ok_or_else(|| not_attached(&table, column, None))?;
    if max_rows.is_some_and(|max| max < 0) {
        return Err(Error::invalid(
            "max_rows is negative",
            "Give 0 or more, or null for all rows.",
        ));
    }
    let spelling = |name: &str| Some(table.column(&column_name(&table, name))?.name);
    let order = plan::order_by(&first.on(&table), order_by, Language::Postgres, spelling)?;
    // This transaction's own rows must not be taken for old ones.
    commit::number_all()?;

    let choices = records.iter().map(|record| Choice::new(record, &table));
    let mut choices = choices.collect::<Result<Vec<_>>>()?;
    let sql = query(&table, &choices, &order, max_rows)?;
    let (mut versions, mut buffer) = (Vec::new(), String::new());
    role::read_as(table.owner, || {
        cursor::stream_locking(&sql, |[holder, tid, choice, scope, day, instant]| {
            let integer = |value: Option<Any>| value.and_then(Any::integer).expect("a number");
            let tid = tid.and_then(|tid| Tid::parse(tid.text(&mut buffer)?));
            let address = Address {
                table: Oid::from(integer(holder) as u32),
                tid: tid.expect("a stored row"),
            };
            let scope = scope.and_then(|scope| scope.text(&mut buffer));
            let moment = day.or(instant).and_then(Any::moment);
            let arrival = versions.len() as u32;
            let version =
                choices[integer(choice) as usize].version(address, scope, moment, arrival)?;
            memory::check()?;
            memory::room(versions.try_reserve(1))?;
            versions.push(version);
            Ok(true)
        })
    })?;
    Ok(write::number(versions, Order::OfArrival)? as i64)
}

/// Finds and locks the rows, each with its choice and that choice's scope and date.
fn query(
    table: &Relation,
    choices: &[Choice],
    order: &str,
    max_rows: Option<i64>,
) -> Result<String> {
    let by_choice = |sql_type: &str, value: &dyn Fn(usize, &Columns) -> Option<String>| {
        let arms = choices.iter().enumerate().map(|(index, choice)| {
            let condition = choice
                .record
                .condition
                .as_ref()
                .map_or("true".into(), Condition::sql);
            let value = value(index, &choice.columns).unwrap_or("NULL".into());
            format!(" WHEN {condition} THEN ({value})::{sql_type}")
        });
        format!("CASE{} END", arms.collect::<String>())
    };
    let date = |is_instant: bool| {
        move |_, columns: &Columns| {
            let fits = |column: &&Column| (column.kind == Kind::Timestamptz) == is_instant;
            columns.date.as_ref().filter(fits).map(reference)
        }
    };
    let scope = |_, columns: &Columns| {
        let column = columns.scope.as_ref()?;
        Some(match column.kind {
            Kind::Numeric => format!("trim_scale({})", reference(column)),
            Kind::Label(_) => format!("nullif(format('%s', {}), '')", reference(column)),
            _ => reference(column),
        })
    };
    let choice = by_choice("int", &|index, _| Some(index.to_string()));
    let number = &choices[0].columns.number;
    let all = choices
        .iter()
        .map(|it| series::require(&it.source.series))
        .collect::<Result<Vec<_>>>()?;
    let name = reference(number);
    let blank = match number.kind.is_integer() {
        false => format!("rtrim({name}::text, ' ') COLLATE \"C\" = ''"),
        true => format!(
            "{name} = 0 AND {}",
            plan::zero_is_blank(all.iter().map(|it| &**it))
        ),
    };
    Ok(format!(
        "SELECT new.tableoid::bigint, new.ctid::text, {choice}, {}, {}, {} FROM {} AS new \
         WHERE ({name} IS NULL OR {blank}) AND {choice} IS NOT NULL \
         ORDER BY {order} LIMIT {} FOR UPDATE",
        by_choice("text COLLATE \"C\"", &scope),
        by_choice("timestamp", &date(false)),
        by_choice("timestamptz", &date(true)),
        table.name,
        max_rows.map_or("ALL".into(), |max| max.to_string()),
    ))
}

impl Choice {
    fn new(record: &Rc<Record>, table: &Relation) -> Result<Self> {
        let columns = record.columns(table)?;
        Ok(Self {
            record: record.clone(),
            source: record.on(table),
            folding: columns.scope.as_ref().and_then(Column::folding),
            columns,
            spellings: Spellings::default(),
            numberer: Numberer::default(),
            tables: HashMap::default(),
        })
    }

    fn version(
        &mut self,
        address: Address,
        scope: Option<&str>,
        moment: Option<Moment>,
        arrival: u32,
    ) -> Result<Version> {
        let missing = [
            (&self.columns.scope, scope.is_none()),
            (&self.columns.date, moment.is_none()),
        ];
        if let Some(column) = missing
            .into_iter()
            .find_map(|(column, is_null)| column.as_ref().filter(|_| is_null))
        {
            return Err(refuse(
                &self.source,
                RowRefusal::Null {
                    column: &column.name,
                },
            ));
        }
        let scope = match (scope, self.folding) {
            (Some(scope), Some(folding)) => {
                self.spellings
                    .recorded(&self.source.series, folding, scope)?
            }
            _ => scope.or(self.source.scope.as_deref()).unwrap_or(""),
        };
        self.numberer.series(&self.source.series)?;
        let key = self
            .numberer
            .counter(scope, moment.unwrap_or_else(Moment::now))?
            .as_str()
            .into();
        if !self.tables.contains_key(&address.table) {
            let column = self
                .record
                .columns(&find_table(address.table)?)?
                .number
                .number;
            self.tables
                .insert(address.table, (column, Documents::default()));
        }
        let (column, documents) = self
            .tables
            .get_mut(&address.table)
            .expect("it was just added");
        let document = documents.get(&self.record, *column, key, self.numberer.document());
        Ok(Version::new(address, document, arrival, false))
    }
}
