//! libpq's keywords, as the URL, a service file and the environment set them, in that order.

use std::collections::BTreeMap;

use super::files;
use crate::connection::environment::Environment;
use crate::connection::url::{Parameter, Url, fold, host_and_port, is_listed};
use crate::error::Result;

/// Each with its variable, where it has one.
const KEYWORDS: &str = "host=PGHOST hostaddr=PGHOSTADDR port=PGPORT dbname=PGDATABASE user=PGUSER
    password=PGPASSWORD passfile=PGPASSFILE service=PGSERVICE options=PGOPTIONS
    application_name=PGAPPNAME fallback_application_name connect_timeout=PGCONNECT_TIMEOUT
    keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout
    target_session_attrs=PGTARGETSESSIONATTRS load_balance_hosts=PGLOADBALANCEHOSTS
    channel_binding=PGCHANNELBINDING require_auth=PGREQUIREAUTH requirepeer=PGREQUIREPEER
    gssencmode=PGGSSENCMODE sslmode=PGSSLMODE requiressl=PGREQUIRESSL
    sslnegotiation=PGSSLNEGOTIATION sslrootcert=PGSSLROOTCERT sslcrl=PGSSLCRL
    sslcrldir=PGSSLCRLDIR sslcert=PGSSLCERT sslkey=PGSSLKEY sslpassword
    sslcertmode=PGSSLCERTMODE sslsni=PGSSLSNI ssl_min_protocol_version=PGSSLMINPROTOCOLVERSION
    ssl_max_protocol_version=PGSSLMAXPROTOCOLVERSION
    schema sslaccept sslidentity sslfactory";

/// What changes neither where a connection goes nor how it is protected.
const PASSED_OVER: &str = "client_encoding sslcompression krbsrvname gsslib gssdelegation
    max_protocol_version
    pgbouncer connection_limit pool_timeout socket_timeout statement_cache_size
    max_connection_lifetime max_idle_connection_lifetime supa workaround uselibpqcompat
    prepared_statement_cache_size prepare_threshold pool max_connections min_connections
    checkout_timeout reaping_frequency idle_timeout timeout reconnect encoding min_messages
    prepared_statements statement_limit advisory_locks serverVersion charset
    reWriteBatchedInserts stringtype preferQueryMode preparedStatementCacheQueries
    defaultRowFetchSize assumeMinServerVersion binaryTransfer autosave tcpKeepAlive
    wrapperPlugins";

#[derive(Default)]
pub struct Keywords {
    values: BTreeMap<&'static str, Parameter>,
    in_url: Vec<&'static str>,
}

fn known() -> impl Iterator<Item = (&'static str, &'static str)> {
    let entries = KEYWORDS.split_whitespace();
    entries.map(|entry| entry.split_once('=').unwrap_or((entry, "")))
}

impl Keywords {
    pub fn read(url: &Url, environment: &Environment) -> Result<Self> {
        let mut keywords = Self::default();
        keywords.read_url(url)?;
        keywords.in_url = keywords.values.keys().copied().collect();

        let service = keywords.text("service").map(str::to_owned);
        if let Some(service) = service.or_else(|| environment.variable("PGSERVICE")) {
            let mut defaults = Self::default();
            for parameter in files::service(&service, environment)?.iter().rev() {
                defaults.set(&parameter.name, parameter, &parameter.value)?;
            }
            defaults.values.append(&mut keywords.values);
            keywords.values = defaults.values;
        }
        for (keyword, variable) in known() {
            if let Some(value) = environment.variable(variable) {
                let entry = keywords.values.entry(keyword);
                entry.or_insert_with(|| Parameter::new(variable, value));
            }
        }
        Ok(keywords)
    }

    /// Takes other drivers' names and values for libpq's too.
    fn read_url(&mut self, url: &Url) -> Result<()> {
        let mut servers = Vec::new();
        for given in &url.parameters {
            let (name, value) = (fold(&given.name), given.value.as_str());
            let (name, value) = match &*name {
                // JDBC's verifies, unless sslmode says otherwise.
                "ssl" if url.is_jdbc() => match given.flag()? && self.get("sslmode").is_none() {
                    true => ("sslmode", "verify-full"),
                    false => continue,
                },
                "ssl" | "requiressl" => match given.flag() {
                    // It does not undo an sslmode that asks for more.
                    _ if self
                        .text("sslmode")
                        .is_some_and(|it| fold(it).starts_with("verify")) =>
                    {
                        continue;
                    }
                    Ok(false) if self.get("sslmode").is_some() => continue,
                    Ok(true) => ("sslmode", "require"),
                    Ok(false) if name == "ssl" => ("sslmode", "disable"),
                    Ok(false) => ("sslmode", "prefer"),
                    Err(_) => ("sslmode", value),
                },
                // SQLAlchemy's way to name several: ?host=a:5432&host=b:5432.
                "host" if url.scheme.contains('+') || has_port(value) => {
                    servers.push(match has_port(value) {
                        true => host_and_port(value),
                        false => (value, ""),
                    });
                    continue;
                }
                "unixsock" => {
                    let (directory, port) = (value.rsplit_once("/.s.PGSQL."))
                        .ok_or_else(|| given.invalid("End it in /.s.PGSQL. and the port."))?;
                    self.set("port", given, port)?;
                    ("host", directory)
                }
                "targetservertype" => ("target_session_attrs", given.choice(&SERVER_TYPES)?),
                "loadbalancehosts" if url.is_jdbc() => match given.flag()? {
                    true => ("load_balance_hosts", "random"),
                    false => continue,
                },
                "sslca" => ("sslrootcert", value),
                "logintimeout" => ("connect_timeout", value),
                "currentschema" | "searchpath" | "schemasearchpath" => ("schema", value),
                name => (name, value),
            };
            self.set(name, given, value)?;
        }
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.into_iter().unzip();
        for (keyword, list) in [("host", hosts), ("port", ports)] {
            if list.iter().any(|it| !it.is_empty()) {
                self.values
                    .insert(keyword, Parameter::new(keyword, list.join(",")));
            }
        }
        Ok(())
    }

    fn set(&mut self, name: &str, given: &Parameter, value: &str) -> Result<()> {
        match known().find(|(keyword, _)| fold(keyword) == fold(name)) {
            Some((keyword, _)) => {
                self.values
                    .insert(keyword, Parameter::new(&given.name, value));
            }
            None if is_listed(name, PASSED_OVER) => {}
            None => return Err(given.unknown()),
        }
        Ok(())
    }

    pub fn get(&self, keyword: &str) -> Option<&Parameter> {
        debug_assert!(known().any(|(it, _)| it == keyword), "{keyword}");
        self.values.get(keyword)
    }

    /// An empty value stands for the default.
    pub fn filled(&self, keyword: &str) -> Option<&Parameter> {
        self.get(keyword).filter(|it| !it.value.is_empty())
    }

    pub fn text(&self, keyword: &str) -> Option<&str> {
        self.filled(keyword).map(|it| it.value.as_str())
    }

    pub fn choice<T: Copy>(&self, keyword: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        self.get(keyword).map(|it| it.choice(choices)).transpose()
    }

    pub fn is_in_url(&self, keyword: &str) -> bool {
        self.in_url.contains(&keyword)
    }
}

const SERVER_TYPES: [(&str, &str); 8] = [
    ("any", "any"),
    ("primary", "read-write"),
    ("master", "read-write"),
    ("secondary", "read-only"),
    ("slave", "read-only"),
    ("preferPrimary", "prefer-primary"),
    ("preferSecondary", "prefer-standby"),
    ("preferSlave", "prefer-standby"),
];

fn has_port(host: &str) -> bool {
    !host.starts_with('/') && host_and_port(host).1.parse::<u16>().is_ok()
}
