//! The `serialno` binary, freshly built.

use crate::process::{Scratch, output_with_input, run, without_cargo_variables};
use crate::repository;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

/// The command, aimed at one database.
pub struct Serialno {
    url: String,
    program: Option<PathBuf>,
    variables: Vec<(String, String)>,
}

/// How a run ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The binary, in the profile of the program that asks.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(repository()).args([
            "build",
            "--package=serialno",
            "--message-format=json",
        ]);
        cargo.args((!cfg!(debug_assertions)).then_some("--release"));
        let messages = run(without_cargo_variables(&mut cargo));
        let (_, path) = messages
            .rsplit_once(r#""executable":""#)
            .expect("Cargo names the binary");
        path.split('"').take(1).collect()
    });
    &BINARY
}

/// A report that was asked for with `--json`.
#[track_caller]
pub fn json(report: &str) -> serde_json::Value {
    report.parse().expect(report)
}

impl Serialno {
    pub fn at(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            program: None,
            variables: Vec::new(),
        }
    }

    /// Another build of the command, such as an earlier release.
    pub fn with_program(mut self, program: PathBuf) -> Self {
        self.program = Some(program);
        self
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.program.as_deref().unwrap_or_else(|| binary()));
        command
            .env_clear()
            .env("DATABASE_URL", &self.url)
            .envs(self.variables.clone())
            .args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        output_with_input(&mut self.command(arguments), "").into()
    }

    /// Runs a command that must succeed, and returns what it printed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).ok()
    }

    /// Runs `apply` on a file with these contents.
    pub fn apply_with(&self, file: impl AsRef<[u8]>, options: &[&str]) -> Ran {
        let directory = Scratch::new("apply");
        let path = directory.write("serialno.toml", file);
        self.run(&[&["apply", path.to_str().expect("a UTF-8 path")], options].concat())
    }

    /// Applies a file that must be accepted, and returns what was printed.
    #[track_caller]
    pub fn apply(&self, file: &str) -> String {
        self.apply_with(file, &[]).ok()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("UTF-8"));
        Self {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0)
    }

    /// Asserts the exit status and that nothing went wrong, and returns the report.
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        assert!(
            self.code == Some(code) && self.stderr.is_empty(),
            "{self:#?}"
        );
        self.stdout
    }

    /// Asserts exit status 2 with one error, which holds `naming` and says what to do.
    #[track_caller]
    pub fn refused(self, naming: &str) -> String {
        let count = |start| {
            self.stderr
                .lines()
                .filter(|line| line.starts_with(start))
                .count()
        };
        assert_eq!(
            (self.code, count("error: "), count("hint: ")),
            (Some(2), 1, 1),
            "{self:#?}"
        );
        assert!(self.stderr.contains(naming), "no {naming:?} in {self:#?}");
        self.stderr
    }
}
