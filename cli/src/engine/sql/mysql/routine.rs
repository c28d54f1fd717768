//! One routine: its text, what a database has under its name, and the steps that install it.

use minijinja::{Value, context};

use super::{MySql, Step, replace};
use crate::engine::sql::templates::{self, Templates};

const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const MARK: &str = "serialno ";

#[derive(Clone)]
pub struct Routine {
    pub name: String,
    /// `FUNCTION` or `PROCEDURE`.
    pub kind: &'static str,
    /// What follows the name in its `CREATE`.
    text: String,
    hash: String,
}

/// A routine as the database reports it.
pub struct Installed {
    pub name: String,
    pub kind: String,
    pub comment: String,
    /// Only its definer and administrators may see this.
    pub body: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Missing,
    Current,
    /// From another release, or edited by hand.
    Differs,
    /// From a later release, whose callers may need it as it is.
    Newer,
    /// Not installed by serialno.
    Foreign,
}

impl Installed {
    pub fn is_foreign(&self) -> bool {
        !self.comment.starts_with(MARK)
    }

    pub fn is_newer(&self) -> bool {
        let stamp = self.comment.strip_prefix(MARK).unwrap_or_default();
        release(stamp.split(' ').next().unwrap_or_default()) > release(VERSION)
    }

    pub fn removal(&self) -> Step {
        Step {
            name: format!("removal of {} {}", self.kind.to_lowercase(), self.name),
            statements: vec![format!("DROP {} IF EXISTS {}", self.kind, self.name)],
            ..Step::default()
        }
    }
}

impl Routine {
    /// The routine `name`, from the template `file` and its own `variables`.
    pub fn new(name: &str, file: &str, variables: &Value, templates: &Templates) -> Self {
        let path = format!("mysql/routines/{file}.sql");
        let render =
            |traits: &str| templates.render(&path, context! { name, traits, ..variables.clone() });
        let template = render("");
        let is_function = template.starts_with("CREATE FUNCTION");
        let kind = if is_function { "FUNCTION" } else { "PROCEDURE" };
        let hash = templates::hash(&template);
        // With the binary log on, a function that admits to writing is refused, and the optimizer
        // would give many rows one number from a function that claims to be deterministic.
        let access = if is_function { "READS" } else { "MODIFIES" };
        let traits = format!(
            "NOT DETERMINISTIC {access} SQL DATA SQL SECURITY INVOKER COMMENT '{MARK}{VERSION} {hash}'"
        );
        let head = format!("CREATE {kind} {name}").len();
        let text = render(&traits)[head..].to_owned();
        Self {
            name: name.to_owned(),
            kind,
            text,
            hash,
        }
    }

    /// What follows `CREATE` in the statement that creates it as `name`.
    pub fn declaration(&self, name: &str) -> String {
        format!("{} {name}{}", self.kind, self.text)
    }

    pub fn creation(&self) -> Step {
        Step {
            name: self.to_string(),
            statements: vec![format!("CREATE {}", self.declaration(&self.name))],
            ..Step::default()
        }
    }

    /// Calls fail for an instant on MySQL, which has no `CREATE OR REPLACE`.
    pub fn replacement(&self, dialect: MySql) -> Step {
        let declaration = self.declaration(&self.name);
        let statements = match dialect.mariadb {
            // Callers that queued behind the first still run the old text. The second outwaits them.
            true => vec![
                format!("CREATE OR REPLACE {declaration}"),
                format!("ALTER {} {} LANGUAGE SQL", self.kind, self.name),
            ],
            false => vec![
                format!("DROP {} IF EXISTS {}", self.kind, self.name),
                format!("CREATE {declaration}"),
            ],
        };
        Step {
            name: format!("replacement of {self}"),
            statements,
            ..Step::default()
        }
    }

    /// As [`Routine::replacement`], but with a connection it fails no call where the server allows.
    pub fn replacement_in_use(self, dialect: MySql) -> Step {
        let step = self.replacement(dialect);
        let statements = step.statements.clone();
        Step {
            live: Some(Box::new(move |db| replace::replace(db, &self, &statements))),
            ..step
        }
    }

    pub fn state(&self, installed: &[Installed]) -> State {
        let is_this =
            |it: &&Installed| it.kind == self.kind && it.name.eq_ignore_ascii_case(&self.name);
        let Some(installed) = installed.iter().find(is_this) else {
            return State::Missing;
        };
        let Some(stamp) = installed.comment.strip_prefix(MARK) else {
            return State::Foreign;
        };
        let (_, hash) = stamp.split_once(' ').unwrap_or_default();
        let unedited = installed
            .body
            .as_ref()
            .is_none_or(|body| self.text.ends_with(body));
        if hash == self.hash && unedited {
            State::Current
        } else if installed.is_newer() {
            State::Newer
        } else {
            State::Differs
        }
    }
}

impl std::fmt::Display for Routine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind.to_lowercase(), self.name)
    }
}

fn release(version: &str) -> Vec<u32> {
    version
        .split(['.', '-'])
        .map_while(|part| part.parse().ok())
        .collect()
}
