//! `serialno migrate` on MariaDB, and the routines that it installs.

use crate::show::{heading, say, shell, statement};
use serialno_tests::mysql::{Distribution, Server};
use std::sync::LazyLock;

const FILE: &str = r#"[series.invoice]
format = "INV-{YYYY}-{n:6}"
reset = "yearly"
attach = [{ table = "invoice", column = "number", date_column = "issued" }]"#;

static MARIADB: LazyLock<Distribution> = LazyLock::new(Distribution::mariadb);

pub fn run() {
    heading("MySQL and MariaDB");
    let db = Server::start(&MARIADB, &[]).empty_database();
    let (serialno, session) = (db.serialno(), db.connect());
    let sql = |sql| statement("mariadb", sql, &session.rows(sql));

    say("One command installs the table and the routines. A second run has nothing to do.");
    for _ in 0..2 {
        shell("migrate", &serialno.ok(&["migrate"]));
    }

    say("Any key works with no set-up.");
    sql("CALL get_sequence_proc('order')");
    sql("CALL next_sequences('order', 2)");

    say("A file in version control defines series, and the columns that they fill.");
    sql("CREATE TABLE invoice (number VARCHAR(20), issued DATE)");
    shell("apply    # with this serialno.toml:", FILE);
    print!("{}", serialno.apply(FILE));
    sql("INSERT INTO invoice (issued) VALUES ('2027-03-01') RETURNING number");
    shell("list", &serialno.ok(&["list"]));
}
