//! Orders numbered by a column default on PostgreSQL.

use crate::show::{heading, say, sql, statement};
use serialno_tests::assert_one_to;
use serialno_tests::pg::{Database, Server};

const TABLE: &str = "CREATE TABLE orders (
       number bigint PRIMARY KEY DEFAULT next_sequence('order'),
       item   text
   )";

pub fn run() {
    heading("Order numbers with no gaps, on a throwaway PostgreSQL");
    let db = Server::start(&[]).empty_database("");
    let a = db.connect();
    sql("a", &a, "CREATE EXTENSION serialno");
    sql("a", &a, TABLE);
    sql("a", &a, &insert("tea"));

    roll_back(&db);
    crowd(&db);

    say("Each counter is a row.");
    sql("a", &a, "SELECT key, current_no FROM serialno.sequence");
}

fn insert(item: &str) -> String {
    format!("INSERT INTO orders (item) VALUES ('{item}') RETURNING number")
}

fn roll_back(db: &Database) {
    let (a, b) = (db.connect(), db.connect());
    say("A rollback gives its number back, here to a connection that is waiting for one.");
    sql("a", &a, "BEGIN");
    sql("a", &a, &insert("cake"));
    let waiting = b.start_blocked(&insert("milk"));
    statement("b", &insert("milk"), &[vec!["(waits for a)".into()]]);
    sql("a", &a, "ROLLBACK");
    println!("b gets its answer:\n    {}", waiting.finish().int());
}

fn crowd(db: &Database) {
    say("8 connections insert 250 orders each, all at once, and roll back every fifth.");
    db.clients(8, |_, session| {
        for order in 1..=250 {
            let end = if order % 5 == 0 { "ROLLBACK" } else { "COMMIT" };
            session.run(&format!("BEGIN; {}; {end}", insert("jam")));
        }
    });
    let a = db.connect();
    sql(
        "a",
        &a,
        "SELECT count(*), min(number), max(number) FROM orders",
    );
    assert_one_to(2 + 8 * 200, a.ints("SELECT number FROM orders"));
    println!("No gap and no repeat.");
}
