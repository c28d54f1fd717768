//! Reading serialno.toml.

use serialno_tests::command::Serialno;

#[test]
fn a_fault_in_the_file_is_given_with_its_line_before_connecting() {
    let serialno = Serialno::at("");
    for (file, naming) in [
        (
            "[series.a]\nstart = 1\nfromat = 'x'",
            "line 3: unknown field `fromat`",
        ),
        (
            "\u{feff}[series.a]\r\n\r\nstep = 'two'",
            "line 3: invalid type",
        ),
        ("[serie.a]", "line 1: unknown field `serie`"),
        (
            "[series.a]\n\n[series.b]\nformat = 'A{nn}'",
            "line 3: cannot define series \"b\"",
        ),
        ("[series.'a:b']", "line 1: \"a:b\" cannot name a series"),
        (
            "[series.a]\n[[series.a.attach]]\ntable = 't'",
            "line 2: missing field `column`",
        ),
        (
            "[[series.a.source]]\ntable = 't'\ncolumn = 'c'\nat_commit = true",
            "line 1: source t.c has at_commit",
        ),
        (
            "[redis]\nurl = 'redis://:hunter2@127.0.0.1'",
            "line 2: unknown field `url`",
        ),
        (
            "[redis]\nurl_env = 'redis://:hunter2@127.0.0.1'",
            "line 2: the environment variable",
        ),
        ("redis = 'redis://:hunter2@127.0.0.1'", "line 1"),
    ] {
        assert!(
            !serialno
                .apply_with(file, &[])
                .refused(naming)
                .contains("hunter2")
        );
    }
    serialno.apply_with(b"\xff\xfe[\0", &[]).refused("UTF-8");
    serialno
        .run(&["apply", "absent.toml"])
        .refused("absent.toml");
}
