//! The database's URL, and keeping its password out of messages.

use std::fmt;
use std::fs::File;

use url::Url;

use crate::error::{Error, Result};

const SHAPE: &str =
    "Write it as postgres://USER:PASSWORD@HOST/NAME or mysql://USER:PASSWORD@HOST/NAME.";
const MODE: [&str; 2] = ["ssl-mode", "sslmode"];
const AUTHORITY: [&str; 4] = ["ssl-ca", "sslca", "sslrootcert", "ssl-root-cert"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    MySql,
    Postgres,
}

/// A URL of which the driver will ignore no part. It prints without its password.
#[derive(Clone)]
pub struct Target {
    pub family: Family,
    pub url: Url,
}

impl Family {
    fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::MySql => &[
                "ssl-mode", "sslmode", "ssl-ca", "sslca", "ssl-cert", "sslcert", "ssl-key",
                "sslkey", "socket",
            ],
            Self::Postgres => &[
                "sslmode",
                "ssl-mode",
                "sslrootcert",
                "ssl-root-cert",
                "ssl-ca",
                "sslcert",
                "ssl-cert",
                "sslkey",
                "ssl-key",
                "host",
                "hostaddr",
                "port",
                "dbname",
                "user",
                "password",
                "application_name",
                "options",
            ],
        }
    }
}

impl Target {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let family = match scheme.to_ascii_lowercase().as_str() {
            "mysql" | "mariadb" => Family::MySql,
            "postgres" | "postgresql" => Family::Postgres,
            _ => {
                return Err(Error::new(
                    "the URL does not start with postgres:// or mysql://",
                    SHAPE,
                ));
            }
        };
        // Such a URL may parse, with a piece of the password as its host or port.
        let after_host = rest.find(['/', '?', '#']).map_or("", |at| &rest[at..]);
        if after_host.contains(['@', '#']) {
            return Err(Error::new(
                "the URL has an @, #, / or ? out of place, perhaps in its password",
                "Percent-encode them there: @ as %40, # as %23, / as %2F and ? as %3F.",
            ));
        }
        let url = Url::parse(text)
            .map_err(|e| Error::new(format!("the URL is malformed: {e}"), SHAPE))?;
        if family == Family::MySql && url.path().len() <= 1 {
            return Err(Error::new("the URL names no database", SHAPE));
        }
        let mut target = Self { family, url };
        target.refuse_unknown_parameters()?;
        target.refuse_unreadable_files()?;
        target.verify_with_the_authority()?;
        Ok(target)
    }

    fn refuse_unknown_parameters(&self) -> Result<()> {
        let known = self.family.parameters();
        for (name, value) in self.url.query_pairs() {
            let in_force = self.family == Family::MySql && name == "charset" && value == "utf8mb4";
            if !in_force && !known.contains(&&*name) {
                return Err(Error::new(
                    format!("the URL's parameter \"{name}\" would be ignored"),
                    format!("Remove it, or use one of {}.", known.join(", ")),
                ));
            }
        }
        Ok(())
    }

    /// The driver would report one as a server that is out of reach.
    fn refuse_unreadable_files(&self) -> Result<()> {
        for (name, path) in self.url.query_pairs() {
            let is_file = name.starts_with("ssl") && !MODE.contains(&&*name);
            if is_file && let Err(error) = File::open(&*path) {
                let hint = format!("Give the path of a PEM file as the URL's {name}.");
                return Err(Error::new(format!("cannot read {path}: {error}"), hint));
            }
        }
        Ok(())
    }

    /// The driver checks no certificate unless the mode says so, whatever authority it is given.
    fn verify_with_the_authority(&mut self) -> Result<()> {
        let value_of = |names: &[&str]| {
            let given = self
                .url
                .query_pairs()
                .filter(|(name, _)| names.contains(&&**name));
            given.last().map(|(_, value)| value.to_ascii_lowercase())
        };
        if value_of(&AUTHORITY).is_none() {
            return Ok(());
        }
        let verify = match self.family {
            Family::MySql => "verify_ca",
            Family::Postgres => "verify-ca",
        };
        match value_of(&MODE).as_deref() {
            Some(mode) if mode.starts_with("verify") => {}
            None | Some("require" | "required") => {
                self.url.query_pairs_mut().append_pair(MODE[0], verify);
            }
            Some(mode) => {
                return Err(Error::new(
                    format!(
                        "the URL's certificate authority would be ignored with ssl-mode={mode}"
                    ),
                    format!("Use ssl-mode={verify}."),
                ));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut url = self.url.clone();
        // This fails only for a URL with no host, which has no password there either.
        let _ = url.set_password(None);
        url.set_query(None);
        url.fmt(f)
    }
}

/// `text` with anything that could be a URL's password replaced by stars.
pub fn mask_passwords(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(mask_line).collect();
    lines.join("\n")
}

fn mask_line(line: &str) -> String {
    if let Some((before, _)) = line.split_once("password=") {
        return format!("{}password=***", mask_line(before));
    }
    let secret = line.find("://").and_then(|scheme| {
        let (user, end) = (scheme + 3, line.rfind('@')?);
        let start = user + line.get(user..end)?.split('@').next()?.find(':')? + 1;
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
            ("redis://:secret@h", "redis://:***@h"),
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

    #[test]
    fn a_certificate_authority_is_never_ignored() {
        let query = |url| Target::parse(url).map(|target| target.url.query().map(str::to_owned));
        let verified = query("mysql://h/d?ssl-ca=Cargo.toml").unwrap().unwrap();
        assert!(verified.ends_with("ssl-mode=verify_ca"));
        let verified = query("postgres://h/d?sslrootcert=Cargo.toml&sslmode=require")
            .unwrap()
            .unwrap();
        assert!(verified.ends_with("ssl-mode=verify-ca"));
        assert!(query("mysql://h/d?ssl-ca=Cargo.toml&ssl-mode=PREFERRED").is_err());
    }
}
