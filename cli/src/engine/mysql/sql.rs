//! Names and text in SQL, for the statements that take no parameters.

use sha2::{Digest, Sha256};

pub fn name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// An expression for `text` that means the same under any `sql_mode` and character set.
pub fn text(text: &str) -> String {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !b"'\\".contains(&byte);
    if text.bytes().all(is_plain) {
        return format!("'{text}'");
    }
    format!(
        "(CONVERT(X'{}' USING utf8mb4) COLLATE utf8mb4_bin)",
        hex(text.as_bytes())
    )
}

/// The condition that picks the counters of `series`, or all, through the primary key.
pub fn keys_of(series: Option<&str>) -> String {
    let Some(series) = series.map(|name| name.trim_end_matches(' ')) else {
        return "TRUE".into();
    };
    let prefix = series
        .replace('!', "!!")
        .replace('%', "!%")
        .replace('_', "!_")
        + ":%";
    format!(
        "(`key` = {} OR `key` LIKE {} ESCAPE '!')",
        text(series),
        text(&prefix)
    )
}

/// Sixteen hexadecimal digits that stand for `text`.
pub fn hash(text: &str) -> String {
    hex(&Sha256::digest(text)[..8])
}

/// `sql` without the lines that are empty or only a comment, which some clients would drop anyway.
pub fn without_comments(sql: &str) -> String {
    let is_code = |line: &&str| !line.is_empty() && !line.trim_start().starts_with("--");
    sql.lines().filter(is_code).collect::<Vec<_>>().join("\n")
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
