//! What is particular to Redis mode. The `concurrent` tests cover what the two modes share.

mod loss;
mod manual;
mod outage;
mod protocol;
mod secrecy;
mod settings;
mod sources;
mod topologies;

use serialno_tests::pg::{self, Database, Session};
use serialno_tests::redis::{Redis, use_redis};

const NEXT: &str = "SELECT next_sequence('s')";
const SERIAL: &str = "SELECT next_serial('FRS', 202701)";

/// Redis's key for the counter `s`.
const KEY: &str = "app:s";

/// Errors that a call may meet while Redis is being disturbed.
const OUTAGE: &[&str] = &["58000"];

/// A database with the series `s` in Redis mode under the prefix `app:`, and a connection to it.
fn database_on(url: &str) -> (Database, Session) {
    set_up(pg::database(), url)
}

fn set_up(db: Database, url: &str) -> (Database, Session) {
    let a = db.connect();
    a.run(&use_redis(url, ", prefix => 'app:'"));
    a.run("SELECT serialno.define('s', mode => 'redis')");
    (db, a)
}

/// The same on a Redis of its own.
fn start() -> (Redis, Database, Session) {
    let redis = Redis::start();
    let (db, a) = database_on(redis.url());
    (redis, db, a)
}
