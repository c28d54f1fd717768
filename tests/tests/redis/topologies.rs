//! Each way to reach Redis, and its failovers.

use crate::{KEY, NEXT, OUTAGE, database_on, start};
use serialno_tests::pg::Load;
use serialno_tests::redis::{Access, Certificates, Cluster, PASSWORD, Redis, Sentinels};
use serialno_tests::{assert_one_to, wait_until};

const OPEN: Access = Access {
    password: false,
    tls: None,
};

fn counts_through(url: &str) {
    let (_db, a) = database_on(url);
    let first = a.next("s");
    assert_eq!(a.next("s"), first + 1);
}

#[test]
fn a_single_server_is_reached_by_name_by_socket_and_in_any_database() {
    let redis = Redis::start();
    let (port, socket) = (redis.port(), redis.socket());
    counts_through(&format!("  Valkey://localhost:{port}/\n"));
    counts_through(&format!("redis+unix://{}", socket.display()));
    assert_eq!(redis.get(KEY), Some(4));
    counts_through(&format!("redis://127.0.0.1:{port}/3"));
    counts_through(&format!("redis+unix://{}?db=5", socket.display()));
    for db in ["db3", "db5"] {
        assert!(redis.info(db).unwrap().starts_with("keys=1,"));
    }
}

#[test]
fn a_user_needs_only_the_documented_rights_and_may_have_any_password() {
    let redis = Redis::start_with(
        Access {
            password: true,
            tls: None,
        },
        &[],
    );
    redis.run("ACL SETUSER app on >p@ss:/#+%é ~app:* +eval +evalsha +get +set +incrby");
    let address = redis.address();
    counts_through(&format!(
        "redis://app:p%40ss%3A%2F%23%2B%25%C3%A9@{address}"
    ));
    counts_through(&format!("redis://app:p@ss:/#+%é@{address}"));
    counts_through(&format!("redis://{PASSWORD}@{address}"));

    let (_db, a) = database_on(&format!("redis://app:p@ss:/#+%é@{address}"));
    redis.run("ACL SETUSER app resetkeys");
    a.refused(NEXT, "58000", "permission");
}

#[test]
fn tls_checks_the_authority_and_the_name() {
    let (ours, other) = (Certificates::create(), Certificates::create());
    let redis = Redis::start_with(
        Access {
            password: true,
            tls: Some(&ours),
        },
        &[],
    );
    let url = redis.url();
    counts_through(url);
    let authority = format!("ca_file={}&", ours.path("ca.pem"));
    for (wrong, cause) in [
        (
            url.replace(&ours.path("ca.pem"), &other.path("ca.pem")),
            "certificate",
        ),
        (url.replace(&authority, ""), "certificate"),
        (url.replace("127.0.0.1", "localhost"), "not valid for name"),
        (format!("redis://:{PASSWORD}@{}", redis.address()), "\"s\""),
        (url.replace("ca.pem", "absent.pem"), "absent.pem"),
    ] {
        database_on(&wrong).1.refused(NEXT, "58000", cause);
    }
    assert_eq!(redis.get(KEY), Some(2));
}

#[test]
fn tls_never_gives_way_to_plain_text() {
    let (redis, ..) = start();
    let (_db, a) = database_on(&redis.url().replace("redis:", "rediss:"));
    a.refused(NEXT, "58000", "\"s\"");
}

#[test]
fn sentinel_and_cluster_work_with_a_password_and_tls() {
    let certificates = Certificates::create();
    let access = Access {
        password: true,
        tls: Some(&certificates),
    };
    counts_through(Sentinels::start(access).url());
    counts_through(Cluster::start(access).url());
}

#[test]
fn a_cluster_that_announces_addresses_is_checked_against_the_name_in_its_url() {
    for subject in ["DNS:localhost", "DNS:localhost,IP:127.0.0.1"] {
        let certificates = Certificates::naming(subject);
        let cluster = Cluster::start(Access {
            password: true,
            tls: Some(&certificates),
        });
        // The one seed holds no slot, so every request goes to a node that was announced.
        let all = cluster.nodes.each_ref().map(Redis::address).join(",");
        let seed = format!("localhost:{}", cluster.nodes[1].port());
        assert!(cluster.url().contains(&all));
        let (_db, a) = database_on(&cluster.url().replace(&all, &seed));
        assert_eq!(a.next("s"), 1);
        cluster.fail_over();
        assert!(a.next("s") > 1);
        if !subject.contains("IP") {
            database_on(cluster.url())
                .1
                .refused(NEXT, "58000", "certificate");
        }
    }
}

/// Leaves `replica` with an old count, as when replication lags behind a primary's death.
fn lag(replica: &Redis, load: &Load) {
    replica.run("CONFIG SET masterauth wrong");
    replica.run("CLIENT KILL TYPE master");
    load.goes_on();
}

#[test]
fn a_sentinel_failover_to_a_stale_replica_repeats_nothing() {
    let group = Sentinels::start(Access {
        password: true,
        tls: None,
    });
    let [primary, replica] = &group.nodes;
    let (db, _) = database_on(group.url());
    let load = Load::on(&db, "s", OUTAGE);
    lag(replica, &load);
    primary.kill();
    group.fail_over();
    load.goes_on();
    assert!(load.finish().pop() <= replica.get(KEY));
}

#[test]
fn two_primaries_at_once_repeat_nothing() {
    let group = Sentinels::start(OPEN);
    let [old, new] = &group.nodes;
    let (db, _) = database_on(group.url());
    let before = Load::on(&db, "s", OUTAGE);
    group.fail_over();
    // Old connections still reach the old primary, which the sentinels demote only later.
    let after = Load::on(&db, "s", OUTAGE);
    before.goes_on();
    old.run(&format!("REPLICAOF 127.0.0.1 {}", new.port()));
    before.goes_on();
    serialno_tests::assert_distinct([before.finish(), after.finish()].concat());
}

#[test]
fn an_idle_connection_to_a_frozen_primary_costs_no_call_after_the_failover() {
    let group = Sentinels::start(OPEN);
    let (_db, a) = database_on(group.url());
    assert_eq!(a.next("s"), 1);
    group.nodes[0].process().freeze();
    group.fail_over();
    group.sentinels[0].process().freeze();
    a.run("SELECT pg_sleep(1)");
    assert_eq!(a.next("s"), 2);
}

#[test]
fn an_unknown_sentinel_service_is_named() {
    let group = Sentinels::start(OPEN);
    let (_db, a) = database_on(&group.url().replace("numbers", "nmubers"));
    a.refused(NEXT, "58000", "nmubers");
}

#[test]
fn a_cluster_failover_to_a_stale_replica_repeats_nothing() {
    let cluster = Cluster::start(Access {
        password: true,
        tls: None,
    });
    let (db, _) = database_on(cluster.url());
    let load = Load::on(&db, "s", OUTAGE);
    lag(&cluster.nodes[2], &load);
    cluster.nodes[0].kill();
    cluster.fail_over();
    load.goes_on();
    assert!(load.finish().pop() <= cluster.nodes[2].get(KEY));
}

#[test]
fn resharding_under_load_fails_no_call_and_skips_nothing_even_if_it_loses_the_key() {
    let cluster = Cluster::start(OPEN);
    let (db, _) = database_on(cluster.url());
    let load = Load::on(&db, "s", &[]);
    for (between, with_key) in [([0, 1], true), ([1, 0], false)] {
        cluster.reshard(KEY, between, with_key, || load.goes_on());
        load.goes_on();
    }
    let numbers = load.finish();
    assert_one_to(numbers.len() as i64, numbers);
}

#[test]
fn the_documented_rights_are_enough_for_sentinel_and_cluster() {
    let user = "ACL SETUSER app on >word ~app:* +eval +evalsha +get +set +incrby";
    let as_app = |url: &str| url.replace("://", "://app:word@");
    let group = Sentinels::start(OPEN);
    group.nodes[0].run(user);
    counts_through(&as_app(group.url()));

    let cluster = Cluster::start(OPEN);
    for node in &cluster.nodes {
        node.run(&format!("{user} +ping +cluster|slots +asking"));
    }
    let (_db, a) = database_on(&as_app(cluster.url()));
    a.next("s");
    cluster.reshard(KEY, [0, 1], true, || a.run(NEXT));
    assert_eq!(a.next("s"), 4);
}

#[test]
fn a_frozen_cluster_node_does_not_stop_keys_on_the_others() {
    let cluster = Cluster::start(OPEN);
    let (db, _) = database_on(cluster.url());
    cluster.nodes[2].process().freeze();
    wait_until("a new connection's first call to succeed", || {
        db.connect().ask(NEXT).result.is_ok()
    });
}
