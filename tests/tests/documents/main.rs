//! What is particular to the extension in document numbers, sources, attached columns and audits.

mod at_commit;
mod attach;
mod audit;
mod dump;
mod imports;
mod numbers;
mod rights;
mod schema_changes;
mod sources;
mod tenants;

use serialno_tests::pg::{self, Database, Session};
use serialno_tests::site;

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

/// [`INVOICE`], and a table for it that is not yet attached.
fn invoices() -> (Database, Session) {
    let (db, a) = database(INVOICE);
    site::Session::from(a.clone()).create_invoices();
    (db, a)
}

/// Attaches the table of [`invoices`] by tenant and date, with more named arguments after a comma.
fn attach(more: &str) -> String {
    format!("SELECT serialno.attach('invoice', 'number', 'invoice', 'tenant', 'issued' {more});")
}

const INSERT: &str = "INSERT INTO invoice DEFAULT VALUES RETURNING number";
const NUMBERS: &str = "SELECT coalesce(number, 'none') FROM invoice ORDER BY id";
