//! Every mode, sources and attachments go on in a copy of their database.

use serialno_tests::pg::{Database, Load, Server, Shop};
use serialno_tests::process::{Scratch, run};

fn empty(shop: &Shop) -> Database {
    Server::shared().empty_database(&format!("OWNER {}", shop.owner))
}

fn assert_restored(shop: &Shop, copy: &Database) {
    assert_eq!(
        Shop::contents(&copy.connect()),
        Shop::contents(&shop.db.connect())
    );
    shop.reconnect_redis(copy);
    shop.assert_goes_on(copy);
}

#[test]
fn a_plain_restore_draws_and_loses_no_number() {
    let shop = Shop::open(Server::shared());
    for (role, options) in [("postgres", &[][..]), (&shop.owner, &["--inserts"])] {
        let copy = empty(&shop);
        copy.psql(role, &shop.db.dump(role, options));
        assert_restored(&shop, &copy);
    }
}

#[test]
fn a_parallel_restore_draws_and_loses_no_number() {
    let (shop, directory) = (Shop::open(Server::shared()), Scratch::new("dump"));
    let dump = directory.join("dump").display().to_string();
    shop.db.dump(
        &shop.owner,
        &["--format=directory", "--jobs=4", "--file", &dump],
    );
    for role in ["postgres", &shop.owner] {
        let copy = empty(&shop);
        let options = [
            "--exit-on-error",
            "--jobs=4",
            "-U",
            role,
            "-d",
            copy.name(),
            &dump,
        ];
        run(copy.command("pg_restore").args(options));
        assert_restored(&shop, &copy);
    }
}

#[test]
fn a_dump_taken_under_load_has_each_counter_past_its_rows() {
    let shop = Shop::open(Server::shared());
    let statements = ["orders", "waybill", "ticket", "receipt"]
        .map(|table| format!("INSERT INTO {table} DEFAULT VALUES"));
    let load = Load::of(
        &shop.db,
        statements.each_ref().map(String::as_str),
        &["58000"],
    );
    let dump = shop.db.dump("postgres", &[]);
    load.finish();
    let copy = empty(&shop);
    copy.psql("postgres", &dump);
    shop.reconnect_redis(&copy);
    shop.assert_goes_on(&copy);
}

#[test]
fn a_database_made_from_a_template_goes_on_and_leaves_the_template_alone() {
    let shop = Shop::open(Server::shared());
    let before = Shop::contents(&shop.db.connect());
    let next = || ["waybill:home", "ticket"].map(|key| shop.db.connect().next(key));
    let numbers = next();

    let options = format!("TEMPLATE {} OWNER {}", shop.db.name(), shop.owner);
    let copy = Server::shared().empty_database(&options);
    assert_eq!(Shop::contents(&copy.connect()), before);
    shop.trade(&copy);
    assert_eq!(next(), numbers.map(|number| number + 1));
    shop.assert_goes_on(&copy);
}
