//! Writing numbers into rows that are stored already, at commit or in a backfill.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use pgrx::pg_sys::Oid;
use serialno_core::plan::RowRefusal;
use serialno_core::{Count, Key, Result, Source};

use super::days;
use super::pending::{Document, Version};
use super::settings::refuse;
use super::value::{spelled, value_for};
use crate::pg::datum::ToSql;
use crate::pg::relation::{Column, Relation, quoted};
use crate::pg::row_trigger::{Address, Tid};
use crate::pg::time::Moment;
use crate::pg::{cursor, role, spi};
use crate::store::sources::registry::find_table;
use crate::take::numbers::Numberer;

const BATCH: usize = 2_000;

const HAS_OWN_TRIGGER: &str = "
    SELECT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = $1 AND tgtype & 18 = 18
                     AND tgfoid <> 'serialno.fill_number'::regproc)";

/// The order of the rows of one counter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    OfArrival,
    /// That of their dates comes first, where the attachment is chronological.
    OfDates,
}

/// A column that rows are numbered in.
struct Target {
    table: Relation,
    column: Column,
    source: Source,
    search_path: String,
    /// Whether a BEFORE trigger could change other rows, which one statement cannot update twice.
    has_own_trigger: OnceCell<bool>,
}

/// The rows of the UPDATE that is running, in order.
struct UnderWay(Oid, i16, Vec<Tid>);

thread_local! {
    static UNDER_WAY: RefCell<Vec<UnderWay>> = const { RefCell::new(Vec::new()) };
}

/// Takes the last entry of [`UNDER_WAY`] with it, after an error too.
struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        UNDER_WAY.with_borrow_mut(Vec::pop);
    }
}

#[derive(Default)]
struct Round {
    numberer: Numberer,
    targets: HashMap<(Oid, i16, *const ()), Rc<Target>>,
}

/// Whether the number that this row is being updated to comes from here.
#[inline]
pub fn is_under_way(address: Address, column: i16) -> bool {
    let is_it = |it: &UnderWay| {
        (it.0, it.1) == (address.table, column) && it.2.binary_search(&address.tid).is_ok()
    };
    UNDER_WAY.with_borrow(|all| all.iter().any(is_it))
}

/// Numbers those of `versions` that are still their rows' newest. Returns how many.
pub fn number(mut versions: Vec<Version>, order: Order) -> Result<usize> {
    let mut round = Round::default();
    // Rows are locked before any counter: a transaction that holds one of them through a foreign
    // key may be about to commit and queue for that counter too.
    let mut are_newest = Vec::new();
    for batch in versions.chunks(BATCH) {
        are_newest.extend(round.by_target(batch, |target, rows, _| Ok(target.lock(rows)))?);
    }
    let mut are_newest = are_newest.into_iter();
    versions.retain(|_| are_newest.next() == Some(true));

    let place = |version: &Version| {
        let is_dated = order == Order::OfDates && version.document.record.source.chronological;
        (is_dated.then_some(version.document.date), version.arrival)
    };
    versions.sort_unstable_by(|a, b| (&a.document.key, place(a)).cmp(&(&b.document.key, place(b))));
    for batch in versions.chunks(BATCH) {
        let values = round.take(batch)?;
        round.write(batch, &values)?;
    }
    Ok(versions.len())
}

impl Round {
    fn take(&mut self, batch: &[Version]) -> Result<Vec<String>> {
        let mut values = Vec::with_capacity(batch.len());
        for rows in batch.chunk_by(|a, b| a.document.key == b.document.key) {
            let Document {
                record,
                key,
                scope,
                date,
                ..
            } = &*rows[0].document;
            self.numberer.series(&record.source.series)?;
            let count = Count::new(
                self.numberer.counter(scope, Moment::Day(*date))?,
                rows.len() as i64,
            )?;
            let mut numbers = self.numberer.take(count)?.numbers();
            let is_alike = |a: &Version, b: &Version| {
                a.address.table == b.address.table && Rc::ptr_eq(&a.document, &b.document)
            };
            for alike in rows.chunk_by(is_alike) {
                let (target, document) = (self.target(&alike[0])?, &alike[0].document);
                self.numberer
                    .expect_key(key, &document.scope, document.date)?;
                if target.source.chronological {
                    days::keep_order(&target.source, Key::new(key)?, document.date)?;
                }
                for number in numbers.by_ref().take(alike.len()) {
                    let value =
                        value_for(&mut self.numberer, number, &target.source, &target.column)?;
                    values.push(spelled(value));
                }
            }
        }
        Ok(values)
    }

    fn write(&mut self, batch: &[Version], values: &[String]) -> Result<()> {
        let written = self.update(batch, values)?;
        // Numbering another column of a row, or a trigger on another row, may have moved it.
        let (mut moved, mut their_values) = (Vec::new(), Vec::new());
        for (index, version) in batch
            .iter()
            .enumerate()
            .filter(|&(index, _)| !written[index])
        {
            let Some(successor) = version.successor() else {
                return Err(refuse(&self.target(version)?.source, RowRefusal::NotKept));
            };
            moved.push(successor);
            their_values.push(values[index].clone());
        }
        match self
            .update(&moved, &their_values)?
            .iter()
            .position(|written| !written)
        {
            Some(index) => Err(refuse(
                &self.target(&moved[index])?.source,
                RowRefusal::NotKept,
            )),
            None => Ok(()),
        }
    }

    fn update(&mut self, batch: &[Version], values: &[String]) -> Result<Vec<bool>> {
        self.by_target(batch, |target, rows, indexes| {
            let size = if rows.len() > 1 && target.has_own_trigger()? {
                1
            } else {
                BATCH
            };
            let update = |(rows, indexes): (&[&Version], &[usize])| {
                target.update(
                    rows,
                    indexes.iter().map(|&index| values[index].clone()).collect(),
                )
            };
            Ok(rows
                .chunks(size)
                .zip(indexes.chunks(size))
                .flat_map(update)
                .collect())
        })
    }

    /// Runs `body` on each target's rows and their indexes in `batch`, and joins its answers.
    fn by_target(
        &mut self,
        batch: &[Version],
        body: impl Fn(&Target, &[&Version], &[usize]) -> Result<Vec<bool>>,
    ) -> Result<Vec<bool>> {
        let place = |index: &usize| {
            (
                batch[*index].address.table.to_u32(),
                batch[*index].document.column,
            )
        };
        let mut indexes: Vec<usize> = (0..batch.len()).collect();
        indexes.sort_by_key(place);
        let mut answers = vec![false; batch.len()];
        for indexes in indexes.chunk_by(|a, b| place(a) == place(b)) {
            let rows: Vec<_> = indexes.iter().map(|&index| &batch[index]).collect();
            for (&index, answer) in
                indexes
                    .iter()
                    .zip(body(&*self.target(rows[0])?, &rows, indexes)?)
            {
                answers[index] = answer;
            }
        }
        Ok(answers)
    }

    fn target(&mut self, version: &Version) -> Result<Rc<Target>> {
        let Document { record, column, .. } = &*version.document;
        let place = (version.address.table, *column, Rc::as_ptr(record).cast());
        if let Some(target) = self.targets.get(&place) {
            return Ok(target.clone());
        }
        let table = find_table(version.address.table)?;
        let source = record.on(&table);
        let column = table.column(&table.column_name(*column));
        let target = Rc::new(Target {
            column: column.ok_or_else(|| refuse(&source, RowRefusal::NotKept))?,
            search_path: record
                .attachment()
                .expect("it is attached")
                .search_path
                .clone(),
            has_own_trigger: OnceCell::new(),
            source,
            table,
        });
        self.targets.insert(place, target.clone());
        Ok(target)
    }
}

impl Target {
    /// Which of the rows are still there. It locks them, unless nobody else can see them.
    fn lock(&self, rows: &[&Version]) -> Vec<bool> {
        let is_shared = rows.iter().any(|row| row.is_shared);
        let list = match rows {
            [_] => "(SELECT ($1)[1], 1::bigint)",
            _ => "pg_catalog.unnest($1) WITH ORDINALITY",
        };
        let sql = format!(
            "SELECT v.place FROM {list} AS v (tid, place), ONLY {} AS t \
             WHERE t.ctid OPERATOR(pg_catalog.=) v.tid {}",
            self.table.name,
            if is_shared { "FOR UPDATE OF t" } else { "" },
        );
        self.run(&sql, rows.len(), &[&&tids(rows)[..]])
    }

    /// Which of the rows hold their values afterwards.
    fn update(&self, rows: &[&Version], values: Vec<String>) -> Vec<bool> {
        let (table, column) = (&self.table.name, quoted(&self.column.name));
        let value = if self.column.kind.is_integer() {
            "v.value::bigint"
        } else {
            "v.value"
        };
        // Most commits have one row, which is quicker without a join.
        let list = match rows {
            [_] => "(SELECT ($1)[1], ($2)[1], 1::bigint)",
            _ => "ROWS FROM (pg_catalog.unnest($1), pg_catalog.unnest($2)) WITH ORDINALITY",
        };
        let sql = format!(
            "UPDATE ONLY {table} AS t SET {column} = {value} \
             FROM {list} AS v (tid, value, place) \
             WHERE t.ctid OPERATOR(pg_catalog.=) v.tid \
             RETURNING CASE WHEN t.{column} OPERATOR(pg_catalog.=) {value} THEN v.place END"
        );
        let (tids, mut sorted) = (tids(rows), tids(rows));
        sorted.sort_unstable();
        UNDER_WAY
            .with_borrow_mut(|all| all.push(UnderWay(self.table.oid, self.column.number, sorted)));
        let _running = Running;
        self.run(&sql, rows.len(), &[&&tids[..], &values])
    }

    /// As the table's owner: whoever inserted a row may have no right to see or update it.
    fn run(&self, sql: &str, count: usize, arguments: &[&dyn ToSql]) -> Vec<bool> {
        role::write_as(self.table.owner, &self.search_path, || {
            cursor::on_rows(sql, count, arguments)
        })
    }

    fn has_own_trigger(&self) -> Result<bool> {
        if let Some(&known) = self.has_own_trigger.get() {
            return Ok(known);
        }
        let found = spi::query_as_owner(HAS_OWN_TRIGGER, &[&self.table.oid], |row| row.get(1))?;
        Ok(*self.has_own_trigger.get_or_init(|| found[0]))
    }
}

fn tids(rows: &[&Version]) -> Vec<Tid> {
    rows.iter().map(|row| row.address.tid).collect()
}
