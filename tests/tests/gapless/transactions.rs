//! Whatever surrounds a call, it answers as the PL/pgSQL upsert does.

use crate::twins::Twins;

const THREE: &str = "SELECT next_sequence('a') FROM generate_series(1, 3)";
const TABLE: &str = "TABLE serialno.sequence ORDER BY key";

/// Runs the script twice, so once where its keys are new. A statement after `!` must fail.
fn agree(script: &[&str]) {
    let mut twins = Twins::new();
    for _ in 0..2 {
        for statement in script {
            let answer = twins.agree(statement.trim_start_matches('!'));
            assert_eq!(
                answer.is_err(),
                statement.starts_with('!'),
                "{statement}: {answer:?}"
            );
        }
        twins.agree_on_tables();
    }
}

#[test]
fn savepoints() {
    agree(&[
        "BEGIN",
        "SAVEPOINT p",
        THREE,
        "ROLLBACK TO p",
        THREE,
        "SAVEPOINT q",
        THREE,
        "SAVEPOINT r",
        THREE,
        "RELEASE r",
        TABLE,
        "ROLLBACK TO q",
        TABLE,
        THREE,
        "RELEASE p",
        THREE,
        "COMMIT",
    ]);
}

#[test]
fn a_statement_that_fails_part_way() {
    let failing = "!SELECT next_sequence('a') / (5 - i) FROM generate_series(1, 9) i";
    agree(&[
        failing,
        "BEGIN",
        THREE,
        "SAVEPOINT p",
        failing,
        "ROLLBACK TO p",
        THREE,
        "COMMIT",
        failing,
    ]);
}

#[test]
fn exception_blocks_within_a_statement() {
    agree(&[
        "SELECT next_sequence('a'), next_sequence('a'), undone('a'), next_sequence('a'), kept('a') FROM generate_series(1, 3)",
        "SELECT undone('b'), kept('b'), next_sequence('b'), undone('b') FROM generate_series(1, 3)",
    ]);
}

#[test]
fn reading_the_table_within_a_statement() {
    agree(&[
        "SELECT next_sequence('a'), next_sequence('a'), stored('a') FROM generate_series(1, 3)",
        "SELECT next_sequence('a'), next_sequence('a'), stored_by_sql('a') FROM generate_series(1, 3)",
        "SELECT next_sequence('a'), next_sequence('a'), serialno.peek('a') FROM generate_series(1, 3)",
        "SELECT next_sequence('a'), next_sequence('a'), stored_at_start('a') FROM generate_series(1, 3)",
        "SELECT next_sequence(key), next_sequence(key || 'x'), current_no FROM serialno.sequence WHERE key = 'a'",
        "SELECT count(next_sequence(key || '+')) FROM serialno.sequence",
    ]);
}

#[test]
fn writing_the_table_within_a_statement() {
    for write in [
        "UPDATE serialno.sequence SET current_no = current_no + 100",
        "UPDATE serialno.sequence SET step = step + 1",
        "DELETE FROM serialno.sequence",
        "TRUNCATE serialno.sequence",
        "REINDEX TABLE serialno.sequence",
        "CLUSTER serialno.sequence USING sequence_pkey",
    ] {
        let calls = "next_sequence('a'), next_sequence('a'), next_sequence('a')";
        agree(&[
            &format!("SELECT {calls}, run('{write}'), {calls} FROM generate_series(1, 2)"),
            &format!(
                "DO $$ BEGIN PERFORM {calls}; {write}; INSERT INTO log (n) VALUES (next_sequence('a')); END $$"
            ),
        ]);
    }
}

#[test]
fn a_write_to_the_table_that_itself_calls() {
    agree(&[
        THREE,
        "!UPDATE serialno.sequence SET step = next_sequence('a') WHERE key = 'a'",
        "UPDATE serialno.sequence SET step = next_sequence('b') + next_sequence('b') WHERE key = 'a'",
        "WITH u AS (UPDATE serialno.sequence SET current_no = 50 WHERE key = 'a' RETURNING key)
         SELECT next_sequence(key), next_sequence(key) FROM u",
        "INSERT INTO serialno.sequence VALUES ('c', 7, 1) ON CONFLICT (key) DO UPDATE SET step = 2
         RETURNING next_sequence('c'), next_sequence('c')",
    ]);
}

#[test]
fn a_write_to_the_table_between_two_calls_of_the_same_plan() {
    agree(&[
        "WITH write AS (INSERT INTO serialno.sequence SELECT 'c' || next_sequence('b'), 7, 1 RETURNING key)
         SELECT next_sequence('a'), next_sequence('a'), (SELECT next_sequence(key) FROM write), next_sequence('a')",
    ]);
}

#[test]
fn cursors_that_call() {
    agree(&[
        "BEGIN",
        "DECLARE c CURSOR FOR SELECT next_sequence('a') FROM generate_series(1, 50)",
        "DECLARE d CURSOR FOR SELECT next_sequences('a', 6)",
        "DECLARE held CURSOR WITH HOLD FOR SELECT next_sequence('a') FROM generate_series(1, 5)",
        "FETCH 3 FROM c",
        TABLE,
        "FETCH 2 FROM d",
        "FETCH 2 FROM held",
        "SAVEPOINT p",
        "FETCH 3 FROM c",
        "ROLLBACK TO p",
        "FETCH 3 FROM c",
        "FETCH ALL FROM d",
        "COMMIT",
        TABLE,
        "FETCH ALL FROM held",
        "CLOSE held",
    ]);
}

#[test]
fn a_cursor_over_the_table_keeps_its_snapshot() {
    agree(&[
        "BEGIN",
        THREE,
        &format!("DECLARE c CURSOR FOR {TABLE}"),
        THREE,
        "FETCH ALL FROM c",
        "COMMIT",
    ]);
}

#[test]
fn a_procedure_that_commits() {
    agree(&[
        "CREATE OR REPLACE PROCEDURE p() LANGUAGE plpgsql AS $$
         DECLARE taken bigint;
         BEGIN
             FOR i IN 1..4 LOOP
                 taken := next_sequence('a');
                 taken := next_sequence('a');
                 INSERT INTO log (n) VALUES (taken);
                 IF i % 2 = 0 THEN COMMIT; ELSE ROLLBACK; END IF;
             END LOOP;
             FOR taken IN SELECT next_sequence('a') FROM generate_series(1, 70) LOOP
                 INSERT INTO log (n) VALUES (taken), (next_sequence('a'));
                 COMMIT;
             END LOOP;
         END $$",
        "CALL p()",
    ]);
}

#[test]
fn prepared_transactions() {
    agree(&[
        "BEGIN",
        THREE,
        "PREPARE TRANSACTION $gid",
        TABLE,
        "ROLLBACK PREPARED $gid",
        "BEGIN",
        THREE,
        "INSERT INTO late VALUES (1)",
        "PREPARE TRANSACTION $gid",
        "SELECT next_sequence('b')",
        "COMMIT PREPARED $gid",
        THREE,
    ]);
}

#[test]
fn triggers_that_fire_at_commit() {
    agree(&[
        "INSERT INTO late SELECT next_sequence('a') FROM generate_series(1, 3)",
        "BEGIN",
        "INSERT INTO late VALUES (1), (2)",
        THREE,
        "COMMIT AND CHAIN",
        THREE,
        "ROLLBACK",
    ]);
}

#[test]
fn copy() {
    agree(&[
        "COPY orders (item) FROM STDIN\nx\ny\nz\n",
        "!COPY orders (item) FROM STDIN\nx\ny\nbad\n",
        "BEGIN",
        &format!("COPY orders (item) FROM STDIN\n{}", "x\n".repeat(1100)),
        TABLE,
        "DELETE FROM serialno.sequence WHERE key = 'b'",
        "COPY serialno.sequence FROM STDIN\nb\t40\t2\n",
        "SELECT next_sequence('b')",
        "COMMIT",
    ]);
}

#[test]
fn statements_that_create_tables() {
    agree(&[
        &format!("CREATE TABLE made AS {THREE}"),
        &format!("CREATE MATERIALIZED VIEW viewed AS {THREE}"),
        "REFRESH MATERIALIZED VIEW viewed",
        "ALTER TABLE made ADD more bigint DEFAULT next_sequence('a')",
        "SELECT * FROM made, viewed ORDER BY 1, 2, 3",
        "DROP TABLE made; DROP MATERIALIZED VIEW viewed",
    ]);
}

#[test]
fn parallel_queries() {
    agree(&[
        "SELECT next_sequence('a'), next_sequence('a'), in_parallel(), next_sequence('a') FROM generate_series(1, 2)",
        "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0",
        "SELECT sum(next_sequence('a')) FROM wide",
        "BEGIN",
        THREE,
        "SELECT sum(current_no), max(serialno.peek('a')) FROM serialno.sequence, wide",
        "COMMIT",
    ]);
}

#[test]
fn a_call_hidden_in_a_parallel_query_is_an_error() {
    let calls =
        "SELECT next_sequence('a'), next_sequence('a'), fails_in_parallel(), next_sequence('a')";
    agree(&[
        "CREATE OR REPLACE FUNCTION mislabelled() RETURNS bigint PARALLEL SAFE LANGUAGE plpgsql AS $$
             BEGIN RETURN next_sequence('a'); END $$;
         CREATE OR REPLACE FUNCTION fails_in_parallel() RETURNS bool LANGUAGE plpgsql
             SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0 SET min_parallel_table_scan_size = 0 AS $$
             BEGIN PERFORM sum(mislabelled()) FROM wide; RETURN false;
             EXCEPTION WHEN invalid_transaction_state THEN RETURN true; END $$",
        "SET parallel_leader_participation = off",
        calls,
        "SET max_parallel_workers = 0",
        calls,
        "RESET ALL",
    ]);
}

#[test]
fn a_portal_that_is_read_a_few_rows_at_a_time() {
    let db = serialno_tests::pg::database();
    let s = db.connect();
    let mut client = s.client();
    let mut transaction = client.transaction().unwrap();
    let calls = "SELECT next_sequence('a') FROM generate_series(1, 100)";
    let portal = transaction.bind(calls, &[]).unwrap();
    for expected in [3, 6] {
        assert_eq!(
            transaction.query_portal(&portal, 3).unwrap()[2].get::<_, i64>(0),
            expected
        );
    }
    transaction.commit().unwrap();
    assert_eq!(db.connect().next("a"), 7);
}
