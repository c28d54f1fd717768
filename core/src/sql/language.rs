//! The two dialects of SQL, and how each quotes a name and a text.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Postgres,
    /// MySQL from 5.7, and MariaDB.
    MySql,
}

impl Language {
    /// `name` as a quoted identifier.
    pub fn name(self, name: &str) -> String {
        match self {
            Self::Postgres => format!("\"{}\"", name.replace('"', "\"\"")),
            Self::MySql => format!("`{}`", name.replace('`', "``")),
        }
    }

    /// An expression for `text`, in ASCII, that means the same under any setting.
    ///
    /// On PostgreSQL it is a literal with no `$`, so it can stand between dollar quotes. On MySQL it
    /// has no backslash, doubled quote or introducer, which servers report in another form.
    pub fn text(self, text: &str) -> String {
        let special = match self {
            Self::Postgres => "'\\$",
            Self::MySql => "'\\",
        };
        let is_plain = |it: char| matches!(it, ' '..='~') && !special.contains(it);
        if text.chars().all(is_plain) {
            return format!("'{text}'");
        }
        let mut sql = String::new();
        for it in text.chars() {
            let _ = match (self, u32::from(it)) {
                (Self::Postgres, _) if is_plain(it) => sql.write_char(it),
                (Self::Postgres, code @ ..0x1_0000) => write!(sql, "\\u{code:04x}"),
                (Self::Postgres, code) => write!(sql, "\\U{code:08x}"),
                (Self::MySql, _) => (it.encode_utf8(&mut [0; 4]).bytes())
                    .try_for_each(|byte| write!(sql, "{byte:02x}")),
            };
        }
        match self {
            Self::Postgres => format!("E'{sql}'"),
            Self::MySql => format!("(CONVERT(X'{sql}' USING utf8mb4) COLLATE utf8mb4_bin)"),
        }
    }
}
