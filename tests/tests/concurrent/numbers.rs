//! Which numbers come out when nothing goes wrong.

use crate::{Mode, in_both_modes, take};
use serialno_tests::{assert_distinct, assert_one_to, golden};

fn pools_match_the_original(mode: Mode) {
    let t = mode.setup("");
    for (row, pool) in golden::redis_pool().iter().enumerate() {
        for prefetch in [1, 5, 1000] {
            let (
                name,
                golden::PoolCase {
                    start, max, step, ..
                },
            ) = (format!("p{row}_{prefetch}"), pool);
            let options = format!(
                ", start => {start}, max => {max}, step => {step}, cycle => true, prefetch => {prefetch}"
            );
            t.a.run(&mode.define(&name, &options));
            let singly: Vec<i64> = pool.results.iter().map(|_| t.a.next(&name)).collect();
            assert_eq!(singly, pool.results, "{options}");
            let batch =
                t.a.ints(&format!("SELECT next_sequences('{name}:batch', 12)"));
            assert_eq!(batch, pool.results, "in one batch{options}");
        }
    }
}

#[test]
fn a_gapless_cycling_series_gives_the_original_pools_numbers() {
    pools_match_the_original(Mode("gapless"));
}

in_both_modes! {
    fn a_cycling_series_gives_the_original_pools_numbers(mode: Mode) {
        pools_match_the_original(mode);
    }

    fn sixteen_clients_get_exactly_one_to_n_each_in_rising_order(mode: Mode) {
        for options in ["", ", prefetch => 100"] {
            let t = mode.setup(options);
            let numbers = t.db.clients(16, |_, session| {
                let own: Vec<i64> = (0..200).map(|_| session.next("s")).collect();
                assert!(own.is_sorted());
                own
            });
            assert_one_to(3200, numbers.concat());
        }
    }

    fn batches_of_any_size_leave_no_gap(mode: Mode) {
        let t = mode.setup("");
        let sizes = [1, 0, 7, 1000, 1, 33, 5000, 2];
        let numbers = t.db.clients(16, |client, session| {
            let batch = |turn: usize| {
                let size = sizes[(client + turn) % sizes.len()];
                let batch = session.ints(&format!("SELECT next_sequences('s', {size})"));
                assert!(batch.len() == size && batch.is_sorted());
                batch
            };
            (0..sizes.len()).flat_map(batch).collect::<Vec<_>>()
        });
        assert_one_to(16 * sizes.iter().sum::<usize>() as i64, numbers.concat());
    }

    fn a_crowd_on_new_keys_starts_each_at_one(mode: Mode) {
        let t = mode.setup("");
        let numbers = t.db.clients(32, |_, session| {
            (0..10).map(|key| session.next(&format!("s:{key}"))).collect::<Vec<_>>()
        });
        for key in 0..10 {
            assert_one_to(32, numbers.iter().map(|own| own[key]));
        }
    }

    fn a_pause_skips_nothing(mode: Mode) {
        let t = mode.setup("");
        assert_eq!(t.a.next("s"), 1);
        t.a.wait_until(&format!("SELECT count(*) = 0 {}", t.worker()));
        assert_one_to(499, take(&t.db.connect(), "s", 499).iter().map(|n| n - 1));
    }

    fn clients_that_cross_the_maximum_together_get_each_number_once_a_lap(mode: Mode) {
        let t = mode.setup(", max => 400, cycle => true");
        let numbers = t.db.clients(16, |_, session| take(&session, "s", 75));
        let mut numbers = numbers.concat();
        numbers.sort_unstable();
        let three_laps: Vec<i64> = (1..=400).flat_map(|n| [n; 3]).collect();
        assert_eq!(numbers, three_laps);
    }

    fn a_counter_is_used_up_only_after_its_last_number(mode: Mode) {
        let t = mode.setup(", max => 500, prefetch => 7");
        let numbers = t.db.clients(16, |_, session| {
            let mut own = Vec::new();
            loop {
                let answer = session.ask("SELECT next_sequence('s')");
                if answer.result.is_err() {
                    answer.refused("2200H", "\"s\"");
                    return own;
                }
                own.push(answer.int());
            }
        });
        assert_one_to(500, numbers.concat());
        t.a.run("SELECT serialno.define('s', max => 600)");
        assert_eq!(t.a.next("s"), 501);
    }

    fn a_batch_that_does_not_fit_takes_nothing(mode: Mode) {
        let t = mode.setup(", max => 10");
        t.a.refused("SELECT next_sequences('s', 11)", "2200H", "\"s\"");
        assert_eq!(take(&t.a, "s", 4), [1, 2, 3, 4]);
        t.a.refused("SELECT next_sequences('s', 7)", "2200H", "\"s\"");
        assert_eq!(t.a.ints("SELECT next_sequences('s', 6)"), [5, 6, 7, 8, 9, 10]);
    }

    fn every_digit_of_a_64_bit_number_is_kept(mode: Mode) {
        let t = mode.setup("");
        for (name, start) in [("low", i64::MIN + 10), ("zero", -2), ("big", (1 << 53) - 2)] {
            t.a.run(&mode.define(name, &format!(", start => {start}")));
            let expected: Vec<i64> = (start..start + 6).collect();
            assert_eq!(take(&t.a, name, 6), expected);
        }
        t.a.run(&mode.define("top", &format!(", start => {}", i64::MAX - 2)));
        assert_eq!(take(&t.a, "top", 3), [i64::MAX - 2, i64::MAX - 1, i64::MAX]);
        t.a.refused("SELECT next_sequence('top')", "2200H", "top");
    }

    fn a_shard_keeps_to_its_own_numbers(mode: Mode) {
        let t = mode.setup(", start => 3, step => 10");
        let numbers = t.db.clients(4, |_, session| take(&session, "s", 100));
        let expected: Vec<i64> = (0..400).map(|n| 3 + 10 * n).collect();
        assert_eq!(assert_distinct(numbers.concat()), expected);
    }

    fn keys_and_databases_count_apart(mode: Mode) {
        let t = mode.setup("");
        let other = t.db.server().database();
        let b = other.connect();
        t.use_redis(&b);
        b.run(&mode.define("s", ""));
        let longest = format!("s:{}", "𠮷".repeat(188));
        let keys = ["s", "s:a", "s:A", "s:{a} \"'\r\n", &format!("{longest}a"), &format!("{longest}b")];
        for expected in 1..=2 {
            for key in keys {
                assert_eq!([t.a.next(key), b.next(key)], [expected; 2], "{key}");
            }
        }
        assert_eq!(t.a.next("s:a  "), 3);
    }

    fn peek_and_the_view_show_the_last_number_and_the_row_holds_a_ceiling(mode: Mode) {
        let t = mode.setup(", max => 100000, prefetch => 10");
        assert_eq!(t.a.peek("s"), None);
        take(&t.a, "s", 3);
        assert_eq!(t.db.connect().peek("s"), Some(3));
        let shown = t.a.texts("SELECT mode, last, remaining FROM serialno.counters WHERE key = 's'");
        assert_eq!(shown, [mode.0, "3", "99997"]);
        assert!(t.ceiling("s") >= 3);
    }

    fn warm_reserves_and_takes_nothing(mode: Mode) {
        let t = mode.setup(", prefetch => 500");
        t.a.run("SELECT serialno.warm('s'), serialno.warm('s')");
        assert!(t.ceiling("s") >= 1);
        assert_eq!(t.a.peek("s"), None);
        assert_eq!(t.a.next("s"), 1);
    }

    fn next_serial_counts_each_module_and_month_apart(mode: Mode) {
        let t = mode.setup("");
        let numbers = t.db.clients(16, |_, session| {
            let mut own = session.ints("SELECT next_serials('FRS', '2027-01', 9)");
            own.push(session.int("SELECT next_serial('FRS', 202701)"));
            own
        });
        assert_one_to(160, numbers.concat());
        let others = "SELECT next_serial('FRS', 202702), next_serial('ORD', 202701)";
        assert_eq!(t.a.ints(others), [1, 1]);
        let shown = t.a.text("SELECT DISTINCT mode FROM serialno.counters");
        assert_eq!(shown, mode.0);
    }
}
