//! Where a PostgreSQL connection goes, as whom, and with what protection.

use std::path::{Path, PathBuf};
use std::time::Duration;

use socket2::TcpKeepalive;

use super::files;
use super::keywords::Keywords;
use super::protection::{NEEDS, Need, beyond_us, tls};
use crate::connection::environment::Environment;
use crate::connection::socket::{Server, Timeouts};
use crate::connection::tls::{Mode, Tls};
use crate::connection::url::{self, Parameter, Url};
use crate::error::{Error, Result};

/// Where the distributions' builds of libpq look.
const SOCKET_DIRECTORIES: [&str; 2] = ["/var/run/postgresql", "/tmp"];
const METHODS: [&str; 7] = [
    "password",
    "md5",
    "scram-sha-256",
    "none",
    "gss",
    "sspi",
    "oauth",
];

#[derive(Clone)]
pub struct Settings {
    pub servers: Vec<Server>,
    /// What to look for among the servers, and what then if none is such.
    pub wanted: &'static [Wanted],
    pub user: String,
    pub database: String,
    password: Option<String>,
    password_file: Option<PathBuf>,
    pub application: String,
    pub options: Option<String>,
    /// Where the application looks for its tables, if not on the role's `search_path`.
    pub schemas: Vec<String>,
    pub timeouts: Timeouts,
    pub tls: Tls,
    pub starts_with_tls: bool,
    pub channel_binding: Need,
    /// The ways of logging in that the server may ask for.
    pub methods: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Any,
    ReadOnly(bool),
    Standby(bool),
}

const WANTED: [(&str, &[Wanted]); 7] = [
    ("any", &[Wanted::Any]),
    ("read-write", &[Wanted::ReadOnly(false)]),
    ("read-only", &[Wanted::ReadOnly(true)]),
    ("primary", &[Wanted::Standby(false)]),
    ("standby", &[Wanted::Standby(true)]),
    ("prefer-primary", &[Wanted::Standby(false), Wanted::Any]),
    ("prefer-standby", &[Wanted::Standby(true), Wanted::Any]),
];

impl Settings {
    pub fn read(url: &Url, environment: &Environment) -> Result<Self> {
        let given = Keywords::read(url, environment)?;
        let text = |keyword| given.text(keyword).map(str::to_owned);
        let user = text("user").or_else(|| whoami::username().ok());
        let user = user.ok_or_else(|| Error::new("the URL names no user", url::SHAPE))?;
        let servers = servers(&given)?;
        let is_local = |server: &Server| matches!(server, Server::Unix(_));
        if given.choice("gssencmode", &NEEDS)? == Some(Need::Require) {
            return Err(beyond_us("gssencmode=require"));
        }
        let means_socket = given.text("host").is_none() || servers.iter().any(is_local);
        if given.text("requirepeer").is_some() && means_socket {
            return Err(beyond_us("requirepeer"));
        }
        let tls = tls(&given, environment, servers.iter().all(is_local))?;
        let negotiations = [("postgres", false), ("direct", true)];
        let starts_with_tls = given.choice("sslnegotiation", &negotiations)? == Some(true);
        if starts_with_tls && tls.mode < Mode::Require {
            let message = "sslnegotiation=direct cannot go with an sslmode that allows plain text";
            return Err(Error::new(message, "Use sslmode=require or verify-full."));
        }
        Ok(Self {
            servers,
            wanted: (given.choice("target_session_attrs", &WANTED)?).unwrap_or(&[Wanted::Any]),
            database: text("dbname").unwrap_or_else(|| user.clone()),
            user,
            password: text("password"),
            password_file: (text("passfile").map(PathBuf::from))
                .or_else(|| environment.in_home(".pgpass")),
            application: (text("application_name").or_else(|| text("fallback_application_name")))
                .unwrap_or_else(|| "serialno".into()),
            options: text("options"),
            schemas: given.filled("schema").map(schemas).unwrap_or_default(),
            timeouts: timeouts(&given)?,
            tls,
            starts_with_tls,
            channel_binding: (given.choice("channel_binding", &NEEDS)?).unwrap_or(Need::Prefer),
            methods: (given.filled("require_auth")).map_or(Ok(METHODS.into()), methods)?,
        })
    }

    pub fn password(&self, server: &Server) -> Result<String> {
        let (host, port) = match server {
            Server::Tcp { host, port, .. } => (host.clone(), port.to_string()),
            Server::Unix(path) => {
                let path = path.to_string_lossy();
                let (directory, port) = path.rsplit_once("/.s.PGSQL.").unwrap_or_default();
                let is_usual = SOCKET_DIRECTORIES.contains(&directory);
                let host = if is_usual { "localhost" } else { directory };
                (host.to_owned(), port.to_owned())
            }
        };
        let password = match (&self.password, &self.password_file) {
            (None, Some(file)) => {
                files::password(file, [&host, &port, &self.database, &self.user])?
            }
            (password, _) => password.clone(),
        };
        password.filter(|it| !it.is_empty()).ok_or_else(|| {
            Error::new(
                "the server wants a password, and there is none",
                "Give it in the URL, in PGPASSWORD or in ~/.pgpass.",
            )
        })
    }
}

fn servers(given: &Keywords) -> Result<Vec<Server>> {
    let [hosts, addresses, ports]: [Vec<&str>; 3] = ["host", "hostaddr", "port"].map(|keyword| {
        let list = given.text(keyword).map(|list| list.split(',').collect());
        list.unwrap_or_default()
    });
    let count = hosts.len().max(addresses.len()).max(1);
    let fits = |list: &[&str]| list.is_empty() || list.len() == count;
    if !(fits(&hosts) && fits(&addresses) && (fits(&ports) || ports.len() == 1)) {
        return Err(Error::new(
            "host, hostaddr and port are lists of different lengths",
            "Give one port for all hosts, or one for each.",
        ));
    }
    let server = |n: usize| {
        let [host, address] = [&hosts, &addresses].map(|it| it.get(n).copied().unwrap_or(""));
        let port = url::port(ports.get(n).or(ports.first()).unwrap_or(&""), 5432)?;
        let socket = |directory: &str| Path::new(directory).join(format!(".s.PGSQL.{port}"));
        let tcp = |host: &str, address: &str| Server::Tcp {
            host: host.to_owned(),
            address: address.to_owned(),
            port,
        };
        Ok(match (host, address) {
            ("", "") => (SOCKET_DIRECTORIES.map(socket).into_iter())
                .find(|path| path.exists())
                .map_or_else(|| tcp("localhost", "localhost"), Server::Unix),
            (_, "") if host.starts_with('/') => Server::Unix(socket(host)),
            (name, "") | ("", name) => tcp(name, name),
            _ => tcp(host, address),
        })
    };
    let mut servers = (0..count).map(server).collect::<Result<Vec<_>>>()?;
    if given.choice(
        "load_balance_hosts",
        &[("disable", false), ("random", true)],
    )? == Some(true)
    {
        fastrand::shuffle(&mut servers);
    }
    Ok(servers)
}

fn timeouts(given: &Keywords) -> Result<Timeouts> {
    let number = |keyword| given.filled(keyword).map_or(Ok(None), Parameter::positive);
    let seconds = |keyword| number(keyword).map(|it| it.map(|it| Duration::from_secs(it.into())));
    let mut keepalive = TcpKeepalive::new();
    if let Some(idle) = seconds("keepalives_idle")? {
        keepalive = keepalive.with_time(idle);
    }
    if let Some(interval) = seconds("keepalives_interval")? {
        keepalive = keepalive.with_interval(interval);
    }
    if let Some(count) = number("keepalives_count")? {
        keepalive = keepalive.with_retries(count);
    }
    let keeps_alive = given.filled("keepalives").is_none() || number("keepalives")?.is_some();
    Ok(Timeouts {
        connect: match given.filled("connect_timeout") {
            Some(_) => seconds("connect_timeout")?,
            None => Timeouts::default().connect,
        },
        keepalive: keeps_alive.then_some(keepalive),
        unacknowledged: number("tcp_user_timeout")?.map(|it| Duration::from_millis(it.into())),
    })
}

/// Prisma's `schema` is one name, and the others are a path. serialno may be in `public`.
fn schemas(given: &Parameter) -> Vec<String> {
    let name = |it: &str| match it.trim() {
        quoted if quoted.starts_with(['"', '\'']) => quoted.trim_matches(['"', '\'']).to_owned(),
        plain => plain.to_ascii_lowercase(),
    };
    let mut names: Vec<String> = match &*given.name {
        "schema" => vec![given.value.clone()],
        _ => given.value.split(',').map(name).collect(),
    };
    names.push("public".into());
    names
}

fn methods(given: &Parameter) -> Result<Vec<&'static str>> {
    let excludes = given.value.starts_with('!');
    let names = given.value.split(',').map(|name| match excludes {
        true => name.strip_prefix('!').unwrap_or(""),
        false => name,
    });
    let names: Vec<&str> = names.collect();
    if !names.iter().all(|name| METHODS.contains(name)) {
        let all = METHODS.join(", ");
        return Err(given.invalid(format!("List some of {all}, all with a ! or none.")));
    }
    let allowed = |method: &&str| names.contains(method) != excludes;
    Ok(METHODS.into_iter().filter(allowed).collect())
}
