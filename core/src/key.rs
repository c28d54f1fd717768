//! A counter's name.

use std::fmt;

use crate::{Error, ErrorKind, Result};

/// A checked key: `series[:scope][:period]`, or any other text of up to 191 characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key<'a>(&'a str);

impl<'a> Key<'a> {
    /// The longest key, in characters: what MySQL can index in every row format.
    pub const MAX_CHARS: usize = 191;

    /// Trailing spaces are dropped, as MySQL ignores them when it compares keys.
    #[inline]
    pub fn new(text: &'a str) -> Result<Self> {
        let text = text.trim_end_matches(' ');
        if text.len() > Self::MAX_CHARS && text.chars().nth(Self::MAX_CHARS).is_some() {
            return Err(Self::too_long(text));
        }
        Ok(Self(text))
    }

    #[cold]
    pub fn too_long(text: &str) -> Error {
        let max = Self::MAX_CHARS;
        Error::new(
            ErrorKind::KeyTooLong,
            format!("key \"{text:.40}...\" is longer than {max} characters"),
            "Use a shorter key, such as an id in place of a name.",
        )
    }

    #[inline]
    pub fn as_str(self) -> &'a str {
        self.0
    }

    /// The name of the series that governs this key, if one is defined.
    pub fn series(self) -> &'a str {
        self.0.split_once(':').map_or(self.0, |(name, _)| name)
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trailing_spaces_are_ignored() {
        assert_eq!(Key::new(" a\t  ").unwrap().as_str(), " a\t");
        assert_eq!(Key::new("  ").unwrap().as_str(), "");
    }

    #[test]
    fn the_limit_counts_characters_not_bytes() {
        assert!(Key::new(&format!("{}   ", "号".repeat(191))).is_ok());
        let error = Key::new(&"号".repeat(192)).unwrap_err();
        assert_eq!(error.kind, ErrorKind::KeyTooLong);
    }

    #[test]
    fn the_series_is_the_text_before_the_first_colon() {
        assert_eq!(Key::new("invoice:a:2027").unwrap().series(), "invoice");
        assert_eq!(Key::new("invoice").unwrap().series(), "invoice");
    }
}
