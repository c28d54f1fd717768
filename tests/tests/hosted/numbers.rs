//! Stepping is written again in SQL, so it is held to the original procedure and to `core`.

use crate::site;
use serialno_core::{Counter, Key, Rule};
use serialno_tests::{assert_one_to, at_once, golden, seed};

#[test]
fn calls_and_batches_match_the_original_procedure() {
    let site = site();
    for (index, case) in golden::procedure().into_iter().enumerate() {
        let [single, batch] = ["single", "batch"].map(|it| format!("{it}{index}"));
        if let Some((current_no, step)) = case.before {
            site.run(&format!(
                "INSERT INTO serialno.sequence VALUES ('{single}', {current_no}, {step}), ('{batch}', {current_no}, {step})"
            ));
        }
        let singles: Vec<i64> = case.results.iter().map(|_| site.next(&single)).collect();
        assert_eq!(singles, case.results, "{:?}", case.before);
        let batch = format!("SELECT next_sequences('{batch}', {})", singles.len());
        assert_eq!(site.ints(&batch), case.results, "{:?}", case.before);
    }
}

#[test]
fn calls_batches_and_advance_match_core_at_the_ends_of_the_range() {
    let (site, mut rng) = (site(), fastrand::Rng::with_seed(seed()));
    let mut edgy = move || match rng.u8(..6) {
        0 => i64::MAX - rng.i64(0..30),
        1 => i64::MIN + rng.i64(30..60),
        _ => rng.i64(-10..40),
    };
    let rule = |index| {
        let (a, b, step) = (edgy(), edgy(), edgy().rem_euclid(8) + 1);
        let (start, max, cycle) = (a.min(b), a.max(b), index % 2 == 0);
        Rule {
            start,
            step,
            max,
            cycle,
        }
    };
    let rules: Vec<Rule> = (0..24).map(rule).collect();
    let series = |(
        index,
        Rule {
            start,
            step,
            max,
            cycle,
        },
    ): (usize, &Rule)| {
        format!("[series.s{index}]\nstart = {start}\nstep = {step}\nmax = {max}\ncycle = {cycle}\n")
    };
    site.apply(&rules.iter().enumerate().map(series).collect::<String>());

    for round in 0..600 {
        let (index, rule) = (round % 25, rules.get(round % 25).unwrap_or(&Rule::PLAIN));
        let name = format!("s{index}:{round}");
        let key = Key::new(&name).unwrap();
        let step = if index == 24 { edgy() } else { edgy().max(1) };
        let mut counter = (round % 3 > 0).then(|| Counter {
            current_no: edgy(),
            step,
        });
        if let Some(Counter { current_no, step }) = counter {
            site.run(&format!(
                "INSERT INTO serialno.sequence VALUES ('{key}', {current_no}, {step})"
            ));
        }
        for n in [1, edgy().rem_euclid(20) as u64 + 1] {
            let call = match n {
                1 => format!("SELECT next_sequence('{key}')"),
                _ => format!("SELECT next_sequences('{key}', {n})"),
            };
            match rule.take(key, counter, n) {
                Ok(run) => {
                    let expected: Vec<i64> = run.numbers().collect();
                    assert_eq!(site.ints(&call), expected, "{rule:?} {counter:?}");
                    counter = Some(run.counter());
                }
                Err(error) => drop(site.refused(&call, "2200H", &error.message)),
            }
        }
        let last = edgy();
        let advance = format!("SELECT serialno.advance('{key}', '{last}')");
        match rule.advance(key, counter, last) {
            Ok(moved) => {
                site.run(&advance);
                counter = moved.or(counter);
            }
            Err(error) => drop(site.refused(&advance, "22023", &error.message)),
        }
        assert_eq!(
            site.peek(&name),
            counter.map(|it| it.current_no),
            "{rule:?} {last}"
        );
    }
}

#[test]
fn months_are_read_as_on_every_edition() {
    let site = site();
    for [ym, expected] in golden::rows(include_str!("../../golden/months.tsv")) {
        let call = format!("SELECT next_serial('m', {})", site.literal(ym));
        if expected == "22023" {
            site.refused(&call, expected, "not a year and month");
        } else {
            assert_eq!(
                Some(site.int(&call)),
                site.peek(&format!("next_serial:m:{expected}"))
            );
        }
    }
    let each_type = "SELECT next_serial(7, 202801), next_serial(7.00, 202801.0), next_serial('7 ', 202801::bigint),
        next_serial(7, date '2028-01-31'), next_serial(7, timestamp '2028-01-31 23:59'),
        next_serial(7, timestamptz '2028-02-01 08:59+09'), next_serials(7, '2028-01', 1)";
    assert_one_to(
        7,
        site.ints(&format!("SET TimeZone = 'Asia/Tokyo'; {each_type}")),
    );
}

#[test]
fn bad_arguments_have_the_extensions_sqlstates() {
    let site = site();
    site.apply("[series.y]\nreset = 'yearly'\n[series.z]");
    site.run("INSERT INTO serialno.sequence VALUES ('z ', 5, 0)");
    for (call, sqlstate, naming) in [
        ("next_sequence(NULL)", "22004", "key"),
        ("next_sequences('a', NULL)", "22004", "n"),
        ("next_serial(NULL::text, 202701)", "22004", "null"),
        ("next_serial('a', NULL::date)", "22004", "ym"),
        ("next_number(NULL)", "22004", "series"),
        ("next_number('y', '', NULL)", "22004", "at"),
        ("next_sequence(repeat('k', 192))", "22001", "191"),
        ("next_number('y', repeat('k', 190))", "22001", "191"),
        ("next_sequences('a', -1)", "22023", "-1"),
        ("next_sequences('a', 10000001)", "22023", "10000001"),
        ("next_sequence('y:acme')", "22023", "period"),
        ("next_sequences('y:acme', 0)", "22023", "period"),
        ("serialno.advance('y:acme', 5)", "22023", "period"),
        ("next_sequence('z')", "22023", "step 0"),
        ("next_number('nothing')", "22023", "nothing"),
        ("next_number('y', 1.5::float8)", "22023", "scope"),
        ("next_number('y', now())", "22023", "scope"),
        ("next_number('y', '', date '0999-12-31')", "22023", "0999"),
        (
            "next_number('y', '', timestamptz 'infinity')",
            "22023",
            "infinity",
        ),
        ("serialno.forget_series('y:acme')", "22023", "y:acme"),
        ("serialno.define('x', step => 2)", "0A000", "serialno apply"),
        (
            "serialno.attach('pg_class', 'a', 'x')",
            "0A000",
            "serialno apply",
        ),
    ] {
        site.refused(&format!("SELECT {call}"), sqlstate, naming);
    }
    for call in [
        "next_sequence('a')",
        "next_number('y')",
        "next_serial('a', 202701)",
    ] {
        site.connect().refused(
            &format!("BEGIN READ ONLY; SELECT {call}"),
            "25006",
            "read-only",
        );
    }
    assert_eq!(site.counters(), ["z 5"]);
}

#[test]
fn arguments_of_any_collation_or_domain_name_one_counter() {
    let site = site();
    site.apply("[series.s]\nconfigurable = true");
    site.run(
        "CREATE DOMAIN id AS numeric; CREATE DOMAIN tenant AS id; CREATE TYPE kind AS ENUM ('7');
         CREATE TABLE t AS SELECT 's:7' COLLATE \"POSIX\" AS key, 's' COLLATE \"POSIX\" AS series, '7' COLLATE \"POSIX\" AS scope",
    );
    let calls = "SELECT next_sequence(key), (SELECT next_sequences(key, 1)), next_number(series, scope),
        next_number('s', 7.0::tenant), next_number('s', '7'::kind), next_number('s ', '7'::char(3)) FROM t";
    assert_one_to(6, site.ints(calls));
    site.run(
        "SELECT serialno.configure(series, scope, next => 9), serialno.advance(key, 9) FROM t",
    );
    let looks = "SELECT serialno.peek(key), serialno.preview(series, scope), serialno.key(series, scope) FROM t";
    assert_eq!(site.texts(looks), ["9", "10", "s:7"]);
}

#[test]
fn the_view_shows_what_the_command_lists_and_forget_series_starts_anew() {
    let site = site();
    site.apply("[series.y]\nreset = 'yearly'\nmax = 9\n[series.n]\nstep = 2");
    site.run("SELECT next_sequence(k) FROM unnest('{y:2027,y:a:b:2027,n,n:a:b,next_serial:m:202701,p:q,yy}'::text[]) k");
    let columns = [
        "key",
        "series",
        "scope",
        "period",
        "mode",
        "last",
        "remaining",
    ];
    let listed = serialno_tests::site::fields(&site.serialno.ok(&["list", "--json"]), &columns);
    let shown = site.rows("SELECT * FROM serialno.counters ORDER BY key");
    let shown: Vec<String> = shown
        .iter()
        .map(|row| row.join(" ").replace("NULL", "null"))
        .collect();
    assert_eq!((shown.len(), shown), (7, listed));

    site.run("SELECT serialno.forget_series('y')");
    assert_eq!((site.next("y:2027"), site.next("yy")), (1, 2));
}

#[test]
fn callers_of_a_new_key_leave_no_gap_though_some_roll_back() {
    let site = site();
    let numbers = at_once((0..16).map(|_| site.connect()), |_, session| {
        let take = |end| {
            session.ints(&format!(
                "BEGIN; SELECT next_sequence('k') FROM generate_series(1, 2); {end}"
            ))
        };
        (0..10)
            .flat_map(|_| [take("ROLLBACK"), take("COMMIT")][1].clone())
            .collect::<Vec<_>>()
    });
    assert_one_to(320, numbers.concat());
}
