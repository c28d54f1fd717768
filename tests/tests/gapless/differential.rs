//! Seeded random transactions give the same answers as the PL/pgSQL upsert.

use crate::twins::Twins;
use fastrand::Rng;

#[test]
fn random_transactions_agree_with_the_upsert() {
    for seed in 0..4 {
        println!("seed {seed}");
        let mut run = Run {
            twins: Twins::new(),
            rng: Rng::with_seed(seed),
        };
        for _ in 0..100 {
            match run.rng.u8(..5) {
                0 => run.alone(),
                _ => run.transaction(),
            }
            run.twins
                .agree("TABLE serialno.sequence ORDER BY key")
                .unwrap();
        }
        run.twins.agree_on_tables();
    }
}

struct Run {
    twins: Twins,
    rng: Rng,
}

impl Run {
    /// Sends SQL that may fail only in the ways that the generator plants.
    fn send(&mut self, sql: &str) -> bool {
        let answer = self.twins.agree(sql);
        if let Err(sqlstate) = &answer {
            assert!(
                ["22012", "23514"].contains(&sqlstate.as_str()),
                "{sqlstate}: {sql}"
            );
        }
        answer.is_ok()
    }

    fn alone(&mut self) {
        let sql = match self.rng.u8(..6) {
            0 => self
                .pick(&["VACUUM serialno.sequence", "DISCARD ALL"])
                .to_owned(),
            1 | 2 => self.statement(),
            _ => {
                let steps =
                    [(); 4].map(|()| self.block(1) + self.pick(&["COMMIT;", "ROLLBACK;", ""]));
                format!("DO $$ DECLARE v bigint; BEGIN {} END $$", steps.concat())
            }
        };
        self.send(&sql);
    }

    fn transaction(&mut self) {
        let level = self.pick(&["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]);
        let calls = self.expressions();
        self.send(&format!("BEGIN ISOLATION LEVEL {level}"));
        self.send(&format!(
            "DECLARE calls CURSOR FOR SELECT {calls} FROM generate_series(1, 8)"
        ));
        let mut savepoints = 0;
        for _ in 0..self.rng.u8(1..12) {
            let sql = match self.rng.u8(..12) {
                0 | 1 => {
                    savepoints += 1;
                    "SAVEPOINT p".into()
                }
                2 if savepoints > 0 => "ROLLBACK TO p".into(),
                3 if savepoints > 0 => {
                    savepoints -= 1;
                    "RELEASE p".into()
                }
                4 => format!("FETCH {} FROM calls", self.rng.u8(1..4)),
                _ => self.statement(),
            };
            if !self.send(&sql) {
                if savepoints == 0 {
                    self.send("ROLLBACK");
                    return;
                }
                self.send("ROLLBACK TO p");
            }
        }
        let end = self.pick(&["COMMIT", "COMMIT", "ROLLBACK"]);
        if self.rng.u8(..4) == 0 {
            self.send("PREPARE TRANSACTION $gid");
            self.send(&format!("{end} PREPARED $gid"));
        } else {
            self.send(end);
        }
    }

    fn statement(&mut self) -> String {
        let (key, rows) = (self.key(), self.rng.usize(1..5));
        match self.rng.u8(..14) {
            0 => format!("SELECT next_sequences('{key}', {})", rows - 1),
            1 | 2 => self.write(),
            3 => "TABLE serialno.sequence ORDER BY key".into(),
            4 => {
                let last = self.pick(&["x", "x", "bad"]);
                format!(
                    "COPY orders (item) FROM STDIN\n{}{last}\n",
                    "x\n".repeat(rows)
                )
            }
            5 => format!(
                "INSERT INTO orders SELECT FROM generate_series(1, {rows}) RETURNING n, stored('a')"
            ),
            6 => format!(
                "SELECT {}, 1 / (3 - i) FROM generate_series(1, 3) i",
                self.expressions()
            ),
            7 => format!("INSERT INTO late SELECT generate_series(1, {rows})"),
            8 | 9 => format!("DO $$ DECLARE v bigint; BEGIN {} END $$", self.block(2)),
            _ => format!(
                "SELECT {} FROM generate_series(1, {rows})",
                self.expressions()
            ),
        }
    }

    fn expressions(&mut self) -> String {
        let count = self.rng.u8(1..6);
        Vec::from_iter((0..count).map(|_| self.expression())).join(", ")
    }

    fn expression(&mut self) -> String {
        let key = self.key();
        match self.rng.u8(..100) {
            0 => "in_parallel()".into(),
            1..8 => format!("run($run${}$run$)", self.write()),
            8..14 => format!("(SELECT sum(n)::bigint FROM next_sequences('{key}', 3) n)"),
            14..45 => {
                let readers = [
                    "stored",
                    "stored_by_sql",
                    "stored_at_start",
                    "serialno.peek",
                ];
                let function = self.pick(&[&readers[..], &["kept", "undone"]].concat());
                format!("{function}('{key}')")
            }
            _ => format!("next_sequence('{key}')"),
        }
    }

    fn write(&mut self) -> String {
        let (key, step) = (self.key(), self.rng.i8(-1..5));
        let value = self.pick(&["0", "500", "999995"]);
        match self.rng.u8(..5) {
            0 => format!("DELETE FROM serialno.sequence WHERE key = '{key}'"),
            1 => format!(
                "INSERT INTO serialno.sequence VALUES ('{key}', {value}, 1) ON CONFLICT DO NOTHING"
            ),
            2 => format!("UPDATE serialno.sequence SET step = {step} WHERE key = '{key}'"),
            3 => format!("UPDATE serialno.sequence SET current_no = {value} WHERE key = '{key}'"),
            _ => "UPDATE serialno.sequence SET current_no = current_no + 10".into(),
        }
    }

    /// PL/pgSQL statements, with exception blocks and loops nested up to `depth`.
    fn block(&mut self, depth: u8) -> String {
        let count = self.rng.u8(1..4);
        let step = |_| match self.rng.u8(..if depth == 0 { 4 } else { 7 }) {
            0 => self.write() + ";",
            1 => format!("PERFORM {} FROM generate_series(1, 2);", self.expressions()),
            2 | 3 => format!(
                "v := {}; INSERT INTO log (n) VALUES (v);",
                self.expression()
            ),
            4 => format!(
                "FOR v IN SELECT {} FROM generate_series(1, 2) LOOP INSERT INTO log (n) VALUES (v); {} END LOOP;",
                self.expression(),
                self.block(depth - 1)
            ),
            _ => format!(
                "BEGIN {} {} EXCEPTION WHEN division_by_zero THEN {} END;",
                self.block(depth - 1),
                self.pick(&["RAISE division_by_zero;", ""]),
                self.block(0)
            ),
        };
        (0..count).map(step).collect()
    }

    fn key(&mut self) -> &'static str {
        self.pick(&["a", "a", "a", "b", "c:d"])
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }
}
