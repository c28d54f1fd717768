//! The URL given to `use_redis`.
//!
//! No error here quotes the URL: in one that is mistyped, any part may be the password.

use std::fmt;

use percent_encoding::percent_decode_str;
use serialno_core::{Error, Result};

const FORMS: &str = "Write redis://[user:password@]host[:port][/db], \
    redis+sentinel://[user:password@]host[:port][,...]/service[/db], \
    redis+cluster://[user:password@]host[:port][,...] or redis+unix://[user:password@]/path. \
    For TLS, start with rediss.";

const PARAMETERS: &str = "With rediss, the parameters are ca_file, cert_file and key_file. \
    With +sentinel, they are sentinel_username and sentinel_password. With +unix, there is db.";

pub struct Url {
    pub topology: Topology,
    pub login: Login,
    pub db: u16,
    pub tls: Option<TlsFiles>,
}

pub enum Topology {
    Single(Host),
    Socket(String),
    Sentinel {
        sentinels: Vec<Host>,
        service: String,
        login: Login,
    },
    Cluster(Vec<Host>),
}

pub struct Host {
    pub name: String,
    pub port: u16,
}

#[derive(Default)]
pub struct Login {
    pub user: Option<String>,
    pub password: Option<String>,
}

/// Paths of PEM files on the database's host.
pub struct TlsFiles {
    /// None for the system's authorities.
    pub ca: Option<String>,
    pub cert_and_key: Option<(String, String)>,
}

/// The URL's parameters that nothing has asked for yet.
struct Parameters<'a>(Vec<&'a str>);

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        let (scheme, rest) =
            (text.trim().split_once("://")).ok_or_else(|| invalid("has no scheme"))?;
        let scheme = scheme.to_ascii_lowercase();
        let (protocol, kind) = scheme.split_once('+').unwrap_or((&scheme, ""));
        // The last @, since passwords are often pasted without escapes.
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let login = Login::parse(login)?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let mut parameters = Parameters(query.split('&').filter(|p| !p.is_empty()).collect());

        let tls = match protocol {
            "redis" | "valkey" => None,
            "rediss" | "valkeys" if kind != "unix" => Some(TlsFiles::parse(&mut parameters)?),
            _ => return Err(invalid("has an unknown scheme")),
        };
        let (topology, db) = match kind {
            "" if hosts.contains(',') => return Err(invalid("names several hosts")),
            "" => (Topology::Single(Host::parse(hosts, 6379)?), database(path)?),
            "cluster" => (
                Topology::Cluster(Host::parse_all(hosts, 6379)?),
                database(path)?,
            ),
            "sentinel" => {
                let (service, db) = path.split_once('/').unwrap_or((path, ""));
                if service.is_empty() {
                    return Err(invalid("names no Sentinel service"));
                }
                let topology = Topology::Sentinel {
                    sentinels: Host::parse_all(hosts, 26379)?,
                    service: decode(service)?,
                    login: Login {
                        user: parameters.take("sentinel_username")?,
                        password: parameters.take("sentinel_password")?,
                    },
                };
                (topology, database(db)?)
            }
            "unix" if hosts.is_empty() && !path.is_empty() => (
                Topology::Socket(decode(rest)?),
                database(&parameters.take("db")?.unwrap_or_default())?,
            ),
            "unix" => return Err(invalid("needs the socket's absolute path")),
            _ => return Err(invalid("has an unknown scheme")),
        };
        if !parameters.0.is_empty() {
            return Err(Error::invalid(
                "the Redis URL has a parameter that is unknown, repeated or not for its scheme",
                PARAMETERS,
            ));
        }
        Ok(Self {
            topology,
            login,
            db,
            tls,
        })
    }
}

impl Login {
    fn parse(text: &str) -> Result<Self> {
        if text.contains('?') {
            return Err(Error::invalid(
                "the Redis URL has a ? before an @",
                "Write ? as %3F in a password, and @ as %40 in a parameter.",
            ));
        }
        // A lone word is the password, as it is for redis-cli.
        let (user, password) = text.split_once(':').unwrap_or(("", text));
        let user = Some(decode(user)?).filter(|user| !user.is_empty());
        // A user without a password still has to log in, or it would act as the default user.
        let password = Some(decode(password)?).filter(|word| user.is_some() || !word.is_empty());
        Ok(Self { user, password })
    }
}

impl Host {
    fn parse(text: &str, default_port: u16) -> Result<Self> {
        let (name, port) = match text.rsplit_once(':') {
            Some((name, port)) if !text.ends_with(']') => (name, port.parse().ok()),
            _ => (text, Some(default_port)),
        };
        let port = port.ok_or_else(|| invalid("has a port that is not a number up to 65535"))?;
        let (name, marks) = match name.strip_prefix('[').and_then(|n| n.strip_suffix(']')) {
            Some(ipv6) => (ipv6, ":."),
            None => (name, "-._"),
        };
        let allowed = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
        if name.is_empty() || !name.chars().all(allowed) {
            return Err(invalid("lacks a valid host"));
        }
        let name = name.to_owned();
        Ok(Self { name, port })
    }

    fn parse_all(text: &str, default_port: u16) -> Result<Vec<Self>> {
        let hosts = text.split(',');
        hosts.map(|h| Self::parse(h.trim(), default_port)).collect()
    }
}

impl TlsFiles {
    fn parse(parameters: &mut Parameters) -> Result<Self> {
        let ca = parameters.take("ca_file")?;
        let cert_and_key = match (parameters.take("cert_file")?, parameters.take("key_file")?) {
            (Some(cert), Some(key)) => Some((cert, key)),
            (None, None) => None,
            _ => {
                return Err(Error::invalid(
                    "the Redis URL has only one of cert_file and key_file",
                    "Give both, or neither.",
                ));
            }
        };
        Ok(Self { ca, cert_and_key })
    }
}

impl Parameters<'_> {
    fn take(&mut self, name: &str) -> Result<Option<String>> {
        let named = |pair: &&str| pair.split_once('=').is_some_and(|(n, _)| n == name);
        let found = self.0.iter().position(named).map(|at| self.0.remove(at));
        found
            .map(|pair| decode(&pair[name.len() + 1..]))
            .transpose()
    }
}

/// Where Redis is, for messages.
impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single(host) => write!(f, "Redis at {}:{}", host.name, host.port),
            Self::Socket(path) => write!(f, "Redis at {path}"),
            Self::Sentinel { service, .. } => write!(f, "Redis service \"{service}\""),
            Self::Cluster(_) => f.write_str("the Redis cluster"),
        }
    }
}

fn database(text: &str) -> Result<u16> {
    match text.trim_end_matches('/') {
        "" => Ok(0),
        number => (number.parse()).map_err(|_| invalid("has a database that is not a number")),
    }
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(Into::into).map_err(|_| {
        Error::invalid(
            "the Redis URL has a % escape that is not UTF-8",
            "Write % itself as %25.",
        )
    })
}

fn invalid(fault: &str) -> Error {
    Error::invalid(format!("the Redis URL {fault}"), FORMS)
}
