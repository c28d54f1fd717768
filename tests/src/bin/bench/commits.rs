//! One gapless counter where a commit takes what it does in production: a slow disk, or a standby.

use crate::case::Bench;
use crate::pg::{database, throughput};
use crate::report::Target;
use serialno_tests::library::Library;
use serialno_tests::pg::{Database, Server, Tree, UPSERT};

#[derive(Clone, Copy)]
enum Commit {
    Local,
    SlowFlush,
    Standby,
}

const TABLES: &str = "
    SELECT serialno.define('invoice', format => 'INV-{YYYY}-{n:6}', reset => 'yearly');
    CREATE TABLE ours (number text UNIQUE, item text);
    CREATE TABLE theirs (LIKE ours INCLUDING ALL);
    SELECT serialno.attach('ours', 'number', 'invoice');
    CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE year text := to_char(now(), 'YYYY');
    BEGIN
        NEW.number := 'INV-' || year || '-' || lpad(upsert('invoice:' || year)::text, 6, '0');
        RETURN NEW;
    END $$;
    CREATE TRIGGER fill BEFORE INSERT ON theirs FOR EACH ROW EXECUTE FUNCTION fill()";

pub fn run(bench: &Bench) {
    select(bench);
    for (name, commit, group_commit, target) in [
        ("", Commit::Local, "off", Target::None),
        (", 1 ms flush", Commit::SlowFlush, "off", Target::None),
        (", group_commit", Commit::Local, "on", Target::None),
        (
            ", group_commit, 1 ms flush",
            Commit::SlowFlush,
            "on",
            Target::None,
        ),
        (
            ", group_commit, synchronous standby",
            Commit::Standby,
            "on",
            Target::AtLeast(3.0),
        ),
    ] {
        let Some(case) = bench.case(&format!("commits: attached INSERT{name}")) else {
            continue;
        };
        let (db, _standby) = commit.database();
        db.connect().run(&format!(
            "{TABLES}; ALTER DATABASE {} SET serialno.group_commit = {group_commit}",
            db.name()
        ));
        let rate = |table| {
            let script = format!("INSERT INTO {table} (item) VALUES ('tea') RETURNING number");
            throughput(bench, &db, 16, &script)
        };
        let (ours, theirs) = (|| rate("ours"), || rate("theirs"));
        case.compare("rows/s", target, ours, "a PL/pgSQL trigger", theirs);
    }
}

fn select(bench: &Bench) {
    let Some(case) = bench.case("commits: SELECT, synchronous standby") else {
        return;
    };
    let (db, _standby) = Commit::Standby.database();
    let rate = |function| throughput(bench, &db, 16, &format!("SELECT {function}('k')"));
    let (ours, theirs) = (|| rate("next_sequence"), || rate("upsert"));
    case.compare(
        "calls/s",
        Target::AtLeast(3.0),
        ours,
        "PL/pgSQL upsert",
        theirs,
    );
}

impl Commit {
    fn database(self) -> (Database, Option<Server>) {
        match self {
            Self::Local => (database(), None),
            Self::SlowFlush => {
                let library = Library::compile(include_str!("slow_flush.c"));
                let db = Server::start_preloading(Tree::release(), &library.path()).database();
                db.connect().run(UPSERT);
                (db, None)
            }
            Self::Standby => {
                let db = database();
                let (standby, session) = (db.server().standby(&[]), db.connect());
                session.run("ALTER SYSTEM SET synchronous_standby_names = standby");
                session.run("SELECT pg_reload_conf()");
                session.wait_until("SELECT sync_state = 'sync' FROM pg_stat_replication");
                (db, Some(standby))
            }
        }
    }
}
