//! The extension's series, and the faults that only it can suffer: those of Redis, and changes from SQL.

use super::file::defined;
use super::postgres::Postgres;
use super::{Site, linger};
use crate::link::Kind;
use crate::work::{self, BRANDED, Counter, IMPORTED, PLAIN, Promise, Series};
use fastrand::Rng;
use serialno_tests::redis::use_redis;
use std::time::Duration;

pub const SERIES: [Series; 9] = [
    Series::new("invoice", Promise::Gapless),
    Series::new(PLAIN, Promise::Gapless),
    Series::new(BRANDED, Promise::Gapless),
    Series::new(IMPORTED, Promise::Spent),
    Series::new("waybill", Promise::Spent),
    Series::new("ticket", Promise::Spent),
    Series::new("pooled", Promise::Spent),
    Series::new("next_serial", Promise::Spent),
    Series::new("shifting", Promise::Unique),
];

impl Postgres {
    pub(super) fn strike_redis(&self, rng: &mut Rng) -> Option<&'static str> {
        let redis = self.redis.as_ref()?;
        Some(match rng.u8(..4) {
            0 => {
                redis.run("SAVE");
                linger(rng, Duration::from_millis(500));
                redis.restart();
                "kill -9 of Redis, back from an old snapshot"
            }
            1 => {
                redis.process().freeze();
                linger(rng, Duration::from_millis(1500));
                redis.process().thaw();
                "Redis frozen"
            }
            2 => {
                redis.run("FLUSHALL");
                redis.run("SCRIPT FLUSH");
                "Redis flushed"
            }
            _ => {
                redis.run("CLIENT KILL TYPE normal");
                "Redis's connections dropped"
            }
        })
    }

    pub(super) fn administer(&self, rng: &mut Rng) -> Option<&'static str> {
        let changing = defined(&SERIES).filter(|series| series.name != BRANDED);
        let series = rng.choice(changing.collect::<Vec<_>>())?;
        let name = series.name;
        let define =
            |name: &str, change: String| format!("SELECT serialno.define('{name}', {change})");
        let mode = |mode: &str| format!("mode => '{mode}'");
        let (fault, sql) = match rng.u8(..8) {
            0..3 => {
                let any = rng.choice(["gapless", "concurrent", "redis"])?;
                ("a change of mode", define("shifting", mode(any)))
            }
            3 => {
                let spending = rng.choice(["concurrent", "redis"])?;
                ("a change of mode", define("next_serial", mode(spending)))
            }
            4 => {
                let fallback = format!(", fallback => {}", rng.bool());
                (
                    "use_redis again",
                    use_redis(self.redis.as_ref()?.url(), &fallback),
                )
            }
            5 if series.promise != Promise::Gapless => {
                let key = Counter { series, scope: 0 }.key();
                let sql = format!("SELECT serialno.skip(7, '{name}'), serialno.warm('{key}')");
                ("skip and warm", sql)
            }
            _ => {
                // An own number moves its counter by whole steps, and a shorter step would then reach it.
                let step = if series.promise == Promise::Gapless || name == IMPORTED {
                    1
                } else {
                    rng.u8(1..4)
                };
                let (format, max) = (work::format(rng.u8(..)), rng.u64(1 << 50..1 << 60));
                let change = format!("format => '{format}', step => {step}, max => {max}");
                ("a redefinition", define(name, change))
            }
        };
        let mut control = self.control().ok()?;
        let end = if rng.u8(..4) == 0 {
            "ROLLBACK"
        } else {
            "COMMIT"
        };
        match control.ask(&format!("BEGIN; {sql}; SELECT pg_sleep(0.02); {end}")) {
            Err(failure) if failure.kind == Kind::Surprise => panic!("{sql}: {}", failure.message),
            answer => answer.ok().map(|_| fault),
        }
    }
}
