//! What the targets share: turning a few bytes into a series' calendar and a date.

use serialno_core::{Change, Date, Definition, Reset};

/// A reset, the month in which the year starts, and a year, a month and a day.
pub type Bytes = (u8, u8, u16, u8, u8);

pub struct Calendar {
    pub reset: Reset,
    pub year_starts: u8,
    pub date: Date,
}

impl Calendar {
    /// None for a day that its month lacks.
    pub fn new((reset, year_starts, year, month, day): Bytes) -> Option<Self> {
        // Clamping makes the first and the last year common.
        let year = (i32::from(year) % 11_000).clamp(1000, 9999);
        Some(Self {
            reset: Reset::ALL[usize::from(reset) % Reset::ALL.len()],
            year_starts: year_starts % 12 + 1,
            date: Date::new(year, (month % 12 + 1).into(), (day % 31 + 1).into()).ok()?,
        })
    }

    /// The series that `define` makes of this calendar and `change`, unless it refuses.
    pub fn define(&self, name: &str, change: Change) -> Option<Definition> {
        let change = Change {
            reset: Some(self.reset.to_string()),
            year_starts: Some(self.year_starts.into()),
            ..change
        };
        Definition::new(name).ok()?.changed(&change).ok()
    }
}
