//! Real Redis servers: alone, behind sentinels, or in a cluster.
//!
//! `$REDIS_SERVER` names another program to run, such as `valkey-server`.

mod cluster;
mod node;
mod sentinel;
mod tls;

pub use cluster::Cluster;
pub use node::Redis;
pub use sentinel::Sentinels;
pub use tls::Certificates;

/// Wherever a password is needed. No message may contain it.
pub const PASSWORD: &str = "hunter2secret";

/// The script that `next_serial` replaces.
pub const ORIGINAL: &str = include_str!("original.lua");

/// The statement that makes a database use `url`. `more` are further arguments, each after a comma.
pub fn use_redis(url: &str, more: &str) -> String {
    let url = crate::pg::literal(url);
    format!("SELECT serialno.use_redis({url}{more})")
}

/// What a server demands of its clients.
#[derive(Clone, Copy, Default)]
pub struct Access<'a> {
    /// Demand `PASSWORD`.
    pub password: bool,
    /// Speak only TLS, and demand a client's certificate.
    pub tls: Option<&'a Certificates>,
}

impl Access<'_> {
    /// A URL that meets the demands. `kind` ends its scheme, and `parameters` join its query.
    fn url(&self, kind: &str, nodes: &[Redis], path: &str, parameters: &[String]) -> String {
        let s = if self.tls.is_some() { "s" } else { "" };
        let login = match self.password {
            true => format!(":{PASSWORD}@"),
            false => String::new(),
        };
        let hosts: Vec<String> = nodes.iter().map(Redis::address).collect();
        let mut parameters = parameters.to_vec();
        parameters.extend(self.tls.map(Certificates::parameters));
        let (hosts, query) = (hosts.join(","), parameters.join("&"));
        let url = format!("redis{s}{kind}://{login}{hosts}{path}?{query}");
        url.trim_end_matches('?').to_owned()
    }
}
