//! How the demo prints what it does.

use serialno_tests::pg::Session;

pub fn heading(text: &str) {
    println!("\n== {text}");
}

pub fn say(text: &str) {
    println!("\n-- {text}");
}

/// Prints a statement as typed at the prompt `who`, and its rows.
pub fn statement(who: &str, sql: &str, rows: &[Vec<String>]) {
    println!("{who}> {sql};");
    for row in rows {
        println!("    {}", row.join(" | "));
    }
}

/// Runs a statement on PostgreSQL and prints it with its rows.
pub fn sql(who: &str, session: &Session, sql: &str) {
    statement(who, sql, &session.rows(sql));
}

/// Prints a run of the command, and what it printed.
pub fn shell(arguments: &str, printed: &str) {
    println!("$ serialno {arguments}");
    printed.lines().for_each(|line| println!("    {line}"));
}
