//! An attached column's calls and commands on each edition, beside the same on a tenth of the input.

use crate::case::{Bench, milliseconds};
use serialno_tests::mysql::{self, Distribution};
use serialno_tests::pg::{Server, Tree};
use serialno_tests::process::Scratch;
use serialno_tests::site::{Edition, INSERT, Site, invoices_with};
use std::cell::LazyCell;

const ROWS: u64 = 100_000;
const ROWS_A_SCOPE: u64 = 50;
const TABLES: u64 = 200;

/// The words that follow `serialno`. A finding is no failure, since some commands leave gaps.
const COMMANDS: [&str; 9] = [
    "next invoice --scope 7 --at 2027-01-02",
    "preview invoice --scope 7",
    "configure invoice 7 --time-zone +08:00",
    "void invoice:8:2027 60 60 --reason test",
    "rewind invoice:7:2027",
    "forget-scope invoice 0",
    "sync invoice --scope 7",
    "sync invoice",
    "audit invoice",
];

type Start = Box<dyn Fn() -> Site>;

pub fn run(bench: &Bench) {
    for (edition, start) in editions() {
        on_rows(bench, &edition, &start);
        on_tables(bench, &edition, &start);
    }
}

fn editions() -> Vec<(String, Start)> {
    let postgres = |name: &str, edition, tree: fn() -> &'static Tree| {
        let start = move || Site::on_postgres(edition, &Server::start_from(tree(), &[]));
        (name.to_owned(), Box::new(start) as Start)
    };
    let mysql = |distribution: &'static Distribution| {
        let start =
            move || Site::on_mysql(&mysql::Server::start(distribution, &[]).empty_database());
        (distribution.to_string(), Box::new(start) as Start)
    };
    let postgres = [
        postgres("extension", Edition::Extension, Tree::release),
        postgres("hosted", Edition::Hosted, Tree::bare),
    ];
    (postgres.into_iter())
        .chain(Distribution::all().iter().map(mysql))
        .collect()
}

fn on_rows(bench: &Bench, edition: &str, start: &Start) {
    let file = invoices_with("configurable = true", "");
    let rows = bench.size(ROWS).max(100 * ROWS_A_SCOPE);
    let sites = LazyCell::new(|| [rows, rows / 10].map(|rows| invoices(start(), rows, &file)));
    let time = |name: &str, work: &dyn Fn(&Site)| {
        let name = format!("growth: {edition}, {name}, 100,000 rows");
        bench.beside_a_tenth(&name, &sites, |site| bench.mean_time(|| work(site)));
    };
    time("insert", &|site| site.run(INSERT));
    time("preview in SQL", &|site| {
        let preview = site.pick("serialno.preview", "serialno_preview");
        site.run(&format!("SELECT {preview}('invoice', '7', '2027-01-02')"));
    });
    for line in COMMANDS {
        time(line, &|site| command(site, line));
    }
    time("check", &|site| command(site, "check"));
    time("apply", &|site| drop(site.apply(&file)));

    let name = format!("growth: {edition}, backfill of a tenth of 100,000 rows");
    bench.beside_a_tenth(&name, &sites, |site| {
        let forget = "UPDATE invoice SET number = NULL WHERE id % 10 = 0";
        site.run(&site.under("restoring", forget));
        milliseconds(|| command(site, "backfill invoice number --order-by issued,id"))
    });
}

fn on_tables(bench: &Bench, edition: &str, start: &Start) {
    let tables = bench.size(TABLES).max(10);
    let sites = LazyCell::new(|| [tables, tables / 10].map(|count| with_tables(start(), count)));
    let time = |name: &str, work: &dyn Fn(&Site, &str)| {
        let name = format!("growth: {edition}, {name}, 200 series and tables");
        bench.beside_a_tenth(&name, &sites, |(site, file)| {
            bench.mean_time(|| work(site, file))
        });
    };
    time("insert", &|site, _| {
        site.run("INSERT INTO t0 (tenant) VALUES (1)");
    });
    time("next_number", &|site, _| {
        site.run("SELECT next_number('s0', '1', '2027-01-02')");
    });
    time("check", &|site, _| command(site, "check"));
    time("apply", &|site, file| drop(site.apply(file)));
    time("sql", &|site, file| {
        let directory = Scratch::new("sql");
        let path = directory.write("serialno.toml", file.replace("+08:00", "+09:00"));
        command(site, &format!("sql {}", path.display()));
    });
    time("two changes of every series", &|site, file| {
        site.apply(&file.replace("+08:00", "+09:00"));
        site.apply(file);
    });
}

fn invoices(site: Site, rows: u64, file: &str) -> Site {
    site.serialno.ok(&["migrate"]);
    site.create_invoices();
    let row = |i| {
        let (tenant, number) = (i / ROWS_A_SCOPE + 1, i % ROWS_A_SCOPE + 1);
        format!("{tenant}\tINV-2027-{number:04}\n")
    };
    site.load(
        "invoice (tenant, number)",
        &String::from_iter((0..rows).map(row)),
    );
    site.apply(file);
    command(&site, "advance invoice:8:2027 60");
    site.run(site.pick("ANALYZE invoice", "ANALYZE TABLE invoice"));
    site
}

fn with_tables(site: Site, count: u64) -> (Site, String) {
    site.serialno.ok(&["migrate"]);
    let series = |i| {
        site.run(&format!(
            "CREATE TABLE t{i} (tenant int, number varchar(20), UNIQUE (tenant, number))"
        ));
        format!(
            "[series.s{i}]
             format = 'S{i}-{{YYYY}}-{{n:6}}'
             reset = 'yearly'
             time_zone = '+08:00'
             attach = [{{ table = 't{i}', column = 'number', scope_column = 'tenant' }}]\n"
        )
    };
    let file = String::from_iter((0..count).map(series));
    site.apply(&file);
    (site, file)
}

fn command(site: &Site, line: &str) {
    let ran = site.serialno.run(&Vec::from_iter(line.split(' ')));
    assert!(matches!(ran.code, Some(0 | 1)), "{ran:#?}");
}
