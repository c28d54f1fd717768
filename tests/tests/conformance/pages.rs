//! The examples of the pages that hold on every edition give what they say.

use serialno_tests::manual::{Page, Statement};
use serialno_tests::on_every_edition;
use serialno_tests::site::Site;

fn run(site: &Site, statements: &[Statement]) {
    for statement in statements {
        let answer = site.ask(&statement.sql);
        match statement.error() {
            Some(sqlstate) => drop(answer.fails(sqlstate)),
            None => statement.check(&answer.rows()),
        }
    }
}

on_every_edition! {
    fn the_page_on_formats_is_right(site) {
        let page = Page::read("docs/formats.md");
        site.apply(&page.blocks("toml").concat());
        run(site, &page.statements("sql"));
    }

    fn the_page_on_tenants_is_right(site) {
        let page = Page::read("docs/tenants.md");
        let (postgres, mysql) = (page.statements("sql"), page.statements("mysql"));
        let (table, postgres) = postgres.split_at(1);
        run(site, table);
        site.apply(page.blocks("toml")[0]);
        run(site, site.pick(postgres, &mysql));
    }
}
