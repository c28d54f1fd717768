//! The periods that numbers show, by which those of an earlier, more frequent reset are told apart.

use foldhash::HashMap;

use crate::{Date, Reset, Stamp};

/// A stretch of days in [`Eras`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Era(u32);

pub struct Eras {
    year_starts: u8,
    /// The first and last day of each. None stands for all time.
    days: Vec<Option<(Date, Date)>>,
    by_stamp: HashMap<Stamp, Era>,
    recent: (Stamp, Era),
}

impl Eras {
    const ALWAYS: Era = Era(0);
    /// Only the order of two-digit years rests on this.
    const NEAR: u16 = 2030;

    pub fn new(year_starts: u8) -> Self {
        Self {
            year_starts,
            days: vec![None],
            by_stamp: HashMap::default(),
            recent: (Stamp::EMPTY, Self::ALWAYS),
        }
    }

    #[inline]
    pub fn of(&mut self, stamp: Stamp) -> Era {
        if self.recent.0 != stamp {
            let era = *self.by_stamp.entry(stamp).or_insert_with(|| {
                self.days.push(period_shown(stamp, self.year_starts));
                Era(self.days.len() as u32 - 1)
            });
            self.recent = (stamp, era);
        }
        self.recent.1
    }

    /// How many of the rows, counted by era, share a day with another.
    pub fn rows_that_meet(&self, rows: &mut [(Era, u64)]) -> u64 {
        let days = |era: Era| self.days[era.0 as usize];
        if rows.iter().any(|&(era, _)| days(era).is_none()) {
            let all = rows.iter().map(|(_, count)| count).sum();
            return if all > 1 { all } else { 0 };
        }
        rows.sort_unstable_by_key(|&(era, _)| days(era));
        let mut groups: Vec<(Date, u64)> = Vec::new();
        for ((first, last), count) in rows.iter().filter_map(|it| Some((days(it.0)?, it.1))) {
            match groups.last_mut().filter(|(end, _)| first <= *end) {
                Some((end, total)) => (*end, *total) = (last.max(*end), *total + count),
                None => groups.push((last, count)),
            }
        }
        let totals = groups.into_iter().map(|(_, total)| total);
        totals.filter(|&total| total > 1).sum()
    }
}

/// The longest period whose every day prints `stamp`. No reset could have rested on one that does
/// not show its year.
fn period_shown(stamp: Stamp, year_starts: u8) -> Option<(Date, Date)> {
    let day = stamp.date(year_starts, Eras::NEAR)?;
    // The calendar repeats after 28 years.
    let [month, of_month] = [day.month(), day.day()].map(i32::from);
    let again = Date::checked(i32::from(day.year()) + 28, month, of_month);
    if again.is_some_and(|again| stamp.fits(again, year_starts)) {
        return None;
    }
    let periods = Reset::ALL.into_iter();
    let periods = periods.filter_map(|reset| reset.period(day, year_starts));
    periods
        .filter(|it| it.days(year_starts).all(|day| stamp.fits(day, year_starts)))
        .map(|it| it.days(year_starts).collect::<Vec<_>>())
        .max_by_key(Vec::len)
        .and_then(|days| Some((*days.first()?, *days.last()?)))
}
