//! Whether two formats can print the same text for different numbers.
//!
//! A format is a row of cells, each of which accepts some bytes and gives them a meaning. Walking
//! two rows side by side finds every text that both print. Such a text is harmless when each of its
//! bytes means the same in both: it is then one number of one counter, which is issued only once.

use std::collections::HashSet;

use super::{Field, Format, Part};

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Decoration,
    Number,
    Scope,
    /// One digit of a date token, in a series where the date picks the counter.
    Date(Field, usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Times {
    Once,
    Maybe,
    Any,
}

#[derive(Clone, Copy)]
struct Cell {
    bytes: (u8, u8),
    times: Times,
    meaning: Meaning,
}

/// The texts that a format can print, and some more: dates and check digits are any digits.
pub(crate) struct Shape(Vec<Cell>);

impl Shape {
    /// `scope` is None for every scope, and `highest` bounds the number.
    pub(crate) fn new(format: &Format, scope: Option<&str>, highest: i64, resets: bool) -> Self {
        let cell = |bytes, times, meaning| Cell {
            bytes,
            times,
            meaning,
        };
        let digit = |times, meaning| cell((b'0', b'9'), times, meaning);
        let exactly = |meaning| move |byte| cell((byte, byte), Times::Once, meaning);
        let mut cells = Vec::new();
        for part in &format.parts {
            match (part, scope) {
                (Part::Text(text), _) => {
                    cells.extend(text.bytes().map(exactly(Meaning::Decoration)))
                }
                (Part::Luhn, _) => cells.push(digit(Times::Once, Meaning::Decoration)),
                (Part::Scope, Some(scope)) => {
                    cells.extend(scope.bytes().map(exactly(Meaning::Scope)))
                }
                (Part::Scope, None) => cells.push(cell((0, u8::MAX), Times::Any, Meaning::Scope)),
                (Part::Date(field), _) => {
                    cells.extend((0..field.width()).map(|place| match resets {
                        true => digit(Times::Once, Meaning::Date(*field, place)),
                        false => digit(Times::Once, Meaning::Decoration),
                    }))
                }
                (Part::Number { width }, _) => {
                    let longest = highest.max(1).ilog10() as usize + 1;
                    cells.extend((0..*width).map(|_| digit(Times::Once, Meaning::Number)));
                    cells.extend((*width..longest).map(|_| digit(Times::Maybe, Meaning::Number)));
                }
            }
        }
        Self(cells)
    }

    /// Whether some text fits both and means something else in each.
    pub(crate) fn collides_with(&self, other: &Self) -> bool {
        self.search(other, false)
    }

    /// Whether some text fits both.
    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.search(other, true)
    }

    fn search(&self, other: &Self, always_differs: bool) -> bool {
        let mut seen = HashSet::new();
        let mut todo = vec![(0, 0, always_differs)];
        while let Some(state @ (i, j, differs)) = todo.pop() {
            if !seen.insert(state) {
                continue;
            }
            let (ours, theirs) = (self.0.get(i), other.0.get(j));
            if ours.is_none() && theirs.is_none() && differs {
                return true;
            }
            if ours.is_some_and(|cell| cell.times != Times::Once) {
                todo.push((i + 1, j, differs));
            }
            if theirs.is_some_and(|cell| cell.times != Times::Once) {
                todo.push((i, j + 1, differs));
            }
            if let (Some(a), Some(b)) = (ours, theirs)
                && a.bytes.0.max(b.bytes.0) <= a.bytes.1.min(b.bytes.1)
            {
                let past = |cell: &Cell| usize::from(cell.times != Times::Any);
                todo.push((i + past(a), j + past(b), differs || a.meaning != b.meaning));
            }
        }
        false
    }
}
