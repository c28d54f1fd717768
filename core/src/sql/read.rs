//! Finding the counter and the number of a stored value, as [`crate::Locator`] does.

use super::cut::Cut;
use super::expr::{Expr, spell};
use super::stamp::Stamp;
use super::{Series, calendar, clean, clock};
use crate::locator::PADDING;
use crate::{Date, Format, Key, Part, Reset};

/// A row of a source, as SQL.
#[derive(Clone, Copy, Debug)]
pub struct Stored<'a> {
    /// The number's column. It may be null.
    pub value: &'a str,
    /// Whether that is an integer column.
    pub integer: bool,
    /// The row's scope, which is none where it is null or empty.
    pub scope: &'a str,
    /// The row's date, if it has one.
    pub day: Option<&'a str>,
    /// A two-digit year is read as the one closest to this year. By default that is the present one.
    pub near: Option<&'a str>,
}

/// What a stored value is to a series, as SQL.
///
/// All but the first may be evaluated only under an `IF`, a `CASE` or a `WHERE` that tests it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Whether it is a number of the series. It is never null, and raises no error.
    pub is_ours: String,
    pub number: String,
    pub scope: String,
    pub key: String,
    /// The key under the row's scope, whichever the value shows.
    pub rows_key: String,
}

/// One way to read a value. The first whose `test` holds decides.
#[derive(Clone)]
struct Way {
    test: Expr,
    is_valid: Expr,
    number: Expr,
    scope: Expr,
    key: Expr,
    rows_key: Expr,
}

impl Series<'_> {
    pub fn read(&self, row: &Stored) -> Reading {
        let ways = self.ways(row, true);
        let first = |part: fn(&Way) -> &Expr| {
            let arms = ways.iter().map(|way| (way.test.clone(), part(way).clone()));
            match ways.iter().all(|way| part(way) == part(&ways[0])) {
                true => self.write(part(&ways[0])),
                false => self.write(&Expr::case(arms, None)),
            }
        };
        let arms = ways
            .iter()
            .map(|way| (way.test.clone(), way.is_valid.clone()));
        Reading {
            is_ours: self.write(&Expr::case(arms, None).holds()),
            number: first(|way| &way.number),
            scope: first(|way| &way.scope),
            key: first(|way| &way.key),
            rows_key: first(|way| &way.rows_key),
        }
    }

    /// The scope whose settings [`Series::read`] needs: the one that the value shows, or else the
    /// row's. It is never null, and raises no error.
    pub fn scope_of(&self, row: &Stored) -> String {
        let own = row_scope(row);
        let mut ways = self.ways(row, false);
        while ways.pop_if(|way| way.scope == own).is_some() {}
        let arms = ways.into_iter().map(|way| (way.test, way.scope));
        self.write(&Expr::case(arms, Some(own)))
    }

    fn ways(&self, row: &Stored, with_prefixes: bool) -> Vec<Way> {
        let (series, value) = (self.definition, Expr::given(row.value));
        let text = value.plain();
        if row.integer {
            let formats: Vec<&Format> = series.integer_formats().collect();
            let mut ways = self.ways_in(&formats, &text, &text.len(), row);
            if series.column_format(true) == Format::bare() {
                ways.push(self.way(value.is_given(), value.bigint(), None, Vec::new(), row));
            }
            return ways;
        }
        let formats = series
            .formats()
            .filter(|it| with_prefixes || !it.has_prefix());
        let formats: Vec<&Format> = formats.collect();
        // A text is tried with its padding first, which matters only if a format can end that way.
        let mut ways = match formats.iter().any(|it| can_end_in_padding(it)) {
            true => self.ways_in(&formats, &text, &text.len(), row),
            false => Vec::new(),
        };
        ways.extend(self.ways_in(&formats, &text, &unpadded_len(&text), row));
        ways
    }

    /// The newest format that prints the text, or else the newest that would with other padding.
    fn ways_in(&self, formats: &[&Format], text: &Expr, len: &Expr, row: &Stored) -> Vec<Way> {
        let (mut exact, mut loose) = (Vec::new(), Vec::new());
        for format in formats {
            let cut = Cut::new(format, text, len, &row_scope(row));
            let test = cut.matches(|prefix| self.knows_prefix(prefix));
            let way = self.way(test, cut.number(), cut.scope(), cut.dates(), row);
            if formats.len() > 1 {
                let test = way.test.and_then(cut.is_exact());
                exact.push(Way {
                    test,
                    ..way.clone()
                });
            }
            loose.push(way);
        }
        [exact, loose].concat()
    }

    fn way(
        &self,
        test: Expr,
        number: Expr,
        scope: Option<Expr>,
        pieces: Vec<(crate::Field, Expr)>,
        row: &Stored,
    ) -> Way {
        let (series, reset) = (self.definition, self.definition.reset);
        let scope = scope.unwrap_or_else(|| row_scope(row));
        let (is_dated, period) = match row.day.map(Expr::given) {
            _ if !pieces.is_empty() => {
                let near = &row
                    .near
                    .map_or_else(clock::this_year, |it| Expr::given(it).int());
                let stamp = Stamp {
                    pieces,
                    reset,
                    year_starts: &self.year_starts,
                    near,
                };
                (stamp.is_valid(), stamp.period())
            }
            Some(day) if reset != Reset::Never => (calendar::is_day(&day), self.period_of(&day)),
            _ => ((reset == Reset::Never).into(), None),
        };
        let period_chars = series
            .period(Date::ANY)
            .map_or(0, |it| it.to_string().len() + 1);
        let unscoped = series.name.chars().count() + period_chars;
        let room = Key::MAX_CHARS.saturating_sub(unscoped + 1);
        let has_key = [
            (unscoped <= Key::MAX_CHARS).into(),
            scope.len().at_most(room),
        ];
        Way {
            test,
            is_valid: Expr::all(has_key.into_iter().chain([is_dated])),
            number,
            rows_key: self.key_of(&row_scope(row), period.clone()),
            key: self.key_of(&scope, period),
            scope,
        }
    }
}

fn row_scope(row: &Stored) -> Expr {
    clean(&Expr::given(row.scope)).or_else("")
}

fn can_end_in_padding(format: &Format) -> bool {
    match format.parts().last() {
        Some(Part::Text(text)) => text.ends_with(PADDING),
        last => last.is_some_and(Part::is_free),
    }
}

fn unpadded_len(text: &Expr) -> Expr {
    let postgres = spell(
        "@rtrim($0, $1)",
        "",
        [text, &String::from_iter(PADDING).as_str().into()],
    );
    let spaced = PADDING[1..].iter().fold(text.clone(), |text, &it| {
        spell(
            "",
            "REPLACE($0, CHAR($1 USING utf8mb4), ' ')",
            [&text, &(it as usize).into()],
        )
    });
    Expr::either(&postgres, &spaced.without_end_spaces()).len()
}
