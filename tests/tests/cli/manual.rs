//! The examples in docs/command.md.

use crate::site::INVOICE_TABLE;
use serialno_tests::command::Serialno;
use serialno_tests::manual::Page;
use serialno_tests::pg;
use serialno_tests::process::Scratch;
use serialno_tests::redis::Redis;

on_both_engines! {
    fn each_command_prints_what_the_page_shows(site) {
        let (page, directory) = (Page::read("docs/command.md"), Scratch::new("manual"));
        directory.write("serialno.toml", page.blocks("toml")[0]);
        site.sql(INVOICE_TABLE);
        for example in page.blocks("console").concat().split("$ serialno ").skip(1) {
            let (arguments, expected) = example.split_once('\n').unwrap();
            let mut command = site.serialno.command(&arguments.split(' ').collect::<Vec<_>>());
            let output = command.current_dir(directory.path()).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{output:?}");
        }
    }
}

#[test]
fn the_file_for_redis_on_postgres_works() {
    let (db, redis) = (pg::database(), Redis::start());
    let serialno = Serialno::at(db.url()).with_variable("REDIS_URL", redis.url());
    serialno.apply(Page::read("docs/command.md").blocks("toml")[1]);
    assert_eq!(serialno.ok(&["next", "ticket"]), "1\n");
}
