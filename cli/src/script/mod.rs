//! SQL for somebody else to run: an administrator, or the application's own migration tool.

mod guard;

use serialno_core::sql::Language;

pub use guard::Definitions;

/// How long a statement may hold up the application. It cannot try again as the command does.
const LOCK_SECONDS: u32 = 5;

/// A routine or trigger keeps the mode and character set that it was created under.
pub const MYSQL_SESSION: &str = "SET NAMES utf8mb4 COLLATE utf8mb4_bin, \
    sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1";

pub const LATER_RELEASE: &str = "a later release has migrated this database. Its work is kept.";

pub struct Script {
    language: Language,
    body: String,
}

impl Script {
    pub fn new(language: Language) -> Self {
        let body = String::new();
        Self { language, body }
    }

    pub fn language(&self) -> Language {
        self.language
    }

    /// Starts a paragraph.
    pub fn remark(&mut self, text: &str) {
        self.body += &format!("\n-- {}\n", text.replace(char::is_control, " "));
    }

    pub fn run(&mut self, statements: impl IntoIterator<Item = impl AsRef<str>>) {
        for statement in statements {
            let statement = statement.as_ref();
            self.body += &match self.language {
                Language::Postgres => format!("EXECUTE {};\n", dollar_quoted("sql", statement)),
                Language::MySql => format!("{statement}$$\n"),
            };
        }
    }

    /// Ends the script with `message` where the condition holds. On MySQL it has up to 200 characters.
    pub fn stop_if(&mut self, condition: &str, message: &str) {
        let message = format!("serialno: {message}");
        self.body += &match self.language {
            Language::Postgres => format!(
                "IF {condition} THEN\n  RAISE invalid_parameter_value USING MESSAGE = {};\nEND IF;\n",
                self.language.text(&message)
            ),
            // Outside a routine there is no SIGNAL. A bad mode is an error that quotes it, up to a comma.
            Language::MySql => format!(
                "SET sql_mode = IF({condition},\n  {}, @@sql_mode)$$\n",
                self.language.text(&message.replace(',', ""))
            ),
        };
    }

    /// Has what `add` adds run only where the condition holds. Only PostgreSQL has that.
    pub fn only_if(&mut self, condition: &str, add: impl FnOnce(&mut Self)) {
        assert_eq!(self.language, Language::Postgres);
        self.body += &format!("IF {condition} THEN\n");
        add(self);
        self.body += "END IF;\n";
    }

    /// Notes whether the condition holds now, and gives SQL that says so later.
    pub fn remember(&mut self, condition: &str) -> &'static str {
        let (statement, name) = match self.language {
            Language::Postgres => (
                format!("PERFORM set_config('serialno.is_due', ({condition})::text, true);\n"),
                "current_setting('serialno.is_due')::boolean",
            ),
            Language::MySql => (
                format!("SET @serialno_is_due = {condition}$$\n"),
                "@serialno_is_due",
            ),
        };
        self.body += &statement;
        name
    }

    /// On PostgreSQL it is one statement. That is all or nothing in any client, and leaves alone the
    /// transaction and the settings of a migration tool around it.
    pub fn finish(self) -> String {
        let body = self.body;
        if self.language == Language::MySql {
            return format!(
                "{MYSQL_SESSION}, time_zone = '+00:00', sql_safe_updates = 0,\n  \
                 lock_wait_timeout = {LOCK_SECONDS}, innodb_lock_wait_timeout = {LOCK_SECONDS};\n\
                 DELIMITER $$\n{body}\nDELIMITER ;"
            );
        }
        let block = format!(
            "
DECLARE
  serialno_settings pg_catalog.text[] := ARRAY[pg_catalog.current_setting('search_path'),
    pg_catalog.current_setting('lock_timeout'), pg_catalog.current_setting('row_security')];
BEGIN
PERFORM pg_catalog.pg_advisory_xact_lock({DEPLOY_LOCK});
SET LOCAL lock_timeout = '{LOCK_SECONDS}s';
SET LOCAL row_security = off;
{body}
PERFORM pg_catalog.set_config('search_path', serialno_settings[1], true),
  pg_catalog.set_config('lock_timeout', serialno_settings[2], true),
  pg_catalog.set_config('row_security', serialno_settings[3], true);
END
"
        );
        format!("DO {};", dollar_quoted("serialno", &block))
    }
}

/// What one deploy on PostgreSQL holds at a time: "serialno" in ASCII.
pub const DEPLOY_LOCK: &str = "x'73657269616c6e6f'::bigint";

/// `text` between dollar quotes that nothing in it can close.
fn dollar_quoted(tag: &str, text: &str) -> String {
    let mut tag = format!("${tag}");
    while text.contains(&tag) {
        tag.push('_');
    }
    format!("{tag}${text}{tag}$")
}
