//! The nodes that a cluster announces by IP address, where their certificates bear its name.
//!
//! The client checks a certificate against the host that it connects to. So it is given the
//! cluster's name for each such node, with a port that stands for the node's address.

use std::collections::HashMap;
use std::net::SocketAddr;

use redis::Value;
use redis::cluster::NodeAddress;

#[derive(Clone, Default)]
pub struct Aliases {
    name: String,
    /// Each node with the port that stands for it.
    nodes: Vec<(u16, SocketAddr)>,
}

/// The addresses in an answer to `CLUSTER SLOTS`, without the nodes that have names.
pub fn addresses(slots: &[Vec<Value>]) -> Vec<SocketAddr> {
    let address = |node: &Value| match node.as_sequence()? {
        [Value::BulkString(host), Value::Int(port), ..] => Some(SocketAddr::new(
            str::from_utf8(host).ok()?.parse().ok()?,
            u16::try_from(*port).ok()?,
        )),
        _ => None,
    };
    let mut addresses: Vec<_> = slots.iter().flatten().filter_map(address).collect();
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}

impl Aliases {
    /// `in_use` are the ports on which `name` is really reached.
    pub fn new(name: &str, in_use: &[u16], nodes: &[SocketAddr]) -> Self {
        let is_free =
            |port: &u16| !in_use.contains(port) && nodes.iter().all(|node| node.port() != *port);
        Self {
            name: name.to_owned(),
            nodes: (1..=u16::MAX)
                .filter(is_free)
                .zip(nodes.iter().copied())
                .collect(),
        }
    }

    pub fn for_client(&self) -> HashMap<NodeAddress, NodeAddress> {
        let pair = |&(port, node): &(u16, SocketAddr)| {
            (
                NodeAddress::new(node.ip().to_string(), node.port()),
                NodeAddress::new(self.name.as_str(), port),
            )
        };
        self.nodes.iter().map(pair).collect()
    }

    pub fn resolve(&self, host: &str, port: u16) -> Option<SocketAddr> {
        let found = self.nodes.iter().find(|&&(alias, _)| alias == port);
        found.filter(|_| host == self.name).map(|&(_, node)| node)
    }
}
