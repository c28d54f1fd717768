//! Printing numbers and reading them back.

use fastrand::Rng;
use serialno_core::sql::Stored;
use serialno_core::{At, Change, Date, Definition, Key, Locator, Settings, Value};
use serialno_tests::golden;

use crate::lab::{Case, Lab, OWN, or_null, provided, spelt, truth};
use crate::random::{self, SCOPES, pick};

/// How many random series each test tries. `SERIALNO_SERIES` asks for more.
fn rounds() -> u64 {
    std::env::var("SERIALNO_SERIES").map_or(60, |it| it.parse().expect("a count"))
}

fn describe(seed: u64, series: &Definition) -> String {
    let formats: Vec<&str> = series.formats().map(|it| it.as_str()).collect();
    let Definition {
        reset,
        year_starts,
        prefix,
        configurable,
        ..
    } = series;
    format!("seed {seed}: {formats:?} {reset} from {year_starts}, {prefix:?}, {configurable}")
}

struct Document<'a> {
    settings: Settings,
    scope: &'a str,
    date: Date,
    number: i64,
}

impl Document<'_> {
    fn random(rng: &mut Rng, series: &Definition) -> Self {
        Self {
            settings: random::settings(rng, series),
            scope: pick(rng, &SCOPES),
            date: random::date(rng),
            number: random::number(rng, series),
        }
    }

    fn print(&self, series: &Definition) -> String {
        let own = series.for_scope(&self.settings);
        own.printer(self.scope, self.date).print(self.number)
    }
}

fn check_printing(lab: &Lab, about: &str, series: &Definition, documents: &[Document]) {
    let sql = series.sql(lab.language).with(OWN);
    let refusals = sql.scope_refusals("tenant");
    let printed = [
        sql.key("tenant", "issued"),
        sql.print("n", "tenant", "issued"),
    ];
    let mut expressions = printed.map(|it| lab.unless(&refusals, &it)).to_vec();
    let refusals = sql.integer_refusals("n", "issued");
    let refused = refusals
        .iter()
        .map(|it| format!("WHEN {} THEN -1 ", it.when));
    let (refused, integer) = (String::from_iter(refused), sql.print_integer("n", "issued"));
    expressions.push(format!(
        "CASE WHEN FALSE THEN 0 {refused}ELSE {integer} END"
    ));
    expressions.extend(sql.period("issued"));

    let case = |it: &Document| {
        let own = series.for_scope(&it.settings);
        let mut expected = match own.key(it.scope, it.date) {
            Ok(key) => vec![key, it.print(series)],
            Err(error) => vec![spelt(&error); 2],
        };
        let as_integer = Definition {
            format: Some(own.column_format(true).clone()),
            ..own.clone()
        };
        let text = it.print(&as_integer);
        let is_dated = matches!(
            own.column_format(true).parts()[0],
            serialno_core::Part::Date(_)
        );
        let kept = text
            .parse()
            .ok()
            .filter(|_| !(is_dated && text.starts_with('0')));
        expected.push(kept.unwrap_or(-1_i64).to_string());
        expected.extend(own.period(it.date).map(|it| it.to_string()));
        let cells = [
            lab.text("tenant", Some(it.scope)),
            lab.date("issued", Some(it.date)),
            lab.int("n", Some(it.number)),
        ];
        ([&cells[..], &lab.settings(&it.settings)].concat(), expected)
    };
    lab.check(
        about,
        &expressions,
        &Vec::from_iter(documents.iter().map(case)),
    );
}

struct Row<'a> {
    value: Option<Value<'a>>,
    scope: Option<&'a str>,
    date: Option<Date>,
    settings: &'a Settings,
}

/// Returns how many of the rows are the series'.
fn check_reading(
    lab: &Lab,
    about: &str,
    series: &Definition,
    integer: bool,
    rows: &[Row],
) -> usize {
    let stored = Stored {
        value: "held",
        integer,
        scope: "tenant",
        day: Some("issued"),
        near: Some("2027"),
    };
    let sql = series.sql(lab.language).with(OWN);
    let reading = sql.read(&stored);
    let parts = [
        &reading.key,
        &reading.number,
        &reading.scope,
        &sql.scope_of(&stored),
    ];
    let mut expressions = parts.map(|it| provided(&reading.is_ours, it)).to_vec();
    expressions.push(truth(&reading.is_ours));

    let case = |row: &Row| {
        let mut locator = Locator::new(series, 2027).with_settings(|_| Some(row.settings.clone()));
        let found =
            (row.value).and_then(|it| locator.locate(it, row.scope.unwrap_or(""), row.date));
        let scope = found.map(|(key, _)| series.split(Key::new(key).unwrap()).unwrap().0);
        let expected = [
            or_null(found.map(|it| it.0)),
            or_null(found.map(|it| it.1)),
            or_null(scope),
            or_null(scope),
            found.is_some().to_string(),
        ];
        let held = match row.value {
            Some(Value::Text(text)) => lab.text("held", Some(text)),
            Some(Value::Integer(number)) => lab.int("held", Some(number)),
            None => lab.int("held", None),
        };
        let cells = [
            held,
            lab.text("tenant", row.scope),
            lab.date("issued", row.date),
        ];
        (
            [&cells[..], &lab.settings(row.settings)].concat(),
            expected.to_vec(),
        )
    };
    let cases: Vec<Case> = rows.iter().map(case).collect();
    lab.check(about, &expressions, &cases);
    cases.iter().filter(|it| it.1[4] == "true").count()
}

on_every_server! {
    fn the_golden_table_is_printed_and_read(lab) {
        for case in golden::rows(include_str!("../../golden/formats.tsv")) {
            let [format, reset, year_starts, max, scope, at, number, _, text] = case;
            let change = Change {
                format: Some(format.into()),
                reset: Some(reset.into()),
                year_starts: year_starts.parse().ok(),
                max: max.parse().ok(),
                ..Change::default()
            };
            let series = Definition::new("s").unwrap().changed(&change).unwrap();
            let Ok(At::Local(date)) = At::parse(at) else { panic!("{at} is no day") };
            let (settings, number) = (Settings::default(), number.parse().unwrap());
            let document = Document { settings, scope, date, number };
            assert_eq!(document.print(&series), text);
            let (value, settings) = (Some(Value::Text(text)), &document.settings);
            let row = Row { value, scope: Some(scope), date: Some(date), settings };
            assert_eq!(check_reading(lab, format, &series, false, &[row]), 1, "{text}");
            check_printing(lab, format, &series, &[document]);
        }
    }

    fn random_series_print_as_in_core(lab) {
        for seed in 0..rounds() {
            let rng = &mut Rng::with_seed(seed);
            let series = random::history(rng).pop().unwrap();
            let documents: Vec<_> = (0..30).map(|_| Document::random(rng, &series)).collect();
            check_printing(lab, &describe(seed, &series), &series, &documents);
        }
    }

    fn numbers_and_near_misses_are_read_as_in_core(lab) {
        let (mut ours, mut all) = (0, 0);
        for seed in 0..rounds() {
            let rng = &mut Rng::with_seed(seed);
            let history = random::history(rng);
            let series = history.last().unwrap();
            let mut stored = Vec::new();
            for _ in 0..60 {
                let (then, mut document) = (rng.choice(&history).unwrap(), Document::random(rng, series));
                document.number = document.number.min(then.rule().max);
                let text = match document.print(then) {
                    text if rng.u8(..3) == 0 => text,
                    text => random::spoilt(rng, &text, !lab.site.is_postgres()),
                };
                stored.push((text, document));
            }
            for integer in [false, true] {
                let mut rows: Vec<Row> = (stored.iter().map(|(text, document)| Row {
                    value: Some(match integer {
                        true => Value::Integer(text.parse().unwrap_or(document.number - 1)),
                        false => Value::Text(text),
                    }),
                    scope: pick(rng, &[Some(document.scope), Some(document.scope), Some("1"), None]),
                    date: Some(document.date).filter(|_| rng.u8(..9) > 0),
                    settings: &document.settings,
                }))
                .collect();
                rows[1].value = None;
                ours += check_reading(lab, &describe(seed, series), series, integer, &rows);
                all += rows.len();
            }
        }
        assert!(ours > all / 4 && ours < all * 9 / 10, "{ours} of {all} were read");
    }

    fn a_number_with_too_little_padding_belongs_to_its_rows_scope(lab) {
        let change = Change { format: Some("{scope}{n:9}".into()), max: Some(999_999_999), ..Change::default() };
        let series = Definition::new("s").unwrap().changed(&change).unwrap();
        let stored = Stored { value: "'200004410'", integer: false, scope: "tenant", day: None, near: None };
        let reading = series.sql(lab.language).read(&stored);
        let case = |scope, expected: [&str; 2]| (vec![lab.text("tenant", scope)], expected.map(String::from).to_vec());
        let cases = [case(Some("2"), ["s:2", "4410"]), case(Some("3"), ["s", "200004410"])];
        lab.check("", &[reading.key, reading.number], &cases);
    }

    fn two_digits_are_a_year_near_the_present(lab) {
        let change = Change { format: Some("{YY}-{n}".into()), reset: Some("yearly".into()), ..Change::default() };
        let series = Definition::new("s").unwrap().changed(&change).unwrap();
        let stored = Stored { value: "held", integer: false, scope: "NULL", day: None, near: None };
        let year = lab.site.int("SELECT EXTRACT(YEAR FROM CURRENT_DATE)");
        let case = |year| (vec![lab.text("held", Some(&format!("{:02}-1", year % 100)))], vec![format!("s:{year}")]);
        let key = series.sql(lab.language).read(&stored).key;
        lab.check("", &[key], &[year - 48, year, year + 48].map(case));
    }
}
