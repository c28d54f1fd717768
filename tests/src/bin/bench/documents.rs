//! Document numbers on PostgreSQL, beside what people write by hand.

use crate::case::{Bench, per_second};
use crate::pg::{database, throughput};
use crate::report::Target;
use serialno_tests::pg::Session;
use serialno_tests::process::Scratch;
use std::cell::LazyCell;
use std::time::Duration;
use std::{fs, thread};

const DEFINE: &str =
    "SELECT serialno.define('invoice', format => 'INV-{YYYY}-{n:6}', reset => 'yearly');";

/// The same text as [`DEFINE`] prints, from any way of counting.
fn by_hand(number: &str) -> String {
    format!("'INV-' || to_char(now(), 'YYYY') || '-' || lpad({number}::text, 6, '0')")
}

pub fn run(bench: &Bench) {
    at_commit(bench);
    formatting(bench);
    copy(bench);
    linear_copy(bench, "", 1_000_000, false);
    linear_copy(bench, " with at_commit", 100_000, true);
    own_numbers(bench);
    memory_at_commit(bench);
    let large = LazyCell::new(|| large_source(bench));
    first_use(bench, &large);
    audit(bench, &large);
}

fn at_commit(bench: &Bench) {
    let Some(case) = bench.case("documents: at_commit in 5 ms transactions, 16 clients") else {
        return;
    };
    let db = database();
    db.connect().run(&format!(
        "{DEFINE}
         CREATE TABLE ours (number text UNIQUE, item text);
         SELECT serialno.attach('ours', 'number', 'invoice', at_commit => true);
         CREATE TABLE theirs (number text UNIQUE DEFAULT {}, item text)",
        by_hand("upsert('invoice')")
    ));
    let rate = |table| {
        let script =
            format!("BEGIN;\nINSERT INTO {table} (item) VALUES ('tea');\n\\sleep 5 ms\nCOMMIT;");
        throughput(bench, &db, 16, &script)
    };
    let baseline = "a default on the PL/pgSQL upsert";
    case.compare(
        "rows/s",
        Target::AtLeast(10.0),
        || rate("ours"),
        baseline,
        || rate("theirs"),
    );
}

fn formatting(bench: &Bench) {
    let Some(case) = bench.case("documents: 1 million formatted numbers in one statement") else {
        return;
    };
    let (session, n) = (database().connect(), bench.size(1_000_000));
    session.run(&format!("{DEFINE} CREATE SEQUENCE s"));
    let rate = |call: &str| {
        let sql = format!("SELECT count({call}) FROM (SELECT generate_series(1, {n})) rows");
        per_second(n, || session.run(&sql))
    };
    let (ours, theirs) = (
        || rate("next_number('invoice')"),
        || rate(&by_hand("nextval('s')")),
    );
    case.compare(
        "calls/s",
        Target::AtLeast(2.0),
        ours,
        "to_char, lpad and nextval",
        theirs,
    );
}

/// Loads files of rows into the attached table `ours`, or into `theirs` with its PL/pgSQL trigger.
struct Loader {
    session: Session,
    directory: Scratch,
}

impl Loader {
    fn new(at_commit: bool) -> Self {
        let (session, directory) = (database().connect(), Scratch::new("copy"));
        session.run(&format!(
            "{DEFINE} CREATE SEQUENCE s;
             CREATE TABLE ours (id int, number text); CREATE TABLE theirs (LIKE ours);
             SELECT serialno.attach('ours', 'number', 'invoice', at_commit => {at_commit});
             CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.number := {}; RETURN NEW; END$$;
             CREATE TRIGGER fill BEFORE INSERT ON theirs FOR EACH ROW EXECUTE FUNCTION fill()",
            by_hand("nextval('s')")
        ));
        Self { session, directory }
    }

    fn rate(&self, table: &str, n: u64) -> f64 {
        let copy = self.prepare(&format!("{table} (id)"), (0..n).map(|id| format!("{id}\n")));
        per_second(n, || self.session.run(&copy))
    }

    /// The rate of rows that bring the numbers 1 to `n`, in no order.
    fn own_rate(&self, n: u64) -> f64 {
        let row = |id| format!("{id}\tINV-2027-{:06}\n", id * 7919 % n + 1);
        let copy = self.prepare("ours", (0..n).map(row));
        per_second(n, || self.session.run(&copy))
    }

    /// Starts afresh, and gives the statement that loads `rows`.
    fn prepare(&self, target: &str, rows: impl Iterator<Item = String>) -> String {
        let file = self.directory.write("rows", rows.collect::<String>());
        self.session
            .run("TRUNCATE ours, theirs; SELECT serialno.forget_series('invoice'); CHECKPOINT");
        format!("COPY {target} FROM '{}'", file.display())
    }
}

fn own_numbers(bench: &Bench) {
    for mode in ["gapless", "concurrent"] {
        let name = format!("documents: COPY of 1 million rows with their own numbers, {mode}");
        let Some(case) = bench.case(&name) else {
            continue;
        };
        let (loader, n) = (Loader::new(false), bench.size(1_000_000));
        loader.session.run(&format!(
            "SELECT serialno.define('invoice', mode => '{mode}')"
        ));
        let (own, none) = (|| loader.own_rate(n), || loader.rate("ours", n));
        case.compare(
            "rows/s",
            Target::AtLeast(1.0),
            own,
            "rows without numbers",
            none,
        );
    }
}

fn memory_at_commit(bench: &Bench) {
    let Some(case) =
        bench.case("documents: peak memory in a COPY of 1 million rows with at_commit")
    else {
        return;
    };
    let (loader, n) = (Loader::new(true), bench.size(1_000_000));
    case.measure("MB", Target::AtMost(175.0), || {
        let copy = loader.prepare("ours (id)", (0..n).map(|id| format!("{id}\n")));
        peak_megabytes(&loader.session, &copy)
    });
}

fn copy(bench: &Bench) {
    let Some(case) = bench.case("documents: COPY of 1 million rows into an attached table") else {
        return;
    };
    let (loader, n) = (Loader::new(false), bench.size(1_000_000));
    let (ours, theirs) = (|| loader.rate("ours", n), || loader.rate("theirs", n));
    case.compare(
        "rows/s",
        Target::AtLeast(1.5),
        ours,
        "a PL/pgSQL trigger on nextval",
        theirs,
    );
}

fn linear_copy(bench: &Bench, how: &str, rows: u64, at_commit: bool) {
    let Some(case) = bench.case(&format!("documents: COPY{how} in linear time")) else {
        return;
    };
    let (loader, n) = (Loader::new(at_commit), bench.size(rows));
    let (large, small) = (|| loader.rate("ours", n), || loader.rate("ours", n / 10));
    case.compare(
        "rows/s",
        Target::AtLeast(0.8),
        large,
        "a tenth of the rows",
        small,
    );
}

/// Ten million rows of 100 tenants and 10 years, interleaved, with a bare and a formatted number.
fn large_source(bench: &Bench) -> Session {
    let (session, per_counter) = (database().connect(), bench.size(10_000));
    session.run(&format!(
        "{DEFINE} SELECT serialno.define('bare');
         CREATE UNLOGGED TABLE invoice AS
         SELECT tenant, (year - 2018) * {per_counter} + n AS bare,
                'INV-' || year || '-' || lpad(n::text, 6, '0') AS number
         FROM (SELECT 2018 + i / 100 / {per_counter} AS year, i / 100 % {per_counter} + 1 AS n, i % 100 AS tenant
               FROM (SELECT generate_series(0, 1000 * {per_counter} - 1) i) rows) documents;
         CREATE INDEX by_number ON invoice (tenant, number); CREATE INDEX ON invoice (tenant, bare);
         SELECT serialno.add_source('invoice', 'invoice', 'number', 'tenant'),
                serialno.add_source('bare', 'invoice', 'bare', 'tenant')"
    ));
    session.run("VACUUM ANALYZE invoice");
    session
}

type Large<F> = LazyCell<Session, F>;

fn first_use(bench: &Bench, session: &Large<impl FnOnce() -> Session>) {
    const READ: &str = "SELECT pg_stat_get_xact_tuples_returned('invoice'::regclass)
                             + pg_stat_get_xact_tuples_returned('by_number'::regclass)";
    let name = "documents: first use of a period of 10,000 rows, among 10 million";
    let Some(case) = bench.case(name) else {
        return;
    };
    let in_range = bench.size(10_000) as f64;
    case.measure(
        "index entries and rows read",
        Target::AtMost(in_range + 10.0),
        || {
            session.run("BEGIN; SELECT serialno.forget('invoice:7:2025')");
            let before = session.int(READ);
            assert_eq!(session.next("invoice:7:2025") as f64, in_range + 1.0);
            let read = session.int(READ) - before;
            session.run("ROLLBACK");
            read as f64
        },
    );
}

fn audit(bench: &Bench, session: &Large<impl FnOnce() -> Session>) {
    let rows = bench.size(10_000_000);
    let clean = |sql: &str| assert_eq!(session.int(sql), 0);
    let ours = |series| clean(&format!("SELECT count(*) FROM serialno.audit('{series}')"));
    for (kind, series, number, counter) in [
        (
            "formatted",
            "invoice",
            "substr(number, 10)::int",
            "tenant, substr(number, 5, 4)",
        ),
        ("indexed integer", "bare", "bare", "tenant"),
    ] {
        let Some(case) = bench.case(&format!("documents: audit of 10 million {kind} numbers"))
        else {
            continue;
        };
        session.run(&format!("SELECT serialno.sync('{series}')"));
        let lag = format!(
            "SELECT count(*) FROM (
                 SELECT {number} - lag({number}, 1, 0) OVER (PARTITION BY {counter} ORDER BY {number}) AS step
                 FROM invoice) steps
             WHERE step <> 1"
        );
        let (ours, theirs) = (
            || per_second(rows, || ours(series)),
            || per_second(rows, || clean(&lag)),
        );
        case.compare(
            "rows/s",
            Target::AtLeast(1.0),
            ours,
            "a lag() query",
            theirs,
        );
    }
    if let Some(case) = bench.case("documents: peak memory in an audit of 10 million numbers") {
        let audit = "SELECT count(*) FROM serialno.audit('invoice')";
        case.measure("MB", Target::AtMost(64.0), || {
            peak_megabytes(session, audit)
        });
    }
}

/// The most private memory that a backend has while it runs `sql`, by the kernel's count.
pub fn peak_megabytes(session: &Session, sql: &str) -> f64 {
    let status = format!("/proc/{}/status", session.pid());
    let (running, mut peak) = (session.start(sql), 0.0_f64);
    while !running.is_finished() {
        let status = fs::read_to_string(&status).expect("the backend's status");
        let line = status.lines().find(|line| line.starts_with("RssAnon"));
        let kilobytes = line.and_then(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok());
        peak = peak.max(kilobytes.expect("a size") / 1024.0);
        thread::sleep(Duration::from_millis(5));
    }
    running.finish().rows();
    peak
}
