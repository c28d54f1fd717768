//! Attached columns on MySQL and MariaDB, beside a hand-written trigger that prints the same numbers.

use crate::case::{Bench, per_second};
use crate::report::Target;
use ::mysql::prelude::Queryable;
use serialno_tests::at_once;
use serialno_tests::mysql::{Database, Distribution, Server};
use std::cell::LazyCell;
use std::time::Instant;

const BASELINE: &str = "a hand-written upsert trigger";

const TABLES: &str = "
CREATE TABLE by_hand (id BIGINT AUTO_INCREMENT PRIMARY KEY, tenant INT NOT NULL, issued DATE NOT NULL DEFAULT '2027-01-02',
  number VARCHAR(30), UNIQUE (tenant, number));
CREATE TABLE attached LIKE by_hand;
CREATE TABLE counter (name VARCHAR(191) PRIMARY KEY, n BIGINT NOT NULL);
CREATE TRIGGER fill BEFORE INSERT ON by_hand FOR EACH ROW BEGIN
  INSERT INTO counter VALUES (CONCAT(NEW.tenant, ':', YEAR(NEW.issued)), LAST_INSERT_ID(1))
  ON DUPLICATE KEY UPDATE n = LAST_INSERT_ID(n + 1);
  SET NEW.number = CONCAT('INV-', YEAR(NEW.issued), '-', LPAD(LAST_INSERT_ID(), 8, '0'));
END";

const FILE: &str = "
[series.invoice]
format = 'INV-{YYYY}-{n:8}'
reset = 'yearly'
attach = [{ table = 'attached', column = 'number', scope_column = 'tenant', date_column = 'issued' }]";

pub fn run(bench: &Bench) {
    for distribution in Distribution::all() {
        let db = LazyCell::new(|| {
            let db = Server::start(distribution, &[]).database();
            db.connect().run(TABLES);
            db.serialno().apply(FILE);
            db
        });
        let compare = |name: &str, target, rate: &dyn Fn(&str) -> f64| {
            if let Some(case) = bench.case(&format!("mysql: {distribution}, attached {name}")) {
                let (ours, theirs) = (|| rate("attached"), || rate("by_hand"));
                case.compare("rows/s", Target::AtLeast(target), ours, BASELINE, theirs);
            }
        };
        for (clients, tenants, crowd) in [
            (1, 1, "1 client"),
            (16, 1, "16 clients"),
            (16, 1000, "1,000 tenants, 16 clients"),
        ] {
            let rate = |table: &str| single_rows(bench, &db, table, clients, tenants);
            compare(&format!("insert, {crowd}"), 0.9, &rate);
        }
        let rate = |table: &str| bulk(&db, table, bench.size(20_000));
        compare("INSERT ... SELECT of 20,000 rows", 0.6, &rate);
    }
}

fn single_rows(bench: &Bench, db: &Database, table: &str, clients: usize, tenants: u32) -> f64 {
    let duration = bench.duration();
    let insert = format!("INSERT INTO {table} (tenant) VALUES (1 + FLOOR(RAND() * {tenants}))");
    let rates = at_once((0..clients).map(|_| db.connect()), |_, session| {
        let mut client = session.client();
        let (start, mut rows) = (Instant::now(), 0);
        while start.elapsed() < duration {
            client.query_drop(&insert).expect("insert a row");
            rows += 1;
        }
        f64::from(rows) / start.elapsed().as_secs_f64()
    });
    rates.iter().sum()
}

fn bulk(db: &Database, table: &str, rows: u64) -> f64 {
    let session = db.connect();
    let insert = format!(
        "INSERT INTO {table} (tenant) SELECT 1 FROM serialno_integers a, serialno_integers b
         WHERE a.i < {} AND b.i < 100",
        rows / 100
    );
    per_second(rows, || session.run(&insert))
}
