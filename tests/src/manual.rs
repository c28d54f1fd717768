//! The examples in the README and in docs/, as tests.
//!
//! In a SQL block, a statement ends with the line that ends in `;`. A comment after it, on that line
//! or the next ones, can say what it gives: `-- → 1 | a, 2 | b` for two rows of two columns (each
//! further `-- →` adds rows), or `-- → error 22023`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::pg::{Database, Rows, Session};
use crate::process::{Scratch, run};
use crate::{command, repository};

const GIVES: &str = "-- →";

pub struct Page {
    text: String,
}

pub struct Statement {
    pub sql: String,
    expected: Vec<String>,
}

impl Page {
    /// `path` is relative to the repository.
    pub fn read(path: &str) -> Self {
        Self {
            text: fs::read_to_string(repository().join(path)).expect(path),
        }
    }

    /// The text under a heading, up to the next heading below the title.
    #[track_caller]
    pub fn section(self, heading: &str) -> Self {
        let (_, rest) = self
            .text
            .split_once(&format!("# {heading}\n"))
            .expect(heading);
        let text = rest.split("\n##").next().unwrap_or_default().to_owned();
        Self { text }
    }

    /// Puts a test's own address in the place of an example's.
    #[track_caller]
    pub fn replace(mut self, example: &str, actual: &str) -> Self {
        assert!(
            self.text.contains(example),
            "the page no longer has {example}"
        );
        self.text = self.text.replace(example, actual);
        self
    }

    /// The blocks that are fenced as `language`, in order.
    pub fn blocks(&self, language: &str) -> Vec<&str> {
        let fenced = self.text.split("```").skip(1).step_by(2);
        let blocks: Vec<_> = fenced
            .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
            .collect();
        assert!(!blocks.is_empty(), "the page has no {language} block");
        blocks
    }

    /// Each fenced block as a page of its own, with its language, in order.
    pub fn each_block(&self) -> impl Iterator<Item = (&str, Self)> {
        self.text.split("```").skip(1).step_by(2).map(|block| {
            let text = format!("```{block}```");
            (block.lines().next().unwrap_or_default(), Self { text })
        })
    }

    /// Runs the commands of every `console` block in `directory`, and compares what they print.
    #[track_caller]
    pub fn run_commands(&self, serialno: &command::Serialno, directory: &Path) {
        for example in self.blocks("console").concat().split("$ serialno ").skip(1) {
            let (arguments, expected) = example.split_once('\n').expect("a whole line");
            let mut command = serialno.command(&arguments.split(' ').collect::<Vec<_>>());
            let output = command
                .current_dir(directory)
                .output()
                .expect("run the command");
            assert_eq!(
                String::from_utf8_lossy(&output.stdout),
                expected,
                "{output:?}"
            );
        }
    }

    pub fn statements(&self, language: &str) -> Vec<Statement> {
        let mut statements: Vec<Statement> = Vec::new();
        let mut sql = String::new();
        for line in self.blocks(language).into_iter().flat_map(str::lines) {
            let code = line.split("-- ").next().unwrap_or_default();
            sql.extend([code, "\n"]);
            if code.trim_end().ends_with(';') && sql.matches("$$").count().is_multiple_of(2) {
                statements.push(Statement {
                    sql: std::mem::take(&mut sql),
                    expected: Vec::new(),
                });
            }
            if let Some((_, expected)) = line.split_once(GIVES) {
                let statement = statements.last_mut().expect("a result follows a statement");
                statement.expected.push(expected.trim().to_owned());
            }
        }
        assert!(sql.trim().is_empty(), "a statement has no semicolon: {sql}");
        statements
    }

    /// Runs every `sql` block on PostgreSQL, in order.
    pub fn run_on(&self, session: &Session) {
        for statement in self.statements("sql") {
            let answer = session.ask(&statement.sql);
            match statement.error() {
                Some(sqlstate) => drop(answer.fails(sqlstate)),
                None => statement.check(&answer.rows()),
            }
        }
    }

    /// Runs every `sh` block in an empty directory, with `serialno` and PostgreSQL's programs set to reach `db`.
    #[track_caller]
    pub fn run_in_shell(&self, db: &Database, role: &str) {
        let (psql, directory) = (db.command("psql"), Scratch::new("example"));
        let programs = [Path::new(psql.get_program()), command::binary()];
        let path = programs.iter().filter_map(|program| program.parent());
        run(Command::new("/bin/sh")
            .args(["-ec", &self.blocks("sh").concat()])
            .current_dir(directory.path())
            .env_clear()
            .envs(
                psql.get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .env("PATH", env::join_paths(path).expect("a PATH"))
            .env("PGUSER", role)
            .env("DATABASE_URL", db.url_as(role)));
    }
}

impl Statement {
    /// The SQLSTATE that it should fail with.
    pub fn error(&self) -> Option<&str> {
        self.expected.first()?.strip_prefix("error ")
    }

    /// Asserts that `rows` are what the page says, if it says anything.
    pub fn check(&self, rows: &Rows) {
        if !self.expected.is_empty() {
            let rows: Vec<String> = rows.iter().map(|row| row.join(" | ")).collect();
            assert_eq!(rows.join(", "), self.expected.join(", "), "{}", self.sql);
        }
    }
}
