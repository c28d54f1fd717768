//! The examples in docs/command.md.

use serialno_tests::command::Serialno;
use serialno_tests::manual::Page;
use serialno_tests::process::Scratch;
use serialno_tests::redis::Redis;
use serialno_tests::{on_every_edition, pg};

on_every_edition! {
    fn each_command_prints_what_the_page_shows(site) {
        let (page, directory) = (Page::read("docs/command.md"), Scratch::new("manual"));
        directory.write("serialno.toml", page.blocks("toml")[0]);
        site.run("CREATE TABLE invoice (tenant_id int, issued date, number varchar(20), UNIQUE (tenant_id, number))");
        page.run_commands(&site.serialno, directory.path());
    }
}

#[test]
fn the_file_for_redis_on_postgres_works() {
    let (db, redis) = (pg::database(), Redis::start());
    let serialno = Serialno::at(db.url()).with_variable("REDIS_URL", redis.url());
    serialno.apply(Page::read("docs/command.md").blocks("toml")[1]);
    assert_eq!(serialno.ok(&["next", "ticket"]), "1\n");
}
