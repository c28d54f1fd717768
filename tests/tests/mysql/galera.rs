//! Two MariaDB nodes of one Galera cluster.

use crate::{CALLS, json};
use serialno_tests::mysql::{Database, Distribution, Server, Session};
use serialno_tests::process::Port;
use serialno_tests::{assert_distinct, assert_one_to, at_once, wait_until};
use std::sync::LazyLock;

const SERIES: &str = "
[series.k]
[series.busy]
mode = 'concurrent'
[[series.row.attach]]
table = 't'
column = 'n'";

/// One database on each node, and the ports that the nodes use as long as they live.
struct Cluster {
    nodes: [Database; 2],
    _ports: [Port; 6],
}

impl Cluster {
    fn start() -> Self {
        static MARIADB: LazyLock<Distribution> = LazyLock::new(Distribution::mariadb);
        let ports = [(); 6].map(|()| Port::reserve());
        let addresses = ports.each_ref().map(|port| format!("127.0.0.1:{port}"));
        let node = |own: &[String], peer: &str| {
            let (group, changes, state) = (&own[0], &own[1], &own[2]);
            let options = [
                "--wsrep-on=ON --wsrep-provider=/usr/lib/galera/libgalera_smm.so".to_owned(),
                "--binlog-format=ROW --innodb-autoinc-lock-mode=2 --wsrep-sync-wait=1".to_owned(),
                format!("--wsrep-node-address={group} --wsrep-cluster-address=gcomm://{peer}"),
                format!("--wsrep-sst-receive-address={state} --innodb-flush-log-at-trx-commit=0"),
                format!(
                    "--wsrep-provider-options=gmcast.listen_addr=tcp://{group};\
                     ist.recv_addr={changes};gcache.size=16M"
                ),
            ];
            let options: Vec<&str> = options.iter().flat_map(|it| it.split(' ')).collect();
            let server = Server::start(&MARIADB, &options);
            let session = server.connect();
            wait_until("the node to join", || {
                session.texts("SHOW STATUS LIKE 'wsrep_local_state_comment'")[1] == "Synced"
            });
            server
        };
        let (first, second) = (
            node(&addresses[..3], ""),
            node(&addresses[3..], &addresses[0]),
        );
        let db = first.empty_database();
        second.connect().run("SELECT 1");
        let twin = db.on(&second);
        Self {
            nodes: [db, twin],
            _ports: ports,
        }
    }
}

/// The number that `sql` takes, once it has not lost against the other node.
fn retrying(session: &Session, sql: &str) -> i64 {
    loop {
        let answer = session.ask(sql);
        if answer.sqlstate() != Some("40001") {
            return answer.int();
        }
        session.run("ROLLBACK");
    }
}

#[test]
#[ignore = "starts a cluster"]
fn no_number_repeats_with_one_writer_or_two() {
    let cluster = Cluster::start();
    let db = &cluster.nodes[0];
    let pending = json(&db.serialno().ok(&["status", "--json"]))["pending"].take();
    let applied = at_once(0..4, |_, _| {
        let report = json(&db.serialno().ok(&["migrate", "--json"]));
        report["applied"].as_array().unwrap().clone()
    });
    assert_eq!(&applied.concat(), pending.as_array().unwrap());
    db.connect()
        .run("CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY, n BIGINT)");
    db.serialno().apply(SERIES);

    let (mut gapless, mut concurrent) = (Vec::new(), Vec::new());
    for writers in [1, 2] {
        let sessions = (0..8).map(|client| cluster.nodes[client % writers].connect());
        let taken = at_once(sessions, |client, session| {
            let call = match client / 2 {
                3 => format!("BEGIN; {}; COMMIT", CALLS[0]),
                kind => CALLS[kind].to_owned(),
            };
            let round = |_| {
                retrying(&session, "INSERT INTO t (n) VALUES (NULL); SELECT 0");
                [&call, &call.replace("'k'", "'busy'")].map(|it| retrying(&session, it))
            };
            (0..40).map(round).collect::<Vec<_>>()
        });
        gapless.extend(taken.concat().iter().map(|it| it[0]));
        concurrent.extend(taken.concat().iter().map(|it| it[1]));
    }
    assert_one_to(640, gapless);
    assert_distinct(concurrent);
    for node in &cluster.nodes {
        assert_one_to(640, node.connect().ints("SELECT n FROM t"));
    }
}
