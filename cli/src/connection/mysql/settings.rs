//! Where a MySQL connection goes, as whom, and with what protection.

use std::path::PathBuf;
use std::time::Duration;

use crate::connection::environment::Environment;
use crate::connection::socket::{Server, Timeouts};
use crate::connection::tls::{self, Identity, Mode, Tls, named_file};
use crate::connection::url::{self, Parameter, Url, fold, is_listed};
use crate::error::{Error, Result};

/// What changes neither where a connection goes nor how it is protected.
const PASSED_OVER: &str = "charset collation encoding timezone
    connection_limit pool_timeout socket_timeout statement_cache_size max_connection_lifetime
    max_idle_connection_lifetime multipleStatements dateStrings supportBigNumbers
    read_timeout write_timeout binary_prefix pool max_connections min_connections
    checkout_timeout reaping_frequency idle_timeout timeout reconnect prepared_statements
    advisory_locks serverVersion useUnicode characterEncoding characterSetResults
    connectionCollation serverTimezone connectionTimeZone useLegacyDatetimeCode
    zeroDateTimeBehavior autoReconnect allowPublicKeyRetrieval allowMultiQueries
    rewriteBatchedStatements useServerPrepStmts cachePrepStmts prepStmtCacheSize
    prepStmtCacheSqlLimit useCursorFetch useAffectedRows tinyInt1isBit nullCatalogMeansCurrent
    createDatabaseIfNotExist permitMysqlScheme tcpKeepAlive wrapperPlugins parseTime loc";

/// MySQL's words, and then those of MariaDB's drivers.
const MODES: [(&str, Mode); 8] = [
    ("DISABLED", Mode::Disable),
    ("PREFERRED", Mode::Prefer),
    ("REQUIRED", Mode::Require),
    ("VERIFY_CA", Mode::VerifyCa),
    ("VERIFY_IDENTITY", Mode::VerifyFull),
    ("disable", Mode::Disable),
    ("trust", Mode::Require),
    ("verify-full", Mode::VerifyFull),
];

#[derive(Clone, Default)]
pub struct Settings {
    pub servers: Vec<Server>,
    pub user: String,
    pub password: String,
    pub database: String,
    /// Whether the server may ask for the password itself, as token logins do.
    pub sends_cleartext: bool,
    pub timeouts: Timeouts,
    pub tls: Tls,
}

/// What several parameters decide together.
#[derive(Default)]
struct Pieces<'a> {
    hosts: &'a str,
    ports: &'a str,
    socket: Option<&'a str>,
    /// What each parameter asks for. The most is given.
    modes: Vec<Mode>,
    trusts_any: bool,
    authority: Option<PathBuf>,
    /// A hashed directory.
    authorities: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Settings {
    pub fn read(url: &Url, environment: &Environment) -> Result<Self> {
        let cleartext = environment.variable("LIBMYSQL_ENABLE_CLEARTEXT_PLUGIN");
        let mut settings = Self {
            user: "root".into(),
            password: environment.variable("MYSQL_PWD").unwrap_or_default(),
            sends_cleartext: cleartext.is_some_and(|it| it.starts_with(['1', 'Y', 'y'])),
            ..Self::default()
        };
        let mut pieces = Pieces::default();
        for given in &url.parameters {
            settings.set(given, &mut pieces)?;
        }
        if settings.database.is_empty() {
            return Err(Error::new("the URL names no database", url::SHAPE));
        }
        settings.servers = pieces.servers()?;
        // To MariaDB's JDBC driver, useSsl alone means a verified host.
        let asks_for_ssl =
            |it: &Parameter| fold(&it.name) == "usessl" && it.flag().is_ok_and(|it| it);
        if url.scheme.starts_with("jdbc:mariadb")
            && url.parameters.iter().any(asks_for_ssl)
            && !pieces.trusts_any
            && !pieces.modes.contains(&Mode::VerifyCa)
        {
            pieces.modes.push(Mode::VerifyFull);
        }
        pieces.finish(&mut settings.tls)?;
        Ok(settings)
    }

    fn set<'a>(&mut self, given: &'a Parameter, pieces: &mut Pieces<'a>) -> Result<()> {
        let (value, tls) = (given.value.as_str(), &mut self.tls);
        let file = || named_file(&given.name, value);
        let when = |mode| given.flag().map(|flag| flag.then_some(mode));
        match &*fold(&given.name) {
            "user" | "username" => self.user = value.into(),
            "password" => self.password = value.into(),
            "dbname" | "database" => self.database = value.into(),
            "host" => pieces.hosts = value,
            "port" => pieces.ports = value,
            "socket" | "unixsocket" | "socketpath" | "localsocket" => {
                pieces.socket = Some(value.trim_start_matches('(').trim_end_matches(')'));
            }
            "connecttimeout" => {
                // JDBC and Node count in milliseconds.
                let unit = if given.name == "connectTimeout" {
                    1
                } else {
                    1000
                };
                let limit = given.positive()?.map(|it| u64::from(it) * unit);
                self.timeouts.connect = limit.map(Duration::from_millis);
            }
            "enablecleartextplugin" | "allowcleartextpasswords" => {
                self.sends_cleartext = given.flag()?;
            }
            "sslmode" => pieces.modes.push(given.choice(&MODES)?),
            "ssl" | "usessl" => pieces.modes.push(match &*value.replace(' ', "") {
                r#"{"rejectUnauthorized":true}"# | "{}" => Mode::VerifyFull,
                r#"{"rejectUnauthorized":false}"# => Mode::Require,
                _ => when(Mode::Require)?.unwrap_or(Mode::Disable),
            }),
            "ssldisabled" => pieces.modes.extend(when(Mode::Disable)?),
            "requiressl" => pieces.modes.extend(when(Mode::Require)?),
            "verifyservercertificate" | "sslverifycert" | "disablesslhostnameverification" => {
                pieces.modes.extend(when(Mode::VerifyCa)?);
            }
            "sslverifyidentity" | "sslcheckhostname" | "sslverifyservercert" | "sslverify" => {
                pieces.modes.extend(when(Mode::VerifyFull)?);
            }
            "sslaccept" => pieces.modes.push(given.choice(&[
                ("strict", Mode::VerifyFull),
                ("accept_invalid_certs", Mode::Require),
            ])?),
            "trustservercertificate" => pieces.trusts_any = given.flag()?,
            "sslca" | "serversslcert" => pieces.authority = Some(file()?),
            "sslcapath" => pieces.authorities = Some(file()?),
            "sslcrl" | "sslcrlpath" => tls.revocations.push(file()?),
            "sslcert" => pieces.certificate = Some(file()?),
            "sslkey" => pieces.key = Some(file()?),
            "sslidentity" => tls.identity = Some(Identity::Pkcs12(file()?)),
            "sslpassword" => tls.key_password = value.into(),
            "sslcipher" => tls.ciphers = Some(value.into()),
            "tlsversion" | "tlsversions" | "enabledtlsprotocols" => {
                let is_named =
                    |(name, _): &&(&str, _)| value.split(',').any(|it| it.trim() == *name);
                let mut named = tls::VERSIONS[2..].iter().filter(is_named).map(|it| it.1);
                let oldest = named.next();
                let oldest = oldest.ok_or_else(|| given.invalid("Use TLSv1.2 or TLSv1.3."))?;
                (tls.oldest, tls.newest) = (Some(oldest), named.next().or(Some(oldest)));
            }
            name if is_listed(name, PASSED_OVER) => {}
            _ => return Err(given.unknown()),
        }
        Ok(())
    }
}

impl Pieces<'_> {
    fn servers(&self) -> Result<Vec<Server>> {
        if let Some(socket) = self.socket {
            return Ok(vec![Server::Unix(socket.into())]);
        }
        let ports = self.ports.split(',').cycle();
        let server = |(host, port): (&str, &str)| {
            let host = if host.is_empty() { "localhost" } else { host };
            Ok(match host.starts_with('/') {
                true => Server::Unix(host.into()),
                false => Server::Tcp {
                    host: host.into(),
                    address: host.into(),
                    port: url::port(port, 3306)?,
                },
            })
        };
        self.hosts.split(',').zip(ports).map(server).collect()
    }

    fn finish(self, tls: &mut Tls) -> Result<()> {
        tls.authorities = self.authority.into_iter().chain(self.authorities).collect();
        match (self.certificate, self.key) {
            (Some(certificate), Some(key)) => {
                tls.identity = Some(Identity::Files { certificate, key });
            }
            (Some(file), None) | (None, Some(file)) if holds_key(&file) => {
                let (certificate, key) = (file.clone(), file);
                tls.identity = Some(Identity::Files { certificate, key });
            }
            // With no key it is no client's. Prisma names the authority so.
            (Some(authority), None) if tls.authorities.is_empty() => {
                tls.authorities.push(authority)
            }
            (Some(_), None) => {
                let hint = "Give its file in ssl-key.";
                return Err(Error::new("the URL's ssl-cert has no key", hint));
            }
            _ => {}
        }
        let has_authority = !tls.authorities.is_empty();
        tls.mode = match self.modes.into_iter().max() {
            None | Some(Mode::Require) if has_authority => Mode::VerifyCa,
            Some(Mode::Prefer) if has_authority => {
                return Err(Error::new(
                    "the URL's certificate authority would be ignored with ssl-mode=PREFERRED",
                    "Use ssl-mode=VERIFY_CA.",
                ));
            }
            Some(Mode::VerifyCa) if !has_authority => {
                return Err(Error::new(
                    "TLS is to be verified against an authority, but the URL names none",
                    "Give its file in ssl-ca, or use ssl-mode=VERIFY_IDENTITY for a public one.",
                ));
            }
            mode => mode.unwrap_or(Mode::Prefer),
        };
        if tls.mode == Mode::VerifyFull && !has_authority {
            tls.authorities = tls::system_authorities()?;
        }
        Ok(())
    }
}

fn holds_key(file: &std::path::Path) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains("PRIVATE KEY-----"))
}
