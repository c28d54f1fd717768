//! The examples in docs/mysql.md.

use serialno_tests::manual::Page;
use serialno_tests::mysql::on_each;

#[test]
fn the_page_on_mysql_is_right() {
    on_each(|db| {
        let app = db.user("app", "USAGE");
        let page = Page::read("docs/mysql.md")
            .replace(" shop.", &format!(" {}.", db.name()))
            .replace("TO app", &format!("TO {app}"));
        let admin = db.connect();
        for statement in page.statements("sql") {
            let answer = admin.ask(&statement.sql);
            match statement.error() {
                Some(sqlstate) => {
                    assert_eq!(answer.sqlstate(), Some(sqlstate), "{}", statement.sql)
                }
                None => statement.check(&answer.rows()),
            }
            // The page's file names the table that this creates.
            if statement.sql.contains("CREATE TABLE invoice") {
                db.serialno().apply(page.blocks("toml")[0]);
            }
        }
        let calls = "CALL get_sequence_proc('new'); CALL next_sequences('new', 2);
            SELECT next_sequence('new'), next_serial('new', 202701)";
        assert_eq!(db.connect_as(&app).ints(calls), [1, 2, 3, 4, 1]);
    });
}
