//! The command and mysql give the same verdict on the same options, variables and files.

use super::cases::{Case, check};
use super::certificates;
use serialno_tests::mysql::{Database, on_each_private};
use serialno_tests::process::Scratch;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::{fs, thread};

/// In `table`, `//USER?` is short for that user at the server. MariaDB's client has no modes, and
/// so is asked only the cases marked `[both]`.
fn agree(db: &Database, table: &str) {
    let mut table = table.to_owned();
    for login in ["tls", "anyone", "holder", "secret", "secret:hunter2"] {
        table = table.replace(&format!(" //{login}?"), &format!(" {}?", db.url_as(login)));
    }
    check(&table, |case: &Case| {
        let (address, query) = case.url.split_once('?').expect("a query");
        let (login, _) = address["mysql://".len()..].split_once('@').expect("a user");
        let mut client = Command::new(db.server().distribution().program("mysql", "mariadb"));
        client.args(["--no-defaults", "--execute=DO 0", "--host=127.0.0.1"]);
        client.arg(format!("--port={}", db.server().port()));
        client.args(format!("--user={}", login.replace(':', " --password=")).split(' '));
        client.arg(match query.contains("socket=") {
            true => "--protocol=socket",
            false => "--protocol=tcp",
        });
        client.args((!db.is_mariadb()).then_some("--get-server-public-key"));
        for option in query.split_terminator('&') {
            client.arg(match option {
                "ssl-mode=VERIFY_IDENTITY" if db.is_mariadb() => "--ssl-verify-server-cert".into(),
                _ => format!("--{option}"),
            });
        }
        if query.contains("socket=") {
            client.arg("--host=localhost");
        }
        Vec::from_iter((!db.is_mariadb() || case.mark == "both").then_some(client))
    });
}

const USERS: &str = "CREATE USER anyone; CREATE USER secret IDENTIFIED BY 'hunter2';
CREATE USER tls REQUIRE SSL; CREATE USER holder REQUIRE X509;
GRANT SELECT ON *.* TO anyone, secret, tls, holder";

const SOUND: &str = "
    //tls? => connects
    //tls?ssl-mode=REQUIRED => connects
    //tls?ssl-mode=DISABLED => denied
    //tls?ssl-mode=REQUIRD => REQUIRD
    //tls?ssl-ca=ca.pem => connects
    //anyone?ssl-ca=other.pem => is not trusted
    //tls?ssl-mode=VERIFY_CA => names none
    //tls?ssl-mode=VERIFY_CA&ssl-ca=ca.pem&host=localhost => connects
    //tls?ssl-mode=VERIFY_CA&ssl-ca=ca.pem&ssl-ca=other.pem => is not trusted
    //tls?ssl-mode=VERIFY_CA&ssl-ca=other.pem&ssl-cert=ca.pem => has no key
    //tls?ssl-mode=VERIFY_CA&ssl-capath=hashed => connects
    //tls?ssl-mode=VERIFY_CA&ssl-ca=ca.pem&ssl-crl=empty.crl => connects
    //tls?ssl-mode=VERIFY_CA&ssl-ca=ca.pem&ssl-crl=revoked.crl => revoked
    [alone] //tls?ssl-mode=REQUIRED&ssl-ca=other.pem => is not trusted
    [alone] SSL_CERT_FILE=ca.pem //tls?ssl-mode=VERIFY_IDENTITY => connects
    [both] //tls?ssl-mode=VERIFY_IDENTITY => is not trusted
    [both] //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=bundle.pem => connects
    [both] //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.pem&host=localhost => not for the host localhost
    [both] //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=absent.pem => cannot read absent.pem
    [both] SSL_CERT_FILE=ca.pem //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=other.pem => is not trusted
    [both] //tls?tls-version=TLSv1.2 => connects
    [both] //holder?ssl-cert=client.pem&ssl-key=key.pem => connects
    [both] //holder? => denied
    //secret:hunter2?ssl-mode=DISABLED => connects
    [both] MYSQL_PWD=hunter2 //secret? => connects
    [both] MYSQL_PWD=hunter2x //secret? => denied
    [both] //secret:hunter2?socket=SOCKET => connects";

const OTHERS: [(&str, &str); 4] = [
    (
        "own.pem",
        "[both] //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=own.pem&host=localhost => connects
         [both] //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=own.pem => not for the host 127.0.0.1",
    ),
    (
        "version1.pem",
        "[both] //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.pem&host=localhost => connects",
    ),
    (
        "chained.pem",
        "[both] //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.pem => connects",
    ),
    (
        "expired.pem",
        "[both] //tls?ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.pem => has expired
         [both] //tls? => connects",
    ),
];

#[test]
fn on_modes_certificates_and_passwords() {
    let folder = Scratch::new("mysql-tls");
    let present = |name| folder.write("cert.pem", fs::read(certificates::path(name)).unwrap());
    let options = [
        format!("--ssl-cert={}", present("sound.pem").display()),
        format!("--ssl-key={}", certificates::path("key.pem")),
        format!("--ssl-ca={}", certificates::path("bundle.pem")),
    ];
    on_each_private(&options.each_ref().map(String::as_str), |server| {
        // conda's MySQL 5.7 has no TLS version that is still in use.
        if server.distribution().is_mysql5() {
            return;
        }
        let db = server.empty_database();
        let root = db.connect();
        root.run("DROP USER IF EXISTS ''@localhost");
        root.run(USERS);
        agree(&db, &SOUND.replace("SOCKET", &root.text("SELECT @@socket")));
        // MySQL itself refuses to present a certificate that has expired.
        let can_present = |(name, _): &(&str, _)| db.is_mariadb() || *name != "expired.pem";
        for (name, table) in OTHERS.into_iter().filter(can_present) {
            present(name);
            root.run(match db.is_mariadb() {
                true => "FLUSH SSL",
                false => "ALTER INSTANCE RELOAD TLS",
            });
            agree(&db, table);
        }
        present("sound.pem");
    });
}

/// With an empty cache the server needs the password itself, by TLS or under its own key.
#[test]
#[cfg_attr(not(has_mysql), ignore = "skipped: MySQL is not installed")]
fn a_first_login_works_with_each_plugin_with_and_without_tls() {
    serialno_tests::mysql::on_each_empty(|db| {
        if db.is_mariadb() || db.server().distribution().is_mysql5() {
            return;
        }
        for plugin in ["caching_sha2_password", "sha256_password"] {
            for mode in ["DISABLED", "REQUIRED"] {
                let user = db.user(&format!("{}_{mode}", &plugin[..3]), "SELECT");
                let login =
                    format!("IDENTIFIED WITH {plugin} BY 'a password of some thirty letters'");
                db.connect().run(&format!("ALTER USER {user} {login}"));
                let url = db.url_as(&format!("{user}:a password of some thirty letters"));
                super::refused(&format!("{url}?ssl-mode={mode}&password=hunter2"), "denied");
                super::Serialno::at(format!("{url}?ssl-mode={mode}")).ok(&["status"]);
            }
        }
    });
}

/// No server here has a plugin that wants clear text, so this stands in for one. It returns what it
/// was sent for a password.
fn ask_for_clear_text(listener: &TcpListener) -> Vec<u8> {
    let (mut client, _) = listener.accept().unwrap();
    let mut exchange = |number: u8, packet: &[u8]| {
        let header = [packet.len() as u8, 0, 0, number];
        client.write_all(&[&header, packet].concat()).unwrap();
        let mut header = [0; 4];
        client.read_exact(&mut header).ok()?;
        let mut answer = vec![0; header[0].into()];
        client.read_exact(&mut answer).ok().map(|()| answer)
    };
    let greeting = b"\x0a8.4.0\0\x01\0\0\0abcdefgh\0\x08\x82\x2d\0\0\x08\0\x15\0\0\0\0\0\0\0\0\0\0\
        ijklmnopqrst\0mysql_native_password\0";
    exchange(0, greeting).expect("a login");
    exchange(2, b"\xfemysql_clear_password\0").unwrap_or_default()
}

#[test]
fn a_password_goes_in_clear_text_only_where_the_url_allows_it() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("mysql://u:hunter2@{}/d", listener.local_addr().unwrap());
    for (query, cause, sent) in [
        ("", "clear text", &b""[..]),
        ("enable-cleartext-plugin=true", "closed", b"hunter2\0"),
    ] {
        thread::scope(|scope| {
            let server = scope.spawn(|| ask_for_clear_text(&listener));
            super::refused(&format!("{url}?{query}"), cause);
            assert_eq!(server.join().unwrap(), sent);
        });
    }
}
