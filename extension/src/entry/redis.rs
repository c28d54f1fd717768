//! The SQL functions of `sql/install/40-redis.sql`.

// The macro reads arguments from a variable that `ping_redis` has no use for.
#![allow(unused_variables)]

use crate::manage;
use crate::modes::redis;
use crate::pg::call::sql_functions;
use crate::pg::datum::Text;
use crate::pg::trigger::Trigger;
use crate::pg::{catalog, foreign};

sql_functions! {
    fn use_redis(url: Option<Text>, prefix: Option<String>, fallback: Option<bool>) -> () {
        foreign::with_statement_hidden(c"SELECT serialno.use_redis(...)", || {
            manage::redis::change(url.as_deref(), prefix, fallback.unwrap_or(false))
        })
    }

    fn ping_redis() -> bool {
        redis::ping()
    }

    fn redis_written(_trigger: Trigger) -> () {
        catalog::announce_change()
    }
}
