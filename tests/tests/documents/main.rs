//! Document numbers on PostgreSQL: formats and periods, sources, attached columns and audits.

mod numbers;

use serialno_tests::pg::{self, Database, Session};

/// A fresh database in which `setup` has run, and a connection to it.
fn database(setup: &str) -> (Database, Session) {
    let db = pg::database();
    let a = db.connect();
    a.run(setup);
    (db, a)
}

/// A yearly series that prints `INV-2027-0001`.
const INVOICE: &str =
    "SELECT serialno.define('invoice', format => 'INV-{YYYY}-{n:4}', reset => 'yearly');";
