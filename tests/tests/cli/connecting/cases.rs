//! Tables of connections to try, with the command and with the server's own client.

use super::certificates;
use serialno_tests::command::Serialno;
use serialno_tests::process::output_with_input;
use std::process::Command;

/// A line of a table: `[MARK] VARIABLE=value… URL => connects`, or `=>` and words of the refusal.
pub struct Case<'a> {
    /// Which clients can be asked. `[alone]` is for a case where the command is meant to differ.
    pub mark: &'a str,
    pub url: &'a str,
    variables: Vec<(&'a str, &'a str)>,
}

/// `clients` gives the command lines that try a case.
pub fn check(table: &str, clients: impl Fn(&Case) -> Vec<Command>) {
    let mut wrong = Vec::new();
    for line in table.lines().map(str::trim).filter(|it| !it.is_empty()) {
        let (given, expected) = line.split_once(" => ").expect(line);
        let case = Case::of(given);
        let ran = case.run(&mut Serialno::at(case.url).command(&["status"]));
        let is_right = match &ran {
            Ok(()) => expected == "connects",
            Err(text) => {
                text.contains(expected) && text.contains("\nhint: ") && !text.contains("hunter2")
            }
        };
        if !is_right {
            wrong.push(format!("{line}\nthe command: {ran:?}"));
        }
        for mut client in clients(&case).into_iter().filter(|_| case.mark != "alone") {
            let ran = case.run(client.env_clear());
            if ran.is_ok() != (expected == "connects") {
                wrong.push(format!("{line}\n{:?}: {ran:?}", client.get_program()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

impl<'a> Case<'a> {
    fn of(text: &'a str) -> Self {
        let marked = text.strip_prefix('[').and_then(|it| it.split_once("] "));
        let (mark, mut url) = marked.unwrap_or(("", text));
        let mut variables = Vec::new();
        while url.starts_with(|c: char| c.is_ascii_uppercase()) {
            let (variable, rest) = url.split_once(' ').expect(text);
            variables.push(variable.split_once('=').expect(text));
            url = rest;
        }
        Self {
            mark,
            url,
            variables,
        }
    }

    /// Paths are those of the certificates' folder, and the home directory is empty.
    fn run(&self, command: &mut Command) -> Result<(), String> {
        command.current_dir(certificates::folder());
        command.env("HOME", "nothing").envs(self.variables.clone());
        let output = output_with_input(command, "");
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        output.status.success().then_some(()).ok_or(complaint)
    }
}
