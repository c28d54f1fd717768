//! Series: their rules, and changing them.

use crate::CALLS;
use serialno_tests::assert_distinct;
use serialno_tests::mysql::{Load, literal, on_each};

#[test]
fn a_used_up_counter_is_an_error_even_under_ignore() {
    on_each(|db| {
        db.serialno().apply("[series.k]\nmax = 3");
        let a = db.connect();
        a.refused("CALL next_sequences('k', 4)", "2200H", "\"k\"");
        assert_eq!(a.ints("CALL next_sequences('k', 2)"), [1, 2]);
        a.refused("CALL next_sequences('k', 2)", "2200H", "\"k\"");
        assert_eq!(a.next("k"), 3);
        a.run("SET sql_mode = ''; CREATE TABLE t (n INT)");
        for call in CALLS
            .into_iter()
            .chain(["INSERT IGNORE INTO t VALUES (next_sequence('k'))"])
        {
            a.refused(call, "2200H", "\"k\"");
        }
        assert_eq!((a.peek("k"), a.int("SELECT COUNT(*) FROM t")), (Some(3), 0));
    });
}

#[test]
fn numbers_span_64_bits_and_never_overflow() {
    on_each(|db| {
        let (min, max) = (i64::MIN, i64::MAX);
        db.serialno().apply(&format!(
            "[series.k]\nstart = {}\n[series.low]\nstart = {min}\nstep = {max}\ncycle = true",
            max - 2
        ));
        let a = db.connect();
        assert_eq!(a.ints(&CALLS.join(";")), [max - 2, max - 1, max]);
        for call in CALLS {
            a.refused(call, "2200H", "\"k\"");
        }
        assert_eq!(
            a.ints("CALL next_sequences('low', 4)"),
            [min, -1, max - 1, min]
        );
        assert_eq!((a.call("low"), a.next("low")), (-1, max - 1));
        a.run(&format!(
            "INSERT INTO `sequence` VALUES ('down', {}, -2)",
            min + 3
        ));
        a.refused("CALL next_sequences('down', 2)", "2200H", "\"down\"");
        assert_eq!(a.call("down"), min + 1);
        a.refused("CALL get_sequence_proc('down')", "2200H", "\"down\"");
    });
}

#[test]
fn a_key_must_end_in_a_period_where_its_series_resets() {
    on_each(|db| {
        let resets = ["yearly", "quarterly", "monthly", "daily"];
        db.serialno().apply(
            &resets
                .map(|it| format!("[series.{it}]\nreset = '{it}'\n"))
                .concat(),
        );
        let a = db.connect();
        let periods = "2027 0999 0998 2027Q4 2027Q5 2027q1 202712 202713 20280229 20270229 2027\n 20271 acme ２０２７";
        for reset in resets {
            for period in periods.split(' ') {
                let key = format!("{reset}:acme:{period}");
                let call = format!("CALL get_sequence_proc({})", literal(&key));
                match reset
                    .parse::<serialno_core::Reset>()
                    .unwrap()
                    .parse_period(period)
                {
                    Some(_) => assert_eq!(a.int(&call), 1),
                    None => a.refused(&call, "22023", &format!("{reset} series")),
                }
            }
            a.refused(&format!("SELECT next_sequence('{reset}')"), "22023", reset);
        }
    });
}

#[test]
fn redefinition_under_traffic_fails_no_call_and_repeats_no_number() {
    on_each(|db| {
        let calls = [
            CALLS[0],
            CALLS[1],
            "CALL next_sequences('k', 3)",
            "BEGIN; CALL get_sequence_proc('k'); COMMIT",
        ];
        let loads = calls.map(|call| Load::start([db.connect(), db.connect()], call));
        for step in [1, 7, 2, 5] {
            db.serialno()
                .apply(&format!("[series.k]\nstep = {step}\n[series.new{step}]"));
            loads.iter().for_each(Load::goes_on);
        }
        assert_distinct(loads.map(Load::finish).concat());
        assert_eq!(db.connect().int("SELECT step FROM `sequence`"), 5);
    });
}

#[test]
fn what_only_postgresql_can_do_is_refused() {
    on_each(|db| {
        db.connect().run("CREATE TABLE t (n BIGINT)");
        let serialno = db
            .serialno()
            .with_variable("REDIS_URL", "redis://127.0.0.1");
        for (file, naming) in [
            ("[series.next_serial]\nmode = 'redis'", "mode \"redis\""),
            ("[series.k]\nprefetch = 10", "prefetch"),
            ("[redis]\nurl_env = 'REDIS_URL'", "[redis]"),
            (
                "[[series.k.attach]]\ntable = 't'\ncolumn = 'n'\nat_commit = true",
                "at_commit",
            ),
        ] {
            let message = serialno.apply_with(file, &[]).refused(naming);
            assert!(message.contains("MySQL and MariaDB lacks"), "{message}");
        }
        assert_eq!(
            db.connect().texts("SELECT name FROM serialno_series"),
            ["next_serial"]
        );
    });
}

#[test]
fn a_counter_of_a_series_never_stands_still_or_counts_down() {
    on_each(|db| {
        db.serialno().apply("[series.k]");
        let a = db.connect();
        for step in [0, -1] {
            a.run(&format!("REPLACE INTO `sequence` VALUES ('k', 5, {step})"));
            for call in CALLS.into_iter().chain(["CALL next_sequences('k', 3)"]) {
                a.refused(call, "22023", "would repeat");
            }
        }
    });
}
