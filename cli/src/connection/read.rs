//! Typed values from rows of text, and other shortcuts that are the same on every driver.

use super::Connection;
use crate::error::{Error, Result};

pub trait Row {
    /// None for a null.
    fn text(&self, index: usize) -> Option<&str>;

    fn position(&self, name: &str) -> Option<usize>;
}

/// A value as either server prints it.
pub trait FromText: Sized {
    fn from_text(text: Option<&str>) -> Option<Self>;
}

pub trait FromRow: Sized {
    fn from_row(row: &dyn Row) -> Result<Self>;
}

impl dyn Row + '_ {
    pub fn get<T: FromText>(&self, index: usize) -> Result<T> {
        read(self.text(index))
    }

    /// A column that the row lacks, as that of an earlier release may, is null.
    pub fn named<T: FromText>(&self, name: &str) -> Result<T> {
        read(self.position(name).and_then(|index| self.text(index)))
    }
}

fn read<T: FromText>(text: Option<&str>) -> Result<T> {
    T::from_text(text).ok_or_else(|| {
        Error::new(
            format!(
                "the server sent an unexpected {:.40}",
                text.unwrap_or("null")
            ),
            "Check that `serialno status` finds nothing pending.",
        )
    })
}

impl Connection {
    pub fn rows<T: FromRow>(&mut self, sql: impl AsRef<str>) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.stream(sql, |row| T::from_row(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }

    /// The first column of each row.
    pub fn column<T: FromText>(&mut self, sql: impl AsRef<str>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.stream(sql, |row| row.get(0).map(|value| values.push(value)))?;
        Ok(values)
    }

    /// The first column of the last row, which is null where there is none.
    pub fn value<T: FromText>(&mut self, sql: impl AsRef<str>) -> Result<T> {
        self.column(sql)?.pop().map_or_else(|| read(None), Ok)
    }

    /// Runs `begin` and `work`, and then commits, or rolls back if either failed.
    pub fn transaction<T>(
        &mut self,
        begin: &str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let result = self.run(begin).and_then(|_| work(self));
        let ended = self.run(if result.is_ok() { "COMMIT" } else { "ROLLBACK" });
        result.and_then(|value| ended.map(|_| value))
    }

    pub fn any(&mut self, from_where: impl AsRef<str>) -> Result<bool> {
        let query = format!("SELECT 1 FROM {} LIMIT 1", from_where.as_ref());
        Ok(self.value::<Option<i64>>(query)?.is_some())
    }
}

impl FromText for bool {
    fn from_text(text: Option<&str>) -> Option<Self> {
        Some(matches!(text?, "t" | "1"))
    }
}

impl<T: FromText> FromText for Option<T> {
    fn from_text(text: Option<&str>) -> Option<Self> {
        text.map_or(Some(None), |_| T::from_text(text).map(Some))
    }
}

macro_rules! parsed {
    ($($type:ty),+) => {$(
        impl FromText for $type {
            fn from_text(text: Option<&str>) -> Option<Self> {
                text?.parse().ok()
            }
        }
    )+};
}

parsed!(String, i32, i64, u64, usize);

macro_rules! tuples {
    ($(($($type:ident $index:tt),+))+) => {$(
        impl<$($type: FromText),+> FromRow for ($($type,)+) {
            fn from_row(row: &dyn Row) -> Result<Self> {
                Ok(($(row.get($index)?,)+))
            }
        }
    )+};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
}
