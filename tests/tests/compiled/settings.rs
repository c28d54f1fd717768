//! The rules of `configure`.

use fastrand::Rng;
use serialno_core::{Change, Counter, Definition, Settings, settings, sql};

use crate::lab::{Lab, OWN, or_null, spelt};
use crate::random::{self, PREFIXES, SCOPES, pick};

const ZONES: [&str; 12] = [
    "UTC",
    " utc ",
    "Asia/Tokyo",
    "+08:00",
    "-14:00",
    "+14:01",
    "+8",
    "",
    "SYSTEM",
    "localtime",
    "../UTC",
    "UTC\n",
];

fn random_choice(rng: &mut Rng) -> settings::Choice {
    let (long, longest) = ("é".repeat(33), "é".repeat(32));
    let prefixes = [
        &PREFIXES[..],
        &[&long, &longest, "A\nB", "\x7f", "F", "Z", "f"],
    ]
    .concat();
    settings::Choice {
        prefix: rng.bool().then(|| pick(rng, &prefixes).into()),
        time_zone: (rng.u8(..3) == 0).then(|| pick(rng, &ZONES).into()),
        year_starts: (rng.u8(..3) == 0).then(|| pick(rng, &[0, 1, 2, 4, 12, 13, i64::MAX])),
    }
}

fn check_configure(
    lab: &Lab,
    series: &Definition,
    calls: &[(&str, Settings, settings::Choice, bool)],
) {
    let choice = sql::Choice {
        scope: "tenant",
        prefix: "p",
        time_zone: "z",
        year_starts: "m",
    };
    let new = series
        .sql(lab.language)
        .configure(OWN, choice, "counters IS NOT NULL");
    let (past, month) = (&new.past_prefixes, &new.year_starts);
    let past = lab.site.pick(
        format!("pg_catalog.array_to_string({past} OPERATOR(pg_catalog.||) ARRAY[''], E'\\n')"),
        past.clone(),
    );
    let month = lab
        .site
        .pick(format!("{month}::pg_catalog.text"), month.clone());
    let stored = [new.prefix, past, new.time_zone, month].map(|it| lab.unless(&new.refusals, &it));

    let case = |(scope, old, choice, has_counters): &(&str, Settings, settings::Choice, bool)| {
        let expected = match series.configure(scope, old, choice, || Ok(*has_counters), |_| true) {
            Ok(new) => vec![
                or_null(new.prefix),
                new.past_prefixes
                    .iter()
                    .map(|it| format!("{it}\n"))
                    .collect(),
                or_null(new.time_zone),
                or_null(new.year_starts),
            ],
            Err(error) => vec![spelt(&error); 4],
        };
        let cells = [
            lab.text("tenant", Some(scope)),
            lab.text("p", choice.prefix.as_deref()),
            lab.text("z", choice.time_zone.as_deref()),
            lab.int("m", choice.year_starts),
            lab.int("counters", has_counters.then_some(1)),
        ];
        ([&cells[..], &lab.settings(old)].concat(), expected)
    };
    lab.check(
        &format!("{series:?}"),
        &stored,
        &Vec::from_iter(calls.iter().map(case)),
    );
}

fn prefixed() -> Definition {
    let change = Change {
        format: Some("{prefix}-{n}".into()),
        configurable: Some(true),
        ..Change::default()
    };
    Definition::new("s").unwrap().changed(&change).unwrap()
}

on_every_server! {
    fn configure_stores_and_refuses_as_in_core(lab) {
        let long = "x".repeat(189);
        for seed in 0..60 {
            let rng = &mut Rng::with_seed(seed);
            let series = random::history(rng).pop().unwrap();
            let call = |_| {
                let scope = if rng.u8(..20) == 0 { &long } else { pick(rng, &SCOPES) };
                (scope, random::settings(rng, &series), random_choice(rng), rng.bool())
            };
            check_configure(lab, &series, &Vec::from_iter((0..40).map(call)));
        }
    }

    fn the_list_of_earlier_prefixes_has_an_end(lab) {
        let call = |(count, present): (usize, &str)| {
            let past_prefixes = (0..count).map(|it| it.to_string()).collect();
            let old = Settings { prefix: Some(present.into()), past_prefixes, ..Settings::default() };
            ("a", old, settings::Choice { prefix: Some("B".into()), ..Default::default() }, true)
        };
        check_configure(lab, &prefixed(), &[(199, "A"), (200, "A"), (200, "7"), (200, "B")].map(call));
    }

    fn a_zone_that_the_server_lacks_is_refused(lab) {
        let choice = sql::Choice { scope: "''", prefix: "NULL", time_zone: "'Mars/Base'", year_starts: "NULL" };
        let own = sql::Own { prefix: "NULL", past_prefixes: "NULL", time_zone: "NULL", year_starts: "NULL" };
        let series = prefixed();
        let refusals = series.sql(lab.language).configure(own, choice, "FALSE").refusals;
        let answer = lab.site.ask(&format!("SELECT {}", lab.unless(&refusals, "'accepted'")));
        match lab.site.is_postgres() {
            true => assert_eq!(answer.sqlstate(), Some("22023")),
            false => assert_eq!(answer.text(), series.unknown_zone().message),
        }
    }

    fn next_is_refused_as_in_core(lab) {
        let series = Definition { max: Some(100), start: -5, ..prefixed() };
        let mut cases = Vec::new();
        for (current_no, step) in [(-5, 1), (-5, 3), (7, 1), (7, 10), (99, 1), (100, 1), (7, 0)] {
            for next in [i64::MIN, -4, 1, 7, 8, 17, 27, 28, 100, 101, i64::MAX] {
                let counter = Some(Counter { current_no, step });
                let upcoming = series.rule().take_up_to(counter, 1);
                let upcoming = (!upcoming.is_empty()).then(|| upcoming.first());
                let cells = vec![lab.int("wanted", Some(next)), lab.int("upcoming", upcoming), lab.int("step", Some(step))];
                let expected = series.move_to(counter, next).map_or_else(|it| spelt(&it), |_| "accepted".into());
                cases.push((cells, vec![expected]));
            }
        }
        let refusals = series.sql(lab.language).next_refusals("wanted", "upcoming", "step");
        lab.check("", &[lab.unless(&refusals, "'accepted'")], &cases);
    }
}
