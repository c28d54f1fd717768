//! The command and psql give the same verdict on the same URL, variables and files.

use super::cases::{Case, check};
use super::certificates;
use serialno_tests::pg::Server;
use serialno_tests::process::{Port, Scratch, run};
use serialno_tests::{conda_environment, wait_until};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::Command;
use std::{fs, io, thread};

/// A role's name says how it may log in.
const RULES: &str = "host all postgres all trust
hostssl all tls all trust
hostnossl all plain all trust
host all anyone all trust
host all scram all scram-sha-256
host all md5 all md5
host all clear all password
hostssl all holder all cert
";
const ROLES: &str = "CREATE USER tls; CREATE USER plain; CREATE USER anyone; CREATE USER holder;
CREATE USER scram PASSWORD 'hunter2:+'; CREATE USER clear PASSWORD 'hunter2:+';
SET password_encryption = md5; CREATE USER md5 PASSWORD 'hunter2:+'";

fn server() -> Server {
    let file = |setting, name| format!("ssl_{setting}_file = '{}'", certificates::path(name));
    let server = Server::start(&[
        "ssl = on",
        &file("cert", "sound.pem"),
        &file("key", "key.pem"),
        &file("ca", "ca.pem"),
    ]);
    server.connect().run(ROLES);
    fs::write(server.data_directory().join("pg_hba.conf"), RULES).unwrap();
    set(&server, "ssl = on");
    server
}

fn set(server: &Server, setting: &str) {
    let loaded = || server.connect().text("SELECT pg_conf_load_time()");
    let before = loaded();
    server.connect().run(&format!("ALTER SYSTEM SET {setting}"));
    server.connect().run("SELECT pg_reload_conf()");
    wait_until("the server to reload", || loaded() != before);
}

/// In `table`, `//ROLE?` is short for that role at the server. A mark is the oldest psql to ask.
fn agree(server: &Server, table: &str) {
    let own = server.command("psql").get_program().into();
    let newest = conda_environment("pg18").map(|prefix| prefix.join("bin/psql"));
    let with_version = |psql: PathBuf| {
        let banner = run(Command::new(&psql).arg("--version"));
        let mut numbers = banner.split([' ', '.']).filter_map(|it| it.parse().ok());
        (numbers.next().expect("a version"), psql)
    };
    let clients: Vec<(u32, _)> = [own].into_iter().chain(newest).map(with_version).collect();

    let mut table = table.to_owned();
    for role in ["tls", "plain", "anyone", "scram", "md5", "clear", "holder"] {
        let url = format!(" postgresql://{role}@127.0.0.1:PORT/postgres?");
        table = table.replace(&format!(" //{role}?"), &url);
    }
    let table = table.replace(":PORT", &format!(":{}", server.port()));
    let table = table.replace("=PORT", &format!("={}", server.port()));
    check(&table, |case: &Case| {
        let try_it = |(_, psql): &(_, PathBuf)| {
            let mut command = Command::new(psql);
            command.args(["--no-psqlrc", "--no-password", "--command=", case.url]);
            command
        };
        // Before 15, libpq ignored $HOME and a certificate's IP addresses.
        let oldest = case.mark.parse().unwrap_or(15);
        let able = clients.iter().filter(|(version, _)| *version >= oldest);
        able.map(try_it).collect()
    });
}

#[test]
fn on_modes_authorities_and_host_names() {
    let table = "
        //tls? => connects
        //plain? => connects
        //tls?sslmode=allow => connects
        //tls?sslmode=disable => no encryption
        //plain?sslmode=require => pg_hba.conf
        //tls?ssl=true => connects
        PGREQUIRESSL=1 //plain? => pg_hba.conf
        PGSSLMODE=disable //tls?sslmode=require => connects
        //anyone?sslmode=requird => requird
        PGSSLMODE=requird //anyone? => PGSSLMODE

        //tls?sslmode=verify-full&sslrootcert=ca.pem => connects
        //tls?sslmode=verify-full&sslrootcert=bundle.pem => connects
        //tls?sslmode=verify-ca&sslrootcert=other.pem => is not trusted
        //tls?sslmode=require&sslrootcert=other.pem => is not trusted
        //tls?sslmode=verify-ca&sslrootcert=key.pem => holds no certificate
        //tls?sslmode=verify-ca&sslrootcert=absent.pem => cannot read absent.pem
        //tls?sslmode=verify-full => no authority is named
        //anyone?sslmode=prefer&sslrootcert=other.pem => connects
        //tls?sslmode=prefer&sslrootcert=other.pem => is not trusted
        //anyone?sslmode=disable&sslrootcert=absent.pem => connects
        PGSSLMODE=require PGSSLROOTCERT=other.pem //tls? => is not trusted
        PGSSLMODE=require PGSSLROOTCERT=ca.pem //tls? => connects
        HOME=trusting //tls?sslmode=verify-full => connects
        HOME=doubting //tls?sslmode=require => is not trusted
        [alone] //anyone?sslrootcert=other.pem => is not trusted
        [alone] //tls?sslmode=require&sslrootcert=absent.pem => cannot read absent.pem

        SSL_CERT_FILE=ca.pem SSL_CERT_DIR=hashed //tls?sslmode=verify-full&sslrootcert=other.pem => is not trusted
        SSL_CERT_FILE=ca.pem //tls?sslmode=verify-full => no authority is named
        [16] SSL_CERT_FILE=ca.pem //tls?sslrootcert=system => connects
        [16] SSL_CERT_DIR=hashed PGSSLROOTCERT=system //tls?sslmode=verify-full => connects
        SSL_CERT_FILE=absent.pem //tls?sslrootcert=system&sslmode=verify-full => cannot read absent.pem
        [alone] PGSSLCRL=key.pem //anyone? => holds no revocation list
        SSL_CERT_FILE=other.pem //tls?sslrootcert=system&sslmode=verify-full => is not trusted
        [16] SSL_CERT_FILE=ca.pem //tls?sslrootcert=system&sslmode=require => verify-full
        [16] SSL_CERT_FILE=ca.pem //tls?sslrootcert=system&host=localhost => not for the host

        PGSSLMODE=verify-full //tls?sslrootcert=ca.pem&host=localhost => not for the host localhost
        PGSSLMODE=verify-ca //tls?sslrootcert=ca.pem&host=localhost => connects
        PGSSLMODE=verify-full PGHOSTADDR=127.0.0.1 //tls?sslrootcert=ca.pem&host=A.Wild.test => connects
        PGSSLMODE=verify-full PGHOSTADDR=127.0.0.1 //tls?sslrootcert=ca.pem&host=a.b.wild.test => not for the host
        PGSSLMODE=verify-full PGHOSTADDR=127.0.0.1 //tls?sslrootcert=ca.pem&host=wild.test => not for the host
        PGSSLMODE=verify-full PGHOSTADDR=127.0.0.1 //tls?sslrootcert=ca.pem&host=unused.test => not for the host

        //tls?sslmode=verify-ca&sslrootcert=ca.pem&sslcrl=empty.crl => connects
        PGSSLCRL=revoked.crl //tls?sslmode=verify-ca&sslrootcert=ca.pem => revoked
        //tls?sslmode=require&ssl_max_protocol_version=TLSv1.2&sslsni=0 => connects
        //tls?sslmode=require&gssencmode=require => gssencmode";
    let server = server();
    agree(&server, table);

    let direct = match server.version() {
        17.. => "connects",
        _ => "cannot connect",
    };
    let table = format!(
        "[17] //tls?sslmode=require&sslnegotiation=direct => {direct}
         [17] //tls?sslnegotiation=direct => allows plain text"
    );
    agree(&server, &table);
}

#[test]
fn on_unusual_servers() {
    let server = server();
    let present = |name| {
        set(
            &server,
            &format!("ssl_cert_file = '{}'", certificates::path(name)),
        )
    };
    present("own.pem");
    let table = "
        //tls?sslmode=verify-full&sslrootcert=own.pem&host=localhost => connects
        //tls?sslmode=verify-full&sslrootcert=own.pem => not for the host 127.0.0.1
        //tls?sslmode=verify-ca&sslrootcert=ca.pem => signed certificate";
    agree(&server, table);
    present("version1.pem");
    let table = "
        //tls?sslmode=verify-full&sslrootcert=ca.pem&host=localhost => connects
        //scram?password=hunter2:+&channel_binding=require => connects";
    agree(&server, table);
    present("chained.pem");
    let table = "
        //tls?sslmode=verify-full&sslrootcert=ca.pem => connects
        //tls?sslmode=verify-full&sslrootcert=between.pem => is not trusted";
    agree(&server, table);
    present("expired.pem");
    set(&server, "ssl_max_protocol_version = 'TLSv1.2'");
    let table = "
        //tls?sslmode=require => connects
        //tls?sslmode=verify-ca&sslrootcert=ca.pem => has expired
        //tls?sslmode=require&ssl_min_protocol_version=TLSv1.3 => no version of TLS";
    agree(&server, table);
    set(&server, "ssl = off");
    let table = "
        //anyone? => connects
        //anyone?sslmode=require => does not offer TLS
        //scram?password=hunter2:+&channel_binding=require => channel binding is required";
    agree(&server, table);
}

#[test]
fn on_passwords_client_certificates_and_services() {
    let (server, files) = (server(), Scratch::new("libpq"));
    let passwords = "# a remark\n127.0.0.1:1:*:*:wrong\n127.0.0.1:*:postgres:scram:hunter2\\:+:x\n";
    for (name, mode) in [(".pgpass", 0o600), ("open", 0o644)] {
        let permissions = fs::Permissions::from_mode(mode);
        fs::set_permissions(files.write(name, passwords), permissions).unwrap();
    }
    let port = server.port();
    let service = format!("[shop]\nhost=127.0.0.1\nport={port}\nuser=tls\ndbname=postgres\n");
    files.write(
        "services",
        format!("[other]\nport=1\n{service}[last]\nuser=x\n"),
    );
    let table = "
        postgres://scram:hunter2%3A+@127.0.0.1:PORT/postgres => connects
        //md5?password=hunter2:+ => connects
        //clear?password=hunter2:+ => connects
        //scram?password=hunter2 => password authentication failed
        //scram? => wants a password
        PGPASSWORD=hunter2:+ //scram? => connects
        PGPASSWORD=hunter2:+ //scram?password=hunter2 => password authentication failed
        PGPASSFILE=FILES/.pgpass //scram? => connects
        HOME=FILES //scram? => connects
        //md5?passfile=FILES/.pgpass => wants a password
        //scram?passfile=FILES/open => chmod 600

        PGPASSWORD=hunter2:+ //scram?sslmode=require&channel_binding=require => connects
        PGPASSWORD=hunter2:+ //scram?channel_binding=disable => connects
        PGPASSWORD=hunter2:+ PGCHANNELBINDING=require //scram?sslmode=disable => channel binding is required
        PGPASSWORD=hunter2:+ //md5?channel_binding=require => channel binding is required
        //anyone?channel_binding=require => channel binding is required
        [16] PGPASSWORD=hunter2:+ //scram?require_auth=md5,scram-sha-256 => connects
        PGPASSWORD=hunter2:+ //clear?require_auth=!password => require_auth does not allow
        //anyone?require_auth=scram-sha-256 => require_auth does not allow

        //holder?sslcert=client.pem&sslkey=key.pem => connects
        //holder?sslcert=client.pem&sslkey=key.der => connects
        PGSSLCERT=client.pem PGSSLKEY=locked.pem //holder?sslpassword=hunter2 => connects
        //holder?sslmode=require&sslcert=client.pem&sslkey=locked.pem&sslpassword=hunter2x => does not open it
        //holder?sslmode=require&sslcert=client.pem&sslkey=ca.key => no key for the client certificate
        //holder?sslmode=require&sslcert=stranger.pem&sslkey=key.pem => refused the client certificate
        //holder?sslmode=require => client certificate
        HOME=trusting //holder? => connects
        HOME=trusting //holder?sslcertmode=disable => client certificate
        PGSSLCERT=absent.pem //tls? => connects
        [alone] //holder?sslaccept=strict&sslcert=ca.pem&sslidentity=client.p12&sslpassword=hunter2 => connects

        PGHOST=127.0.0.1 PGPORT=PORT PGUSER=tls PGDATABASE=postgres postgresql:// => connects
        host=127.0.0.1 port=PORT user = scram password='hunter2:+' dbname=postgres => connects
        PGSERVICEFILE=FILES/services PGUSER=absent postgresql://?service=shop => connects
        PGSERVICEFILE=FILES/services PGSERVICE=shop postgresql://?sslmode=disable => no encryption
        PGSERVICEFILE=FILES/services //tls?service=absent => no service
        //anyone?options=-c%20work_mem%3Dmuch => work_mem
        PGOPTIONS=--work_mem=much //anyone? => work_mem
        //anyone?dbname=absent => create it
        //anyone?sslmod=require => sslmod";
    let files = files.path().to_str().unwrap();
    agree(&server, &table.replace("FILES", files));
}

/// Test servers listen on no Unix socket, so this one passes its bytes on.
fn relay(listener: UnixListener, port: u16) {
    for mut client in listener.incoming().flatten() {
        let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        thread::spawn(move || io::copy(&mut from, &mut to));
        let _ = io::copy(&mut client, &mut server);
        let _ = server.shutdown(Shutdown::Both);
    }
}

#[test]
fn on_sockets_and_several_hosts() {
    let (server, folder) = (Server::start(&[]), Scratch::new("socket"));
    let standby = server.standby(&[]);
    let (listener, port) = (
        UnixListener::bind(folder.join(".s.PGSQL.5432")),
        server.port(),
    );
    thread::spawn(move || relay(listener.unwrap(), port));
    let (closed, silent) = (Port::reserve(), TcpListener::bind("127.0.0.1:0").unwrap());
    let table = "
        postgresql://postgres@/postgres?host=FOLDER => connects
        postgresql://postgres@ENCODED/postgres?sslmode=verify-full => connects
        postgresql://postgres@/postgres?host=FOLDER&port=5433 => .s.PGSQL.5433
        postgresql://postgres@CLOSED,PRIMARY/postgres => connects
        postgresql://postgres@CLOSED,CLOSED/postgres => refused
        postgresql://postgres@SILENT,PRIMARY/postgres?connect_timeout=2 => connects
        PGCONNECT_TIMEOUT=2 postgresql://postgres@SILENT/postgres => does not answer
        postgresql://postgres@STANDBY,PRIMARY/postgres?target_session_attrs=read-write => connects
        postgresql://postgres@STANDBY/postgres?target_session_attrs=read-write => is read-only
        postgresql://postgres@STANDBY/postgres?target_session_attrs=primary => is a standby
        PGTARGETSESSIONATTRS=standby postgresql://postgres@PRIMARY/postgres => not a standby
        postgresql://postgres@PRIMARY/postgres?target_session_attrs=prefer-standby => connects
        [16] postgresql://postgres@CLOSED,PRIMARY/postgres?load_balance_hosts=random => connects
        postgresql://postgres@PRIMARY/postgres?keepalives_idle=5&keepalives_count=2&tcp_user_timeout=900 => connects
        postgresql://postgres@PRIMARY/postgres?connect_timeout=soon => whole number
        postgresql://postgres@PRIMARY/postgres?host=127.0.0.1,127.0.0.1&port=1,2,3 => different lengths";
    let folder = folder.path().to_str().unwrap();
    let table = table.replace("FOLDER", folder);
    let mut table = table.replace("ENCODED", &folder.replace('/', "%2F"));
    for (word, port) in [
        ("PRIMARY", server.port()),
        ("STANDBY", standby.port()),
        ("CLOSED", closed.number()),
        ("SILENT", silent.local_addr().unwrap().port()),
    ] {
        table = table.replace(word, &format!("127.0.0.1:{port}"));
    }
    agree(&server, &table);

    // A command that writes finds the primary behind the standby, or says why it does not.
    let db = server.database();
    standby.catch_up_with(&server);
    let url = db
        .url()
        .replace('@', &format!("@127.0.0.1:{},", standby.port()));
    super::refused(&url, "read-only");
    let serialno = super::Serialno::at(format!("{url}?target_session_attrs=primary"));
    assert_eq!(serialno.ok(&["next", "k"]), "1\n");
}
