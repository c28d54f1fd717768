//! A database of any edition, set up as a user would: through serialno.toml and the command.

mod declare;
mod dump;
mod invoice;
mod scripts;
mod session;
mod statements;
mod ways;

pub use dump::Part;
pub use invoice::{AT_COMMIT, INSERT, INVOICES, POSTED, invoices_with, serial};
pub use session::Session;
pub use ways::Way;

use crate::command::{Serialno, json};
use crate::mysql::{self, Distribution};
use crate::pg;
use serde_json::Value;
use std::ops::Deref;

/// An edition, on a kind of server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edition {
    Extension,
    /// The SQL edition, on a PostgreSQL that lacks the extension's files.
    Hosted,
    MariaDb,
    MySql,
}

/// A database, the command aimed at it, and a connection, whose methods it has too.
///
/// On PostgreSQL both act as a role that only owns the database, and on MySQL as root.
pub struct Site {
    pub edition: Edition,
    pub url: String,
    pub serialno: Serialno,
    session: Session,
    store: Store,
}

enum Store {
    Postgres { db: pg::Database, owner: String },
    MySql(mysql::Database),
}

impl Store {
    fn connect(&self) -> Session {
        match self {
            Self::Postgres { db, owner } => db.connect_as(owner).into(),
            Self::MySql(db) => db.connect().into(),
        }
    }
}

impl Site {
    /// A new database with serialno installed.
    #[track_caller]
    pub fn new(edition: Edition) -> Self {
        let site = Self::empty(edition);
        site.serialno.ok(&["migrate"]);
        site
    }

    /// A new database with nothing in it, on the server that this test binary shares.
    pub fn empty(edition: Edition) -> Self {
        let mysql = |mariadb| {
            let found = Distribution::all()
                .iter()
                .find(|it| it.is_mariadb() == mariadb);
            Self::on_mysql(
                &found
                    .expect("such a server")
                    .shared_server()
                    .empty_database(),
            )
        };
        match edition {
            Edition::Extension => Self::on_postgres(edition, pg::Server::shared()),
            Edition::Hosted => Self::on_postgres(edition, pg::Server::hosted()),
            Edition::MariaDb => mysql(true),
            Edition::MySql => mysql(false),
        }
    }

    /// A new database with nothing in it, on a given server.
    pub fn on_postgres(edition: Edition, server: &pg::Server) -> Self {
        let db = server.empty_database("");
        let owner = db.owner();
        Self::owned_by(edition, db, owner)
    }

    pub fn owned_by(edition: Edition, db: pg::Database, owner: String) -> Self {
        Self::of(edition, db.url_as(&owner), Store::Postgres { db, owner })
    }

    pub fn on_mysql(db: &mysql::Database) -> Self {
        let edition = if db.is_mariadb() {
            Edition::MariaDb
        } else {
            Edition::MySql
        };
        Self::of(edition, db.url(), Store::MySql(db.clone()))
    }

    fn of(edition: Edition, url: String, store: Store) -> Self {
        Self {
            edition,
            serialno: Serialno::at(&url),
            url,
            session: store.connect(),
            store,
        }
    }

    /// Another new database of this edition.
    #[track_caller]
    pub fn another(&self) -> Self {
        Self::new(self.edition)
    }

    pub fn connect(&self) -> Session {
        self.store.connect()
    }

    /// A new account that has these privileges on `table` and no others, and a connection of its.
    pub fn connect_with(&self, privileges: &str, table: &str) -> Session {
        let grant = |account| self.run(&format!("GRANT {privileges} ON {table} TO {account}"));
        match &self.store {
            Store::Postgres { db, .. } => {
                let role = db.role("app");
                grant(&role);
                db.connect_as(&role).into()
            }
            Store::MySql(db) => {
                let user = db.user("app", "USAGE");
                grant(&user);
                db.connect_as(&user).into()
            }
        }
    }

    /// The database, for a superuser's connection or PostgreSQL's programs, and its owner.
    #[track_caller]
    pub fn postgres_database(&self) -> (&pg::Database, &str) {
        match &self.store {
            Store::Postgres { db, owner } => (db, owner),
            Store::MySql(_) => panic!("not a site on PostgreSQL"),
        }
    }

    #[track_caller]
    pub fn mysql_database(&self) -> &mysql::Database {
        match &self.store {
            Store::MySql(db) => db,
            Store::Postgres { .. } => panic!("not a site on MySQL"),
        }
    }

    /// The table of counters.
    pub fn sequence(&self) -> &'static str {
        self.pick("serialno.sequence", "`sequence`")
    }

    /// Applies a file that must be accepted, and returns what was printed.
    #[track_caller]
    pub fn apply(&self, file: &str) -> String {
        self.serialno.apply(file)
    }

    /// Applies a file that must be refused, with `naming` in the message.
    #[track_caller]
    pub fn refuses(&self, file: &str, naming: &str) -> String {
        self.serialno.apply_with(file, &[]).refused(naming)
    }

    /// Each row of `audit` as `KEY PROBLEM FIRST LAST COUNT`. Asserts the exit status that goes with them.
    #[track_caller]
    pub fn audit(&self, series: &str) -> Vec<String> {
        let ran = self.serialno.run(&["audit", series, "--json"]);
        assert!(ran.stderr.is_empty(), "{ran:#?}");
        let is_finding = fields(&ran.stdout, &["problem"])
            .iter()
            .any(|it| it != "void");
        fields(
            &ran.exits(is_finding.into()),
            &["key", "problem", "first", "last", "count"],
        )
    }

    /// Each finding of `check` as `SUBJECT STATUS`. Asserts the exit status that goes with them.
    #[track_caller]
    pub fn check(&self) -> Vec<String> {
        let ran = self.serialno.run(&["check", "--quiet", "--json"]);
        assert!(ran.stderr.is_empty(), "{ran:#?}");
        let findings = fields(&ran.stdout, &["subject", "status"]);
        ran.exits((!findings.is_empty()).into());
        findings
    }

    /// Each counter of `list` as `KEY LAST`.
    #[track_caller]
    pub fn counters(&self) -> Vec<String> {
        fields(&self.serialno.ok(&["list", "--json"]), &["key", "last"])
    }
}

/// Some fields of each object in a JSON array, joined by spaces.
#[track_caller]
pub fn fields(report: &str, names: &[&str]) -> Vec<String> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    };
    let line = |row: &Value| {
        names
            .iter()
            .map(|name| text(&row[name]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    json(report)
        .as_array()
        .expect("an array")
        .iter()
        .map(line)
        .collect()
}

impl Deref for Site {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}
