//! Random series, documents and near misses, from few characters so that they often look alike.

use fastrand::Rng;
use serialno_core::settings::Choice;
use serialno_core::{Change, Counter, Date, Definition, Field, Reset, Settings};

pub const SCOPES: [&str; 14] = [
    "",
    "1",
    "11",
    "2",
    "07",
    "1 ",
    "a",
    "A",
    "-",
    "1-1",
    "é4",
    "a\t",
    "O'B\\%_$$",
    "12345678",
];
pub const PREFIXES: [&str; 12] = [
    "", "A", "a", "A ", "A1", "A-", "1-", "INV", "é/", "%", "{n}'\\", "🧾",
];
const TEXTS: [&str; 12] = [
    "-", "-", "-", "/", "1", "0", "A", "é", " ", "%_", "'\\$", "X9",
];

pub fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

fn format(rng: &mut Rng) -> String {
    let width = pick(rng, &[1, 1, 2, 3, 4, 13, 20]);
    let base = pick(rng, &["", "", "", "", "", ":hex", ":base36"]);
    let mut parts = vec![format!("{{n:{width}{base}}}")];
    parts.extend((0..rng.u8(..5)).map(|_| format!("{{{}}}", pick(rng, &Field::ALL).token())));
    parts.extend((0..rng.u8(..4)).map(|_| pick(rng, &TEXTS).to_owned()));
    parts.push(pick(rng, &["", "", "{scope}", "{scope}", "{scope:2}"]).into());
    parts.push(pick(rng, &["", "", "", "", "{luhn}", "{mod97}"]).into());
    rng.shuffle(&mut parts);
    format!("{}{}", pick(rng, &["", "", "{prefix}"]), parts.concat())
}

fn changed(rng: &mut Rng, series: &Definition) -> Definition {
    loop {
        let change = Change {
            format: Some(if rng.u8(..60) == 0 {
                String::new()
            } else {
                format(rng)
            }),
            max: pick(rng, &[Some(i64::MAX), Some(i64::MAX), Some(99)]),
            prefix: Some(pick(rng, &PREFIXES).into()),
            ..Change::default()
        };
        if let Ok(series) = series.changed(&change) {
            return series;
        }
    }
}

/// A series as it was before each redefinition, and last as it is.
pub fn history(rng: &mut Rng) -> Vec<Definition> {
    let blank = Definition {
        reset: pick(rng, &Reset::ALL),
        year_starts: pick(rng, &[1, 1, 2, 4, 12]),
        configurable: rng.bool(),
        ..Definition::new(pick(rng, &["s", "é'"])).unwrap()
    };
    let mut history = vec![changed(rng, &blank)];
    for _ in 0..pick(rng, &[0, 0, 1, 3]) {
        let old = history.last().unwrap();
        let counter = (
            old.key("1", Date::ANY).unwrap(),
            Counter {
                current_no: 1,
                step: 1,
            },
        );
        history.extend(changed(rng, old).replacing(Some(old), [counter].into_iter()));
    }
    history
}

/// What a few calls of `configure` leave.
pub fn settings(rng: &mut Rng, series: &Definition) -> Settings {
    let mut settings = Settings::default();
    for _ in 0..rng.u8(..6) {
        let choice = Choice {
            prefix: rng.bool().then(|| pick(rng, &PREFIXES).into()),
            year_starts: (rng.u8(..3) == 0).then(|| rng.i64(1..=12)),
            time_zone: None,
        };
        let new = series.configure("", &settings, &choice, || Ok(false), |_| true);
        settings = new.unwrap_or(settings);
    }
    settings
}

pub fn date(rng: &mut Rng) -> Date {
    loop {
        let year = pick(
            rng,
            &[1000, 1977, 2000, 2011, 2026, 2027, 2028, 2077, 2100, 9999],
        );
        let month = pick(rng, &[1, 1, 2, 3, 4, 6, 11, 12, 12]);
        if let Ok(date) = Date::new(year, month, pick(rng, &[1, 3, 11, 28, 29, 30, 31])) {
            return date;
        }
    }
}

pub fn number(rng: &mut Rng, series: &Definition) -> i64 {
    let any = rng.i64(0..) >> rng.u8(..63);
    pick(rng, &[0, 1, 11, 35, 100, any, any, i64::MAX]).min(series.rule().max)
}

/// `text` after a slip or two.
pub fn spoilt(rng: &mut Rng, text: &str, with_nul: bool) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    for _ in 0..rng.u8(1..3) {
        let odd = [
            '0', '0', '1', '2', '3', '5', '9', '-', ' ', 'a', 'A', 'Z', 'e', '\n', '１', '.',
        ];
        let new = if with_nul && rng.u8(..30) == 0 {
            '\0'
        } else {
            pick(rng, &odd)
        };
        let at = rng.usize(..=chars.len());
        match rng.u8(..10) {
            0..4 if at < chars.len() => chars[at] = new,
            4 | 5 if at < chars.len() => drop(chars.remove(at)),
            6 => chars.extend(pick(rng, &[" ", "  ", "\r\n", "\t "]).chars()),
            7 => drop(chars.splice(at..at, vec![new; pick(rng, &[18, 31, 190])])),
            _ => chars.insert(at, new),
        }
    }
    chars.into_iter().collect()
}
