//! `next_number`: what the routines repeat in SQL, held to core.

use serialno_core::{At, Change, Date, Definition};
use serialno_tests::mysql::{literal, on_each};

fn next_number(series: &str, scope: &str, at: &str) -> String {
    format!(
        "SELECT next_number({})",
        [series, scope, at].map(literal).join(", ")
    )
}

#[test]
fn text_that_looks_like_a_token_stays_text() {
    on_each(|db| {
        let format = "~n%Y~{scope}~l{{n}}%{n:2}~t{luhn}~";
        db.serialno()
            .apply(&format!("[series.\"it's\\\\\"]\nformat = '{format}'"));
        let change = Change {
            format: Some(format.into()),
            ..Change::default()
        };
        let series = Definition::new("it's\\").unwrap().changed(&change).unwrap();
        for scope in ["~n", "~l~t~s", "%m", "{n}", "'\\", "a:1", "号9😀", "?"] {
            let printed = db
                .connect()
                .text(&next_number(&series.name, scope, "2027-01-02"));
            assert_eq!(printed, series.printer(scope, Date::ANY).print(1));
        }
    });
}

#[test]
fn dates_are_read_as_core_reads_them() {
    on_each(|db| {
        db.serialno()
            .apply("[series.d]\nformat = '{YYYY}-{MM}-{DD}/{n}'");
        let a = db.connect();
        a.run("SET time_zone = '-08:00'");
        let mut rng = fastrand::Rng::with_seed(5);
        let pieces: [&[&str]; 4] = [
            &[
                "2027-12-31",
                "2028-02-29",
                "2100-03-01",
                "1950-01-01",
                "2027-02-29",
                "2027-1-5",
                "0999-01-01",
                "2027/01/05",
                "2027-00-10",
                "27-01-05",
                "２０２７-01-05",
            ],
            &[
                "",
                "",
                " 23:30",
                "T00:15:59",
                "t23:59:60",
                " 12:00:00.123456789",
                " 24:00",
                " 1:00",
                "x",
            ],
            &["", "", " "],
            &[
                "",
                "Z",
                "utc",
                "+09",
                "-0330",
                "+05:45",
                "-00:30:01",
                "+16",
                "+9",
                "JST",
            ],
        ];
        for _ in 0..600 {
            let at: String = pieces.map(|it| it[rng.usize(..it.len())]).concat();
            let expected = match At::parse(&at) {
                Ok(At::Local(date)) => date.to_string(),
                Ok(At::Instant { unix_seconds }) => a.text(&format!(
                    "SELECT DATE('1970-01-01' + INTERVAL {unix_seconds} SECOND)"
                )),
                Err(_) => {
                    a.refused(&next_number("d", "", &at), "22023", "is not a date");
                    continue;
                }
            };
            assert_eq!(a.text(&next_number("d", "", &at))[..10], expected, "{at}");
        }
    });
}

#[test]
fn the_period_comes_from_the_documents_date_in_the_series_zone() {
    on_each(|db| {
        db.server().load_time_zones();
        db.serialno().apply(
            "[series.jp]\nformat = '{YYYY}-{n}'\nreset = 'yearly'\ntime_zone = 'Asia/Tokyo'
             [series.utc]",
        );
        let a = db.connect();
        a.run("SET time_zone = '+00:00'");
        for (at, expected) in [
            ("2026-12-31 15:30+00", "2027-1"),
            ("2026-12-31 15:30", "2026-1"),
            ("2027-01-02", "2027-2"),
            ("2026-12-31", "2026-2"),
            ("2060-12-31 15:30Z", "2061-1"),
            ("1960-12-31 15:30Z", "1961-1"),
        ] {
            assert_eq!(a.text(&next_number("jp", "", at)), expected);
        }
        a.run("SET timestamp = UNIX_TIMESTAMP('2026-12-31 15:30:00'); SET time_zone = '+13:00'");
        assert_eq!(
            a.texts("SELECT serialno_today('jp'), serialno_today('utc')"),
            ["2027-01-01", "2026-12-31"]
        );
    });
}

#[test]
fn an_unknown_series_or_zone_and_a_null_are_refused() {
    on_each(|db| {
        let a = db.connect();
        a.refused(&next_number("nope", "", "2027-01-01"), "22023", "\"nope\"");
        a.refused("SELECT serialno_today('nope')", "22023", "\"nope\"");
        a.refused(
            "SELECT next_number('next_serial', NULL, '2027-01-01')",
            "22004",
            "\"next_serial\"",
        );
        a.refused(
            &next_number("next_serial", &"x".repeat(180), "2027-01-01"),
            "22001",
            "next_serial:x",
        );
        for zone in ["Mars/Olympus", "SYSTEM", "+9"] {
            db.serialno()
                .apply_with(format!("[series.k]\ntime_zone = '{zone}'"), &[])
                .refused(zone);
        }
        // As after a restore onto a server that lacks the zone.
        a.run("UPDATE serialno_series SET time_zone = 'Mars/Olympus'");
        a.refused(
            "SELECT serialno_today('next_serial')",
            "22023",
            "Mars/Olympus",
        );
    });
}
