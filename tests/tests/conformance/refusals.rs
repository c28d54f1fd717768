//! Sources and attachments that could not work.

use serialno_tests::on_every_edition;
use serialno_tests::site::{INVOICES, invoices_with};

on_every_edition! {
    fn a_column_that_cannot_hold_the_numbers_is_refused_before_any_change(site) {
        site.create_invoices();
        site.run("ALTER TABLE invoice ADD short varchar(9), ADD filled varchar(20) DEFAULT 'x',
                    ADD made varchar(20) GENERATED ALWAYS AS (short) STORED");
        site.run("CREATE VIEW shown AS SELECT * FROM invoice");
        let twin = INVOICES.replace("series.invoice", "series.twin");
        for (file, naming) in [
            (INVOICES.replace("'number'", "'short'"), "holds 9 characters"),
            (INVOICES.replace("'number'", "'issued'"), "of type date"),
            (INVOICES.replace("'number'", "'id'"), "filled by the server"),
            (INVOICES.replace("'number'", "'filled'"), "default"),
            (INVOICES.replace("'number'", "'made'"), "generated"),
            (INVOICES.replace("'tenant'", "'made'"), "generated"),
            (INVOICES.replace("'tenant'", "'tennant'"), "no column \"tennant\""),
            (INVOICES.replace("'tenant'", "'issued'"), "scope_column"),
            (INVOICES.replace("'issued'", "'status'"), "date_column"),
            (INVOICES.replace("= 'invoice'", "= 'invoices'"), "no table \"invoices\""),
            (INVOICES.replace("= 'invoice'", "= 'shown'"), "only a table"),
            (invoices_with("", "condition = 'state = 1'"), "condition"),
            (format!("{INVOICES}{twin}"), "could put the same number"),
        ] {
            site.refuses(&file, naming);
        }
        let series = site.pick("serialno.series", "serialno_series");
        assert_eq!(site.int(&format!("SELECT count(*) FROM {series} WHERE name <> 'next_serial'")), 0);
    }

    #[needs(mysql)]
    fn a_table_that_cannot_roll_back_is_refused(site) {
        site.run("CREATE TABLE invoice (number VARCHAR(20), tenant INT, issued DATE) ENGINE = MyISAM");
        site.refuses(INVOICES, "InnoDB");
    }

    fn a_format_that_outgrows_an_attached_column_is_refused(site) {
        site.run("CREATE TABLE invoice (number varchar(13), tenant int, issued date)");
        site.apply(INVOICES);
        site.refuses(&INVOICES.replace("{n:4}", "{n:5}"), "too short");
    }
}
