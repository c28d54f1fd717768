//! Formats: what is printed reads back as its parts, and what is read prints back as itself.

#![no_main]

use serialno_core::{Change, Date, Definition, Format, Part, clean_scope};
use serialno_fuzz::{Bytes, Calendar};

libfuzzer_sys::fuzz_target!(|input: (Bytes, u64, u8, bool, &str)| {
    let (calendar, bits, shift, bounded, lines) = input;
    let mut lines = lines.splitn(3, '\n');
    let [text, scope, stranger] = [(); 3].map(|()| lines.next().unwrap_or(""));
    let Ok(format) = Format::new(text) else {
        return;
    };
    let respelt: String = format.parts().iter().map(Part::to_string).collect();
    assert_eq!(Format::new(&respelt).unwrap().parts(), format.parts());

    let Some(calendar) = Calendar::new(calendar) else {
        return;
    };
    let change = Change {
        format: Some(text.into()),
        max: bounded.then(|| 10_i64.saturating_pow(format.width() as u32) - 1),
        prefix: format.has_prefix().then(|| scope.into()),
        ..Change::default()
    };
    let Some(series) = calendar.define("s", change) else {
        return;
    };
    if series.check_scope(scope).is_err() {
        return;
    }
    let number = series.rule().max.min((bits >> 1 >> (shift % 64)) as i64);
    let printed = reads_back(&series, scope, calendar.date, number);

    // The stranger alone is seldom near the format, so it is also written into a real number.
    let cut = printed.floor_char_boundary(usize::from(shift) % (printed.len() + 1));
    let (head, tail) = printed.split_at(cut);
    let overwritten = tail.get(stranger.len()..).unwrap_or(tail);
    for text in [
        stranger,
        &[head, stranger, overwritten].concat(),
        &[head, stranger, tail].concat(),
    ] {
        prints_back(&series, text, calendar.date.year());
    }
});

/// If the text gives back the number and its counter, no other document can have that text.
fn reads_back(series: &Definition, scope: &str, date: Date, number: i64) -> String {
    let format = series.printed_format();
    let text = series.printer(scope, date).print(number);
    let case = || format!("{text:?} of {date} in {series:?}");
    let parsed = series.read(&text).unwrap_or_else(|| panic!("{}", case()));
    let shown = (parsed.stamp).date_for(series.reset, series.year_starts, date.year());
    assert_eq!(
        (
            parsed.number,
            parsed.scope,
            shown.map(|day| series.period(day))
        ),
        (
            number,
            format.has_scope().then(|| clean_scope(scope)),
            Some(series.period(date))
        ),
        "{}",
        case()
    );
    assert!(
        parsed.exact && parsed.stamp.fits(date, series.year_starts),
        "{}",
        case()
    );
    assert!(text.chars().count() >= format.min_chars(), "{}", case());
    text
}

fn prints_back(series: &Definition, text: &str, near: u16) {
    let Some(parsed) = series.read(text) else {
        return;
    };
    // A day or a week that does not tell the very date may be any.
    let date = parsed.stamp.date(series.year_starts, near);
    if let Some(date) = date.filter(|&date| parsed.stamp.fits(date, series.year_starts)) {
        let again = series
            .printer(parsed.scope.unwrap_or(""), date)
            .print(parsed.number);
        assert_eq!(again == text, parsed.exact, "{text:?} {again:?} {series:?}");
    }
}
