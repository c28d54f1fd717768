//! A database of either engine.

use serialno_tests::command::Serialno;
use serialno_tests::{mysql, pg};

pub const INVOICES: &str = "
[series.invoice]
format = 'INV-{YYYY}-{n:4}'
reset = 'yearly'

[[series.invoice.attach]]
table = 'invoice'
column = 'number'
scope_column = 'tenant_id'
date_column = 'issued'
";

pub const INVOICE_TABLE: &str = "CREATE TABLE invoice (tenant_id int DEFAULT 1, issued date DEFAULT '2027-01-02', number varchar(20))";

type Query = Box<dyn Fn(&str) -> Vec<Vec<String>>>;

pub struct Site {
    pub url: String,
    pub serialno: Serialno,
    /// The table of counters.
    pub sequence: &'static str,
    query: Query,
}

impl Site {
    pub fn mysql(db: &mysql::Database) -> Self {
        let session = db.connect();
        Self::new(
            db.url(),
            "`sequence`",
            Box::new(move |sql| session.rows(sql)),
        )
    }

    pub fn postgres(db: &pg::Database) -> Self {
        let session = db.connect();
        Self::new(
            db.url(),
            "serialno.sequence",
            Box::new(move |sql| session.rows(sql)),
        )
    }

    fn new(url: String, sequence: &'static str, query: Query) -> Self {
        Self {
            serialno: Serialno::at(&url),
            url,
            sequence,
            query,
        }
    }

    /// Every value that `sql` gives, row after row.
    pub fn sql(&self, sql: &str) -> Vec<String> {
        (self.query)(sql).concat()
    }

    pub fn next(&self, key: &str) -> i64 {
        self.serialno.ok(&["next", key]).trim().parse().unwrap()
    }
}
