//! From a series, a scope and a date to a counter's key and a formatted number.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serialno_core::{At, Count, Date, Definition, Error, Key, Printer, Result, Run, same_scope};

use super::counter;
use super::standing::standing;
use crate::pg::any::{Any, Returned};
use crate::pg::catalog;
use crate::pg::relation::Folding;
use crate::pg::site::Site;
use crate::pg::time::Moment;
use crate::store::cache::Cached;
use crate::store::settings::Configured;
use crate::store::sources::spelling::{self, Purpose};
use crate::store::{series, year_lock};

/// Takes and prints numbers. What it works out for one document serves the next of the same scope
/// and date.
#[derive(Default)]
pub struct Numberer {
    series: Cached<Rc<Definition>>,
    /// Used only where the series is configurable.
    configured: Configured,
    year_can_vary: bool,
    /// None until a call has asked.
    folding: Option<Option<Folding>>,
    scope: String,
    /// None until `key` and `printer` are those of `series`, `scope` and this date.
    date: Option<Date>,
    key: String,
    printer: Printer,
    text: String,
}

impl Numberer {
    /// Turns to the series `name`, at its newest version.
    #[inline]
    pub fn series(&mut self, name: &str) -> Result<&Definition> {
        if self.series.fresh().is_none_or(|series| series.name != name) {
            (self.date, self.folding) = (None, None);
            self.series = Cached::load(|| series::require(name))?;
            self.configured = Configured::default();
            self.year_can_vary = self.definition().year_can_vary();
        }
        Ok(self.definition())
    }

    #[inline]
    pub fn definition(&self) -> &Definition {
        self.series.last().expect("a series was chosen")
    }

    #[inline]
    fn folding(&mut self) -> Option<Folding> {
        let name = &self.series.last().expect("a series was chosen").name;
        *(self.folding).get_or_insert_with(|| spelling::folding(name))
    }

    /// Turns to the counter of `scope` at `moment`, in order to take from it.
    #[inline]
    pub fn counter(&mut self, scope: &str, moment: Moment) -> Result<Key<'_>> {
        if self.year_can_vary {
            year_lock::share(self.definition(), scope)?;
        }
        self.look_at(scope, moment)
    }

    /// As [`Numberer::counter`], but it waits for nobody, and no number may be taken.
    #[inline]
    pub fn look_at(&mut self, scope: &str, moment: Moment) -> Result<Key<'_>> {
        let series = self.series.last().expect("a series was chosen");
        if series.configurable && self.configured.turn(series, scope)? {
            self.date = None;
        }
        let series = self.configured.series().unwrap_or(series);
        let date = moment.date_in(&series.time_zone).map_err(naming(series))?;
        if self.date != Some(date) || !same_scope(&self.scope, scope) {
            self.date = None;
            series.check_scope(scope)?;
            series.write_key(scope, series.period(date), &mut self.key)?;
            series.rebind(scope, date, &mut self.printer);
            scope.clone_into(&mut self.scope);
            self.date = Some(date);
        }
        Key::new(&self.key)
    }

    /// The next `n` numbers of that counter.
    #[inline(always)]
    pub fn take(&mut self, n: Count) -> Result<Run> {
        let run = counter::take(Key::new(&self.key)?, n)?;
        self.follow_changes()?;
        Ok(run)
    }

    /// Call this between waiting for a counter and printing its number.
    #[inline]
    pub fn follow_changes(&mut self) -> Result<()> {
        let reconfigured = self.definition().configurable && {
            catalog::refresh();
            !self.configured.is_fresh()
        };
        match reconfigured || self.series.fresh().is_none() {
            true => self.follow_redefinition(),
            false => Ok(()),
        }
    }

    /// A redefinition checks only the numbers that are taken before it, so a number that waited for
    /// one is printed in the new format. Likewise, it gets the prefix that it waited for.
    #[cold]
    fn follow_redefinition(&mut self) -> Result<()> {
        let (name, key) = (self.definition().name.clone(), self.key.clone());
        let (scope, date) = self.document();
        let scope = scope.to_owned();
        self.series(&name)?;
        self.expect_key(&key, &scope, date)
    }

    /// Turns to the counter of `scope` on `date`, which was `key` when a number was taken for it.
    pub fn expect_key(&mut self, key: &str, scope: &str, date: Date) -> Result<()> {
        if self.counter(scope, Moment::Day(date))?.as_str() == key {
            return Ok(());
        }
        let name = &self.definition().name;
        Err(Error::invalid(
            format!("the periods of series \"{name}\" changed while \"{key}\" was being taken"),
            "Try again.",
        ))
    }

    /// The scope and the date that it last turned to.
    pub fn document(&self) -> (&str, Date) {
        (&self.scope, self.date.expect("a counter was chosen"))
    }

    #[inline]
    pub fn print(&mut self, number: i64) -> Result<&str> {
        if number < 0 && self.definition().format.is_some() {
            return Err(Error::invalid(
                format!(
                    "counter \"{}\" is at {number}, and a format prints no negative number",
                    self.key
                ),
                "Move it to 0 or above with serialno.advance.",
            ));
        }
        self.printer.write(number, &mut self.text);
        Ok(&self.text)
    }
}

/// What the SQL functions keep between calls.
#[derive(Default)]
struct Scratch {
    numberer: Numberer,
    buffer: String,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

/// Runs `body` on the counter of `scope` at the moment that `when` reads.
#[inline]
fn with_counter<T>(
    name: &str,
    scope: Option<Any>,
    when: impl FnOnce(&mut String) -> Result<Moment>,
    purpose: Purpose,
    body: impl FnOnce(&mut Numberer) -> Result<T>,
) -> Result<T> {
    // It is taken out for the call, as a source's view or a trigger may call back in.
    let mut scratch = SCRATCH.take().unwrap_or_default();
    let Scratch { numberer, buffer } = &mut *scratch;
    let series = numberer.series(name)?;
    let moment = when(buffer).map_err(naming(series))?;
    let mut scope = scope.map_or(Ok(""), |scope| read_scope(name, scope, buffer))?;
    let spelt;
    if !scope.is_empty() && numberer.folding().is_some() {
        spelt = spelling::spelt_by(
            numberer.folding(),
            &numberer.definition().name,
            scope,
            purpose,
        )?;
        scope = &spelt;
    }
    match purpose {
        Purpose::Take => numberer.counter(scope, moment)?,
        Purpose::Look => numberer.look_at(scope, moment)?,
    };
    let result = body(numberer);
    SCRATCH.set(Some(scratch));
    result
}

pub fn next_number(name: &str, scope: Option<Any>, at: Option<Any>) -> Result<Returned> {
    with_counter(
        name,
        scope,
        |buffer| read_at(at, buffer),
        Purpose::Take,
        |numberer| {
            let number = numberer.take(Count::ONE)?.first();
            numberer.print(number).map(Returned::text)
        },
    )
}

pub fn key(name: &str, scope: Option<Any>, at: Option<Any>) -> Result<Returned> {
    with_counter(
        name,
        scope,
        |buffer| read_at(at, buffer),
        Purpose::Look,
        |numberer| Ok(Returned::text(&numberer.key)),
    )
}

/// What [`next_number`] would give now.
pub fn preview(name: &str, scope: Option<Any>, at: Option<Any>) -> Result<Returned> {
    catalog::refresh();
    let when = |buffer: &mut String| read_at(at, buffer);
    with_counter(name, scope, when, Purpose::Look, |numberer| {
        let (series, key) = (numberer.definition(), Key::new(&numberer.key)?);
        let standing = standing(series, key)?;
        let number = (series.rule().following(key, standing)?).take(key, standing, 1)?;
        numberer.print(number.first()).map(Returned::text)
    })
}

/// The key of a call whose arguments are constants.
pub type ConstantKey = RefCell<Cached<String>>;

#[inline]
pub fn next_serial(mut site: Site<ConstantKey>) -> Result<i64> {
    if let Some(key) = site.kept.borrow().fresh() {
        return Ok(counter::take(Key::new(key)?, Count::ONE)?.first());
    }
    let (module, ym) = (site.argument("module")?, site.argument("ym")?);
    // A recorded spelling can be rolled back.
    if site.is_constant() && !folds(Definition::NEXT_SERIAL)? {
        let key = Cached::load(|| with_serial(module, ym, |key| Ok(key.as_str().to_owned())))?;
        if let Ok(mut kept) = site.kept.try_borrow_mut() {
            *kept = key;
        }
    }
    with_serial(
        module,
        ym,
        |key| Ok(counter::take(key, Count::ONE)?.first()),
    )
}

fn folds(name: &str) -> Result<bool> {
    let mut scratch = SCRATCH.take().unwrap_or_default();
    scratch.numberer.series(name)?;
    let folds = scratch.numberer.folding().is_some();
    SCRATCH.set(Some(scratch));
    Ok(folds)
}

pub fn next_serials(module: Any, ym: Any, n: i64) -> Result<Run> {
    with_serial(module, ym, |key| counter::take(key, Count::new(key, n)?))
}

#[inline]
fn with_serial<T>(module: Any, ym: Any, body: impl FnOnce(Key) -> Result<T>) -> Result<T> {
    with_counter(
        Definition::NEXT_SERIAL,
        Some(module),
        |buffer| read_ym(ym, buffer),
        Purpose::Take,
        |numberer| body(Key::new(&numberer.key)?),
    )
}

#[inline]
fn read_at(at: Option<Any>, buffer: &mut String) -> Result<Moment> {
    let Some(at) = at else {
        return Ok(Moment::now());
    };
    match at.moment() {
        Some(moment) => Ok(moment),
        None => At::parse(at.text(buffer).unwrap_or_default()).map(Moment::from),
    }
}

#[inline]
fn read_ym(ym: Any, buffer: &mut String) -> Result<Moment> {
    match (ym.integer(), ym.moment()) {
        (Some(ym), _) => Date::from_ym(ym).map(Moment::Day),
        (_, Some(moment)) => Ok(moment),
        _ => At::parse_ym(ym.text(buffer).unwrap_or_default()).map(Moment::from),
    }
}

/// Adds the series to an error that does not name it.
pub fn naming(series: &Definition) -> impl FnOnce(Error) -> Error {
    |error| Error {
        message: format!("series \"{}\": {}", series.name, error.message),
        ..error
    }
}

/// A scope of the series `name`, as text.
#[inline]
pub fn read_scope<'a>(name: &str, scope: Any<'a>, buffer: &'a mut String) -> Result<&'a str> {
    scope.text(buffer).ok_or_else(|| {
        Error::invalid(
            format!("series \"{name}\": a scope is text, a number, a uuid or an enum"),
            "A date comes after the scope, which is '' for none. Cast any other type to text.",
        )
    })
}
