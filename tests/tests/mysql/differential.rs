//! The routines beside the extension.

use fastrand::Rng;
use serialno_tests::command::Serialno;
use serialno_tests::{mysql, pg};

const SERIES: &str = "
[series.ring]
start = -7
step = 3
max = 20
cycle = true

[series.finite]
start = 10
step = 2
max = 60

[series.open]
start = 999990
";

const KEYS: [&str; 9] = [
    "a", "a ", "A", "ring", "ring:x", "finite", "finite:x", "open", "open :x",
];

/// The same step for MySQL and for PostgreSQL.
fn random_step(rng: &mut Rng) -> (String, String) {
    let key = KEYS[rng.usize(..KEYS.len())];
    let update = |change: String| {
        let key = key.trim_end();
        let on = |table, column| format!("UPDATE {table} SET {change} WHERE {column} = '{key}'");
        (on("`sequence`", "`key`"), on("serialno.sequence", "key"))
    };
    let function = format!("SELECT next_sequence('{key}')");
    match rng.u8(..10) {
        0 => update(format!(
            "step = {}",
            rng.choice([-2, 0, 1, 1, 2, 5, 40, 999_998]).unwrap()
        )),
        1 => update(format!(
            "current_no = {}",
            rng.choice([-30, 0, 18, 55, 999_995]).unwrap()
        )),
        2..5 => (format!("CALL get_sequence_proc('{key}')"), function),
        5..8 => (function.clone(), function),
        _ => {
            let batch = format!("next_sequences('{key}', {})", rng.u8(..35));
            (format!("CALL {batch}"), format!("SELECT {batch}"))
        }
    }
}

#[test]
fn random_calls_steps_and_rollbacks_give_the_same_numbers_on_both_engines() {
    mysql::on_each(|db| {
        let reference = pg::database();
        db.serialno().apply(SERIES);
        Serialno::at(reference.url()).apply(SERIES);
        let (ours, theirs) = (db.connect(), reference.connect());
        let both = |sql| (ours.run(sql), theirs.run(sql));
        let mut rng = Rng::with_seed(3);
        for round in 0..400 {
            let in_transaction = rng.bool();
            if in_transaction {
                both("BEGIN");
            }
            for _ in 0..4 {
                let (mysql, postgres) = random_step(&mut rng);
                // Only PostgreSQL ends a transaction at an error.
                if in_transaction {
                    theirs.run("SAVEPOINT s");
                }
                let (got, expected) = (ours.ask(&mysql), theirs.ask(&postgres));
                assert_eq!(
                    got.sqlstate(),
                    expected.sqlstate(),
                    "round {round}: {mysql}"
                );
                if got.sqlstate().is_none() {
                    assert_eq!(got.ints(), expected.ints(), "round {round}: {mysql}");
                } else if in_transaction {
                    theirs.run("ROLLBACK TO s");
                }
            }
            if in_transaction {
                both(if rng.bool() { "COMMIT" } else { "ROLLBACK" });
            }
        }
        let list = ["list", "--json"];
        assert_eq!(
            db.serialno().ok(&list),
            Serialno::at(reference.url()).ok(&list)
        );
    });
}
