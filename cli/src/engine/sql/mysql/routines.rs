//! The routines that this binary installs, and how they compare with a database's.

use minijinja::{Value, context};

use super::{Blueprint, MySql, Plan, SQL, Step, replace};
use crate::connection::Connection;
use crate::engine::sql::templates::{self, Templates};
use crate::error::{Error, Result};

/// Each comes after those that it calls, and the procedures before the functions, which a server
/// may refuse.
const ROUTINES: [&str; 14] = [
    "serialno_fail",
    "serialno_in_zone",
    "serialno_day",
    "serialno_check_period",
    "serialno_queue",
    "serialno_upsert",
    "serialno_take",
    "serialno_document",
    "get_sequence_proc",
    "next_sequences",
    "next_sequence",
    "next_serial",
    "next_number",
    "serialno_today",
];

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MARK: &str = "serialno ";
pub const ORIGINAL: &str = "get_sequence_proc";
/// These two exist only while a routine is being replaced.
pub const TRIAL: &str = "serialno_trial";
pub const HOLDER: &str = "serialno_holder";

#[derive(Clone)]
pub struct Routine {
    pub name: &'static str,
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
    comment: String,
    /// Only its definer and administrators may see this.
    body: Option<String>,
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

pub fn reconcile(
    dialect: MySql,
    db: &mut Connection,
    wanted: &Blueprint,
    plan: &mut Plan,
) -> Result<()> {
    let (installed, options) = (installed(db)?, wanted.routines);
    for litter in installed
        .iter()
        .filter(|it| [TRIAL, HOLDER].contains(&it.name.as_str()))
    {
        plan.steps.push(Step {
            name: format!("removal of {}, which an interrupted run left", litter.name),
            statements: vec![format!("DROP {} IF EXISTS {}", litter.kind, litter.name)],
            ..Step::default()
        });
    }
    let (templates, has_newer_tables) = (dialect.templates(), plan.newer);
    for routine in ROUTINES.map(|name| Routine::new(name, &templates)) {
        match routine.state(&installed) {
            State::Missing if options.procedures_only && routine.kind == "FUNCTION" => {}
            State::Missing => plan.steps.push(routine.creation()),
            State::Differs if !has_newer_tables => plan.steps.push(routine.replacement(dialect)),
            State::Current => plan.applied.push(routine.to_string()),
            State::Differs | State::Newer => {
                plan.newer = true;
                plan.applied.push(routine.to_string());
            }
            State::Foreign if routine.name == ORIGINAL => {
                plan.notes
                    .push(adoption_note(db, options.replace_procedure)?);
                if options.replace_procedure {
                    plan.steps.push(routine.replacement(dialect));
                }
            }
            State::Foreign => {
                return Err(Error::new(
                    format!("this database has a {routine} that serialno did not install"),
                    "Rename or drop it, or install into another database.",
                ));
            }
        }
    }
    Ok(())
}

fn adoption_note(db: &mut Connection, replacing: bool) -> Result<String> {
    let database = SQL.name(&db.value::<String>("SELECT DATABASE()")?);
    let opening = match replacing {
        true => "the new get_sequence_proc joins an open transaction instead of committing it.",
        false => {
            "your own get_sequence_proc is left in place, since programs may rest on its COMMIT.\n\
             --replace-procedure installs one that joins an open transaction instead."
        }
    };
    Ok(format!(
        "{opening}
serialno's routines run with their caller's rights, and grants on a replaced procedure are lost.
Each account that calls them needs these, and then a new connection:
  GRANT EXECUTE ON {database}.* TO account;
  GRANT SELECT, INSERT, UPDATE ON {database}.`sequence` TO account;
  GRANT SELECT ON {database}.serialno_series TO account;
  GRANT SELECT ON {database}.serialno_integers TO account;
A MyBatis <select> that takes a number needs flushCache=\"true\" useCache=\"false\" affectData=\"true\",
or it can return the same number twice."
    ))
}

/// Refuses a series over existing counters while the original procedure still serves them.
pub fn refuse_beside_original(db: &mut Connection, series: &str) -> Result<()> {
    let is_original = |it: &Installed| it.name.eq_ignore_ascii_case(ORIGINAL) && it.is_foreign();
    if !installed(db)?.iter().any(is_original) {
        return Ok(());
    }
    Err(Error::new(
        format!(
            "cannot define series \"{series}\": it has counters, which your own {ORIGINAL} \
             would still wrap past 999999"
        ),
        "Run `serialno migrate --replace-procedure` first, or give the series another name.",
    ))
}

fn installed(db: &mut Connection) -> Result<Vec<Installed>> {
    let names = ROUTINES.map(|name| format!("'{name}'")).join(", ");
    let rows = db.rows(format!(
        "SELECT routine_name, routine_type, routine_comment, routine_definition
         FROM information_schema.routines
         WHERE routine_schema = DATABASE() AND routine_name IN ({names}, '{TRIAL}', '{HOLDER}')"
    ))?;
    let installed = |(name, kind, comment, body)| Installed {
        name,
        kind,
        comment,
        body,
    };
    Ok(rows.into_iter().map(installed).collect())
}

impl MySql {
    /// The templates, with the variables that `migrations/README.md` lists.
    pub fn templates(self) -> Templates {
        let isolation = match self.mariadb {
            true => "tx_isolation",
            false => "transaction_isolation",
        };
        let newest = match self.has_snapshot_isolation {
            true => "SET STATEMENT innodb_snapshot_isolation = OFF FOR",
            false => "",
        };
        Templates::new([
            (
                "text",
                Value::from("VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"),
            ),
            ("isolation", isolation.into()),
            ("newest", newest.into()),
            ("mariadb", self.mariadb.into()),
            ("mysql5", self.mysql5.into()),
        ])
    }
}

impl Installed {
    pub fn is_foreign(&self) -> bool {
        !self.comment.starts_with(MARK)
    }
}

impl Routine {
    fn new(name: &'static str, templates: &Templates) -> Self {
        let path = format!("mysql/routines/{name}.sql");
        let render = |traits: &str| templates.render(&path, context! { traits });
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
            name,
            kind,
            text,
            hash,
        }
    }

    /// What follows `CREATE` in the statement that creates it as `name`.
    pub fn declaration(&self, name: &str) -> String {
        format!("{} {name}{}", self.kind, self.text)
    }

    fn creation(&self) -> Step {
        Step {
            name: self.to_string(),
            statements: vec![format!("CREATE {}", self.declaration(self.name))],
            ..Step::default()
        }
    }

    fn replacement(self, dialect: MySql) -> Step {
        let declaration = self.declaration(self.name);
        let statements = match dialect.mariadb {
            true => vec![format!("CREATE OR REPLACE {declaration}")],
            false => vec![
                format!("DROP {} IF EXISTS {}", self.kind, self.name),
                format!("CREATE {declaration}"),
            ],
        };
        Step {
            name: format!("replacement of {self}"),
            statements: statements.clone(),
            live: Some(Box::new(move |db| replace::replace(db, &self, &statements))),
            ..Step::default()
        }
    }

    pub fn state(&self, installed: &[Installed]) -> State {
        let is_this =
            |it: &&Installed| it.kind == self.kind && it.name.eq_ignore_ascii_case(self.name);
        let Some(installed) = installed.iter().find(is_this) else {
            return State::Missing;
        };
        let Some(stamp) = installed.comment.strip_prefix(MARK) else {
            return State::Foreign;
        };
        let (version, hash) = stamp.split_once(' ').unwrap_or_default();
        let unedited = installed
            .body
            .as_ref()
            .is_none_or(|body| self.text.ends_with(body));
        if hash == self.hash && unedited {
            State::Current
        } else if release(version) > release(VERSION) {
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
