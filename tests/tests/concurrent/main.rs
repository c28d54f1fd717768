//! Concurrent mode, and all that Redis mode has in common with it.

mod ceiling;
mod changes;
mod crashes;
mod numbers;
mod transactions;
mod worker;

use serialno_tests::pg::{Database, Server, Session};
use serialno_tests::redis::{Redis, use_redis};

/// Makes two tests of each function: one in concurrent mode and one in Redis mode.
macro_rules! in_both_modes {
    ($(fn $name:ident($mode:ident: Mode) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn test($mode: Mode) $body

            #[test]
            fn concurrent() {
                test(Mode("concurrent"));
            }

            #[test]
            fn redis() {
                test(Mode("redis"));
            }
        }
    )*};
}
use in_both_modes;

#[derive(Clone, Copy)]
struct Mode(&'static str);

/// A database with the series `s` in one mode, and a connection to it.
struct Setup {
    a: Session,
    db: Database,
    mode: Mode,
    redis: Option<Redis>,
}

impl Mode {
    /// `options` are further arguments of `define`, each after a comma.
    fn setup(self, options: &str) -> Setup {
        self.setup_on(Server::shared(), options)
    }

    fn setup_on(self, server: &Server, options: &str) -> Setup {
        let db = server.database();
        let setup = Setup {
            a: db.connect(),
            db,
            mode: self,
            redis: (self.0 == "redis").then(Redis::start),
        };
        setup.use_redis(&setup.a);
        setup.a.run(&self.define("s", options));
        setup
    }

    fn define(self, series: &str, options: &str) -> String {
        let Self(mode) = self;
        format!("SELECT serialno.define('{series}', mode => '{mode}'{options})")
    }
}

impl Setup {
    fn use_redis(&self, session: &Session) {
        if let Some(redis) = &self.redis {
            session.run(&use_redis(redis.url(), ""));
        }
    }

    /// Leaves the ceiling as the only thing that knows how far the counters have got.
    fn flush_redis(&self) {
        if let Some(redis) = &self.redis {
            redis.run("FLUSHALL");
        }
    }

    fn ceiling(&self, key: &str) -> i64 {
        let row = format!("SELECT current_no FROM serialno.sequence WHERE key = '{key}'");
        self.db.connect().int(&row)
    }

    /// What follows `SELECT …` to find this database's worker.
    fn worker(&self) -> String {
        format!(
            "FROM pg_stat_activity WHERE datname = '{}' AND backend_type LIKE 'serialno%'",
            self.db.name()
        )
    }
}

/// `n` numbers from `key`, with one call for each.
fn take(session: &Session, key: &str, n: usize) -> Vec<i64> {
    session.ints(&format!(
        "SELECT next_sequence('{key}') FROM generate_series(1, {n})"
    ))
}
