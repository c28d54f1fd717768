//! Help, completions and manual pages.

use serialno_tests::command::Serialno;
use serialno_tests::process::Scratch;

const URL: &str = "mysql://app:hunter2@127.0.0.1:0/shop";

#[test]
fn each_command_has_an_example_a_completion_and_a_manual_page() {
    let (serialno, pages) = (Serialno::at(URL), Scratch::new("man"));
    serialno.ok(&["man", pages.path().to_str().unwrap()]);
    let (help, completions) = (
        serialno.ok(&["--help"]),
        serialno.ok(&["completions", "bash"]),
    );
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let commands = listed
        .lines()
        .filter_map(|line| line[2..].split(' ').next());
    let commands: Vec<&str> = commands
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.contains(&"migrate") && commands.contains(&"copy"));
    for command in commands {
        let help = serialno.ok(&[command, "--help"]);
        assert!(
            help.contains(&format!("\n  serialno {command} ")) && !help.contains("hunter2"),
            "{help}"
        );
        assert!(completions.contains(command));
        assert!(pages.join(format!("serialno-{command}.1")).exists());
    }
}

#[test]
fn a_url_in_the_wrong_place_is_an_error_without_its_password() {
    for arguments in [
        &[URL][..],
        &["migrate", URL],
        &["apply", URL],
        &["migrate", "--wait", URL],
    ] {
        let ran = Serialno::at("").run(arguments);
        assert!(
            ran.code == Some(2) && ran.stderr.contains("app:***@"),
            "{ran:?}"
        );
    }
}
