//! The SQL edition, as the mere owner of a database on a PostgreSQL that lacks the extension.

use crate::show::{heading, say, shell, sql};
use serialno_tests::command::Serialno;
use serialno_tests::pg::Server;

const FILE: &str = r#"[series.invoice]
format = "{prefix}{YYYY}-{n:4}"
prefix = "INV-"
reset = "yearly"
configurable = true
attach = [{ table = "invoice", column = "number", scope_column = "tenant", date_column = "issued" }]"#;

pub fn run() {
    heading("Hosted PostgreSQL");
    let db = Server::start_hosted(&[]).empty_database("");
    let owner = db.owner();
    let (serialno, session) = (Serialno::at(db.url_as(&owner)), db.connect_as(&owner));
    let sql = |statement| sql("owner", &session, statement);

    say(
        "This server has no extension files and this role is no superuser, so it gets the SQL edition.",
    );
    shell("migrate", &serialno.ok(&["migrate"]));
    sql("SELECT next_sequence('order'), next_serial('FRS', 202701)");

    say("Series and the columns that they fill come from a file.");
    sql("CREATE TABLE invoice (tenant text, issued date, number text, UNIQUE (tenant, number))");
    shell("apply    # with this serialno.toml:", FILE);
    print!("{}", serialno.apply(FILE));

    say("A tenant picks its own prefix, and sees its next number in advance.");
    sql("SELECT serialno.configure('invoice', 'acme', prefix => 'ACME/')");
    sql("SELECT serialno.preview('invoice', 'acme', '2027-03-01')");
    sql(
        "INSERT INTO invoice VALUES ('acme', '2027-03-01'), ('zeta', '2027-03-01') RETURNING tenant, number",
    );
}
