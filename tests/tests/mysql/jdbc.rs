//! The procedure as Java calls it.

use serialno_tests::mysql::on_each;
use serialno_tests::process::{Scratch, run};
use serialno_tests::repository;
use std::process::Command;

#[test]
fn a_callable_statement_commits_its_own_number_and_never_the_callers_rows() {
    let classes = Scratch::new("java");
    let source = repository().join("tests/tests/mysql/Callable.java");
    run(Command::new("javac")
        .args(["-Xlint:all", "-Werror", "-d"])
        .arg(classes.path())
        .arg(source));
    let class_path = format!(
        "{}:/usr/share/java/mariadb-java-client.jar",
        classes.path().display()
    );
    on_each(|db| {
        db.connect().run("CREATE TABLE orders (id INT)");
        let url = format!(
            "jdbc:mariadb://127.0.0.1:{}/{}?user=root",
            db.server().port(),
            db.name()
        );
        let printed = run(Command::new("java").args(["-cp", &class_path, "Callable", &url]));
        assert_eq!(printed, "1 2 3 4 4 ");
        assert_eq!(db.connect().ints("SELECT COUNT(*) FROM orders"), [0]);
        assert_eq!(db.connect().peek("order"), Some(4));
    });
}
