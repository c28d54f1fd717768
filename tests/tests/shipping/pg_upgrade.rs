//! From one major version of PostgreSQL to another.

use crate::turn_to_build;
use serialno_tests::conda_environment;
use serialno_tests::pg::{Server, Shop, Tree};
use serialno_tests::process::{output_with_input, run, tail};
use std::fs;

/// This major version of PostgreSQL, with the extension built for it.
fn postgresql(major: i64) -> &'static Tree {
    if Server::shared().version() == major {
        return Tree::for_tests();
    }
    let prefix = conda_environment(&format!("pg{major}")).expect("`make test-all` installs it");
    let tree = Tree::copy(prefix.join("bin/pg_config"));
    tree.install("dev");
    Box::leak(Box::new(tree))
}

#[test]
#[ignore = "needs PostgreSQL 15 and 18"]
fn everything_goes_on_after_pg_upgrade_from_15_to_18() {
    let _turn = turn_to_build();
    let (old, new) = (postgresql(15), postgresql(18));
    let shop = Shop::open(&Server::start_from(old, &[]));
    let user = shop.db.role("app");
    let owner = shop.db.connect_as(&shop.owner);
    owner.run(&format!("SELECT serialno.grant_usage('{user}')"));
    let before = Shop::contents(&owner);
    // 15.20 gives columns an option that 18.6 refuses, with or without serialno. The two servers come
    // from different sources, so the old one can be the later release.
    shop.db
        .connect()
        .run("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions[1] LIKE 'pg_attver=%'");
    shop.db.server().stop();

    let server = Server::launch(new, &[], |data| {
        run(new
            .command("initdb")
            .args(["--username=postgres", "--auth=trust", "--no-sync"])
            .args(["--encoding=UTF8", "--locale=C", "--no-data-checksums"])
            .arg(data));
        let mut upgrade = new.command("pg_upgrade");
        upgrade
            .current_dir(data.parent().expect("the server's directory"))
            .args(["--username=postgres", "--no-sync"])
            .env("PGBINOLD", old.bindir())
            .env("PGBINNEW", new.bindir())
            .env("PGDATAOLD", shop.db.server().data_directory())
            .env("PGDATANEW", data);
        let output = output_with_input(&mut upgrade, "");
        let report = String::from_utf8_lossy(&output.stdout);
        // The report only names the file that has the cause.
        let log = report
            .split('"')
            .find_map(|path| fs::read_to_string(path).ok());
        assert!(
            output.status.success(),
            "{report}{}",
            tail(&log.unwrap_or_default(), 30)
        );
    });
    assert_eq!(server.version(), 18);
    let db = shop.db.on(&server);
    assert_eq!(Shop::contents(&db.connect()), before);
    assert_eq!(db.connect_as(&user).next("new"), 1);
    db.connect_as(&user)
        .fails("SELECT serialno.skip(1)", "42501");
    db.connect_as(&db.role("stranger"))
        .fails("SELECT next_sequence('new')", "42501");

    // The upgrade must also keep the list of tables whose rows belong in a dump.
    let copy = server.empty_database(&format!("OWNER {}", shop.owner));
    copy.psql(&shop.owner, &db.dump(&shop.owner, &[]));
    assert_eq!(
        Shop::contents(&copy.connect()),
        Shop::contents(&db.connect())
    );
    shop.assert_goes_on(&db);
}
