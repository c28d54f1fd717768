//! PostgreSQL servers with the extension installed, and connections to them.

mod database;
mod load;
mod server;
mod session;
mod shop;
mod tree;

pub use crate::session::Rows;
pub use database::Database;
pub use load::Load;
pub use server::Server;
pub use session::{Answer, Connection, Pending, Session};
pub use shop::Shop;
pub use tree::Tree;

/// Creates what people write by hand: the function `upsert(key)` on the table `plain_sequence`.
pub const UPSERT: &str = include_str!("upsert.sql");

/// A new database with the extension, on the server that this test binary shares.
///
/// Roles belong to the server, so get them from `Database::role`. A test that stops the server or
/// changes it as a whole starts its own `Server`.
pub fn database() -> Database {
    Server::shared().database()
}

/// `text` as an SQL string literal.
pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
