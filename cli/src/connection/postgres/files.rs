//! libpq's password file and service file.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::connection::environment::Environment;
use crate::connection::url::Parameter;
use crate::error::{Error, Result};

/// The password on the first line for this host, port, database and user.
pub fn password(path: &Path, login: [&str; 4]) -> Result<Option<String>> {
    let (Ok(metadata), Ok(bytes)) = (fs::metadata(path), fs::read(path)) else {
        return Ok(None);
    };
    if metadata.permissions().mode() & 0o077 != 0 {
        let path = path.display();
        return Err(Error::new(
            format!("the server wants a password, and {path} is not used as others may read it"),
            format!("Run `chmod 600 {path}`."),
        ));
    }
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    Ok(lines.find_map(|mut line| {
        for wanted in login {
            line = match line.strip_prefix("*:") {
                Some(rest) => rest,
                None => field(line, wanted)?,
            };
        }
        let (mut chars, mut password) = (line.chars(), String::new());
        while let Some(c) = chars.next().filter(|&c| c != ':') {
            password.push(if c == '\\' {
                chars.next().unwrap_or(c)
            } else {
                c
            });
        }
        Some(password)
    }))
}

/// What follows the line's first field, if that is `wanted`.
fn field<'a>(line: &'a str, wanted: &str) -> Option<&'a str> {
    let rest = wanted.chars().try_fold(line, |line, c| {
        line.strip_prefix('\\').unwrap_or(line).strip_prefix(c)
    });
    rest?.strip_prefix(':')
}

/// The settings of a service, from the user's file or else the system's.
pub fn service(name: &str, environment: &Environment) -> Result<Vec<Parameter>> {
    let own = environment.variable("PGSERVICEFILE").map(PathBuf::from);
    let own = own.or_else(|| environment.in_home(".pg_service.conf"));
    let system = environment.variable("PGSYSCONFDIR");
    let system = Path::new(system.as_deref().unwrap_or("/etc/postgresql-common"));
    for path in own.into_iter().chain([system.join("pg_service.conf")]) {
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            read => read.map_err(|error| {
                let message = format!("cannot read {}: {error}", path.display());
                Error::new(message, "Make the service file readable.")
            })?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.lines().map(str::trim).zip(1..);
        if !lines.any(|(line, _)| line.starts_with(&format!("[{name}]"))) {
            continue;
        }
        let setting = |(line, number): (&str, u32)| match line.split_once('=') {
            Some((name, value)) => Ok(Parameter::new(name, value)),
            None => Err(Error::new(
                format!("line {number} of {} is no setting", path.display()),
                "Write it as NAME=VALUE.",
            )),
        };
        return lines
            .take_while(|(line, _)| !line.starts_with('['))
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
            .map(setting)
            .collect();
    }
    Err(Error::new(
        format!("there is no service \"{name}\""),
        "Define it in ~/.pg_service.conf, or in the file that PGSERVICEFILE names.",
    ))
}
