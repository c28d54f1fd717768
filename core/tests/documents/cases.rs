//! The tables of cases that the extension and the MySQL routines are held to as well.

use serialno_core::{At, Change, Key, Reset, clean_scope};

use crate::{change, date, define};

fn table<const N: usize>(text: &str) -> impl Iterator<Item = [&str; N]> {
    let cells = |line| {
        str::split(line, '\t')
            .collect::<Vec<_>>()
            .try_into()
            .unwrap()
    };
    text.lines().skip(1).map(cells)
}

#[test]
fn every_format_case_prints_and_reads_back() {
    let cases = table(include_str!("../../../tests/golden/formats.tsv"));
    for [
        format,
        reset,
        year_starts,
        max,
        scope,
        at,
        number,
        key,
        text,
    ] in cases
    {
        let series = define(&Change {
            year_starts: year_starts.parse().ok(),
            max: max.parse().ok(),
            ..change(format, reset)
        })
        .unwrap();
        let (date, number) = (date(at), number.parse().unwrap());
        let key = format!("s{key}");
        assert_eq!(series.key(scope, date).unwrap(), key);
        assert_eq!(series.printer(scope, date).print(number), text);
        assert_eq!(
            series.split(Key::new(&key).unwrap()).unwrap(),
            (clean_scope(scope), series.period(date))
        );
        assert_eq!(series.read(text).unwrap().number, number);
    }
}

#[test]
fn every_month_case_is_read_or_refused() {
    for [ym, expected] in table(include_str!("../../../tests/golden/months.tsv")) {
        let got = match At::parse_ym(ym) {
            Ok(At::Local(date)) => Reset::Monthly.period(date, 1).unwrap().to_string(),
            Ok(instant) => format!("{instant:?}"),
            Err(error) => error.kind.sqlstate().into(),
        };
        assert_eq!(got, expected, "{ym:?}");
    }
}
