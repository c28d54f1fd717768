//! Going through one counter's numbers in order, and reporting what is wrong with them.

use super::eras::Eras;
use super::tally::{Holder, Tally};
use super::{Finding, Problem};
use crate::{Counter, Date, Definition, Mode};

/// How far the numbers of one counter have been reported. It carries over from pass to pass.
#[derive(Default)]
pub struct Progress {
    previous: Option<i64>,
    latest_day: Option<Date>,
    ahead: Option<Stretch>,
    out_of_order: Option<Stretch>,
}

#[derive(Clone, Copy)]
struct Stretch {
    first: i64,
    last: i64,
    count: u64,
}

pub struct Walk<'a> {
    pub series: &'a Definition,
    pub key: &'a str,
    pub counter: Option<Counter>,
    pub tally: &'a Tally,
    pub eras: &'a Eras,
    pub progress: &'a mut Progress,
    pub report: &'a mut dyn FnMut(Finding),
}

impl Stretch {
    fn extend(stretch: &mut Option<Self>, last: i64) {
        let (first, count) = stretch.map_or((last, 1), |it| (it.first, it.count + 1));
        *stretch = Some(Self { first, last, count });
    }
}

impl Walk<'_> {
    pub fn numbers(&mut self) {
        self.tally.each_number(|number, holders| {
            self.check_order(number, holders);
            if self.counter.is_some_and(|it| number > it.current_no) {
                Stretch::extend(&mut self.progress.ahead, number);
            } else {
                self.missing_up_to(i128::from(number) - 1);
                self.progress.previous = Some(number);
            }
            if !matches!(holders, [(_, 1)]) {
                self.check_repeat(number, holders);
            }
        });
    }

    /// Reports what is known only once all of the counter's numbers have been seen.
    pub fn conclude(&mut self) {
        self.end_disorder();
        if let Some(counter) = self.counter {
            self.missing_up_to(counter.current_no.into());
        }
        if let Some(ahead) = std::mem::take(self.progress).ahead {
            self.report(Problem::Ahead, ahead, None);
        }
        if self.tally.unnumbered > 0 {
            (self.report)(Finding {
                key: self.key,
                problem: Problem::Unnumbered,
                numbers: None,
                count: self.tally.unnumbered,
                reason: None,
            });
        }
    }

    fn check_repeat(&mut self, number: i64, holders: &[(Holder, u64)]) {
        let originals = holders.iter().filter_map(|(it, n)| Some((it.era?, *n)));
        let count = self.eras.rows_that_meet(&mut originals.collect::<Vec<_>>());
        if count > 0 {
            let (first, last) = (number, number);
            self.report(Problem::Repeat, Stretch { first, last, count }, None);
        }
    }

    /// Where an earlier reset has left a number in several rows, one in order is enough.
    #[inline]
    fn check_order(&mut self, number: i64, holders: &[(Holder, u64)]) {
        let days = || holders.iter().filter_map(|(holder, _)| holder.day);
        if days().next().is_none() {
            return;
        }
        let latest = self.progress.latest_day;
        match days().filter(|&day| Some(day) >= latest).min() {
            None => Stretch::extend(&mut self.progress.out_of_order, number),
            day => {
                self.progress.latest_day = day;
                self.end_disorder();
            }
        }
    }

    fn end_disorder(&mut self) {
        if let Some(stretch) = self.progress.out_of_order.take() {
            self.report(Problem::OutOfOrder, stretch, None);
        }
    }

    /// Reports the numbers that the counter would issue after the previous one, up to `limit`.
    #[inline]
    fn missing_up_to(&mut self, limit: i128) {
        let step = i128::from(self.counter.map_or(self.series.step, |it| it.step));
        let mut next = match self.progress.previous {
            Some(previous) => i128::from(previous) + step,
            None => self.series.start.into(),
        };
        let limit = limit.min(self.series.rule().max.into());
        let voids = &self.tally.voids;
        while step > 0 && next <= limit {
            let void = voids.get(voids.partition_point(|void| i128::from(void.last) < next));
            let (end, reason) = match void {
                Some(void) if i128::from(void.first) <= next => {
                    (void.last.into(), Some(&*void.reason))
                }
                Some(void) => (i128::from(void.first) - 1, None),
                None => (limit, None),
            };
            let steps = (limit.min(end) - next) / step;
            let stretch = Stretch {
                first: next as i64,
                last: (next + steps * step) as i64,
                count: (steps as u64).saturating_add(1),
            };
            if reason.is_some() {
                self.report(Problem::Void, stretch, reason);
            } else if self.series.mode == Mode::Gapless {
                self.report(Problem::Gap, stretch, None);
            }
            next += (steps + 1) * step;
        }
    }

    fn report(&mut self, problem: Problem, stretch: Stretch, reason: Option<&str>) {
        (self.report)(Finding {
            key: self.key,
            problem,
            numbers: Some((stretch.first, stretch.last)),
            count: stretch.count,
            reason,
        });
    }
}
