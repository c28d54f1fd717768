//! A connection string, taken apart. No message here quotes a piece that could be a password.

use percent_encoding::percent_decode_str;

use crate::error::{Error, Result};

pub const SHAPE: &str =
    "Write it as postgres://USER:PASSWORD@HOST/NAME or mysql://USER:PASSWORD@HOST/NAME.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    MySql,
    Postgres,
}

pub struct Url {
    pub family: Family,
    /// In lower case, with any driver's name: `postgresql+psycopg`, `jdbc:mariadb`.
    pub scheme: String,
    /// The user, password, `host`, `port` and `dbname` that it has, and then its query.
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: String,
    pub value: String,
    /// An unescaped `&` or space would make it of a password's tail.
    follows_password: bool,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let is_word = |it: &str| it.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        let first_keyword = text.split_once('=').map(|(name, _)| name.trim_end());
        if first_keyword.is_some_and(is_word) {
            return Self::of_keywords(text);
        }
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        let mut url = Self {
            family: family(&scheme)?,
            scheme,
            parameters: Vec::new(),
        };

        // As in libpq, a password ends at the first slash only, so it may hold a ? or a #.
        let authority = &rest[..rest.find('/').unwrap_or(rest.len())];
        let (login, rest) = match authority.rfind('@') {
            Some(at) => (&rest[..at], &rest[at + 1..]),
            None => ("", rest),
        };
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        if place.contains(['@', '#']) {
            return Err(out_of_place());
        }
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (servers, database) = place.split_once('/').unwrap_or((place, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        for (name, value) in [
            ("user", user),
            ("password", password),
            ("host", &hosts.join(",")),
            ("port", &ports.join(",")),
            ("dbname", database),
        ] {
            if !value.is_empty() {
                url.parameters.push(Parameter::new(name, decode(value)?));
            }
        }
        url.read_query(query)?;
        Ok(url)
    }

    pub fn is_jdbc(&self) -> bool {
        self.scheme.starts_with("jdbc:")
    }

    fn read_query(&mut self, query: &str) -> Result<()> {
        let mut pairs = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let is_login = name.starts_with("user") || name.ends_with("password");
            if name.contains(['@', '#']) || (!is_login && value.contains('@')) {
                return Err(out_of_place());
            }
            // To libpq a plus is a plus, but libraries that build `options` write a space so.
            let value = match self.is_jdbc() || name == "options" {
                true => decode(&value.replace('+', " "))?,
                false => decode(value)?,
            };
            pairs.push((decode(name)?, value));
        }
        self.extend(pairs);
        Ok(())
    }

    /// libpq's other form: `host=db dbname=shop password='a b'`.
    fn of_keywords(mut text: &str) -> Result<Self> {
        let malformed = || {
            Error::new(
                "the connection string is not a list of NAME=VALUE",
                "Put a value that has spaces in single quotes, and a backslash before ' and \\.",
            )
        };
        let mut pairs = Vec::new();
        while !text.is_empty() {
            let (name, rest) = text.split_once('=').ok_or_else(malformed)?;
            let (name, rest) = (name.trim_end(), rest.trim_start());
            if name.contains(char::is_whitespace) {
                return Err(malformed());
            }
            let quoted = rest.starts_with('\'');
            let (mut chars, mut value) = (rest[usize::from(quoted)..].chars(), String::new());
            loop {
                match chars.next() {
                    Some('\\') => value.extend(chars.next()),
                    Some('\'') if quoted => break,
                    Some(c) if quoted || !c.is_whitespace() => value.push(c),
                    None if quoted => return Err(malformed()),
                    _ => break,
                }
            }
            pairs.push((name.to_owned(), value));
            text = chars.as_str().trim_start();
        }
        let mut url = Self {
            family: Family::Postgres,
            scheme: String::new(),
            parameters: Vec::new(),
        };
        url.extend(pairs);
        Ok(url)
    }

    fn extend(&mut self, pairs: Vec<(String, String)>) {
        let mut follows_password = false;
        for (name, value) in pairs {
            let is_password = name.ends_with("password");
            self.parameters.push(Parameter {
                follows_password,
                ..Parameter::new(&name, value)
            });
            follows_password = is_password;
        }
    }
}

fn family(scheme: &str) -> Result<Family> {
    let name = scheme.trim_start_matches("jdbc:");
    let name = name.trim_start_matches("aws-wrapper:");
    let (name, variant) = name.split_once(['+', ':']).unwrap_or((name, ""));
    match (name, variant) {
        ("prisma", _) | (_, "srv") => Err(Error::new(
            "the URL names a service, and not the database's own host",
            "Use the direct URL that the application's migrations use.",
        )),
        ("postgres" | "postgresql" | "postgis" | "pgsql" | "pdo-pgsql", _) => Ok(Family::Postgres),
        ("mysql" | "mariadb" | "mysql2" | "mysqli" | "pdo-mysql" | "trilogy", _) => {
            Ok(Family::MySql)
        }
        _ => Err(Error::new(
            "the URL does not start with postgres:// or mysql://",
            SHAPE,
        )),
    }
}

/// `db:5432` or `[::1]:5432`. Either part may be empty.
pub fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|it| it.split_once(']')) {
        Some((host, port)) => (host, port.strip_prefix(':').unwrap_or(port)),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

pub fn port(text: &str, default: u16) -> Result<u16> {
    match text.trim().parse() {
        _ if text.is_empty() => Ok(default),
        Ok(port) if port > 0 => Ok(port),
        _ => Err(Error::new("the port is no number from 1 to 65535", SHAPE)),
    }
}

fn decode(text: &str) -> Result<String> {
    match percent_decode_str(text).decode_utf8() {
        Ok(text) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(Error::new(
            "the URL has a % that encodes no text",
            "Percent-encode a % as %25.",
        )),
    }
}

fn out_of_place() -> Error {
    Error::new(
        "the URL has an @, #, / or ? out of place, perhaps in its password",
        "Percent-encode them there: @ as %40, # as %23, / as %2F and ? as %3F.",
    )
}

/// One spelling for `sslMode`, `ssl-mode` and `ssl_mode`, and for `VERIFY_CA` and `verify-ca`.
pub fn fold(word: &str) -> String {
    word.replace(['-', '_'], "").to_ascii_lowercase()
}

pub fn is_listed(name: &str, list: &str) -> bool {
    let name = fold(name);
    list.split_whitespace().any(|listed| fold(listed) == name)
}

impl Parameter {
    pub fn new(name: &str, value: impl Into<String>) -> Self {
        Self {
            name: name.to_owned(),
            value: value.into(),
            follows_password: false,
        }
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let value = fold(&self.value);
        let chosen = choices.iter().find(|(word, _)| fold(word) == value);
        chosen.map(|&(_, it)| it).ok_or_else(|| {
            let words: Vec<&str> = choices.iter().map(|&(word, _)| word).collect();
            self.invalid(format!("Use one of {}.", words.join(", ")))
        })
    }

    pub fn flag(&self) -> Result<bool> {
        match &*fold(&self.value) {
            "" | "true" | "1" | "yes" | "on" => Ok(true),
            "false" | "0" | "no" | "off" => Ok(false),
            _ => Err(self.invalid("Use true or false.")),
        }
    }

    /// None for zero or less, by which libpq and JDBC turn a limit off.
    pub fn positive(&self) -> Result<Option<u32>> {
        let number = self.value.trim().parse::<i32>();
        let number = number.map_err(|_| self.invalid("Use a whole number."))?;
        Ok((number > 0).then_some(number.unsigned_abs()))
    }

    pub fn invalid(&self, hint: impl Into<String>) -> Error {
        Error::new(format!("{} cannot be \"{}\"", self.name, self.value), hint)
    }

    pub fn unknown(&self) -> Error {
        let message = match self.follows_password {
            true => "the parameter after the password is unknown".to_owned(),
            false => format!("the parameter \"{}\" is unknown", self.name),
        };
        let hint =
            "Correct or remove it: passing over it could mean less protection than it asks for.";
        Error::new(message, hint)
    }
}
