//! A configurable series with many scopes, beside one that is not configurable.

use crate::case::{Bench, per_second};
use crate::documents::peak_megabytes;
use crate::pg::throughput;
use crate::report::Target;
use serialno_tests::mysql::{self, Distribution};
use serialno_tests::pg::{Server, Tree};
use serialno_tests::site::{Edition, Site};
use std::cell::LazyCell;
use std::time::Instant;

const BASELINE: &str = "not configurable";

/// The tables `ours` and `theirs`, each with its series. Every scope has a counter in both.
struct Tenants {
    site: Site,
    scopes: u64,
}

impl Tenants {
    fn new(edition: Edition, scopes: u64) -> Self {
        let site = match edition {
            Edition::Extension => {
                Site::on_postgres(edition, &Server::start_from(Tree::release(), &[]))
            }
            Edition::Hosted => Site::on_postgres(edition, &Server::start_from(Tree::bare(), &[])),
            _ => {
                let mut all = Distribution::all().iter();
                let found = all.find(|it| it.is_mariadb() == (edition == Edition::MariaDb));
                Site::on_mysql(
                    &mysql::Server::start(found.expect("such a server"), &[]).empty_database(),
                )
            }
        };
        site.serialno.ok(&["migrate"]);
        let mut file = String::new();
        for (name, configurable) in [("ours", true), ("theirs", false)] {
            site.run(&format!(
                "CREATE TABLE {name} (tenant int NOT NULL, issued date NOT NULL DEFAULT '2027-06-01',
                                      number varchar(60), UNIQUE (tenant, number))"
            ));
            file += &format!(
                "[series.{name}]\nformat = '{{prefix}}/{{FY}}/{{n:6}}'\nreset = 'yearly'\nprefix = 'INV'\n\
                 configurable = {configurable}\n[[series.{name}.attach]]\ntable = '{name}'\ncolumn = 'number'\n\
                 scope_column = 'tenant'\ndate_column = 'issued'\n"
            );
        }
        site.apply(&file);
        let (sequence, settings) = (
            site.sequence(),
            site.pick("serialno.scope_setting", "serialno_settings"),
        );
        let all = site.pick(
            format!("generate_series(1, {scopes}) t"),
            format!(
                "(SELECT a.i * 1000 + b.i + 1 AS t FROM serialno_integers a, serialno_integers b
                      WHERE a.i * 1000 + b.i < {scopes}) AS s"
            ),
        );
        site.run(&format!(
            "INSERT INTO {settings} (series, scope, prefix, time_zone, year_starts)
             SELECT 'ours', t, concat('T', t % 100), '+05:30', 4 FROM {all};
             INSERT INTO {sequence} SELECT concat('ours:', t, ':2027'), 0, 1 FROM {all};
             INSERT INTO {sequence} SELECT concat('theirs:', t, ':2027'), 0, 1 FROM {all}"
        ));
        if edition == Edition::Hosted {
            // Its first number marks a scope, which these have had.
            site.run("UPDATE serialno.scope_setting SET counting = true");
        }
        Self { site, scopes }
    }

    /// Statements a second, where `:t` is a random scope.
    fn rate(&self, bench: &Bench, statement: &str) -> f64 {
        if self.site.is_postgres() {
            let script = format!("\\set t random(1, {})\n{statement};", self.scopes);
            return throughput(bench, self.site.postgres_database().0, 1, &script);
        }
        let (start, mut count) = (Instant::now(), 0);
        while start.elapsed() < bench.duration() {
            let scope = fastrand::u64(1..=self.scopes).to_string();
            self.site.run(&statement.replace(":t", &scope));
            count += 1;
        }
        f64::from(count) / start.elapsed().as_secs_f64()
    }

    fn insert_for_all(&self, table: &str) -> String {
        format!(
            "INSERT INTO {table} (tenant) SELECT generate_series(1, {})",
            self.scopes
        )
    }
}

pub fn run(bench: &Bench) {
    let mysql = Distribution::all().iter().map(|it| match it.is_mariadb() {
        true => (Edition::MariaDb, it.to_string()),
        false => (Edition::MySql, it.to_string()),
    });
    let postgres = [
        (Edition::Extension, "extension"),
        (Edition::Hosted, "SQL edition"),
    ];
    for (edition, name) in postgres
        .map(|(it, name)| (it, name.to_owned()))
        .into_iter()
        .chain(mysql)
    {
        let many = LazyCell::new(|| Tenants::new(edition, bench.size(100_000)));
        let few = LazyCell::new(|| Tenants::new(edition, bench.size(1000)));
        let case = |what: &str| bench.case(&format!("tenants: {name}, {what}"));

        if let Some(case) = case("an insert among 100,000 scopes") {
            let rate =
                |table| many.rate(bench, &format!("INSERT INTO {table} (tenant) VALUES (:t)"));
            case.compare(
                "rows/s",
                Target::AtLeast(0.9),
                || rate("ours"),
                BASELINE,
                || rate("theirs"),
            );
        }
        for (what, postgres, mysql) in [
            (
                "configure",
                "SELECT serialno.configure('ours', :t::int, 'P' || floor(random() * 50))",
                "CALL serialno_configure('ours', :t, CONCAT('P', FLOOR(RAND() * 50)), NULL, NULL, NULL)",
            ),
            (
                "preview",
                "SELECT serialno.preview('ours', :t::int, date '2027-06-01')",
                "SELECT serialno_preview('ours', :t, '2027-06-01')",
            ),
        ] {
            if let Some(case) = case(&format!("{what} among 100,000 scopes")) {
                let rate = |it: &Tenants| it.rate(bench, it.site.pick(postgres, mysql));
                case.compare(
                    "calls/s",
                    Target::AtLeast(0.9),
                    || rate(&many),
                    "1,000 scopes",
                    || rate(&few),
                );
            }
        }
        if edition != Edition::Extension {
            continue;
        }
        if let Some(case) = case("one statement with a row for each of 100,000 scopes") {
            let rate =
                |table| per_second(many.scopes, || many.site.run(&many.insert_for_all(table)));
            case.compare(
                "rows/s",
                Target::None,
                || rate("ours"),
                BASELINE,
                || rate("theirs"),
            );
        }
        if let Some(case) = case("peak memory of previews for 100,000 scopes") {
            let peak = |it: &Tenants| {
                let sql = format!(
                    "SELECT count(serialno.preview('ours', t % {} + 1, date '2027-06-01'))
                     FROM (SELECT generate_series(1, {}) t) calls",
                    it.scopes, many.scopes
                );
                peak_megabytes(&it.site.connect().postgres(), &sql)
            };
            case.compare(
                "MB",
                Target::AtMost(1.1),
                || peak(&many),
                "1,000 scopes",
                || peak(&few),
            );
        }
    }
}
