//! The numbers of rows that are being written. A gapless counter moves only once its row is stored.
//!
//! Before a row is written its counter is locked, and the row claims the next number or the one that
//! it brings. If the row is dropped, the claim lapses. Whoever draws from the counter meanwhile
//! first makes the claim good, so the two never get the same number.

use std::cell::RefCell;
use std::rc::Rc;

use serialno_core::plan::rule_of;
use serialno_core::{Counter, Definition, Key, Mode, Result, Rule};

use crate::modes::concurrent;
use crate::pg::row_trigger::RowLife;
use crate::store::{held, row};

#[derive(Clone)]
pub struct Claim {
    key: Rc<str>,
    row: RowLife,
    before: Counter,
    after: Counter,
}

thread_local! {
    /// In the order in which they were made. Each starts where the one before it on its key ends.
    static CLAIMS: RefCell<Vec<Claim>> = const { RefCell::new(Vec::new()) };
}

/// Claims the next number of `key`. None if its series is not gapless.
#[inline]
pub fn next(key: &Rc<str>, row: RowLife) -> Result<Option<Claim>> {
    make(key, row, |rule, key, before| {
        Ok(rule.take(key, Some(before), 1)?.counter())
    })
}

/// Claims the numbers up to one that the row brings. None if its series is not gapless.
#[inline]
pub fn up_to(key: &Rc<str>, row: RowLife, number: i64) -> Result<Option<Claim>> {
    make(key, row, |rule, _, before| {
        Ok(rule.pass(Some(before), number).unwrap_or(before))
    })
}

#[inline]
fn make(
    name: &Rc<str>,
    row: RowLife,
    step: impl Fn(Rule, Key, Counter) -> Result<Counter>,
) -> Result<Option<Claim>> {
    let key = Key::new(name)?;
    let (rule, mode, counter) = change(key, |series, counter| {
        (rule_of(series), series.map(|it| it.mode), *counter)
    })?;
    if mode != Some(Mode::Gapless) {
        return Ok(None);
    }
    CLAIMS.with_borrow_mut(|claims| {
        let mut before = counter;
        if !claims.is_empty() {
            claims.retain(|claim| claim.row.is_live());
            before = with_claims(claims, key, counter);
        }
        let claim = Claim {
            key: name.clone(),
            row,
            before,
            after: step(rule, key, before)?,
        };
        claims.push(claim.clone());
        Ok(Some(claim))
    })
}

/// Makes good the claims on `key`, before something else draws from it.
#[inline]
pub fn honour(key: Key) -> Result<()> {
    let stands = |claim: &Claim| *claim.key == *key.as_str() && claim.row.is_live();
    match CLAIMS.with_borrow(|claims| claims.iter().any(stands)) {
        true => make_good(key),
        false => Ok(()),
    }
}

#[cold]
fn make_good(key: Key) -> Result<()> {
    change(key, |_, counter| {
        *counter = CLAIMS.with_borrow(|claims| with_claims(claims, key, *counter));
    })
}

/// `counter` after those of `claims` that it has yet to pass. This needs no memory of which were
/// made good, which a rollback to a savepoint could undo.
#[inline]
fn with_claims(claims: &[Claim], key: Key, counter: Counter) -> Counter {
    let stands = |claim: &&Claim| *claim.key == *key.as_str() && claim.row.is_live();
    (claims.iter().filter(stands)).fold(counter, |counter, claim| match counter == claim.before {
        true => claim.after,
        false => counter,
    })
}

impl Claim {
    #[inline]
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The last number that it covers.
    #[inline]
    pub fn number(&self) -> i64 {
        self.after.current_no
    }

    /// Moves the counter, now that the row is stored. False if a draw may have got its number.
    #[inline]
    pub fn confirm(&self) -> Result<bool> {
        let key = Key::new(&self.key)?;
        let was_open = change(key, |series, counter| {
            let reached = CLAIMS.with_borrow_mut(|claims| match self.remove_from(claims) {
                Some(0) => *counter,
                earlier => with_claims(&claims[..earlier.unwrap_or(claims.len())], key, *counter),
            });
            let rule = rule_of(series);
            if reached == self.before {
                *counter = self.after;
            } else if !rule.cycle {
                *counter = rule.pass(Some(*counter), self.number()).unwrap_or(*counter);
            }
            reached == self.before
        })?;
        Ok(was_open || self.row.is_live())
    }

    #[inline]
    pub fn withdraw(&self) {
        CLAIMS.with_borrow_mut(|claims| self.remove_from(claims));
    }

    /// Returns how many came before it.
    #[inline]
    fn remove_from(&self, claims: &mut Vec<Self>) -> Option<usize> {
        let is_it = |it: &Self| it.row == self.row && Rc::ptr_eq(&it.key, &self.key);
        let index = claims.iter().position(is_it)?;
        take_out(claims, index);
        Some(index)
    }
}

/// `list.remove(index)`, without a call to copy nothing where it is the last, as it nearly always is.
#[inline]
pub fn take_out<T>(list: &mut Vec<T>, index: usize) -> T {
    match index + 1 == list.len() {
        true => list.swap_remove(index),
        false => list.remove(index),
    }
}

/// Locks the counter `key`, creating it if it is new, and lets `body` change it.
#[inline]
pub fn change<T>(
    key: Key,
    mut body: impl FnMut(Option<&Definition>, &mut Counter) -> T,
) -> Result<T> {
    match held::change(key, |series, counter| Ok(body(series, counter))) {
        Some(outcome) => outcome,
        None => change_row(key, body),
    }
}

fn change_row<T>(
    key: Key,
    mut body: impl FnMut(Option<&Definition>, &mut Counter) -> T,
) -> Result<T> {
    let updated = row::update(key, |found| {
        let rule = found.rule();
        let mut counter = match found.starting_point(key)? {
            Some(counter) => counter,
            None => rule.restart(
                key,
                Counter {
                    current_no: 0,
                    step: rule.step,
                },
            )?,
        };
        rule.following(key, Some(counter))?;
        if found.stocked_series().is_some() {
            concurrent::discard(key)?;
        }
        let outcome = body(found.series.as_deref(), &mut counter);
        Ok((
            Some(counter).filter(|&new| found.counter != Some(new)),
            outcome,
        ))
    })?;
    let (place, counter) = updated.held.expect("the row was locked or written");
    let is_gapless = (updated.series.as_ref()).is_none_or(|series| series.mode == Mode::Gapless);
    held::remember(key, place, counter, updated.series, is_gapless)?;
    Ok(updated.outcome)
}
