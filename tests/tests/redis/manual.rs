//! The examples in docs/.

use serialno_tests::manual::Page;
use serialno_tests::pg;
use serialno_tests::redis::Redis;

#[test]
fn the_page_on_modes_is_true() {
    Page::read("docs/modes.md").run_on(&pg::database().connect());
}

#[test]
fn the_page_on_redis_is_true() {
    let (redis, a) = (Redis::start(), pg::database().connect());
    a.run(
        "CREATE TABLE report AS SELECT 'FRS-2027010040' AS serial;
         CREATE TABLE report_log AS SELECT 'FRS-2027010041' AS serial",
    );
    let page = Page::read("docs/redis.md");
    page.replace("redis://:password@cache.internal:6379", redis.url())
        .run_on(&a);
    assert_eq!(redis.get("serial:FRS:202701"), Some(43));
    assert!(a.int("SELECT next_serial('FRS', 202701)") > 43);
}
