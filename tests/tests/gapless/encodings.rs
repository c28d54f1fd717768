//! Keys are text in any encoding and any collation.

use crate::take;
use serialno_tests::pg::{Server, Session};

fn database(options: &str) -> Session {
    let s = Server::shared()
        .empty_database(&format!("TEMPLATE template0 {options}"))
        .connect();
    s.run("CREATE EXTENSION serialno");
    s
}

#[test]
fn keys_keep_their_letters_in_other_encodings() {
    for (encoding, one, other) in [
        ("LATIN1", "é", "è"),
        ("WIN1251", "я", "ю"),
        ("EUC_JP", "号", "番"),
        ("SQL_ASCII", "é", "è"),
    ] {
        let s = database(&format!("ENCODING {encoding}"));
        s.run(&format!(
            "SELECT serialno.define('{one}', start => 10, max => 11)"
        ));
        s.run(&format!(
            "INSERT INTO serialno.sequence VALUES ('{other}', 50, 1)"
        ));
        let key = format!("{one}:{other}");
        assert_eq!(take(&s, &key, 2), [10, 11], "{encoding}");
        assert_eq!(
            [s.next(other), s.peek(&key).unwrap()],
            [51, 11],
            "{encoding}"
        );
        s.refused(&format!("SELECT next_sequence('{key}')"), "2200H", &key);

        let view = "SELECT key, series, scope FROM serialno.counters WHERE last = 11";
        assert_eq!(s.texts(view), [&key, one, other], "{encoding}");
        s.run(&format!("SELECT serialno.forget_series('{one}')"));
        assert_eq!(
            s.texts("SELECT key FROM serialno.sequence"),
            [other],
            "{encoding}"
        );
    }
}

#[test]
fn the_limit_on_a_key_counts_characters_in_other_encodings() {
    for (encoding, letter) in [("LATIN1", "é"), ("EUC_JP", "号")] {
        let s = database(&format!("ENCODING {encoding}"));
        assert_eq!(take(&s, &letter.repeat(191), 2), [1, 2]);
        s.refused(
            &format!("SELECT next_sequence(repeat('{letter}', 192))"),
            "22001",
            letter,
        );
    }
}

#[test]
fn bytes_that_are_no_text_are_refused_and_never_merged() {
    let s = database("ENCODING SQL_ASCII");
    for key in [r"E'\xe9'", r"E'\xe8'"] {
        let answer = s.ask(&format!("SELECT next_sequence({key})"));
        match answer.sqlstate() {
            Some(sqlstate) => assert!(sqlstate.starts_with("22"), "{answer:?}"),
            None => assert_eq!(answer.int(), 1),
        }
    }
}

#[test]
#[cfg_attr(
    not(all(has_postgres_15, has_icu)),
    ignore = "skipped: a database here cannot have an ICU collation"
)]
fn a_linguistic_collation_changes_no_key_and_no_series() {
    let s = database("LOCALE_PROVIDER icu ICU_LOCALE 'en-u-ka-shifted'");
    s.run("CREATE COLLATION caseless (provider = icu, locale = '@colStrength=primary', deterministic = false)");
    s.run("SELECT serialno.define('a', start => 10)");
    let calls = "SELECT next_sequence(key COLLATE caseless) FROM unnest('{a, A, a:b, a-b, ab, A:b, a:z}'::text[]) key";
    assert_eq!(s.ints(calls), [10, 1, 10, 1, 1, 1, 10]);
    s.run("SELECT serialno.forget_series('a')");
    assert_eq!(s.ints(calls), [10, 2, 10, 2, 2, 2, 10]);
}
