//! Real MySQL and MariaDB servers.
//!
//! Tests run on the system's MariaDB and on conda-forge's MySQL 8.4. `$MYSQLD` names other server
//! programs to use instead, separated by colons.

mod database;
mod distribution;
mod server;
mod session;

pub use crate::session::Load;
pub use database::Database;
pub use distribution::Distribution;
pub use server::Server;
pub use session::{Answer, Connection, Pending, Session, literal};

/// The table and procedure that serialno replaces, as a script for the client.
pub const ORIGINAL: &str = include_str!("original.sql");

/// Runs `test` on each server, in a new database with serialno installed.
pub fn on_each(test: impl Fn(&Database)) {
    on_each_empty(|db| {
        db.serialno().ok(&["migrate"]);
        test(db);
    });
}

/// Runs `test` on each server, in a new database with nothing in it.
pub fn on_each_empty(test: impl Fn(&Database)) {
    for distribution in Distribution::all() {
        eprintln!("on {distribution}");
        test(&distribution.shared_server().empty_database());
    }
}

/// Runs `test` on a server of its own of each kind, started with `options`.
pub fn on_each_private(options: &[&str], test: impl Fn(&Server)) {
    for distribution in Distribution::all() {
        eprintln!("on {distribution}");
        test(&Server::start(distribution, options));
    }
}
