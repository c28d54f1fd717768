//! Opens a connection to whatever a URL names.

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use futures_util::future::{select_all, select_ok};
use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::io::AsyncDNSResolver;
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, ClientTlsConfig, Cmd, ConnectionAddr, ConnectionInfo, ErrorKind,
    FromRedisValue, IntoConnectionInfo, RedisConnectionInfo, RedisFuture, RedisResult,
    TlsCertificates,
};

use super::announced::{self, Aliases};
use super::url::{Host, Login, TlsFiles, Topology, Url};
use crate::pg::client;

/// A cluster's client waits twice for a node that is frozen before it goes on without it, and
/// both waits must fit in one request's time.
const NODE_TIMEOUT: Duration = Duration::from_millis(250);

/// Enough to follow a slot that is moving.
const CLUSTER_RETRIES: u32 = 4;

pub enum Connection {
    Node(MultiplexedConnection),
    Cluster(ClusterConnection),
}

struct Connector<'a> {
    url: &'a Url,
    certificates: Option<TlsCertificates>,
}

/// Looks names up on a thread of its own, since the system's lookup has no time limit.
#[derive(Default)]
struct Resolver(Aliases);

impl Connection {
    pub async fn open(url: &Url) -> RedisResult<Self> {
        // Read anew for each connection, so that renewed certificates need no other step.
        let certificates = url.tls.as_ref().map(read_certificates).transpose()?;
        let connector = Connector { url, certificates };
        let node = match &url.topology {
            Topology::Single(host) => connector.data_node(connector.address(host)).await?,
            Topology::Socket(path) => {
                connector
                    .data_node(ConnectionAddr::Unix(path.into()))
                    .await?
            }
            Topology::Sentinel {
                sentinels,
                service,
                login,
            } => {
                // All at once: a frozen sentinel, or one that names a frozen primary, costs nothing.
                let ask = |sentinel| Box::pin(connector.primary(sentinel, login, service));
                select_ok(sentinels.iter().map(ask)).await?.0
            }
            Topology::Cluster(seeds) => return connector.cluster(seeds).await.map(Self::Cluster),
        };
        Ok(Self::Node(node))
    }

    pub async fn query<T: FromRedisValue>(&mut self, command: &Cmd) -> RedisResult<T> {
        match self {
            Self::Node(node) => command.query_async(node).await,
            Self::Cluster(cluster) => command.query_async(cluster).await,
        }
    }
}

impl Connector<'_> {
    fn address(&self, host: &Host) -> ConnectionAddr {
        match self.certificates {
            None => ConnectionAddr::Tcp(host.name.clone(), host.port),
            Some(_) => ConnectionAddr::TcpTls {
                host: host.name.clone(),
                port: host.port,
                insecure: false,
                tls_params: None,
            },
        }
    }

    async fn node(&self, info: ConnectionInfo) -> RedisResult<MultiplexedConnection> {
        let client = match &self.certificates {
            Some(certificates) => Client::build_with_tls(info, certificates.clone())?,
            None => Client::open(info)?,
        };
        // The request's own deadline is the only one.
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None)
            .set_dns_resolver(Resolver::default());
        (client.get_multiplexed_async_connection_with_config(&config)).await
    }

    async fn data_node(&self, address: ConnectionAddr) -> RedisResult<MultiplexedConnection> {
        (self.node(info(address, &self.url.login, self.url.db)?)).await
    }

    /// The primary that `sentinel` names, if that server agrees that it is one.
    async fn primary(
        &self,
        sentinel: &Host,
        login: &Login,
        service: &str,
    ) -> RedisResult<MultiplexedConnection> {
        let not_found = |why| (ErrorKind::MasterNameNotFoundBySentinel, why);
        let mut sentinel = self.node(info(self.address(sentinel), login, 0)?).await?;
        let named: Option<(String, u16)> = redis::cmd("SENTINEL")
            .arg("get-master-addr-by-name")
            .arg(service)
            .query_async(&mut sentinel)
            .await?;
        let (name, port) = named.ok_or(not_found("the sentinels do not know this service"))?;
        let mut primary = self.data_node(self.address(&Host { name, port })).await?;
        match redis::cmd("ROLE").query_async(&mut primary).await {
            Ok(redis::Role::Primary { .. }) => Ok(primary),
            Ok(_) => Err(not_found("a failover is under way").into()),
            // ACLs often deny ROLE, and a replica would refuse the write anyway.
            Err(error) if error.code() == Some("NOPERM") => Ok(primary),
            Err(error) => Err(error),
        }
    }

    /// Has the nodes checked against a seed's name, if their certificates lack their addresses.
    async fn aliases(&self, seeds: &[Host]) -> RedisResult<Aliases> {
        let is_address = |seed: &Host| seed.name.parse::<IpAddr>().is_ok();
        if self.certificates.is_none() || seeds.iter().any(is_address) {
            return Ok(Aliases::default());
        }
        let ask = |seed| Box::pin(self.announced_by(seed));
        let ((seed, nodes), _) = select_ok(seeds.iter().map(ask)).await?;
        // The first node to complete a handshake, or to fail it over its name, speaks for all.
        let greet = |node: &SocketAddr| {
            let (name, port) = (node.ip().to_string(), node.port());
            Box::pin(self.data_node(self.address(&Host { name, port })))
        };
        let mut greetings: Vec<_> = nodes.iter().map(greet).collect();
        while !greetings.is_empty() {
            match select_all(greetings).await {
                (Ok(_), ..) => break,
                (Err(error), ..) if error.to_string().contains("not valid for name") => {
                    let ports: Vec<_> = seeds.iter().map(|seed| seed.port).collect();
                    return Ok(Aliases::new(&seed.name, &ports, &nodes));
                }
                (Err(_), _, others) => greetings = others,
            }
        }
        Ok(Aliases::default())
    }

    async fn announced_by<'h>(&self, seed: &'h Host) -> RedisResult<(&'h Host, Vec<SocketAddr>)> {
        let mut node = self.data_node(self.address(seed)).await?;
        let slots: Vec<Vec<redis::Value>> = redis::cmd("CLUSTER")
            .arg("SLOTS")
            .query_async(&mut node)
            .await?;
        Ok((seed, announced::addresses(&slots)))
    }

    async fn cluster(&self, seeds: &[Host]) -> RedisResult<ClusterConnection> {
        let aliases = self.aliases(seeds).await?;
        let seed = |host| info(self.address(host), &self.url.login, self.url.db);
        let seeds = seeds.iter().map(seed).collect::<RedisResult<Vec<_>>>()?;
        let mut builder = ClusterClient::builder(seeds)
            .connection_timeout(NODE_TIMEOUT)
            .retries(CLUSTER_RETRIES)
            .min_retry_wait(10)
            .max_retry_wait(50)
            .tcp_settings(tcp_settings())
            .node_address_map(aliases.for_client())
            .async_dns_resolver(Resolver(aliases));
        if let Some(certificates) = &self.certificates {
            builder = builder.certs(certificates.clone());
        }
        builder.build()?.get_async_connection().await
    }
}

fn info(address: ConnectionAddr, login: &Login, db: u16) -> RedisResult<ConnectionInfo> {
    let mut settings = RedisConnectionInfo::default()
        .set_db(db.into())
        .set_lib_name("serialno", env!("CARGO_PKG_VERSION"));
    if let Some(user) = &login.user {
        settings = settings.set_username(user);
    }
    if let Some(password) = &login.password {
        settings = settings.set_password(password);
    }
    let info = address.into_connection_info()?;
    Ok(info
        .set_redis_settings(settings)
        .set_tcp_settings(tcp_settings()))
}

fn tcp_settings() -> TcpSettings {
    TcpSettings::default().set_nodelay(true)
}

fn read_certificates(files: &TlsFiles) -> io::Result<TlsCertificates> {
    let read = |path: &String| {
        std::fs::read(path).map_err(|error| io::Error::other(format!("{path}: {error}")))
    };
    let client_tls = match &files.cert_and_key {
        Some((cert, key)) => Some(ClientTlsConfig {
            client_cert: read(cert)?,
            client_key: read(key)?,
        }),
        None => None,
    };
    let root_cert = files.ca.as_ref().map(read).transpose()?;
    Ok(TlsCertificates {
        client_tls,
        root_cert,
    })
}

impl AsyncDNSResolver for Resolver {
    fn resolve<'a, 'b: 'a>(
        &'a self,
        host: &'b str,
        port: u16,
    ) -> RedisFuture<'a, Box<dyn Iterator<Item = SocketAddr> + Send + 'a>> {
        Box::pin(async move {
            let literal = host.parse().ok().map(|ip| SocketAddr::new(ip, port));
            let addresses = match literal.or_else(|| self.0.resolve(host, port)) {
                Some(address) => vec![address].into_iter(),
                None => {
                    let name = (host.to_owned(), port);
                    let (send, receive) = tokio::sync::oneshot::channel();
                    client::spawn(move || drop(send.send(name.to_socket_addrs())))?;
                    receive.await.map_err(io::Error::other)??
                }
            };
            Ok(Box::new(addresses) as _)
        })
    }
}
