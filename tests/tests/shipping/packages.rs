//! What `make package` and `cargo install` give, unpacked outside the checkout.

use crate::turn_to_build;
use serialno_tests::mysql::on_each_empty;
use serialno_tests::pg::{Load, Server, Shop, Tree};
use serialno_tests::process::{Scratch, run, unprivileged, without_cargo_variables};
use serialno_tests::redis::Certificates;
use serialno_tests::{assert_distinct, repository};
use std::net::{Ipv4Addr, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, thread};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn package(what: &str) -> PathBuf {
    static DIRECTORY: LazyLock<Scratch> = LazyLock::new(|| Scratch::new("packages"));
    let _turn = turn_to_build();
    let mut script = Command::new(repository().join("scripts/package"));
    run(without_cargo_variables(
        script.arg(what).arg(DIRECTORY.path()),
    ))
    .trim_end()
    .into()
}

static DEB: LazyLock<PathBuf> = LazyLock::new(|| package("extension"));

static UNPACKED_ARCHIVE: LazyLock<Scratch> = LazyLock::new(|| {
    let directory = Scratch::new("archive");
    let mut tar = Command::new("tar");
    tar.args(["--extract", "--strip-components=1", "--file"])
        .arg(package("command"));
    run(tar.current_dir(directory.path()));
    directory
});

fn postgresql() -> &'static Tree {
    Box::leak(Box::new(Tree::copy(
        env::var_os("PG_CONFIG").unwrap_or("pg_config".into()),
    )))
}

/// Puts the files in place as dpkg does, each under a new inode.
fn install_deb(tree: &Tree) {
    let stage = Scratch::new("deb");
    run(Command::new("dpkg-deb")
        .arg("--extract")
        .arg(&*DEB)
        .arg(stage.path()));
    run(Command::new("cp")
        .args(["-R", "--remove-destination"])
        .arg(stage.join("."))
        .arg(tree.root()));
}

/// Installs serialno with `binary` on each engine, defines a series and takes numbers.
fn assert_does_the_main_job(binary: &Path) {
    let directory = Scratch::new("deploy");
    directory.write("serialno.toml", "[series.order]\nstart = 1000\n");
    let deploy = |url: String| {
        let serialno = |arguments: &[&str]| {
            let mut command = unprivileged(binary);
            command
                .env_clear()
                .env("DATABASE_URL", url.replace("127.0.0.1", "localhost"));
            run(command.current_dir(directory.path()).args(arguments))
        };
        serialno(&["migrate"]);
        serialno(&["apply"]);
        assert_eq!(serialno(&["next", "order", "-n", "2"]), "1000\n1001\n");
    };
    let db = Server::shared().empty_database("");
    deploy(db.url());
    assert_eq!(db.connect().next("order"), 1002);
    on_each_empty(|db| {
        deploy(db.url());
        assert_eq!(db.connect().call("order"), 1002);
    });
}

#[test]
#[ignore = "makes a release build"]
fn the_files_of_the_deb_are_all_that_a_server_needs() {
    let tree = postgresql();
    let server = Server::start_from(tree, &[]);
    let available = "SELECT default_version FROM pg_available_extensions WHERE name = 'serialno'";
    assert!(server.connect().rows(available).is_empty());
    install_deb(tree);
    assert_eq!(server.connect().text(available), VERSION);
    let shop = Shop::open(&server);
    shop.assert_goes_on(&shop.db);

    let field = |name| run(Command::new("dpkg-deb").arg("--field").arg(&*DEB).arg(name));
    assert_eq!(
        field("Package"),
        format!("postgresql-{}-serialno\n", server.version())
    );
    assert_eq!(field("Version"), format!("{VERSION}-1\n"));
    assert!(field("Depends").contains("libc6 (>= "));
    for line in run(Command::new("dpkg-deb").arg("--contents").arg(&*DEB)).lines() {
        let usual = ["drwxr-xr-x root/root", "-rw-r--r-- root/root"];
        assert!(usual.iter().any(|start| line.starts_with(start)), "{line}");
    }
}

#[test]
#[ignore = "makes a release build"]
fn calls_go_on_and_repeat_nothing_while_the_library_is_replaced() {
    let tree = postgresql();
    LazyLock::force(&DEB);
    let turn = turn_to_build();
    tree.install("dev");
    drop(turn);
    let shop = Shop::open(&Server::start_from(tree, &[]));
    let keys = ["plain", "waybill:busy", "ticket:busy"];
    let load = |key| {
        let (one, many) = (
            format!("SELECT next_sequence('{key}')"),
            format!("SELECT next_sequences('{key}', 50)"),
        );
        Load::of(&shop.db, [&one, &one, &one, &many], &[])
    };
    let (idle, old) = (shop.db.connect(), keys.map(load));
    let mut from_idle = vec![idle.next("waybill:quiet")];

    install_deb(tree);
    let new = keys.map(load);
    for _ in 0..5 {
        old.iter().chain(&new).for_each(Load::goes_on);
        // Each build knows only of its own numbers when it sets the key again.
        shop.redis.run("FLUSHALL");
    }
    for (old, new) in old.into_iter().zip(new) {
        assert_distinct([old.finish(), new.finish()].concat());
    }
    let a = shop.db.connect();
    let builds = "SELECT count(*) FROM pg_shmem_allocations WHERE name LIKE 'serialno %'";
    assert_eq!(a.int(builds), 2, "the builds share their memory");

    // The old build can start no worker now, and must get past the end of its stock without one.
    a.wait_until(
        "SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'serialno worker'",
    );
    let hundred = "SELECT next_sequence('waybill:quiet') FROM generate_series(1, 100)";
    from_idle.extend(
        [&a, &idle, &a, &idle]
            .map(|session| session.ints(hundred))
            .concat(),
    );
    assert_distinct(from_idle);
    shop.assert_goes_on(&shop.db);
}

#[test]
#[ignore = "makes a release build"]
fn the_archive_has_the_command_with_its_completions_and_manual() {
    assert_does_the_main_job(&UNPACKED_ARCHIVE.join("bin/serialno"));
    for file in [
        "man/man1/serialno.1",
        "bash-completion/completions/serialno",
        "zsh/site-functions/_serialno",
        "fish/vendor_completions.d/serialno.fish",
    ] {
        let text = fs::read_to_string(UNPACKED_ARCHIVE.join("share").join(file)).expect(file);
        assert!(text.contains("migrate"), "{file}");
    }
}

#[test]
#[ignore = "makes a release build"]
fn the_archive_has_the_terms_of_all_that_is_linked_in() {
    for (file, words) in [
        ("NOTICE", "Source package: glibc="),
        ("linked/libc6-dev/LGPL-2.1", "LESSER GENERAL PUBLIC LICENSE"),
        ("linked/libssl-dev/copyright", "Apache"),
        ("linked/crates", "postgres-protocol"),
    ] {
        let path = UNPACKED_ARCHIVE.join("share/doc/serialno").join(file);
        assert!(fs::read_to_string(path).expect(file).contains(words));
    }
}

/// Starts a name server on a loopback address of its own. It says that every name is 127.0.0.1.
fn name_server() -> Ipv4Addr {
    let address = Ipv4Addr::new(127, 53, fastrand::u8(..), fastrand::u8(1..255));
    let socket = UdpSocket::bind((address, 53)).expect("bind the name server's port");
    thread::spawn(move || {
        let mut query = [0; 512];
        while let Ok((length, client)) = socket.recv_from(&mut query) {
            let mut reply = query[..length].to_vec();
            // The flags of an answer with no error.
            reply[2..4].copy_from_slice(&[0x81, 0x80]);
            if reply.ends_with(&[0, 1, 0, 1]) {
                // One record: the name that was asked for, type A, class IN, no caching, four bytes.
                reply[7] = 1;
                reply.extend([0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, 1]);
            }
            socket.send_to(&reply, client).expect("answer");
        }
    });
    address
}

#[test]
#[cfg_attr(has_root, ignore = "makes a release build")]
#[cfg_attr(not(has_root), ignore = "skipped: chroot and port 53 need root")]
fn the_archived_command_resolves_host_names_and_verifies_tls_with_no_library_at_hand() {
    let (certificates, root) = (Certificates::create(), Scratch::new("container"));
    let file = |name| format!("ssl_{name}_file = '{}.pem'", certificates.path(name));
    let db = Server::start(&["ssl = on", &file("cert"), &file("key")]).database();
    fs::copy(certificates.path("ca.pem"), root.join("ca.pem")).expect("copy the authority");
    fs::copy(UNPACKED_ARCHIVE.join("bin/serialno"), root.join("serialno"))
        .expect("copy the command");
    fs::create_dir(root.join("etc")).expect("create a directory");
    root.write("etc/hosts", "127.0.0.1 listed\n");
    root.write("etc/resolv.conf", format!("nameserver {}\n", name_server()));
    let next = |host| {
        let mut command = Command::new("chroot");
        command
            .arg(root.path())
            .args(["/serialno", "next", "order"]);
        let url = db.url().replace("127.0.0.1", host) + "?sslrootcert=/ca.pem";
        run(command.env("DATABASE_URL", url))
    };
    assert_eq!(next("db.test"), "1\n");
    // A service that is not linked in must not be tried.
    root.write(
        "etc/nsswitch.conf",
        "hosts: resolve [UNAVAIL=return] files dns\n",
    );
    assert_eq!(next("db.test"), "2\n");
    assert_eq!(next("listed"), "3\n");
}

#[test]
#[ignore = "builds the command again"]
fn cargo_installs_the_command_from_a_git_url() {
    // A repository of the files as they are now, committed or not.
    let temporary = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let clone = temporary.join("serialno.git");
    run(Command::new("git")
        .args(["init", "--quiet", "--bare"])
        .arg(&clone));
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.env("GIT_DIR", &clone)
            .env("GIT_WORK_TREE", repository())
            .current_dir(repository());
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
        ]);
        run(git.args(arguments))
    };
    git(&["add", "--all"]);
    git(&["commit", "--allow-empty", "--message=Snapshot"]);

    let (root, turn) = (Scratch::new("cargo-install"), turn_to_build());
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args([
            "install", "--locked", "--debug", "--root", ".", "serialno", "--git",
        ])
        .arg(format!("file://{}", clone.display()))
        .arg("--target-dir")
        .arg(temporary.parent().expect("the target directory"));
    run(without_cargo_variables(cargo.current_dir(root.path())));
    drop(turn);
    assert_does_the_main_job(&root.join("bin/serialno"));
}
