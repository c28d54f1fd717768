//! The rows that wait for their numbers until the commit.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use serialno_core::{Date, Result};

use crate::pg::memory;
use crate::pg::row_trigger::{Address, Firing, Writer};
use crate::store::sources::record::Record;

/// What a row is to be numbered with.
pub struct Document {
    pub record: Rc<Record>,
    pub column: i16,
    pub key: Rc<str>,
    pub scope: String,
    pub date: Date,
}

/// The documents of one attachment and table, so that rows share them.
#[derive(Default)]
pub struct Documents {
    last: Option<Rc<Document>>,
    earlier: HashMap<(Rc<str>, Date), Rc<Document>>,
}

/// Where a version of a row comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Inserted,
    /// From a row that was not waiting.
    Updated,
    /// From the waiting row with this arrival.
    Waiting(u32),
}

/// A version of a row that was written without a number. It may since have been replaced.
#[derive(Clone)]
pub struct Version {
    pub address: Address,
    pub document: Rc<Document>,
    /// The index of the row's first version, so that rows are numbered in the order of their arrival.
    pub arrival: u32,
    /// Whether others can see the row, and so may hold a lock on it.
    pub is_shared: bool,
    writer: Writer,
}

#[derive(Default)]
struct Pending {
    versions: Vec<Version>,
    /// The arrival of the first `indexed` versions. Only updates need it.
    arrivals: HashMap<(Address, i16), u32>,
    indexed: usize,
    /// The indexes of a row's later versions, by its arrival.
    later: HashMap<u32, Vec<u32>>,
    /// Who has dealt with the versions up to where. A rollback to a savepoint undoes that work, and
    /// makes the deferred triggers fire again.
    done: Vec<(Writer, usize)>,
    /// The firing that is to number them, and who queued it.
    awaited: Option<(Firing, Writer)>,
}

thread_local! {
    static PENDING: RefCell<Pending> = RefCell::default();
}

impl Documents {
    const MAX_KEPT: usize = 65_536;

    pub fn get(
        &mut self,
        record: &Rc<Record>,
        column: i16,
        key: Rc<str>,
        (scope, date): (&str, Date),
    ) -> Rc<Document> {
        if let Some(last) = self
            .last
            .as_ref()
            .filter(|it| it.date == date && it.key == key)
        {
            return last.clone();
        }
        if self.earlier.len() == Self::MAX_KEPT {
            self.earlier.clear();
        }
        let document = self
            .earlier
            .remove(&(key.clone(), date))
            .unwrap_or_else(|| {
                let (record, scope) = (record.clone(), scope.to_owned());
                Rc::new(Document {
                    record,
                    column,
                    key,
                    scope,
                    date,
                })
            });
        let last = self.last.replace(document.clone());
        self.earlier
            .extend(last.map(|it| ((it.key.clone(), it.date), it)));
        document
    }
}

impl Version {
    pub fn new(address: Address, document: Rc<Document>, arrival: u32, is_shared: bool) -> Self {
        Self {
            address,
            document,
            arrival,
            is_shared,
            writer: Writer::current(),
        }
    }

    /// The newest version of the same row, if it is to be numbered in the same way.
    pub fn successor(&self) -> Option<Self> {
        PENDING.with_borrow(|pending| {
            let own = pending
                .arrivals
                .get(&(self.address, self.document.column))?;
            let later = pending.later.get(own)?.iter().rev();
            let mut later = later.map(|&index| &pending.versions[index as usize]);
            let newest = later.find(|version| version.writer.stands())?;
            let (a, b) = (&newest.document, &self.document);
            let is_same = (&a.key, a.date, a.column) == (&b.key, b.date, b.column);
            (is_same && newest.address != self.address).then(|| newest.clone())
        })
    }
}

pub fn note(address: Address, document: Rc<Document>, origin: Origin) -> Result<()> {
    memory::check()?;
    let mut version = Version::new(address, document, 0, origin != Origin::Inserted);
    PENDING.with_borrow_mut(|pending| {
        let index = u32::try_from(pending.versions.len()).expect("memory ends before 2^32 rows");
        version.arrival = index;
        if let Origin::Waiting(arrival) = origin {
            memory::room(pending.later.try_reserve(1))?;
            pending.later.entry(arrival).or_default().push(index);
            version.arrival = arrival;
        }
        memory::room(pending.versions.try_reserve(1))?;
        pending.versions.push(version);
        Ok(())
    })
}

/// The origin of the version that replaces the one at `address`.
pub fn origin(address: Address, column: i16) -> Result<Origin> {
    PENDING.with_borrow_mut(|pending| {
        let new = &pending.versions[pending.indexed..];
        memory::room(pending.arrivals.try_reserve(new.len()))?;
        let entry = |it: &Version| ((it.address, it.document.column), it.arrival);
        pending.arrivals.extend(new.iter().map(entry));
        pending.indexed = pending.versions.len();
        let arrival = pending.arrivals.get(&(address, column));
        Ok(arrival.map_or(Origin::Updated, |&arrival| Origin::Waiting(arrival)))
    })
}

/// The first version that nobody has dealt with.
#[inline]
pub fn first() -> Option<Version> {
    PENDING.with_borrow_mut(|pending| pending.open().iter().find(|it| it.writer.stands()).cloned())
}

/// The versions that nobody has dealt with, which this subtransaction now does.
pub fn claim() -> Result<Vec<Version>> {
    let writer = Writer::current();
    PENDING.with_borrow_mut(|pending| {
        let (open, mut claimed) = (pending.open(), Vec::new());
        memory::room(claimed.try_reserve_exact(open.len()))?;
        claimed.extend(open.iter().filter(|it| it.writer.stands()).cloned());
        pending.done.pop_if(|(last, _)| *last == writer);
        pending.done.push((writer, pending.versions.len()));
        Ok(claimed)
    })
}

/// The firing that is queued to number the rows.
#[inline]
pub fn awaited() -> Option<Firing> {
    let (firing, writer) = PENDING.with_borrow(|pending| pending.awaited)?;
    writer.stands().then_some(firing)
}

pub fn set_awaited(firing: Option<Firing>) {
    let awaited = firing.map(|firing| (firing, Writer::current()));
    PENDING.with_borrow_mut(|pending| pending.awaited = awaited);
}

/// Forgets all versions, once no rollback to a savepoint can bring them back.
pub fn clear() {
    if PENDING.with_borrow(|pending| !pending.versions.is_empty()) {
        PENDING.take();
    }
}

impl Pending {
    fn open(&mut self) -> &[Version] {
        while self.done.pop_if(|(writer, _)| !writer.stands()).is_some() {}
        &self.versions[self.done.last().map_or(0, |&(_, done)| done)..]
    }
}
