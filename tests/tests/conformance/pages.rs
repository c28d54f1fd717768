//! The examples of the pages that hold on every edition give what they say.

use serialno_tests::manual::{Page, Statement};
use serialno_tests::site::Site;
use serialno_tests::{on_every_edition, repository};

fn run(site: &Site, statements: &[Statement]) {
    for statement in statements {
        let answer = site.ask(&statement.sql);
        match statement.error() {
            Some(sqlstate) => drop(answer.fails(sqlstate)),
            None => statement.check(&answer.rows()),
        }
    }
}

/// Goes through a page's blocks in order, as a reader on this edition would.
fn follow(site: &Site, page: &Page) {
    for (language, block) in page.each_block() {
        match language {
            "toml" => drop(site.apply(block.blocks(language)[0])),
            "console" => block.run_commands(&site.serialno, repository()),
            _ if ["sql", site.pick("postgresql", "mysql")].contains(&language) => {
                run(site, &block.statements(language))
            }
            _ => {}
        }
    }
}

fn recipe(heading: &str) -> Page {
    Page::read("docs/recipes.md").section(heading)
}

on_every_edition! {
    fn the_readme_is_right(site) {
        follow(site, &Page::read("README.md"));
    }

    fn the_recipes_for_invoices_are_right(site) {
        let readme = Page::read("README.md");
        for heading in ["Importing history", "Correcting a number", "Explaining a gap to an auditor"] {
            let site = site.another();
            run(&site, &readme.statements("sql")[..1]);
            site.apply(readme.blocks("toml")[0]);
            follow(&site, &recipe(heading));
        }
    }

    #[needs(postgres)]
    fn the_recipes_for_postgresql_are_right(site) {
        follow(site, &recipe("A schema per tenant"));
        follow(site, &recipe("Numbering at commit where posted rows are frozen"));
        assert_eq!(site.check(), [""; 0]);
    }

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
