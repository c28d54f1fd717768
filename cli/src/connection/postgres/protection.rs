//! The TLS that libpq's keywords and default files ask for.

use std::path::{Path, PathBuf};

use super::keywords::Keywords;
use crate::connection::environment::Environment;
use crate::connection::tls::{self, Identity, Mode, Tls, named_file};
use crate::connection::url::Parameter;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Disable,
    Prefer,
    Require,
}

pub const NEEDS: [(&str, Need); 3] = [
    ("disable", Need::Disable),
    ("prefer", Need::Prefer),
    ("require", Need::Require),
];

const MODES: [(&str, Mode); 7] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
    ("no-verify", Mode::Require),
];

pub fn beyond_us(protection: &str) -> Error {
    Error::new(
        format!("the command cannot give the protection of {protection}"),
        "Connect over TCP with sslmode=verify-full in its place.",
    )
}

/// A Unix socket has no TLS, so its files are not looked for.
pub fn tls(given: &Keywords, environment: &Environment, is_local: bool) -> Result<Tls> {
    let factories = [
        ("org.postgresql.ssl.LibPQFactory", None),
        ("org.postgresql.ssl.NonValidatingFactory", Some(false)),
        ("org.postgresql.ssl.DefaultJavaSSLFactory", Some(true)),
    ];
    let java_verifies = given.choice("sslfactory", &factories)?.flatten();
    let accepts = [("strict", true), ("accept_invalid_certs", false)];
    let is_strict = given.choice("sslaccept", &accepts)? == Some(true);
    let default_file = |name| default_file(name, environment);

    // Prisma names the authority in sslcert, which to libpq would be useless without a key.
    let has_key = given.text("sslkey").is_some() || default_file("postgresql.key").is_some();
    let is_prisma = given
        .get("sslaccept")
        .or(given.get("sslidentity"))
        .is_some();
    let root = match given.filled("sslrootcert").is_none() && given.is_in_url("sslcert") {
        true if (is_prisma && given.text("sslkey").is_none()) || !has_key => "sslcert",
        _ => "sslrootcert",
    };
    let is_system = given.text(root) == Some("system");
    let requires = given
        .text("requiressl")
        .is_some_and(|it| it.starts_with('1'));
    let is_mode_named = given.get("sslmode").is_some_and(|it| it.name != "ssl");
    let mode = match given.choice("sslmode", &MODES)? {
        Some(Mode::Disable) if !is_system => Mode::Disable,
        _ if is_strict => Mode::VerifyFull,
        Some(mode) if java_verifies == Some(false) && !is_mode_named => mode.min(Mode::Require),
        Some(mode) if is_system && mode != Mode::VerifyFull => {
            let message = "sslrootcert=system cannot go with a mode that skips the host's name";
            return Err(Error::new(message, "Use sslmode=verify-full."));
        }
        Some(mode) => mode,
        None if is_system => Mode::VerifyFull,
        // psql would fall back to plain text if the certificate were not that authority's.
        None if given.is_in_url(root) && given.text(root).is_some() => Mode::VerifyCa,
        None if requires => Mode::Require,
        None => Mode::Prefer,
    };
    let version = |keyword| given.filled(keyword).map(|it| it.choice(&tls::VERSIONS));
    let mut tls = Tls {
        mode,
        key_password: given.text("sslpassword").unwrap_or("").to_owned(),
        oldest: version("ssl_min_protocol_version").transpose()?,
        newest: version("ssl_max_protocol_version").transpose()?,
        hides_host: !given.filled("sslsni").map_or(Ok(true), Parameter::flag)?,
        takes_wide_wildcards: true,
        protocols: b"\x0apostgresql",
        ..Tls::default()
    };
    if is_local || mode == Mode::Disable {
        return Ok(tls);
    }

    let file = |keyword| file(given, keyword);
    tls.authorities = match given.text(root) {
        _ if is_system => tls::system_authorities()?,
        None if is_strict || java_verifies == Some(true) => tls::system_authorities()?,
        _ => Vec::from_iter(file(root)?.or_else(|| default_file("root.crt"))),
    };
    if tls.authorities.is_empty() && mode >= Mode::VerifyCa {
        return Err(Error::new(
            "TLS is to be verified, but no authority is named and there is no ~/.postgresql/root.crt",
            "Give its file in sslrootcert or PGSSLROOTCERT, or \"system\" there for a public one.",
        ));
    }
    tls.revocations = (file("sslcrl")?.into_iter().chain(file("sslcrldir")?)).collect();
    if tls.revocations.is_empty() && !is_system {
        tls.revocations.extend(default_file("root.crl"));
    }

    tls.identity = identity(given, environment, root == "sslcert")?;
    Ok(tls)
}

fn identity(
    given: &Keywords,
    environment: &Environment,
    sslcert_is_authority: bool,
) -> Result<Option<Identity>> {
    let modes = [
        ("disable", Need::Disable),
        ("allow", Need::Prefer),
        NEEDS[2],
    ];
    match given.choice("sslcertmode", &modes)? {
        Some(Need::Disable) => return Ok(None),
        Some(Need::Require) => return Err(beyond_us("sslcertmode=require")),
        _ => {}
    }
    if let Some(archive) = file(given, "sslidentity")? {
        return Ok(Some(Identity::Pkcs12(archive)));
    }
    let certificate = match given.text("sslcert") {
        Some(_) if sslcert_is_authority => None,
        // Naming one that does not exist is how libpq is kept from looking in the home directory.
        Some(path) if !given.is_in_url("sslcert") && !Path::new(path).exists() => None,
        Some(_) => file(given, "sslcert")?,
        None => default_file("postgresql.crt", environment),
    };
    let Some(certificate) = certificate else {
        return Ok(None);
    };
    let key = file(given, "sslkey")?.or_else(|| default_file("postgresql.key", environment));
    let key = key.unwrap_or_else(|| certificate.clone());
    Ok(Some(Identity::Files { certificate, key }))
}

fn file(given: &Keywords, keyword: &str) -> Result<Option<PathBuf>> {
    let named = given.filled(keyword);
    named.map(|it| named_file(&it.name, &it.value)).transpose()
}

fn default_file(name: &str, environment: &Environment) -> Option<PathBuf> {
    let path = environment.in_home(&format!(".postgresql/{name}"));
    path.filter(|path| path.exists())
}
