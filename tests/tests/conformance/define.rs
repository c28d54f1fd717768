//! Series: what they govern, and changing them.

use serialno_tests::{golden, on_every_edition};

on_every_edition! {
    fn a_cycling_series_gives_what_the_original_pool_did(site) {
        let cases = golden::redis_pool();
        let define = |(i, golden::PoolCase { start, max, step, .. }): (usize, &golden::PoolCase)| {
            format!("[series.s{i}]\nstart = {start}\nmax = {max}\nstep = {step}\ncycle = true\n")
        };
        site.apply(&cases.iter().enumerate().map(define).collect::<String>());
        let one = site.pick("SELECT next_sequence", "CALL get_sequence_proc");
        let many = site.pick("SELECT next_sequences", "CALL next_sequences");
        for (i, case) in cases.iter().enumerate() {
            assert_eq!([(); 12].map(|()| site.int(&format!("{one}('s{i}')"))), *case.results);
            let batches = [5, 7].map(|count| site.ints(&format!("{many}('s{i}:b', {count})")));
            assert_eq!(batches.concat(), case.results);
        }
    }

    fn a_series_governs_its_name_and_the_keys_under_it_alone(site) {
        site.run(&format!("INSERT INTO {} VALUES ('a_b:x', 7, 1), ('a-b:x', 7, 1), ('a_bc', 7, 1)", site.sequence()));
        site.apply("[series.a_b]\nstart = 100\nstep = 10");
        let keys = ["a_b", "a_b:", "a_b:y:z", "a_b :y", "A_b", "a_b:x", "a-b:x", "a_bc"];
        assert_eq!(keys.map(|key| site.next(key)), [100, 100, 100, 1, 1, 17, 8, 8]);
    }

    fn a_definition_waits_for_an_uncommitted_counter_and_then_sees_it(site) {
        site.apply("[series.k]");
        site.run("BEGIN; SELECT next_sequence('k')");
        let yearly = "[series.k]\nreset = 'yearly'";
        site.serialno.apply_with(yearly, &["--lock-timeout", "0"]).refused("--lock-timeout");
        site.run("COMMIT");
        site.refuses(yearly, "reset cannot change");
    }

    fn a_counter_keeps_its_own_step_until_the_series_step_changes(site) {
        site.apply("[series.k]\nformat = 'A{n}'");
        assert_eq!(site.next("k"), 1);
        site.run(&format!("UPDATE {} SET step = 10", site.sequence()));
        site.apply("[series.k]\nformat = 'B{n}'");
        assert_eq!(site.next("k"), 11);
        site.apply("[series.k]\nformat = 'B{n}'\nstep = 2");
        assert_eq!(site.next("k"), 13);
    }

    fn a_new_format_goes_on_after_rows_that_no_call_has_followed(site) {
        site.run("CREATE TABLE po (id int, no varchar(20)); INSERT INTO po VALUES (1, 'PO-0001'), (2, 'PO-0002')");
        for format in ["PO-{n:4}", "PUR/{n:6}"] {
            site.apply(&format!("[series.po]\nformat = '{format}'\nattach = [{{ table = 'po', column = 'no' }}]"));
        }
        site.run("INSERT INTO po (id) VALUES (3)");
        assert_eq!(site.text("SELECT no FROM po WHERE id = 3"), "PUR/000003");
    }
}
