//! From the date tokens in a stored number to its period, as [`crate::Stamp`] finds it.

use super::calendar::{self, Month, has_week, plainest};
use super::expr::Expr;
use crate::format::{Fields, MONTH_NAMES};
use crate::{Date, Field, Reset};

/// The date tokens of a text, which are known to be digits or a month's name.
pub(super) struct Stamp<'a> {
    pub pieces: Vec<(Field, Expr)>,
    pub reset: Reset,
    pub year_starts: &'a Expr,
    pub near: &'a Expr,
}

/// The number of the month whose name this is, or 0.
pub(super) fn month_named(name: &Expr) -> Expr {
    let names = format!(",{}", MONTH_NAMES.join(","));
    Expr::concat([",".into(), name.clone()])
        .place_in(&names)
        .plus(3)
        .over(4)
}

impl Stamp<'_> {
    /// Whether a document could show them.
    pub fn is_valid(&self) -> Expr {
        let in_range = self.pieces.iter().filter_map(|(field, piece)| {
            let text =
                |value: &u16| Expr::from(&*format!("{value:0width$}", width = field.width()));
            field
                .range()
                .map(|it| piece.between(text(it.start()), text(it.end())))
        });
        let tests = [self.months_agree(), self.days_agree(), self.week_exists()];
        (tests.into_iter()).fold(
            Expr::all(in_range.chain([self.tells_period()])),
            |before, test| before.and_then(test),
        )
    }

    /// An earlier format may not suit the month that a scope has chosen since.
    fn tells_period(&self) -> Expr {
        let unsuited = (1..=12).filter(|&month| !self.fields().tell(self.reset, month));
        Expr::all(unsuited.map(|month| self.year_starts.is(i64::from(month)).not()))
    }

    pub fn period(&self) -> Option<Expr> {
        calendar::period(self.reset, |field| {
            let is_same =
                |it: Field| plainest(it, self.year_starts) == plainest(field, self.year_starts);
            match (self.pieces.iter().find(|it| is_same(it.0)), self.day()) {
                (Some((_, piece)), _) => piece.clone(),
                (None, Some(day)) => calendar::shown(field, &day, self.year_starts),
                _ if field == Field::WeekYear => self.week_year().last_digits(4),
                _ => self.months().0.shown(field, self.year_starts),
            }
        })
    }

    fn fields(&self) -> Fields {
        self.pieces.iter().map(|it| it.0).collect()
    }

    fn piece(&self, field: Field) -> &Expr {
        let found = self.pieces.iter().find(|it| it.0 == field);
        &found.expect("a token of the format").1
    }

    fn value(&self, field: Field) -> Expr {
        let piece = self.piece(field);
        match field {
            Field::MonthName => month_named(piece),
            // The last fiscal year ends in 10000, which prints as 0000.
            Field::FiscalEnd => piece.int().plus(9999).modulo(10_000).plus(1),
            _ => piece.int(),
        }
    }

    /// The year that `field` shows. Two digits take their century from the first of `years` that
    /// has four, or else from the first that is there.
    fn year(&self, field: Field, years: &[Field]) -> Expr {
        if field.width() == 4 {
            return self.value(field);
        }
        let shown = || years.iter().copied().filter(|&it| self.fields().has(it));
        let near = match shown().find(|it| it.width() == 4).or(shown().next()) {
            Some(first) if first != field => self.year(first, years),
            _ => self.near.clone(),
        };
        let ahead = self.value(field).plus(10_050).minus(&near).modulo(100);
        near.plus(ahead).minus(50)
    }

    /// The first of the months that the year and the month or quarter leave, how many those are,
    /// and the tokens that say so.
    fn months(&self) -> (Month, i64, Vec<Field>) {
        let year = self.fields().first_of(&Field::YEARS);
        let shift = year.map_or(0.into(), |it| Month::shift(it, self.year_starts));
        let january = year.map_or(i64::from(Date::ANY.year()).into(), |it| {
            self.year(it, &Field::YEARS)
        });
        let start = january.times(12).plus(&shift);
        let within = (self.fields()).first_of(&[Field::Month, Field::MonthName, Field::Quarter]);
        let (month, count) = match within {
            Some(Field::Quarter) => (
                self.value(Field::Quarter)
                    .times(3)
                    .plus(self.year_starts.minus(3)),
                3,
            ),
            Some(month) => (self.value(month), 1),
            None => return (Month(start), 12, year.into_iter().collect()),
        };
        let first = start.plus(month.plus(Expr::from(23).minus(&shift)).modulo(12));
        (
            Month(first),
            count,
            year.into_iter().chain(within).collect(),
        )
    }

    /// Of its other tokens only the calendar year can change in those months, and only once.
    fn months_agree(&self) -> Expr {
        if self.fields().count_days_of_a_year() {
            return self.new_year().is_in_calendar();
        }
        let (first, count, used) = self.months();
        let others =
            || (self.pieces.iter()).filter(|it| !it.0.follows_days() && !used.contains(&it.0));
        let fits = |month: &Month| {
            let agree =
                others().map(|(field, piece)| piece.is(month.shown(*field, self.year_starts)));
            let inside = match used.first() {
                Some(Field::Year) => self.piece(Field::Year).at_least("1000"),
                Some(year) if Field::YEARS.contains(year) => month.is_in_calendar(),
                _ => true.into(),
            };
            Expr::all(agree.chain([inside]))
        };
        let is_fiscal = used
            .first()
            .is_some_and(|it| Field::YEARS[..4].contains(it));
        let last = is_fiscal.then(|| fits(&Month(first.0.plus(count - 1))));
        Expr::any([fits(&first)].into_iter().chain(last))
    }

    fn new_year(&self) -> Month {
        let field = self.fields().first_of(&Field::CALENDAR_YEARS);
        Month(
            self.year(field.expect("a calendar year"), &Field::YEARS)
                .times(12),
        )
    }

    /// The day, where it shows one of a month or of a year.
    fn day(&self) -> Option<Expr> {
        if self.fields().count_days_of_a_year() {
            return Some(self.new_year().day(&self.value(Field::DayOfYear)));
        }
        (self.fields().count_days_of_a_month())
            .then(|| self.months().0.day(&self.value(Field::Day)))
    }

    fn days_agree(&self) -> Expr {
        let (Some(day), fields) = (self.day(), self.fields()) else {
            return true.into();
        };
        let on = |field, day: &Expr| calendar::shown(field, day, self.year_starts);
        let by_year = fields.count_days_of_a_year();
        let (counted, exists) = if by_year {
            let (piece, eve) = (
                self.piece(Field::DayOfYear),
                Month(self.new_year().0.plus(11)),
            );
            let last = on(Field::DayOfYear, &eve.day(&31.into()));
            (
                Field::DayOfYear,
                piece.at_most("365").choose(true, last.is("366")),
            )
        } else {
            let piece = self.piece(Field::Day);
            (
                Field::Day,
                piece
                    .at_most("28")
                    .choose(true, piece.is(on(Field::Day, &day))),
            )
        };
        let is_open = |field: Field| {
            let is_only_year = fields.first_of(&Field::CALENDAR_YEARS) == Some(field);
            field != counted
                && (field.follows_days() && fields.tell_the_day() || by_year && !is_only_year)
        };
        let others = self.pieces.iter().filter(|it| is_open(it.0));
        exists.and_then(Expr::all(
            others.map(|(field, piece)| piece.is(on(*field, &day))),
        ))
    }

    fn week_year(&self) -> Expr {
        let field = self.fields().first_of(&Field::WEEK_YEARS);
        self.year(field.expect("the year of a week"), &Field::WEEK_YEARS)
    }

    fn week_exists(&self) -> Expr {
        if self.reset != Reset::Weekly || self.fields().tell_the_day() {
            return true.into();
        }
        let year = self.week_year();
        year.between(1000, 9999)
            .and_then(has_week(&year, self.piece(Field::Week)))
    }
}
