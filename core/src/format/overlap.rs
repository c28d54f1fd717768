//! Whether two formats can print the same text for different numbers.
//!
//! A format is a few rows of cells, each of which accepts some bytes and gives them a meaning.
//! Walking two rows side by side finds every text that both print. Such a text is harmless when each
//! of its bytes means the same in both: it is then one number of one counter, issued only once.

use std::collections::HashSet;

use super::{Base, Field, Format, Part};

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Decoration,
    Number(Base),
    Scope,
    /// One character of a date token, in a series where the date picks the counter.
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
    /// A bit for each byte that it accepts.
    bytes: [u128; 2],
    times: Times,
    meaning: Meaning,
}

type Row = Vec<Cell>;

impl Cell {
    fn of(bytes: impl IntoIterator<Item = u8>, meaning: Meaning) -> Self {
        let mut set = [0; 2];
        for byte in bytes {
            set[usize::from(byte / 128)] |= 1 << (byte % 128);
        }
        Self {
            bytes: set,
            times: Times::Once,
            meaning,
        }
    }

    fn times(self, times: Times) -> Self {
        Self { times, ..self }
    }

    fn anything(meaning: Meaning) -> Self {
        Self::of(0..=u8::MAX, meaning).times(Times::Any)
    }

    fn spelling(text: &str, meaning: Meaning) -> Row {
        text.bytes().map(|byte| Self::of([byte], meaning)).collect()
    }
}

/// The texts that a format can print, and some more: dates and check digits are any digits.
pub(crate) struct Shape(Vec<Row>);

impl Shape {
    /// `scope` is None for every scope, and `highest` bounds the number. `{prefix}` is any prefix.
    pub(crate) fn new(format: &Format, scope: Option<&str>, highest: i64, resets: bool) -> Self {
        let mut rows = vec![Row::new()];
        for part in &format.parts {
            let token = |meaning| Cell::of(part.alphabet().unwrap_or_default().bytes(), meaning);
            let endings = match part {
                Part::Text(text) => vec![Cell::spelling(text, Meaning::Decoration)],
                Part::Check(check) => vec![vec![token(Meaning::Decoration); check.width()]],
                Part::Prefix => prefixes(&format.barred_endings()),
                Part::Scope { width } => scopes(scope, *width, format.scope_limit().is_some()),
                Part::Date(field) => {
                    let cell = |place| match resets {
                        true => token(Meaning::Date(*field, place)),
                        false => token(Meaning::Decoration),
                    };
                    vec![(0..field.width()).map(cell).collect()]
                }
                Part::Number { width, base } => {
                    let digit = token(Meaning::Number(*base));
                    let mut row = vec![digit; *width];
                    if *base == Base::Decimal {
                        row.resize(base.digits(highest).max(*width), digit.times(Times::Maybe));
                    }
                    vec![row]
                }
            };
            let continued = |row: Row| endings.iter().map(move |it| [&row[..], it].concat());
            rows = rows.into_iter().flat_map(continued).collect();
        }
        Self(rows)
    }

    /// Whether some text fits both and means something else in each.
    pub(crate) fn collides_with(&self, other: &Self) -> bool {
        self.any_pair(other, false)
    }

    /// Whether some text fits both.
    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.any_pair(other, true)
    }

    fn any_pair(&self, other: &Self, always_differs: bool) -> bool {
        let found = |ours: &Row| other.0.iter().any(|it| search(ours, it, always_differs));
        self.0.iter().any(found)
    }
}

fn prefixes(barred: &str) -> Vec<Row> {
    let allowed = (0..=u8::MAX).filter(|byte| !barred.as_bytes().contains(byte));
    let last = Cell::of(allowed, Meaning::Decoration);
    vec![vec![], vec![Cell::anything(Meaning::Decoration), last]]
}

/// A row for each count of zeros that can pad the scope.
fn scopes(scope: Option<&str>, width: usize, limited: bool) -> Vec<Row> {
    let zeros = |count| vec![Cell::of([b'0'], Meaning::Decoration); count];
    if let Some(scope) = scope {
        let padding = zeros(width.saturating_sub(scope.chars().count()));
        return vec![[padding, Cell::spelling(scope, Meaning::Scope)].concat()];
    }
    let continues = 0x80..0xC0;
    let padded = |count: usize| {
        let mut row = zeros(count);
        for place in count..width {
            let starts = |byte: &u8| !continues.contains(byte) && (place > count || *byte != b'0');
            row.push(Cell::of((0..=u8::MAX).filter(starts), Meaning::Scope));
            row.push(Cell::of(continues.clone(), Meaning::Scope).times(Times::Any));
        }
        if count == 0 && !limited {
            row.push(Cell::anything(Meaning::Scope));
        }
        row
    };
    (0..=width).map(padded).collect()
}

fn search(ours: &[Cell], theirs: &[Cell], always_differs: bool) -> bool {
    let mut seen = HashSet::new();
    let mut todo = vec![(0, 0, always_differs)];
    while let Some(state @ (i, j, differs)) = todo.pop() {
        if !seen.insert(state) {
            continue;
        }
        let (ours, theirs) = (ours.get(i), theirs.get(j));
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
            && (a.bytes[0] & b.bytes[0]) | (a.bytes[1] & b.bytes[1]) != 0
        {
            let past = |cell: &Cell| usize::from(cell.times != Times::Any);
            todo.push((i + past(a), j + past(b), differs || a.meaning != b.meaning));
        }
    }
    false
}
