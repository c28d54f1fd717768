//! The SQL edition for PostgreSQL, beside the PL/pgSQL upsert and a trigger on it.

use crate::case::{Bench, per_second};
use crate::pg::throughput;
use crate::report::Target;
use serialno_tests::command::Serialno;
use serialno_tests::pg::{Database, Server, UPSERT};

const BY_HAND: &str = "PL/pgSQL upsert";
const TRIGGER: &str = "a trigger on the PL/pgSQL upsert";

const TABLES: &str = "
CREATE TABLE by_hand (tenant int NOT NULL, number text, item text, UNIQUE (tenant, number));
CREATE TABLE plain (LIKE by_hand INCLUDING ALL);
CREATE TABLE late (LIKE by_hand INCLUDING ALL);
CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    year text := to_char(now(), 'YYYY');
BEGIN
    NEW.number := 'INV-' || year || '-' || lpad(upsert(NEW.tenant || ':' || year)::text, 6, '0');
    RETURN NEW;
END $$;
CREATE TRIGGER fill BEFORE INSERT ON by_hand FOR EACH ROW EXECUTE FUNCTION fill()";

const FILE: &str = "
[series.gapless]
[series.concurrent]
mode = 'concurrent'
[series.plain]
format = 'INV-{YYYY}-{n:6}'
reset = 'yearly'
attach = [{ table = 'plain', column = 'number', scope_column = 'tenant' }]
[series.late]
format = 'INV-{YYYY}-{n:6}'
reset = 'yearly'
attach = [{ table = 'late', column = 'number', scope_column = 'tenant', at_commit = true }]
";

pub fn run(bench: &Bench) {
    let site = Site::new(database);
    let compare = |name: &str, clients, target, ours: String, baseline, theirs: String| {
        if let Some(case) = bench.case(&format!("hosted: {name}, {clients} clients")) {
            let rate = |script| throughput(bench, &site, clients, script);
            let target = Target::AtLeast(target);
            case.compare(
                "calls/s",
                target,
                || rate(&ours),
                baseline,
                || rate(&theirs),
            );
        }
    };
    let next = |key| format!("SELECT next_sequence('{key}')");
    let upsert = || "SELECT upsert('k')".to_owned();
    let slow = |statement: String| format!("BEGIN;\n{statement};\n\\sleep 5 ms\nCOMMIT;");
    let insert = |table, tenants| {
        format!(
            "\\set tenant random(1, {tenants})\nINSERT INTO {table} (tenant, item) VALUES (:tenant, 'tea')"
        )
    };

    for (clients, target) in [(16, 1.3), (64, 1.5)] {
        compare(
            "gapless, one key",
            clients,
            target,
            next("gapless"),
            BY_HAND,
            upsert(),
        );
    }
    let (ours, theirs) = (insert("plain", 1000), insert("by_hand", 1000));
    compare(
        "gapless inserts, 1,000 tenants",
        16,
        0.85,
        ours,
        TRIGGER,
        theirs,
    );
    compare(
        "concurrent, one key",
        16,
        4.0,
        next("concurrent"),
        BY_HAND,
        upsert(),
    );
    let (ours, theirs) = (slow(next("concurrent")), slow(upsert()));
    compare(
        "concurrent in 5 ms transactions",
        16,
        12.0,
        ours,
        BY_HAND,
        theirs,
    );
    let (ours, theirs) = (slow(insert("late", 1)), slow(insert("by_hand", 1)));
    compare(
        "at_commit in 5 ms transactions",
        16,
        12.0,
        ours,
        TRIGGER,
        theirs,
    );
    one_statement(bench, &site);
    many_keys(bench, &site);
}

type Site = std::cell::LazyCell<Database>;

fn database() -> Database {
    let db = Server::start_hosted(&[]).empty_database("");
    db.connect().run(&format!("{UPSERT}; {TABLES}"));
    let serialno = Serialno::at(db.url());
    serialno.ok(&["migrate"]);
    serialno.apply(FILE);
    db
}

fn one_statement(bench: &Bench, db: &Site) {
    let Some(case) = bench.case("hosted: 40,000 calls in one statement") else {
        return;
    };
    let (session, n) = (db.connect(), bench.size(40_000));
    let rate = |function| {
        session.run("VACUUM");
        let sql = format!("SELECT count({function}('gapless')) FROM generate_series(1, {n})");
        per_second(n, || session.run(&sql))
    };
    let (ours, theirs) = (|| rate("next_sequence"), || rate("upsert"));
    case.compare("calls/s", Target::AtLeast(10.0), ours, BY_HAND, theirs);
}

fn many_keys(bench: &Bench, db: &Site) {
    let Some(case) = bench.case("hosted: locks for 100,000 keys in one transaction") else {
        return;
    };
    let (session, n) = (db.connect(), bench.size(100_000));
    case.measure("locks", Target::AtMost(100.0), || {
        session.run(&format!(
            "BEGIN; SELECT count(next_sequence('k' || i)) FROM generate_series(1, {n}) i"
        ));
        let locks = session.int("SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()");
        session.run("ROLLBACK");
        locks as f64
    });
}
