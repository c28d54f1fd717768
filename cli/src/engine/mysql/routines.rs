//! The routines that this binary installs, and how they compare with a database's.

use super::{Dialect, MySql, sql};
use crate::error::Result;

macro_rules! embed {
    ($folder:literal: $($name:literal),+ $(,)?) => {
        [$(($name, include_str!(concat!("../../../../migrations/", $folder, "/", $name, ".sql")))),+]
    };
}

/// Each comes after those that it calls, and the procedures before the functions, which a server
/// may refuse.
const ROUTINES: [(&str, &str); 14] = embed!("routines":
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
);

const FRAGMENTS: [(&str, &str); 7] =
    embed!("fragments": "commit", "fiscal_year", "its_series", "joined", "nth", "quarter", "step");

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MARK: &str = "serialno ";
pub const ORIGINAL: &str = "get_sequence_proc";
/// These two exist only while a routine is being replaced.
pub const TRIAL: &str = "serialno_trial";
pub const HOLDER: &str = "serialno_holder";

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

pub fn all(dialect: Dialect) -> impl Iterator<Item = Routine> {
    ROUTINES
        .into_iter()
        .map(move |(name, template)| Routine::new(name, template, dialect))
}

pub async fn installed(db: &mut MySql) -> Result<Vec<Installed>> {
    let names = ROUTINES.map(|(name, _)| format!("'{name}'")).join(", ");
    let query = format!(
        "SELECT CAST(routine_name AS CHAR), CAST(routine_type AS CHAR),
           CAST(routine_comment AS CHAR), CAST(routine_definition AS CHAR)
         FROM information_schema.routines
         WHERE routine_schema = DATABASE() AND routine_name IN ({names}, '{TRIAL}', '{HOLDER}')"
    );
    let rows = db.rows(query).await?.into_iter();
    Ok(rows
        .map(|(name, kind, comment, body)| Installed {
            name,
            kind,
            comment,
            body,
        })
        .collect())
}

impl Installed {
    pub fn is_foreign(&self) -> bool {
        !self.comment.starts_with(MARK)
    }
}

impl Routine {
    fn new(name: &'static str, template: &str, dialect: Dialect) -> Self {
        let template = expand(template, dialect);
        let is_function = template.starts_with("CREATE FUNCTION");
        let kind = if is_function { "FUNCTION" } else { "PROCEDURE" };
        let hash = sql::hash(&template);
        // With the binary log on, a function that admits to writing is refused, and the optimizer
        // would give many rows one number from a function that claims to be deterministic.
        let access = if is_function { "READS" } else { "MODIFIES" };
        let traits = format!(
            "NOT DETERMINISTIC {access} SQL DATA SQL SECURITY INVOKER COMMENT '{MARK}{VERSION} {hash}'"
        );
        let head = format!("CREATE {kind} {name}").len();
        let text = template[head..].replace("${traits}", &traits);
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

/// Fills in every placeholder but `${traits}`, which holds the hash of the result.
fn expand(template: &str, dialect: Dialect) -> String {
    let mut kept = true;
    let for_this_server = |line: &&str| {
        kept = match *line {
            "#if mariadb" => dialect.mariadb,
            "#if mysql5" => dialect.mysql5,
            "#else" => !kept,
            "#end" => true,
            _ => return kept,
        };
        false
    };
    let template = sql::without_comments(template);
    let lines: Vec<&str> = template.lines().filter(for_this_server).collect();
    let template = lines.join("\n");

    let mut pieces = template.split("${");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (placeholder, after) = piece.split_once('}').expect("a closed placeholder");
        text += &fill(placeholder, dialect);
        text += after;
    }
    text
}

fn fill(placeholder: &str, dialect: Dialect) -> String {
    let text = match placeholder {
        "traits" => "${traits}",
        "text" => "VARCHAR(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
        "isolation" if dialect.mariadb => "tx_isolation",
        "isolation" => "transaction_isolation",
        "newest" if dialect.has_snapshot_isolation => {
            "SET STATEMENT innodb_snapshot_isolation = OFF FOR"
        }
        "newest" => "",
        call => {
            let (name, arguments) = call
                .trim_end_matches(')')
                .split_once('(')
                .expect("a fragment");
            let fragment = FRAGMENTS.iter().find(|fragment| fragment.0 == name);
            let text = expand(fragment.expect("a known fragment").1, dialect);
            let arguments = ["$1", "$2"].into_iter().zip(arguments.split(", "));
            return arguments.fold(text, |text, (parameter, value)| {
                text.replace(parameter, value)
            });
        }
    };
    text.to_owned()
}
