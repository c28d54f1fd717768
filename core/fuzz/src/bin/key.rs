//! Keys: a series' key gives back its series, scope and period, so no two counters share one.

#![no_main]

use serialno_core::{Change, ErrorKind, Key, clean_scope};
use serialno_fuzz::{Bytes, Calendar};

libfuzzer_sys::fuzz_target!(|input: (Bytes, &str)| {
    let (calendar, text) = input;
    let trimmed = text.trim_end_matches(' ');
    let fits = trimmed.chars().count() <= Key::MAX_CHARS;
    let read = Key::new(text).map(Key::as_str).map_err(|error| error.kind);
    assert_eq!(read, fits.then_some(trimmed).ok_or(ErrorKind::KeyTooLong));

    let Some(calendar) = Calendar::new(calendar) else {
        return;
    };
    let (name, scope) = text.split_once(':').unwrap_or((text, ""));
    let Some(series) = calendar.define(name, Change::default()) else {
        return;
    };
    match series.key(scope, calendar.date) {
        Ok(made) => {
            let key = Key::new(&made).unwrap();
            assert_eq!((key.as_str(), key.series()), (&*made, &*series.name));
            let parts = (clean_scope(scope), series.period(calendar.date));
            assert_eq!(series.split(key).unwrap(), parts);
        }
        Err(error) => assert_eq!(error.kind, ErrorKind::KeyTooLong),
    }

    // A key that the user spelt splits into the parts that it was written with.
    let governed = Key::new(text)
        .ok()
        .filter(|key| key.series() == series.name);
    if let Some((key, Ok((scope, period)))) = governed.map(|key| (key, series.split(key))) {
        let period = period.map_or(String::new(), |period| format!(":{period}"));
        let scoped = key.as_str() == format!("{name}:{scope}{period}");
        let bare = scope.is_empty() && key.as_str() == format!("{}{period}", series.name);
        assert!(
            scoped || bare,
            "{key:?} split into {scope:?} and {period:?}"
        );
    }
});
