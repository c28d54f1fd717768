//! A row between its BEFORE trigger and being stored, and what is owed for it then.

use std::cell::RefCell;
use std::rc::Rc;

use pgrx::pg_sys::Oid;
use serialno_core::plan::RowRefusal;
use serialno_core::{Date, Error, Key, Result, Source};

use super::days;
use super::pending::{self, Document, Origin};
use super::settings::refuse;
use crate::pg::row_trigger::{Address, RowLife, Tid};
use crate::store::records;
use crate::take::claims::{Claim, take_out};

pub struct Flight {
    pub row: RowLife,
    pub stem: Rc<str>,
    /// The attached table, and the table or partition that the row is bound for.
    pub root: Oid,
    pub table: Oid,
    pub is_update: bool,
    /// Whether another trigger may yet change the row.
    pub is_uncertain: bool,
    pub duty: Duty,
}

pub enum Duty {
    None,
    /// The row was given the next number. It has a day where the attachment is chronological.
    Issue(Claim, Rc<Source>, Option<Date>),
    /// The row brings its number.
    Follow(Claim, Option<Date>),
    Refuse(Box<Error>),
    NumberAtCommit(Rc<Document>, Origin),
}

thread_local! {
    static FLIGHTS: RefCell<Vec<Flight>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub fn start(flight: Flight) {
    FLIGHTS.with_borrow_mut(|flights| flights.push(flight));
}

/// Ends the flight that this row is on, because its insert has turned into an update or its update
/// into an insert elsewhere. Those of rows that were dropped end too.
#[inline]
pub fn divert(row: impl FnOnce() -> RowLife, stem: &str) -> Option<Flight> {
    if FLIGHTS.with_borrow(Vec::is_empty) {
        return None;
    }
    let row = row();
    let flight = FLIGHTS.with_borrow_mut(|flights| {
        flights.retain(|flight| flight.row.is_live());
        let index = (flights.iter()).position(|it| it.row == row && *it.stem == *stem)?;
        Some(take_out(flights, index))
    })?;
    if let Duty::Issue(claim, ..) | Duty::Follow(claim, _) = &flight.duty {
        claim.withdraw();
    }
    Some(flight)
}

/// Does what is owed for the row that has just been stored at `tid`. False if the AFTER trigger
/// must look at it too.
#[inline]
pub fn land(stem: &str, tid: Tid) -> Result<bool> {
    let flight = FLIGHTS.with_borrow_mut(|flights| {
        let is_it = |flight: &Flight| flight.row.is_of_this_statement() && *flight.stem == *stem;
        flights
            .iter()
            .rposition(is_it)
            .map(|index| take_out(flights, index))
    });
    let Some(flight) = flight else {
        return Ok(true);
    };
    match flight.duty {
        Duty::None => {}
        Duty::Issue(claim, source, day) => {
            if !claim.confirm()? {
                let number = &claim.number().to_string();
                return Err(refuse(&source, RowRefusal::Overtaken { number }));
            }
            if let Some(day) = day {
                days::keep_order(&source, Key::new(claim.key())?, day)?;
            }
        }
        Duty::Follow(claim, day) => {
            claim.confirm()?;
            if let Some(day) = day {
                records::raise_latest_day(Key::new(claim.key())?, day)?;
            }
        }
        Duty::Refuse(error) => return Err(*error),
        Duty::NumberAtCommit(document, origin) => {
            let table = flight.table;
            pending::note(Address { table, tid }, document, origin)?;
        }
    }
    Ok(!flight.is_uncertain)
}

/// Ends all flights, at the end of the transaction.
pub fn clear() {
    FLIGHTS.with_borrow_mut(Vec::clear);
}
