//! The day of an instant in a time zone, and of a date that is written as text.

use std::sync::LazyLock;

use super::calendar::{day_pattern, is_day, year};
use super::expr::{Expr, spell};
use crate::{At, fixed_offset};

/// What [`At::parse`] reads, as a POSIX regular expression for text without spaces around it.
pub static AT_PATTERN: LazyLock<String> = LazyLock::new(|| {
    let time = "([01][0-9]|2[0-3]):[0-5][0-9](:([0-5][0-9]|60)([.][0-9]*)?)?";
    let offset = "[ ]?([Zz]|[Uu][Tt][Cc]|[+-](0[0-9]|1[0-5])(:?[0-5][0-9]){0,2})";
    let day = day_pattern("-");
    format!("^{day}([Tt ]{time}({offset})?|[Tt ]?{offset})?$")
});

pub(super) enum Zone {
    /// Seconds east of UTC.
    Offset(i32),
    Named(String),
    /// A name or an offset, known only at run time.
    Any(Expr),
}

pub(super) fn now() -> Expr {
    spell("@now()", "UTC_TIMESTAMP()", [])
}

impl Zone {
    pub fn new(zone: &str) -> Self {
        fixed_offset(zone).map_or_else(|| Self::Named(zone.into()), Self::Offset)
    }

    /// The day of an instant. Null where MySQL lacks the zone.
    pub fn day_of(&self, instant: &Expr) -> Expr {
        let mysql = spell(
            "",
            "DATE($0 + INTERVAL $1 SECOND)",
            [instant, &self.offset(instant, &0.into())],
        );
        Expr::either(&self.postgres_day(instant), &mysql)
    }

    /// The day that is `seconds` after the start of `day` in UTC, or null beyond the calendar.
    fn day_after(&self, day: &Expr, seconds: &Expr) -> Expr {
        let start = "@timezone('+00:00', $0 OPERATOR(@+) @make_interval(secs => $1))";
        let postgres = self.postgres_day(&spell(start, "", [day, seconds]));
        let days = [day, &seconds.plus(self.offset(day, seconds))];
        let days = spell("", "(TO_DAYS($0) + FLOOR($1 / 86400e0))", days);
        // The first and the last day, as TO_DAYS counts them.
        let inside = Expr::either(&is_day(&postgres), &days.between(365_243, 3_652_424));
        Expr::case(
            [(inside, spell("$0", "FROM_DAYS($1)", [&postgres, &days]))],
            None,
        )
    }

    /// PostgreSQL counts an offset to the west, and without the colon takes `CET` for an
    /// abbreviation, which has no summer time.
    fn postgres_day(&self, instant: &Expr) -> Expr {
        let name = match self {
            Self::Offset(seconds) => {
                let (sign, minutes) = (if *seconds > 0 { '-' } else { '+' }, seconds.abs() / 60);
                Expr::from(&*format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60))
            }
            Self::Named(name) => Expr::from(&*format!(":{name}")),
            Self::Any(zone) => is_offset(zone).choose(
                spell("@translate($0, '+-', '-+')", "", [zone]),
                Expr::concat([":".into(), zone.clone()]),
            ),
        };
        spell("@timezone($0, $1)::@date", "", [&name, instant])
    }

    /// On MySQL, the zone's seconds east of UTC at `seconds` after the time `base`.
    fn offset(&self, base: &Expr, seconds: &Expr) -> Expr {
        // CONVERT_TZ silently converts nothing outside 1970 to 2037. Weekdays recur every 28 years,
        // and with them the changes of the clock.
        let years = "28 * (GREATEST(1999 - $2, 0) DIV 28 - GREATEST($2 - 2009, 0) DIV 28)";
        let like = format!("($0 + INTERVAL {years} YEAR + INTERVAL $1 SECOND)");
        let like = spell("", &like, [base, seconds, &year(base)]);
        let named = |name: &Expr| {
            spell(
                "",
                "TIMESTAMPDIFF(SECOND, $0, CONVERT_TZ($0, '+00:00', $1))",
                [&like, name],
            )
        };
        match self {
            Self::Offset(seconds) => (*seconds).into(),
            Self::Named(name) => named(&name.as_str().into()),
            Self::Any(zone) => Expr::case(
                [
                    (zone.is("UTC"), 0.into()),
                    (is_offset(zone), seconds_east(zone)),
                ],
                Some(named(zone)),
            ),
        }
    }
}

fn is_offset(zone: &Expr) -> Expr {
    zone.left(1).between("+", "-")
}

/// The value of an offset such as `+09`, `-0330` or `+09:00:15`.
fn seconds_east(offset: &Expr) -> Expr {
    let digits = Expr::concat([offset.without(":"), "0000".into()]);
    let unit = |skip: usize, seconds: i64| digits.mid(skip, 2).int().times(seconds);
    let sign = offset.left(1).is("-").choose(-1, 1);
    unit(1, 3600).plus(unit(3, 60)).plus(unit(5, 1)).times(sign)
}

/// A date or a timestamp that is written as text.
pub(super) struct Written(pub Expr);

impl Written {
    pub fn is_valid(&self) -> Expr {
        self.0.is_all(&AT_PATTERN, At::MAX_CHARS).holds()
    }

    pub fn day(&self) -> Expr {
        let part = |skip: usize, len: usize| self.0.mid(skip, len).int();
        let postgres = spell(
            "@make_date($0, $1, $2)",
            "",
            [&part(0, 4), &part(5, 2), &part(8, 2)],
        );
        spell("$0", "CAST($1 AS DATE)", [&postgres, &self.0.left(10)])
    }

    /// With no time of day it is only a date, whatever its offset.
    pub fn is_instant(&self) -> Expr {
        let time_and_offset = self.0.after(11).matches("^[0-9].*[-+ZzCc]");
        self.0.len().above(16).and_then(time_and_offset)
    }

    pub fn day_in(&self, zone: &Zone) -> Expr {
        let (text, rest) = (&self.0, self.0.after(16));
        let part = |skip: usize| text.mid(skip, 2).int();
        // A leap second belongs to the day that it ends.
        let second = spell("LEAST($0, 59)", "LEAST($0, 59)", [&part(17)]);
        let seconds = part(11).times(3600).plus(part(14).times(60));
        let seconds = seconds.plus(rest.left(1).is(":").choose(second, 0));
        let sign = rest.find("+").plus(rest.find("-"));
        let offset = sign
            .above(0)
            .choose(seconds_east(&rest.after(sign.minus(1))), 0);
        zone.day_after(&self.day(), &seconds.minus(offset))
    }
}

/// The year in UTC.
pub(super) fn this_year() -> Expr {
    let today = spell("@timezone('+00:00', $0)", "$0", [&now()]);
    year(&today)
}
