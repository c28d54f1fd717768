//! Date tokens and periods.

use super::expr::{Expr, spell};
use crate::format::MONTH_NAMES;
use crate::{Field, Reset};

const YEAR: &str = "[1-9][0-9]{3}";
const MONTH: &str = "(0[1-9]|1[0-2])";

/// A pattern for the days of the years 1000 to 9999, with `dash` between year, month and day.
pub(super) fn day_pattern(dash: &str) -> String {
    let leap = "([1-9][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)";
    format!(
        "({YEAR}{dash}({MONTH}{dash}(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2]){dash}(29|30)\
         |(0[13578]|1[02]){dash}31)|{leap}{dash}02{dash}29)"
    )
}

/// MySQL's own is unsigned, so that a difference could fail.
pub(super) fn year(day: &Expr) -> Expr {
    spell("@date_part('year', $0::timestamp)", "YEAR($0)", [day]).int()
}

/// A month, counted from January of the year 0.
#[derive(Clone)]
pub(super) struct Month(pub Expr);

impl Month {
    pub fn of(day: &Expr) -> Self {
        let month = spell(
            "@date_part('month', $0::timestamp)::integer",
            "MONTH($0)",
            [day],
        );
        Self(year(day).times(12).plus(month).minus(1))
    }

    /// The months by which a year of this token starts after January of the year that it shows.
    pub fn shift(field: Field, year_starts: &Expr) -> Expr {
        match field {
            Field::Quarter | Field::FiscalYear | Field::FiscalYear2 => year_starts.minus(1),
            Field::FiscalEnd | Field::FiscalEnd2 => {
                Expr::from(0).minus(Expr::from(13).minus(year_starts).modulo(12))
            }
            _ => 0.into(),
        }
    }

    /// What a token that is the same all month prints.
    pub fn shown(&self, field: Field, year_starts: &Expr) -> Expr {
        let months = self.0.minus(Self::shift(field, year_starts));
        match field {
            Field::Month => months.modulo(12).plus(1).last_digits(2),
            Field::MonthName => {
                Expr::from(&*MONTH_NAMES.concat()).mid(months.modulo(12).times(3), 3)
            }
            Field::Quarter => months.modulo(12).over(3).plus(1).spelt(),
            _ => months.over(12).last_digits(field.width()),
        }
    }

    pub fn is_in_calendar(&self) -> Expr {
        self.0.between(1000 * 12, 9999 * 12 + 11)
    }

    /// Its day `n`, which may run on into later months.
    pub fn day(&self, n: &Expr) -> Expr {
        spell(
            "(@make_date($0, $1 OPERATOR(@+) 1, 1) OPERATOR(@+) $2)",
            "(MAKEDATE($0, 1) + INTERVAL $1 MONTH + INTERVAL $2 DAY)",
            [&self.0.over(12), &self.0.modulo(12), &n.minus(1)],
        )
    }
}

/// The token that prints the same as `field` where the fiscal year is the calendar year.
pub(super) fn plainest(field: Field, year_starts: &Expr) -> Field {
    match (field, year_starts.known) {
        (Field::FiscalYear | Field::FiscalEnd, Some(1)) => Field::Year,
        (Field::FiscalYear2 | Field::FiscalEnd2, Some(1)) => Field::Year2,
        _ => field,
    }
}

/// What `field` prints on `day`.
pub(super) fn shown(field: Field, day: &Expr, year_starts: &Expr) -> Expr {
    let (postgres, mysql) = match plainest(field, year_starts) {
        Field::Year => ("YYYY", "%Y"),
        Field::Year2 => ("YY", "%y"),
        Field::Month => ("MM", "%m"),
        Field::Day => ("DD", "%d"),
        Field::DayOfYear => ("DDD", "%j"),
        Field::Week => ("IW", "%v"),
        Field::WeekYear => ("IYYY", "%x"),
        Field::WeekYear2 => return shown(Field::WeekYear, day, year_starts).right(2),
        field => return Month::of(day).shown(field, year_starts),
    };
    // As a date, PostgreSQL would pass it through the connection's time zone.
    let postgres = format!("@to_char($0::timestamp, '{postgres}')");
    spell(&postgres, &format!("DATE_FORMAT($0, '{mysql}')"), [day])
}

/// A period as keys spell it, given what each token would print in it.
pub(super) fn period(reset: Reset, shown: impl Fn(Field) -> Expr) -> Option<Expr> {
    Some(Expr::concat(match reset {
        Reset::Never => return None,
        Reset::Yearly => vec![shown(Field::FiscalYear)],
        Reset::Quarterly => vec![shown(Field::FiscalYear), "Q".into(), shown(Field::Quarter)],
        Reset::Monthly => vec![shown(Field::Year), shown(Field::Month)],
        Reset::Weekly => vec![shown(Field::WeekYear), "W".into(), shown(Field::Week)],
        Reset::Daily => vec![shown(Field::Year), shown(Field::Month), shown(Field::Day)],
    }))
}

/// Whether a year from 1000 to 9999 has this week, which is two digits from 01 to 53.
pub(super) fn has_week(year: &Expr, week: &Expr) -> Expr {
    let in_last_week = Month(year.times(12).plus(11)).day(&28.into());
    let last = shown(Field::Week, &in_last_week, &1.into());
    week.at_most("52").choose(true, last.is("53"))
}

/// Whether a key ends in a period of `reset`.
pub(super) fn ends_in_period(reset: Reset, key: &Expr) -> Expr {
    let (len, pattern) = match reset {
        Reset::Never => return true.into(),
        Reset::Yearly => (4, format!("(0999|{YEAR})")),
        Reset::Quarterly => (6, format!("(0999|{YEAR})Q[1-4]")),
        Reset::Monthly => (6, format!("{YEAR}{MONTH}")),
        Reset::Weekly => (7, format!("{YEAR}W(0[1-9]|[1-4][0-9]|5[0-3])")),
        Reset::Daily => (8, day_pattern("")),
    };
    // The pattern needs every character, which leaves no room for a line break.
    let end = key.plain().without_end_spaces().right(len + 1);
    let exists = match reset {
        Reset::Weekly => has_week(&end.mid(1, 4).int(), &end.right(2)),
        _ => true.into(),
    };
    end.matches(&format!("^:{pattern}$"))
        .and_then(exists)
        .holds()
}

/// Whether a date is one that a document can have.
pub(super) fn is_day(day: &Expr) -> Expr {
    let postgres = day.between(
        spell("'1000-01-01'::@date", "", []),
        spell("'9999-12-31'::@date", "", []),
    );
    let mysql = "(YEAR($1) >= 1000 AND MONTH($1) * DAYOFMONTH($1) > 0)";
    spell("$0", mysql, [&postgres, day]).holds()
}
