//! How a reader tells the number from the scope or prefix, where the lengths of both can vary.

use super::{Base, Field, Part};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Split {
    /// Only the number's length varies.
    Alone,
    /// The number has letters, and exactly its width.
    Lettered,
    /// The scope touches the number, and has exactly this many characters.
    FixedScope(usize),
    /// The scope touches the number, which `max` keeps to its width.
    FixedNumber,
    /// The run of digits that holds the number ends on the side of the scope or prefix, after
    /// `digits` that belong to other parts. `stop` follows, if the format says what does.
    Run { digits: usize, stop: Option<char> },
}

/// Where the parts of varying length stand in a format, and how they are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub number: usize,
    /// The scope or the prefix.
    pub free: Option<usize>,
    /// Whether nothing stands between the two that the number could not print.
    pub touching: bool,
    pub split: Split,
    /// The bytes of all other parts.
    pub fixed_len: usize,
}

impl Layout {
    pub(super) fn new(parts: &[Part]) -> Option<Self> {
        let (number, base) = parts.iter().enumerate().find_map(|(at, part)| match part {
            Part::Number { base, .. } => Some((at, *base)),
            _ => None,
        })?;
        let free = parts.iter().position(Part::is_free);
        let between = free.map_or(&[][..], |at| &parts[at.min(number) + 1..at.max(number)]);
        let touching = free.is_some() && !between.iter().any(|part| part.separates(base));
        let split = match free.map(|at| &parts[at]) {
            _ if base != Base::Decimal => Split::Lettered,
            None => Split::Alone,
            Some(Part::Scope { width: 0 }) if touching => Split::FixedNumber,
            Some(Part::Scope { width }) if touching => Split::FixedScope(*width),
            Some(_) => run(between, free < Some(number)),
        };
        Some(Self {
            number,
            free,
            touching,
            split,
            fixed_len: parts.iter().map(Part::fixed_len).sum(),
        })
    }

    /// Whether the scope or prefix comes before the number.
    #[inline]
    pub(crate) fn free_first(&self) -> bool {
        self.free.is_some_and(|at| at < self.number)
    }
}

fn run(between: &[Part], backwards: bool) -> Split {
    let mut printed: Vec<Option<char>> = Vec::new();
    for part in between {
        match part {
            Part::Text(text) => printed.extend(text.chars().map(Some)),
            Part::Date(Field::MonthName) => printed.push(None),
            part => printed.extend(vec![Some('0'); part.fixed_len()]),
        }
    }
    if backwards {
        printed.reverse();
    }
    let is_digit = |it: &&Option<char>| it.is_some_and(|it| it.is_ascii_digit());
    let digits = printed.iter().take_while(is_digit).count();
    let stop = printed.get(digits).copied().flatten();
    Split::Run { digits, stop }
}
