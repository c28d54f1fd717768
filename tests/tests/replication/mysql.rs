//! A replica of MySQL or MariaDB.

use crate::operations;
use serialno_tests::command::Serialno;
use serialno_tests::mysql::{Database, Server, Session, on_each_private};
use serialno_tests::{assert_distinct, wait_until};

const SOURCE: [&str; 4] = [
    "--log-bin=binlog",
    "--server-id=1",
    "--sync-binlog=0",
    "--innodb-flush-log-at-trx-commit=0",
];

const SERIES: &str = "
[series.lap]
max = 25
cycle = true

[series.busy]
mode = 'concurrent'

[series.invoice]
format = 'INV-{YYYY}-{n:6}'
reset = 'yearly'

[[series.invoice.attach]]
table = 'invoice'
column = 'number'
scope_column = 'tenant'
date_column = 'issued'
";

struct Replica {
    server: Server,
    session: Session,
    /// What this server calls a replica in its statements.
    word: &'static str,
}

impl Replica {
    /// It replays the source's log from the beginning.
    fn of(source: &Server) -> Self {
        let options = [
            "--server-id=2",
            "--relay-log=relay",
            "--read-only",
            "--innodb-flush-log-at-trx-commit=0",
        ];
        let server = Server::start(source.distribution(), &options);
        let session = server.connect();
        let (change, option, word) = match session.text("SELECT VERSION()").starts_with(['8', '9'])
        {
            true => ("REPLICATION SOURCE", "SOURCE", "REPLICA"),
            false => ("MASTER", "MASTER", "SLAVE"),
        };
        let port = source.port();
        session.run(&format!(
            "CHANGE {change} TO {option}_HOST = '127.0.0.1', {option}_PORT = {port}, {option}_USER = 'root'; START {word}"
        ));
        Self {
            server,
            session,
            word,
        }
    }

    fn catch_up_with(&self, db: &Database) {
        let (name, mark) = (db.name(), format!("mark_{}", fastrand::u32(..)));
        db.connect().run(&format!("CREATE TABLE {mark} (n INT)"));
        wait_until("the replica to catch up", || {
            let status = self
                .session
                .texts(&format!("SHOW {} STATUS", self.word))
                .join(" ");
            assert!(!status.contains("rror"), "{status}");
            self.session
                .ask(&format!("USE {name}; SELECT n FROM {mark}"))
                .result
                .is_ok()
        });
    }

    fn serialno(&self, db: &Database) -> Serialno {
        Serialno::at(format!(
            "mysql://root@127.0.0.1:{}/{}",
            self.server.port(),
            db.name()
        ))
    }
}

fn shop(source: &Server) -> Database {
    let db = source.database();
    db.connect().run(
        "CREATE TABLE invoice (id INT AUTO_INCREMENT PRIMARY KEY, tenant INT, issued DATE DEFAULT '2027-01-02', number VARCHAR(20));
         CREATE TABLE orders (number BIGINT PRIMARY KEY, client INT)",
    );
    db.serialno().apply(SERIES);
    db
}

fn contents(session: &Session) -> Vec<Vec<String>> {
    let tables = [
        "`sequence`",
        "serialno_series",
        "serialno_lanes",
        "invoice",
        "orders",
    ];
    tables
        .map(|table| session.rows(&format!("SELECT * FROM {table} ORDER BY 1, 2")))
        .concat()
}

#[test]
fn a_replica_ends_with_the_same_counters_and_rows_under_row_and_mixed_logging() {
    on_each_private(&SOURCE, |source| {
        let replica = Replica::of(source);
        for format in ["ROW", "MIXED"] {
            source
                .connect()
                .run(&format!("SET GLOBAL binlog_format = {format}"));
            let db = shop(source);
            db.clients(6, |client, a| {
                for round in 0..10 {
                    let order =
                        format!("INSERT INTO orders VALUES (next_sequence('order'), {client})");
                    a.run(&format!(
                        "CALL get_sequence_proc('new:{round}'); CALL next_sequences('lap', 7);
                         SELECT next_sequence('lap'); DO next_serial('FRS', 202701);
                         CALL get_sequence_proc('busy'); BEGIN; DO next_sequence('busy'), SLEEP(0.002); COMMIT;
                         SELECT next_number('invoice', 'by hand', serialno_today('invoice'));
                         {order}; BEGIN; {order}; ROLLBACK;
                         BEGIN; {order}; SAVEPOINT s; {order}; ROLLBACK TO s; COMMIT;
                         INSERT INTO invoice (tenant) VALUES ({0}), ({0})",
                        round % 3
                    ));
                }
            });
            replica.catch_up_with(&db);
            assert_eq!(
                contents(&replica.session),
                contents(&db.connect()),
                "{format}"
            );
            db.serialno().ok(&["skip", "3"]);
            db.serialno().ok(&["advance", "moved", "40"]);
            replica.catch_up_with(&db);
            assert_eq!(replica.session.peek("order"), Some(123), "{format}");
            assert_eq!(
                contents(&replica.session),
                contents(&db.connect()),
                "{format}"
            );

            replica
                .serialno(&db)
                .run(&["next", "order"])
                .refused("read-only");
            assert!(replica.serialno(&db).ok(&["list", "order"]).contains("123"));
        }
    });
}

#[test]
fn the_manuals_steps_after_lost_commits_repeat_nothing() {
    on_each_private(&SOURCE, |source| {
        let (replica, db) = (Replica::of(source), shop(source));
        let keys = ["order", "invoice:1:2027", "invoice:3:2027"];
        let take =
            |a: &Session| keys.map(|key| a.ints(&format!("CALL next_sequences('{key}', 100)")));
        db.connect()
            .run("DO next_sequence('order'), next_sequence('invoice:1:2027')");
        replica.catch_up_with(&db);
        replica.session.run(&format!("STOP {}", replica.word));
        let lost = take(&db.connect());
        source.process().kill();
        replica.session.run("SET GLOBAL read_only = OFF");
        assert_eq!(
            keys.map(|key| replica.session.peek(key)),
            [Some(1), Some(1), None]
        );

        for line in operations("After lost commits")
            .blocks("sh")
            .concat()
            .lines()
        {
            replica
                .serialno(&db)
                .ok(&line.split(' ').skip(1).collect::<Vec<_>>());
        }
        for (lost, later) in lost.into_iter().zip(take(&replica.session)) {
            assert_distinct([lost, later].concat());
        }
    });
}
