//! Keeping passwords out of messages.

/// `text` with anything that could be a URL's password replaced by stars.
pub fn mask_passwords(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(mask_line).collect();
    lines.join("\n")
}

fn mask_line(line: &str) -> String {
    let lower = line.to_ascii_lowercase();
    let mut words = lower.match_indices("password");
    let is_set =
        |&(at, word): &(usize, &str)| lower[at + word.len()..].trim_start().starts_with('=');
    if let Some((at, _)) = words.find(is_set) {
        return format!("{}password=***", mask_line(&line[..at]));
    }
    let secret = line.find("://").and_then(|scheme| {
        let (user, end) = (scheme + 3, line.rfind('@')?);
        let rest = line.get(user..=end)?;
        // A user's name may hold an @, but no space.
        let login = rest.split(' ').next()?.rfind('@').or(rest.find('@'))?;
        let start = user + rest[..login].find(':')? + 1;
        // The usage's own placeholder is no secret.
        (!line[start..].starts_with("PASSWORD@HOST")).then_some(start..end)
    });
    let mut line = line.to_owned();
    if let Some(secret) = secret {
        line.replace_range(secret, "***");
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_masked_however_it_is_written() {
        for (text, masked) in [
            (
                "bad 'mysql://u:a@b/c# d@h/x' here",
                "bad 'mysql://u:***@h/x' here",
            ),
            ("host=h Password = 'a b'", "host=h password=***"),
            ("redis://:secret@h", "redis://:***@h"),
            ("postgres://u@s:secret@h", "postgres://u@s:***@h"),
            (
                "postgres://h/x?password=secret",
                "postgres://h/x?password=***",
            ),
            (
                "mysql://u@h:1/x: denied for 'u'@'h'",
                "mysql://u@h:1/x: denied for 'u'@'h'",
            ),
        ] {
            assert_eq!(mask_passwords(text), masked);
        }
    }
}
