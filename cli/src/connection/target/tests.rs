//! Connection strings in the shapes that hosts and libraries document, and what each must mean.

use super::*;

/// Where it goes, the mode, and whom it trusts. `FILE` stands for any file that exists.
fn meaning(text: &str) -> std::result::Result<String, String> {
    let target = Target::read(&text.replace("FILE", "Cargo.toml"), &Environment::default());
    let target = target.map_err(|error| error.to_string())?;
    let (tls, password) = match &target.settings {
        Settings::MySql(it) => (&it.tls, it.password.clone()),
        Settings::Postgres(it) => (&it.tls, it.password(&it.servers[0]).unwrap_or_default()),
    };
    let trusted = match &tls.authorities[..] {
        [] => "",
        [file] if file.ends_with("Cargo.toml") => " by FILE",
        _ => " by the system",
    };
    Ok(format!("{target} {password:?} {:?}{trusted}", tls.mode))
}

#[test]
fn each_documented_string_has_its_meaning() {
    let lines = include_str!("strings.txt").lines();
    let lines: Vec<&str> = (lines.filter(|it| !it.is_empty() && !it.starts_with('#'))).collect();
    for pair in lines.chunks(2) {
        let (text, expected) = (pair[0], pair[1].trim());
        match (meaning(text), expected.strip_prefix("refused: ")) {
            (Err(message), Some(cause)) => {
                assert!(message.contains(cause), "{text}: {message}");
                assert!(!message.contains("hunter2"), "{text}: {message}");
            }
            (meaning, _) => assert_eq!(meaning.as_deref(), Ok(expected), "{text}"),
        }
    }
}

#[test]
fn no_string_panics() {
    let pieces = "postgres:// jdbc:mysql:// host= password= sslmode= ssl port = & ? / @ : , [ ] \
                  % %00 %ff ' \\ # + é 5432 a";
    let pieces: Vec<&str> = pieces.split(' ').chain([" "]).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..3_000 {
        let tail = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]);
        let text: String = [pieces[round % 3]].into_iter().chain(tail).collect();
        if let Err(message) = meaning(&text) {
            assert!(message.contains("\nhint: "), "{text}: {message}");
        }
    }
}
