//! Every mode through PgBouncer in transaction pooling, where clients share server connections.

use crate::operations;
use postgres::types::Type;
use postgres::{Client, NoTls, SimpleQueryMessage};
use serialno_tests::command::Serialno;
use serialno_tests::pg::{Database, Server, Shop};
use serialno_tests::process::{Port, Process, Scratch, Signal, unprivileged};
use serialno_tests::{assert_distinct, assert_one_to, at_once};
use std::path::Path;

struct Pooler {
    _process: Process,
    _directory: Scratch,
    _port: Port,
    url: String,
}

impl Pooler {
    /// Lets an ordinary user reach the shop over `size` server connections.
    fn for_shop(shop: &Shop, size: usize) -> Self {
        let (db, user) = (&shop.db, shop.db.role("app"));
        db.connect().run(&format!(
            "SELECT serialno.grant_usage('{user}'); GRANT ALL ON receipt TO {user}"
        ));
        Self::start(db, &user, size)
    }

    fn start(db: &Database, user: &str, size: usize) -> Self {
        let (directory, port) = (Scratch::new("pgbouncer"), Port::reserve());
        let users = directory.write("users", format!("\"{user}\" \"\"\n"));
        let settings = format!(
            "[databases]\nshop = host=127.0.0.1 port={} dbname={}\n{}\
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = trust\nauth_file = {}\ndefault_pool_size = {size}\nserver_round_robin = 1\n",
            db.server().port(),
            db.name(),
            operations("PgBouncer").blocks("ini").concat(),
            users.display(),
        );
        // Debian's is on no ordinary user's PATH.
        let program = Some("/usr/sbin/pgbouncer").filter(|path| Path::new(path).exists());
        let mut command = unprivileged(program.unwrap_or("pgbouncer"));
        command.arg(directory.write("pgbouncer.ini", settings));
        let mut process = Process::spawn(command, directory.join("log"), Signal::KILL);
        let url = format!("postgres://{user}@127.0.0.1:{port}/shop");
        process.wait_ready(|| Client::connect(&url, NoTls).is_ok());
        Self {
            _process: process,
            _directory: directory,
            _port: port,
            url,
        }
    }

    fn connect(&self) -> Client {
        Client::connect(&self.url, NoTls).expect("connect to PgBouncer")
    }
}

fn ints(client: &mut Client, sql: &str) -> Vec<i64> {
    let value = |message: &SimpleQueryMessage| match message {
        SimpleQueryMessage::Row(row) => row.get(0)?.parse().ok(),
        _ => None,
    };
    client
        .simple_query(sql)
        .expect(sql)
        .iter()
        .filter_map(value)
        .collect()
}

/// Twelve clients on three server connections. Returns the numbers that they kept, and those rolled back.
fn draw(key: &str) -> (Vec<i64>, Vec<i64>) {
    let shop = Shop::open(Server::shared());
    draw_through(&Pooler::for_shop(&shop, 3), key)
}

fn draw_through(pooler: &Pooler, key: &str) -> (Vec<i64>, Vec<i64>) {
    let one = format!("SELECT next_sequence('{key}')");
    let numbers = at_once((0..12).map(|_| pooler.connect()), |_, mut client| {
        let (mut kept, mut undone) = (Vec::new(), Vec::new());
        for _ in 0..10 {
            let bound = client.query_typed("SELECT next_sequences($1, 2)", &[(&key, Type::TEXT)]);
            kept.extend(
                bound
                    .expect("a call")
                    .iter()
                    .map(|row| row.get::<_, i64>(0)),
            );
            for (numbers, end) in [(&mut kept, "COMMIT"), (&mut undone, "ROLLBACK")] {
                ints(&mut client, "BEGIN");
                numbers.extend(ints(&mut client, &one));
                numbers.extend(ints(
                    &mut client,
                    &format!("{one} FROM generate_series(1, 2)"),
                ));
                ints(&mut client, end);
            }
        }
        (kept, undone)
    });
    let (kept, undone): (Vec<_>, Vec<_>) = numbers.into_iter().unzip();
    (kept.concat(), undone.concat())
}

#[test]
fn gapless_numbers_have_no_gap() {
    assert_one_to(600, draw("pooled").0);
}

#[test]
fn concurrent_numbers_never_repeat() {
    let (kept, undone) = draw("waybill:pooled");
    assert_eq!(assert_distinct([kept, undone].concat()).len(), 960);
}

#[test]
fn redis_numbers_never_repeat() {
    let (kept, undone) = draw("ticket:pooled");
    assert_eq!(assert_distinct([kept, undone].concat()).len(), 960);
}

#[test]
fn a_client_leaves_nothing_to_the_next_on_its_server_connection() {
    let shop = Shop::open(Server::shared());
    let pooler = Pooler::for_shop(&shop, 1);
    let (mut a, mut b) = (pooler.connect(), pooler.connect());
    let backend = ints(&mut a, "SELECT pg_backend_pid()");

    ints(&mut a, "BEGIN; INSERT INTO receipt DEFAULT VALUES");
    ints(
        &mut a,
        "SELECT next_sequence('pooled') FROM generate_series(1, 5)",
    );
    assert!(a.simple_query("SELECT 1 / 0").is_err());
    ints(&mut a, "ROLLBACK");

    assert_eq!(ints(&mut b, "SELECT pg_backend_pid()"), backend);
    assert_eq!(ints(&mut b, "SELECT next_sequence('pooled')"), [1]);
    ints(&mut b, "INSERT INTO receipt DEFAULT VALUES");
    let direct = shop.db.connect();
    assert_eq!(
        direct.texts("SELECT number FROM receipt ORDER BY 1"),
        ["R1", "R2", "R3", "R4"]
    );
    let locks = format!(
        "SELECT FROM pg_locks WHERE pid = {} AND locktype = 'advisory'",
        backend[0]
    );
    assert!(direct.rows(&locks).is_empty());
}

#[test]
fn the_sql_edition_leaves_no_gap_and_repeats_nothing() {
    let db = Server::hosted().empty_database("");
    let pooler = Pooler::start(&db, &db.owner(), 3);
    let serialno = Serialno::at(&pooler.url);
    serialno.ok(&["migrate"]);
    serialno.apply("[series.waybill]\nmode = 'concurrent'");
    assert_one_to(600, draw_through(&pooler, "pooled").0);
    let kept = draw_through(&pooler, "waybill").0;
    assert_eq!(assert_distinct(kept).len(), 600);
}

#[test]
fn the_command_deploys_over_shared_connections_and_leaves_nothing_on_them() {
    deploy_to(Server::shared());
    deploy_to(Server::hosted());
}

fn deploy_to(server: &Server) {
    let db = server.empty_database("");
    let owner = db.owner();
    db.connect_as(&owner)
        .run("CREATE TABLE bill (number text, paid boolean)");
    let pooler = Pooler::start(&db, &owner, 2);
    let mut clients = [pooler.connect(), pooler.connect()];
    // Both server connections are opened, and then serve in turn.
    for sql in ["BEGIN", "COMMIT"] {
        clients.iter_mut().for_each(|it| drop(ints(it, sql)));
    }

    let serialno = Serialno::at(&pooler.url);
    at_once(0..3, |_, _| {
        serialno.ok(&["migrate"]);
        serialno
            .apply("[[series.bill.attach]]\ntable = 'bill'\ncolumn = 'number'\ncondition = 'paid'");
    });
    assert_eq!(serialno.ok(&["next", "k", "-n", "2"]), "1\n2\n");
    for command in [&["list"][..], &["check"], &["audit", "bill"]] {
        serialno.ok(command);
    }
    let left = "BEGIN; SELECT count(*) FROM pg_prepared_statements
        UNION ALL SELECT count(*) FROM pg_settings WHERE name ~ 'lock_timeout|search_path' AND source = 'session'
        UNION ALL SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()";
    for client in &mut clients {
        assert_eq!(ints(client, left), [0, 0, 0]);
    }

    let holder = db.connect();
    holder.run("BEGIN; SELECT next_sequence('k')");
    drop(clients);
    let waited = serialno.run(&["next", "k", "--lock-timeout", "0"]);
    waited.refused("--lock-timeout");
}
