//! One spelling for each scope, where a scope column takes `acme` and `Acme` as one.
//!
//! The first spelling that gets a counter is kept in `serialno.spelling`, under a hash that the
//! others share. The row under the series' own name has its folding.

use foldhash::HashMap;
use pgrx::pg_sys::Oid;
use serialno_core::{Result, clean_scope, plan};

use crate::pg::lock::{Lock, LockMode, Space, Wait};
use crate::pg::relation::{Folding, own_table};
use crate::pg::table::{Keys, Table};
use crate::pg::versions::Writing;
use crate::pg::{catalog, spi};

const RECORD: &str = "INSERT INTO serialno.spelling VALUES ($1, $2) ON CONFLICT DO NOTHING";

/// The spellings that one scan or statement has met, for one series.
#[derive(Default)]
pub struct Spellings {
    by_key: HashMap<String, String>,
    unrecorded: Vec<String>,
}

impl Spellings {
    /// The spelling that counts for `scope`. Where none is recorded, it is the first one asked for.
    pub fn of(&mut self, series: &str, folding: Folding, scope: &str) -> &str {
        self.under(key_of(series, folding, scope), scope)
    }

    fn under(&mut self, key: String, scope: &str) -> &str {
        self.by_key.entry(key).or_insert_with_key(|key| {
            stored(key).unwrap_or_else(|| {
                self.unrecorded.push(key.clone());
                clean_scope(scope).to_owned()
            })
        })
    }

    /// As [`Spellings::of`], for a scope that is about to get a counter.
    pub fn recorded(&mut self, series: &str, folding: Folding, scope: &str) -> Result<&str> {
        let key = key_of(series, folding, scope);
        self.under(key.clone(), scope);
        self.record()?;
        Ok(&self.by_key[&key])
    }

    /// Has all spellings of `scope` count as this one, whatever is recorded.
    pub fn prefer(&mut self, series: &str, folding: Folding, scope: &str) {
        (self.by_key).insert(key_of(series, folding, scope), scope.to_owned());
    }

    /// Records the new spellings. Another transaction's, recorded first, takes the place of one.
    pub fn record(&mut self) -> Result<()> {
        let Some(table) = (!self.unrecorded.is_empty()).then(table).flatten() else {
            return Ok(());
        };
        self.unrecorded.sort_unstable();
        for key in std::mem::take(&mut self.unrecorded) {
            // Under REPEATABLE READ, an INSERT that met a rival's row would fail.
            let turn = Lock::new(Space::Spelling, &key, LockMode::Exclusive);
            turn.acquire(Wait::Yes);
            let rival = Writing::of(&Table::open(table, LockMode::Read), &key);
            rival.into_iter().for_each(Writing::wait);
            match stored(&key) {
                Some(scope) => drop(self.by_key.insert(key, scope)),
                None => spi::execute_as_owner(RECORD, &[&key, &self.by_key[&key]])?,
            }
            turn.release();
        }
        Ok(())
    }
}

/// How the calls of `series` take several spellings as one. That outlasts the attachment that brought
/// it: otherwise a second spelling would then count from the start.
pub fn folding(series: &str) -> Option<Folding> {
    stored(series).and_then(|name| Folding::named(&name))
}

pub fn set_folding(series: &str, new: Option<Folding>) -> Result<()> {
    let new = new.map(Folding::described);
    let name = new.as_ref().map(plan::Folding::as_str);
    if table().is_none() || stored(series).as_deref() == name {
        return Ok(());
    }
    spi::execute_as_owner("DELETE FROM serialno.spelling WHERE key = $1", &[&series])?;
    if let Some(name) = name {
        spi::execute_as_owner(RECORD, &[&series, &name])?;
    }
    catalog::announce_change()
}

/// What a call wants with a scope's counter. Only one that may create it records a spelling.
#[derive(Clone, Copy)]
pub enum Purpose {
    Take,
    Look,
}

/// The spelling that counts for the `scope` of a call.
pub fn spelt(series: &str, scope: &str, purpose: Purpose) -> Result<String> {
    spelt_by(folding(series), series, scope, purpose)
}

/// As [`spelt`], for a caller that has kept the series' [`folding`].
pub fn spelt_by(
    folding: Option<Folding>,
    series: &str,
    scope: &str,
    purpose: Purpose,
) -> Result<String> {
    let (mut spellings, scope) = (Spellings::default(), clean_scope(scope));
    let folding = folding.filter(|_| !scope.is_empty());
    Ok(String::from(match (folding, purpose) {
        (Some(folding), Purpose::Take) => spellings.recorded(series, folding, scope)?,
        (Some(folding), Purpose::Look) => spellings.of(series, folding, scope),
        (None, _) => scope,
    }))
}

/// The recorded spelling of `scope`.
pub fn find(series: &str, folding: Folding, scope: &str) -> Option<String> {
    stored(&key_of(series, folding, scope))
}

fn key_of(series: &str, folding: Folding, scope: &str) -> String {
    format!("{series}:{:016x}", folding.hash(clean_scope(scope)))
}

fn table() -> Option<Oid> {
    own_table(c"spelling")
}

fn stored(key: &str) -> Option<String> {
    let table = Table::open(table()?, LockMode::Read);
    table.newest(Keys::One(key), |row| row.get(2)).next()
}
