//! Numbering rows at commit.
//!
//! A deferred trigger is shown one row at a time, but counters must be locked in one order or two
//! commits could deadlock. So rows are noted as they are written, and the first deferred trigger to
//! fire numbers them all.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use pgrx::pg_sys::Oid;
use serialno_core::{Count, Date, Key, Result, Value};

use super::value::value_for;
use crate::pg::datum::ToSql;
use crate::pg::relation::{Column, Relation, quoted};
use crate::pg::row_trigger::{Address, Writer};
use crate::pg::time::Moment;
use crate::pg::{backend, cursor, role};
use crate::store::sources::registry::{Source, find_table};
use crate::take::numbers::Numberer;

/// What a row is to be numbered with. Neighbouring rows mostly share one.
struct Document {
    source: Rc<Source>,
    column: i16,
    scope: String,
    date: Date,
}

/// A version of a row that was written without a number. It may since have been replaced.
#[derive(Clone)]
struct Version {
    address: Address,
    writer: Writer,
    /// The index of the row's first version, so that rows are numbered in the order of their arrival.
    arrival: usize,
    document: Rc<Document>,
}

#[derive(Default)]
struct Pending {
    transaction: Option<Writer>,
    versions: Vec<Version>,
    /// The arrival of the first `indexed` versions. Only updates need it.
    arrivals: HashMap<(Address, i16), usize>,
    indexed: usize,
    /// The indexes of a row's later versions, by its arrival.
    later: HashMap<usize, Vec<usize>>,
    /// Who has dealt with the versions up to where. A rollback to a savepoint undoes that work, and
    /// makes the deferred triggers fire again.
    done: Vec<(Writer, usize)>,
}

thread_local! {
    static PENDING: RefCell<Pending> = RefCell::default();
    /// Under SET CONSTRAINTS IMMEDIATE, the updates made here fire the deferred trigger at once.
    static NUMBERING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps [`NUMBERING`] set until it is dropped, which an error does too.
struct Numbering;

impl Numbering {
    fn start() -> Self {
        NUMBERING.set(true);
        Self
    }
}

impl Drop for Numbering {
    fn drop(&mut self) {
        NUMBERING.set(false);
    }
}

fn with_pending<T>(body: impl FnOnce(&mut Pending) -> T) -> T {
    let transaction = Some(Writer::top());
    PENDING.with_borrow_mut(|pending| {
        if pending.transaction != transaction {
            *pending = Pending {
                transaction,
                ..Pending::default()
            };
        }
        body(pending)
    })
}

pub fn note(
    (old, address): (Option<Address>, Address),
    source: &Rc<Source>,
    column: i16,
    (scope, date): (&str, Date),
) {
    let writer = Writer::current();
    with_pending(|pending| {
        let same = |last: &&Rc<Document>| {
            Rc::ptr_eq(&last.source, source)
                && (last.column, last.date, &*last.scope) == (column, date, scope)
        };
        let last = pending.versions.last().map(|version| &version.document);
        let document = last.filter(same).cloned().unwrap_or_else(|| {
            Rc::new(Document {
                source: source.clone(),
                column,
                scope: scope.to_owned(),
                date,
            })
        });
        let arrival = old.and_then(|old| pending.arrival_of(old, column));
        let index = pending.versions.len();
        if let Some(arrival) = arrival {
            pending.later.entry(arrival).or_default().push(index);
        }
        let arrival = arrival.unwrap_or(index);
        pending.versions.push(Version {
            address,
            writer,
            arrival,
            document,
        });
    });
}

impl Pending {
    fn arrival_of(&mut self, address: Address, column: i16) -> Option<usize> {
        for version in &self.versions[self.indexed..] {
            self.arrivals
                .insert((version.address, version.document.column), version.arrival);
        }
        self.indexed = self.versions.len();
        self.arrivals.get(&(address, column)).copied()
    }

    /// The versions that nobody has dealt with, which `writer` now does.
    fn claim(&mut self, writer: Writer) -> Vec<Version> {
        while self.done.pop_if(|(writer, _)| !writer.stands()).is_some() {}
        let from = self.done.last().map_or(0, |&(_, done)| done);
        if from < self.versions.len() {
            self.done.pop_if(|(last, _)| *last == writer);
            self.done.push((writer, self.versions.len()));
        }
        let stands = |version: &&Version| version.writer.stands();
        self.versions[from..]
            .iter()
            .filter(stands)
            .cloned()
            .collect()
    }
}

/// Numbers every row that is waiting.
pub fn number_all() -> Result<()> {
    if NUMBERING.get() || PENDING.with_borrow(|pending| pending.versions.is_empty()) {
        return Ok(());
    }
    let (_numbering, writer) = (Numbering::start(), Writer::current());
    loop {
        let versions = with_pending(|pending| pending.claim(writer));
        if versions.is_empty() {
            break;
        }
        Round::default().number(versions)?;
    }
    if backend::subtransaction() == backend::TOP_LEVEL {
        PENDING.take();
    }
    Ok(())
}

/// A column that rows are numbered in, and the statements for it.
struct Target {
    table: Relation,
    column: Column,
    lock: String,
    update: String,
}

#[derive(Default)]
struct Round {
    numberer: Numberer,
    targets: HashMap<(Oid, i16), Rc<Target>>,
}

impl Round {
    fn number(mut self, versions: Vec<Version>) -> Result<()> {
        // Rows are locked before any counter: a transaction that holds one of them through a
        // foreign key may be about to commit and queue for that counter too.
        let mut rows: Vec<(Rc<str>, Version)> = Vec::new();
        for version in versions {
            let target = self.target(&version)?;
            if target.run(&target.lock, &version, None) {
                let key = self.turn_to(&version.document)?.as_str();
                let last = rows
                    .last()
                    .map(|(last, _)| last)
                    .filter(|last| ***last == *key);
                rows.push((last.cloned().unwrap_or_else(|| key.into()), version));
            }
        }
        rows.sort_by(|a, b| (&a.0, a.1.arrival).cmp(&(&b.0, b.1.arrival)));

        let batches = rows
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|rows| rows.chunks(Count::MAX as usize));
        for batch in batches {
            let key = self.turn_to(&batch[0].1.document)?;
            let count = Count::new(key, batch.len() as i64)?;
            let numbers = self.numberer.take(count)?.numbers();
            for ((key, version), number) in batch.iter().zip(numbers) {
                self.numberer
                    .expect_key(key, &version.document.scope, version.document.date)?;
                self.write(version, number)?;
            }
        }
        Ok(())
    }

    fn turn_to(&mut self, document: &Document) -> Result<Key<'_>> {
        self.numberer.series(&document.source.series)?;
        self.numberer
            .counter(&document.scope, Moment::Day(document.date))
    }

    fn write(&mut self, version: &Version, number: i64) -> Result<()> {
        let (target, source) = (self.target(version)?, &version.document.source);
        let value = value_for(
            &mut self.numberer,
            number,
            source,
            &target.table,
            &target.column,
        )?;
        let update = |version: &Version| target.run(&target.update, version, Some(value));
        // Numbering another column of the row, or a trigger on another row, may have moved it.
        if update(version) || successor(version).is_some_and(|version| update(&version)) {
            return Ok(());
        }
        Err(source.refusal(
            &target.table,
            "a row did not keep the number given to it at commit",
            "Make the table's triggers and rules let an UPDATE of that column through.",
        ))
    }

    fn target(&mut self, version: &Version) -> Result<Rc<Target>> {
        let Document { source, column, .. } = &*version.document;
        let place = (version.address.table, *column);
        if let Some(target) = self.targets.get(&place) {
            return Ok(target.clone());
        }
        let table = find_table(version.address.table)?;
        let name = table.column_name(*column);
        let column = table
            .column(&name)
            .ok_or_else(|| source.no_column(&table, &name))?;
        let value = if column.kind.is_integer() {
            "$2::bigint"
        } else {
            "$2::pg_catalog.text"
        };
        let (name, row) = (
            quoted(&name),
            "ctid OPERATOR(pg_catalog.=) $1::pg_catalog.tid",
        );
        let target = Rc::new(Target {
            lock: format!(
                "SELECT true FROM ONLY {} WHERE {row} FOR UPDATE",
                table.name
            ),
            update: format!(
                "UPDATE ONLY {} SET {name} = {value} WHERE {row} RETURNING {name} OPERATOR(pg_catalog.=) {value}",
                table.name
            ),
            table,
            column,
        });
        self.targets.insert(place, target.clone());
        Ok(target)
    }
}

/// The newest version of the same row, if it is to be numbered in the same way.
fn successor(of: &Version) -> Option<Version> {
    with_pending(|pending| {
        let later = pending.later.get(&of.arrival)?.iter().rev();
        let newest = later
            .map(|&index| &pending.versions[index])
            .find(|version| version.writer.stands())?;
        let (a, b) = (&newest.document, &of.document);
        let same = (&a.source.series, &a.scope, a.date) == (&b.source.series, &b.scope, b.date);
        (same && newest.address != of.address).then(|| newest.clone())
    })
}

impl Target {
    /// Runs one of its statements on a row, as the table's owner: whoever inserted the row may have
    /// no right to see or update it.
    fn run(&self, sql: &str, version: &Version, value: Option<Value>) -> bool {
        let attachment = version
            .document
            .source
            .attachment()
            .expect("only attachments are noted");
        let address = version.address.to_string();
        let arguments: &[&dyn ToSql] = match &value {
            None => &[&address],
            Some(Value::Text(text)) => &[&address, text],
            Some(Value::Integer(number)) => &[&address, number],
        };
        role::write_as(self.table.owner, &attachment.search_path, || {
            cursor::on_one_row(sql, arguments)
        })
    }
}
