//! `make demo`: serialno's main jobs, on throwaway servers.

mod gapless;
mod hosted;
mod mysql;
mod redis;
mod show;

const PARTS: &[fn()] = &[gapless::run, redis::run, hosted::run, mysql::run];

fn main() {
    for part in PARTS {
        part();
    }
    println!("\nThe servers are stopped and their files removed.");
    println!("To use serialno in your own PostgreSQL: make install PG_CONFIG=/path/to/pg_config");
}
