//! `next_number` and `next_serial`, held to the tables that `core` is held to.

use serialno_tests::golden::rows;
use serialno_tests::on_every_edition;
use serialno_tests::site::Site;

/// Removes the only counter, and returns its key.
fn only_key(site: &Site) -> String {
    let key = site.text(&format!("SELECT s.key FROM {} s", site.sequence()));
    site.run(&format!("DELETE FROM {}", site.sequence()));
    key
}

on_every_edition! {
    fn formats_print_as_in_the_shared_table(site) {
        let cases: Vec<[&str; 9]> = rows(include_str!("../../golden/formats.tsv")).collect();
        let define = |(i, [format, reset, year_starts, max, _, _, number, ..]): (usize, &[&str; 9])| {
            let (format, max) = (serde_json::json!(format), max.parse().unwrap_or(i64::MAX));
            format!(
                "[series.s{i}]\nformat = {format}\nreset = '{reset}'\nyear_starts = {year_starts}\n\
                 start = {number}\nmax = {max}\n"
            )
        };
        site.apply(&cases.iter().enumerate().map(define).collect::<String>());
        for (i, [.., scope, at, _, key, text]) in cases.iter().enumerate() {
            let (scope, key) = (site.literal(scope), format!("s{i}{key}"));
            assert_eq!(site.text(&format!("SELECT next_number('s{i}', {scope}, '{at}')")), *text);
            assert_eq!(only_key(site), key);
            for cast in site.pick(&["", "::date", "::timestamp"][..], &[]) {
                assert_eq!(site.text(&format!("SELECT serialno.key('s{i}', {scope}, '{at}'{cast})")), key);
            }
        }
    }

    fn months_are_read_as_in_the_shared_table(site) {
        site.apply("[series.next_serial]\nmode = 'gapless'");
        for [ym, expected] in rows(include_str!("../../golden/months.tsv")) {
            let call = format!("SELECT next_serial('m', {})", site.literal(ym));
            if expected == "22023" {
                site.refused(&call, expected, site.pick("next_serial", " is not a "));
            } else {
                assert_eq!(site.int(&call), 1);
                assert_eq!(only_key(site), format!("next_serial:m:{expected}"));
            }
        }
    }

    fn a_backdated_document_continues_the_old_year(site) {
        site.apply("[series.invoice]\nformat = 'INV-{YYYY}-{n:4}'\nreset = 'yearly'");
        let number = |day| site.text(&format!("SELECT next_number('invoice', '', DATE '{day}')"));
        assert_eq!(
            ["2026-12-30", "2027-01-02", "2026-12-31"].map(number),
            ["INV-2026-0001", "INV-2027-0001", "INV-2026-0002"],
        );
    }
}
