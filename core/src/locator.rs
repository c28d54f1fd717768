//! Which counter a stored number belongs to.

use std::ops::Deref;

use foldhash::HashMap;

use crate::{
    Date, Definition, Format, Parsed, Period, Reset, Settings, Stamp, clean_scope, same_scope,
};

/// What `char(n)` and old imports leave after a number.
pub(crate) const PADDING: [char; 4] = [' ', '\t', '\n', '\r'];

/// What a source's column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Text(&'a str),
    Integer(i64),
}

type Lookup<'a> = Box<dyn FnMut(&str) -> Option<Settings> + 'a>;
type Spell<'a> = Box<dyn FnMut(&str) -> Option<String> + 'a>;

/// Finds the counter of each row of a series' sources.
///
/// What the number itself shows comes before the row's other columns, since it is the text that
/// must not be printed again.
pub struct Locator<'a, S = &'a Definition> {
    series: S,
    near: u16,
    dates: HashMap<(Stamp, u8), Option<Date>>,
    lookup: Option<Lookup<'a>>,
    spell: Option<Spell<'a>>,
    /// The scope that was last looked up, and the series as it has configured it.
    looked_up: Option<String>,
    own: Option<Definition>,
    /// The last row's scope and period, which the next row most likely shares, and their key.
    scope: String,
    period: Option<Period>,
    key: String,
}

impl<'a, S: Deref<Target = Definition>> Locator<'a, S> {
    const MAX_DATES: usize = 50_000;

    /// A two-digit year is read as the one closest to `near`.
    pub fn new(series: S, near: u16) -> Self {
        Self {
            series,
            near,
            dates: HashMap::default(),
            lookup: None,
            spell: None,
            looked_up: None,
            own: None,
            scope: String::new(),
            period: None,
            key: String::new(),
        }
    }

    /// Reads each scope's rows under the settings that `lookup` gives for it, if the series is
    /// configurable. It is asked again whenever the scope differs from the last row's.
    pub fn with_settings(mut self, lookup: impl FnMut(&str) -> Option<Settings> + 'a) -> Self {
        self.lookup = (self.series.configurable).then(|| Box::new(lookup) as Lookup);
        self
    }

    /// Counts a number that shows another scope than its row's under the spelling that `spell` gives.
    pub fn with_spellings(mut self, spell: impl FnMut(&str) -> Option<String> + 'a) -> Self {
        self.spell = Some(Box::new(spell));
        self
    }

    /// The series as `scope` has configured it. Its time zone is the one that dates the row.
    #[inline]
    pub fn series_for(&mut self, scope: &str) -> &Definition {
        let scope = clean_scope(scope);
        if let Some(lookup) = &mut self.lookup
            && !(self.looked_up.as_ref()).is_some_and(|last| same_scope(last, scope))
        {
            self.own = lookup(scope).map(|settings| self.series.for_scope(&settings));
            scope.clone_into(self.looked_up.get_or_insert_default());
        }
        self.own.as_ref().unwrap_or(&self.series)
    }

    /// The key and number of a row, or None if the series would not print it.
    ///
    /// `scope` is empty where the source has no scope column or the row has null there.
    #[inline]
    pub fn locate(&mut self, value: Value, scope: &str, date: Option<Date>) -> Option<(&str, i64)> {
        let (key, number, _) = self.locate_stamped(value, scope, date)?;
        Some((key, number))
    }

    /// The key of the counter that would number a row. None if there can be none.
    pub fn key_for(&mut self, scope: &str, date: Option<Date>) -> Option<String> {
        let date = date.or((self.series.reset == Reset::Never).then_some(Date::ANY))?;
        self.series_for(scope).key(scope, date).ok()
    }

    /// As [`Locator::locate`], with what the number shows of its date.
    #[inline]
    pub fn locate_stamped(
        &mut self,
        value: Value,
        scope: &str,
        date: Option<Date>,
    ) -> Option<(&str, i64, Stamp)> {
        let mut digits = itoa::Buffer::new();
        let parsed = self
            .series_for(scope)
            .read_value(value, scope, &mut digits)?;
        let spelt = match (&mut self.spell, parsed.scope) {
            (Some(spell), Some(shown)) if !same_scope(shown, scope) => spell(shown),
            _ => None,
        };
        let scope = spelt.as_deref().or(parsed.scope).unwrap_or(scope);
        let (reset, year_starts) = (self.series.reset, self.series_for(scope).year_starts);
        let period = match parsed.stamp {
            Stamp::EMPTY if reset == Reset::Never => None,
            Stamp::EMPTY => reset.period(date?, year_starts),
            stamp => reset.period(self.date_of(stamp, year_starts)?, year_starts),
        };
        if self.key.is_empty() || self.period != period || !same_scope(&self.scope, scope) {
            scope.clone_into(&mut self.scope);
            self.period = period;
            if self.series.write_key(scope, period, &mut self.key).is_err() {
                self.key.clear();
                return None;
            }
        }
        Some((&self.key, parsed.number, parsed.stamp))
    }

    #[inline]
    fn date_of(&mut self, stamp: Stamp, year_starts: u8) -> Option<Date> {
        if self.dates.len() == Self::MAX_DATES {
            self.dates.clear();
        }
        let date = || stamp.date_for(self.series.reset, year_starts, self.near);
        *self.dates.entry((stamp, year_starts)).or_insert_with(date)
    }
}

impl Definition {
    /// The formats that an integer is read in. If none fits, it may be a bare number.
    pub(crate) fn integer_formats(&self) -> impl Iterator<Item = &Format> {
        let formatted = self.format.is_some() || !self.past_formats.is_empty();
        self.formats().filter(move |it| formatted && it.is_digits())
    }

    #[inline]
    fn read_value<'a>(
        &self,
        value: Value<'a>,
        scope: &str,
        digits: &'a mut itoa::Buffer,
    ) -> Option<Parsed<'a>> {
        match value {
            Value::Text(text) => {
                let read = |text| self.read_among(self.formats(), text, clean_scope(scope));
                read(text).or_else(|| read(text.trim_end_matches(PADDING)))
            }
            Value::Integer(number) => {
                let mut formats = self.integer_formats().peekable();
                let parsed = (formats.peek().is_some())
                    .then(|| self.read_among(formats, digits.format(number), ""));
                parsed.flatten().or_else(|| {
                    (self.column_format(true) == Format::bare()).then_some(Parsed {
                        number,
                        scope: None,
                        prefix: None,
                        stamp: Stamp::EMPTY,
                        exact: true,
                    })
                })
            }
        }
    }
}
