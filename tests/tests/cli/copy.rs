//! `copy`, in each direction.

use serialno_tests::command::Serialno;
use serialno_tests::mysql::{ORIGINAL, on_each, on_each_empty};
use serialno_tests::process::run;
use serialno_tests::site::{Edition, Site};
use std::process::Command;

fn copy(from: &str, to: &str) -> String {
    Serialno::at("").ok(&["copy", "--from", from, "--to", to])
}

#[test]
fn series_and_counters_go_to_the_other_engine_and_back_moving_only_forward() {
    on_each(|db| {
        let (old, new) = (Site::on_mysql(db), Site::new(Edition::Extension));
        old.serialno
            .apply("[series.invoice]\nformat = 'I-{FY}-{n:3}'\nreset = 'yearly'\nyear_starts = 4");
        old.run(
            "INSERT INTO `sequence` VALUES ('invoice:2026', 2000000, 1), ('a', 5, 3), ('', 1, 1), ('it''s 号', 8, 1);
             INSERT INTO `sequence` SELECT CONCAT('bulk', CHAR(a.i + 9 USING utf8mb4), b.i), 1, 1
             FROM serialno_integers a, serialno_integers b WHERE a.i < 21",
        );
        new.serialno.ok(&["advance", "it's 号", "70"]);
        assert!(copy(&old.url, &new.url).contains("copy 21004 counters"));
        assert_eq!(
            new.texts("SELECT next_number('invoice', '', '2027-03-01')"),
            ["I-2026-2000001"]
        );
        assert_eq!(["a", "", "it's 号"].map(|key| new.next(key)), [8, 2, 71]);

        old.serialno.ok(&["advance", "", "40"]);
        assert_eq!(
            copy(&old.url, &new.url),
            "applied: copy 21004 counters, moving none back\n"
        );
        assert_eq!(["a", ""].map(|key| new.next(key)), [11, 41]);

        old.serialno.ok(&["advance", "a", "50"]);
        new.serialno.apply("[series.fast]\nmode = 'concurrent'");
        let last = new.next("fast");
        copy(&new.url, &old.url);
        assert!(old.serialno.ok(&["list", "fast"]).contains("concurrent"));
        assert!(old.next("fast") > last);
        assert_eq!(
            ["a", "", "invoice:2026"].map(|key| old.next(key)),
            [53, 42, 2_000_002]
        );
    });
}

#[test]
fn a_concurrent_counter_below_its_ceiling_still_passes_the_copied_number() {
    let [old, new] = [(); 2].map(|()| Site::new(Edition::Extension));
    new.serialno.apply("[series.k]\nmode = 'concurrent'");
    assert_eq!(new.next("k"), 1);
    old.serialno.ok(&["advance", "k", "5"]);
    copy(&old.url, &new.url);
    assert!(new.next("k") > 5);
}

#[test]
fn an_untouched_mysql_original_is_read_and_left_untouched() {
    on_each_empty(|db| {
        let new = Site::new(Edition::Extension);
        db.script(ORIGINAL);
        db.script("INSERT INTO `sequence` VALUES ('order  ', 41, 1)");
        copy(&db.url_as(&db.user("reader", "SELECT")), &new.url);
        assert_eq!(
            (new.next("order"), db.script("SHOW TABLES")),
            (42, "sequence\n".into())
        );
        new.serialno
            .run(&["copy", "--from", &new.url, "--to", &db.url()])
            .refused("--to");
    });
}

#[test]
fn a_terminal_sees_progress() {
    let [old, new] = [(); 2].map(|()| Site::new(Edition::Extension));
    old.next("k");
    let binary = serialno_tests::command::binary().display();
    let copy = format!("'{binary}' copy --from {} --to {}", old.url, new.url);
    let printed =
        run(Command::new("script").args(["--quiet", "--return", "--command", &copy, "/dev/null"]));
    assert!(printed.contains("\rcounters copied: 1"), "{printed}");
}
