use crate::example;
use crate::site::{Site, on_each, on_mysql};
use serialno_tests::process::run;
use std::fs;
use std::process::Command;

fn java(site: &Site, source: &str, jar: &str, scheme: &str) -> String {
    site.deploy_plain_sql();
    let url = site.app_url();
    let (login, place) = url.split_once('@').expect("a user");
    let (_, user) = login.rsplit_once('/').expect("a scheme");
    run(Command::new("java")
        .env(
            "DATABASE_URL",
            format!("jdbc:{scheme}://{place}?user={user}"),
        )
        .args(["-cp", &format!("/usr/share/java/{jar}.jar")])
        .arg(example(source)))
}

fn numbers_rows(site: &Site) {
    let printed = java(site, "jdbc/Postgres.java", "postgresql", "postgresql");
    site.assert_numbered(&printed);
}

on_each!(postgres numbers_rows);

#[test]
fn numbers_rows_on_mysql() {
    on_mysql(|site| {
        let printed = java(site, "jdbc/MySql.java", "mariadb-java-client", "mariadb");
        site.assert_numbered(printed.strip_suffix("tickets 1 2\n").expect(&printed));
        assert_eq!(site.texts("SELECT next_sequence('ticket')"), ["3"]);
    });
}

/// Debian has no MyBatis, so the mapper is held to the statements that JDBC runs.
#[test]
fn the_mybatis_mapper_has_the_programs_statements() {
    let read = |path| fs::read_to_string(example(path)).expect(path);
    let (mapper, program) = (read("jdbc/NumberMapper.xml"), read("jdbc/MySql.java"));
    let lines: Vec<&str> = mapper.lines().map(str::trim).collect();
    let is_statement =
        |pair: &&[&str]| pair[0].starts_with("<select") || pair[0].starts_with("<insert");
    let statements: Vec<_> = lines.windows(2).filter(is_statement).collect();
    assert_eq!(statements.len(), 4);
    for pair in statements {
        let mut sql = pair[1].to_owned();
        while let Some(start) = sql.find("#{") {
            let end = start + sql[start..].find('}').expect("a closing brace");
            sql.replace_range(start..=end, "?");
        }
        assert!(program.contains(&format!("\"{sql}\"")), "{sql}");
    }
}
