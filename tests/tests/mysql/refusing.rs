//! Deploys on a cluster that refuses named locks and table locks.

use crate::json;
use serialno_tests::at_once;
use serialno_tests::command::Serialno;
use serialno_tests::mysql::{Database, on_each_empty};
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

/// The command, through a relay that has the server answer `statements` with the error `number`.
fn refused(db: &Database, statements: &'static [&str], number: u16) -> Serialno {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, port) = (listener.local_addr().unwrap(), db.server().port());
    let refusal = format!("SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = {number};");
    let forward = move |mut client: TcpStream, mut server: TcpStream| {
        let mut bytes = vec![0; 1 << 16];
        while let Ok(len @ 1..) = client.read(&mut bytes) {
            for start in statements.iter().map(|it| it.as_bytes()) {
                if let Some(at) = bytes[..len].windows(start.len()).position(|it| it == start) {
                    bytes[at..][..refusal.len()].copy_from_slice(refusal.as_bytes());
                }
            }
            server.write_all(&bytes[..len])?;
        }
        server.shutdown(Shutdown::Both)
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let [mut to, mut from] = [&client, &server].map(|it| it.try_clone().unwrap());
            let forward = forward.clone();
            thread::spawn(move || io::copy(&mut from, &mut to));
            thread::spawn(move || forward(client, server));
        }
    });
    Serialno::at(format!(
        "mysql://root@{address}/{}?ssl-mode=disabled",
        db.name()
    ))
}

#[test]
fn deploys_take_turns_where_locks_are_refused() {
    let galera: &[&str] = &["SELECT GET_LOCK"];
    let percona: &[&str] = &["SELECT GET_LOCK", "LOCK TABLES serialno_series"];
    for (statements, number) in [(galera, 1235), (percona, 1105)] {
        on_each_empty(|db| {
            let serialno = refused(db, statements, number);
            let pending = json(&serialno.ok(&["status", "--json"]))["pending"].take();
            let applied = at_once(0..4, |_, _| {
                let report = json(&serialno.ok(&["migrate", "--json"]));
                report["applied"].as_array().unwrap().clone()
            });
            assert_eq!(&applied.concat(), pending.as_array().unwrap());

            let a = db.connect();
            a.run("BEGIN; SELECT id FROM serialno_deploys FOR UPDATE");
            let file = "[series.k]\nstart = 5";
            serialno
                .apply_with(file, &["--lock-timeout", "0"])
                .refused("another serialno");
            a.run("COMMIT");
            serialno.apply(file);
            assert_eq!(a.call("k"), 5);
        });
    }
}
