//! `next`, `list`, `advance` and `skip`.

use serde_json::json;
use serialno_tests::command::json;
use serialno_tests::on_every_edition;

on_every_edition! {
    fn next_prints_numbers_that_sql_then_follows(site) {
        assert_eq!(site.serialno.ok(&["next", "k"]), "1\n");
        assert_eq!(site.serialno.ok(&["next", "k", "-n", "2"]), "2\n3\n");
        assert_eq!(json(&site.serialno.ok(&["next", "k", "-n", "2", "--json"])), json!([4, 5]));
        assert_eq!(site.serialno.ok(&["next", "k", "-n", "0", "--json"]), "[]\n");
        assert_eq!(site.texts("SELECT next_sequence('k')"), ["6"]);
        site.serialno.run(&["next", "k", "-n", "-1"]).refused("\"k\"");
        site.serialno.run(&["next", &"k".repeat(192)]).refused("191");
    }

    fn keys_with_quotes_and_backslashes_stay_text(site) {
        let mut keys = ["a'); DROP TABLE x; --", "b\\", "c\\'", "d\"`", "e?$1", "号😀"];
        for key in keys {
            site.serialno.ok(&["advance", key, "6"]);
            assert_eq!(site.next(key), 7);
            assert_eq!(json(&site.serialno.ok(&["list", key, "--json"]))[0]["key"], key);
        }
        site.serialno.ok(&["skip", "3"]);
        keys.reverse();
        assert_eq!(keys.map(|key| site.next(key)), [11; 6]);
    }

    fn list_shows_each_counters_series_scope_and_period(site) {
        assert_eq!(site.serialno.ok(&["list"]), "no counters\n");
        site.apply("[series.a_b]\nreset = 'monthly'\nmax = 100\nstep = 10");
        for key in ["a_b:x:y:202701", "a_b:202702", "a-b:1", "a_bc"] {
            site.next(key);
        }
        let counter = |key, scope, period| json!({
            "key": key, "series": "a_b", "scope": scope, "period": period,
            "mode": "gapless", "last": 1, "remaining": 9,
        });
        assert_eq!(
            json(&site.serialno.ok(&["list", "a_b", "--json"])),
            json!([counter("a_b:202702", None, "202702"), counter("a_b:x:y:202701", Some("x:y"), "202701")]),
        );
        assert_eq!(site.serialno.ok(&["list"]).lines().count(), 5);
    }

    fn advance_goes_forward_by_whole_steps_and_never_wraps(site) {
        site.apply("[series.shard]\nstart = 2\nstep = 10\n[series.y]\nreset = 'yearly'");
        let advance = |key, last| json(&site.serialno.ok(&["advance", key, last, "--json"]))["last"].as_i64();
        assert_eq!(advance("shard", "-5"), None);
        assert_eq!((advance("shard", "57"), advance("shard", "3")), (Some(52), Some(52)));
        assert_eq!(site.next("shard"), 62);
        site.serialno.run(&["advance", "plain", "999999"]).refused("wraps");
        site.serialno.run(&["advance", "y:acme", "5"]).refused("period");
    }

    fn skip_moves_counters_as_calls_would(site) {
        site.apply("[series.a]\nstep = 5\n[series.finite]\nmax = 8");
        site.serialno.ok(&["advance", "plain", "999995"]);
        assert_eq!(["a", "a:x", "finite"].map(|key| site.next(key)), [1; 3]);
        site.serialno.ok(&["skip", "2", "a"]);
        site.serialno.ok(&["skip", "10"]);
        assert_eq!(["a", "a:x", "plain"].map(|key| site.next(key)), [66, 66, 7]);
        let used_up = site.serialno.run(&["next", "finite"]);
        assert!(used_up.code == Some(2) && used_up.stderr.contains("used up"), "{used_up:?}");
        site.serialno.run(&["skip", &i64::MAX.to_string()]).refused("\"a");
        site.serialno.run(&["skip", "1", "nope"]).refused("\"nope\"");
        assert_eq!(site.next("plain"), 8);
    }
}
