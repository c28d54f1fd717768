use super::{Access, Redis};
use crate::process::Port;
use crate::wait_until;

/// A cluster of three: node 0 has every slot, node 1 is a primary with none, and node 2 is a
/// replica of node 0.
///
/// It fails over only when told to, so a busy machine cannot set one off.
pub struct Cluster {
    pub nodes: [Redis; 3],
    _bus_ports: [Port; 3],
    url: String,
}

impl Cluster {
    pub fn start(access: Access) -> Self {
        let bus_ports = [(); 3].map(|()| Port::reserve());
        let nodes = [0, 1, 2].map(|index| {
            let settings = [
                "cluster-enabled yes",
                &format!("cluster-port {}", bus_ports[index]),
                "cluster-node-timeout 600000",
                "cluster-allow-replica-migration no",
                "repl-diskless-sync-delay 0",
                "hz 100",
            ];
            let node = Redis::start_with(access, &settings);
            node.run(&format!("CLUSTER SET-CONFIG-EPOCH {}", 3 - index));
            node
        });
        nodes[0].run("CLUSTER ADDSLOTSRANGE 0 16383");
        for (from, to) in [(0, 1), (0, 2), (1, 2)] {
            let (port, bus) = (nodes[to].port(), &bus_ports[to]);
            nodes[from].run(&format!("CLUSTER MEET 127.0.0.1 {port} {bus}"));
        }
        for node in &nodes {
            wait_until("the cluster to form", || {
                let state: String = node.query("CLUSTER INFO");
                state.contains("cluster_state:ok") && state.contains("cluster_known_nodes:3")
            });
        }
        nodes[2].run(&format!("CLUSTER REPLICATE {}", id(&nodes[0])));
        nodes[2].wait_synced();
        Self {
            url: access.url("+cluster", &nodes, "", &[]),
            nodes,
            _bus_ports: bus_ports,
        }
    }

    /// What to give `serialno.use_redis`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Has node 2 take over from node 0 without asking it, as after that node's death.
    pub fn fail_over(&self) {
        self.nodes[2].run("CLUSTER FAILOVER TAKEOVER");
        let promoted = id(&self.nodes[2]);
        wait_until("the other primary to hear of the failover", || {
            let nodes: String = self.nodes[1].query("CLUSTER NODES");
            let has_slots = |line: &str| line.split(' ').count() > 8;
            (nodes.lines()).any(|line| line.starts_with(&promoted) && has_slots(line))
        });
    }

    /// Moves the slot of `key` between two primaries, and runs `midway` while it is in transit.
    /// Unless `with_key`, the key is lost on the way.
    pub fn reshard(&self, key: &str, [from, to]: [usize; 2], with_key: bool, midway: impl Fn()) {
        let (from, to) = (&self.nodes[from], &self.nodes[to]);
        let slot: u16 = from.query(&format!("CLUSTER KEYSLOT {key}"));
        to.run(&format!("CLUSTER SETSLOT {slot} IMPORTING {}", id(from)));
        from.run(&format!("CLUSTER SETSLOT {slot} MIGRATING {}", id(to)));
        midway();
        match with_key {
            true => from.run(&format!("MIGRATE 127.0.0.1 {} {key} 0 60000", to.port())),
            false => from.run(&format!("DEL {key}")),
        }
        midway();
        for node in [to, from] {
            node.run(&format!("CLUSTER SETSLOT {slot} NODE {}", id(to)));
        }
    }
}

fn id(node: &Redis) -> String {
    node.query("CLUSTER MYID")
}
