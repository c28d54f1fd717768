//! The same SQL, sent to the extension and to the PL/pgSQL upsert under the extension's names.

use serialno_tests::pg::{self, Database, Rows, Server, Session};
use std::io::Write;

const REST_OF_BASELINE: &str = "
    CREATE FUNCTION next_sequences(counter text, n bigint) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
        BEGIN FOR i IN 1..n LOOP RETURN NEXT next_sequence(counter); END LOOP; END $$;
    CREATE FUNCTION serialno.peek(counter text) RETURNS bigint LANGUAGE plpgsql AS $$
        BEGIN RETURN (SELECT current_no FROM serialno.sequence WHERE key = counter); END $$";

const FIXTURES: &str = "
    CREATE TABLE log (id serial, n bigint);
    CREATE TABLE orders (id serial, n bigint DEFAULT next_sequence('a'), item text CHECK (item <> 'bad'));
    CREATE TABLE wide AS SELECT generate_series(1, 200) AS i;
    CREATE FUNCTION stored(counter text) RETURNS bigint LANGUAGE plpgsql AS $$
        BEGIN RETURN (SELECT current_no FROM serialno.sequence WHERE key = counter); END $$;
    CREATE FUNCTION stored_at_start(counter text) RETURNS bigint STABLE LANGUAGE plpgsql AS $$
        BEGIN RETURN (SELECT current_no FROM serialno.sequence WHERE key = counter); END $$;
    CREATE FUNCTION stored_by_sql(counter text) RETURNS bigint LANGUAGE sql AS $$
        SELECT current_no FROM serialno.sequence WHERE key = counter $$;
    CREATE FUNCTION run(statement text) RETURNS int LANGUAGE plpgsql AS $$
        BEGIN EXECUTE statement; RETURN 0; END $$;
    CREATE FUNCTION kept(counter text) RETURNS bigint LANGUAGE plpgsql AS $$
        BEGIN RETURN next_sequence(counter); EXCEPTION WHEN division_by_zero THEN END $$;
    CREATE FUNCTION undone(counter text) RETURNS bigint LANGUAGE plpgsql AS $$
        DECLARE n bigint;
        BEGIN n := next_sequence(counter) + next_sequence(counter); RETURN 1 / (n - n);
        EXCEPTION WHEN division_by_zero THEN RETURN n; END $$;
    CREATE FUNCTION log_a_number() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN INSERT INTO log (n) VALUES (next_sequence('a')), (next_sequence('a')); RETURN NULL; END $$;
    CREATE TABLE late (i int);
    CREATE CONSTRAINT TRIGGER late AFTER INSERT ON late INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION log_a_number();
    CREATE FUNCTION in_parallel() RETURNS bigint LANGUAGE plpgsql
        SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0 SET min_parallel_table_scan_size = 0 AS $$
        BEGIN RETURN (SELECT sum(current_no) FROM serialno.sequence, wide); END $$";

pub struct Twins {
    sides: [(Session, Database); 2],
    history: Vec<String>,
}

impl Twins {
    pub fn new() -> Self {
        let baseline = Server::shared().empty_database("");
        let upsert = pg::UPSERT
            .replace("plain_sequence", "serialno.sequence")
            .replace("upsert", "next_sequence");
        let install = format!("CREATE SCHEMA serialno; {upsert} {REST_OF_BASELINE}");
        baseline.connect().run(&install);
        let sides = [pg::database(), baseline].map(|db| {
            let session = db.connect();
            session.run(FIXTURES);
            (session, db)
        });
        Self {
            sides,
            history: Vec::new(),
        }
    }

    /// Asserts the same rows or the same SQLSTATE from both, and returns it.
    ///
    /// `$gid` stands for a name for a prepared transaction, and a `COPY … FROM STDIN` has its
    /// lines after it.
    pub fn agree(&mut self, sql: &str) -> Result<Rows, String> {
        self.history.push(sql.to_owned());
        let [ours, baseline] = self.sides.each_ref().map(|(session, db)| {
            let result = match sql.split_once("FROM STDIN\n") {
                Some((copy, lines)) => copy_in(session, copy, lines),
                None => {
                    session
                        .ask(&sql.replace("$gid", &pg::literal(db.name())))
                        .result
                }
            };
            result.map_err(|error| match error.as_db_error() {
                Some(error) => error.code().code().to_owned(),
                None => panic!("{error:?} after:\n{}", self.recent_history()),
            })
        });
        assert_eq!(ours, baseline, "after:\n{}", self.recent_history());
        ours
    }

    /// Compares the counters, and every number that was stored.
    pub fn agree_on_tables(&mut self) {
        for table in ["serialno.sequence", "log", "orders"] {
            self.agree(&format!("TABLE {table} ORDER BY 1")).unwrap();
        }
    }

    fn recent_history(&self) -> String {
        self.history[self.history.len().saturating_sub(25)..].join(";\n")
    }
}

fn copy_in(session: &Session, copy: &str, lines: &str) -> Result<Rows, postgres::Error> {
    let mut client = session.client();
    let mut writer = client.copy_in(&format!("{copy} FROM STDIN"))?;
    writer.write_all(lines.as_bytes()).unwrap();
    Ok(vec![vec![writer.finish()?.to_string()]])
}
