//! `ALTER EXTENSION serialno UPDATE` gives what a fresh install gives. See sql/upgrade/README.md.

use serialno_tests::command::Serialno;
use serialno_tests::pg::{self, Database, Load, Server, Shop};
use serialno_tests::repository;
use std::fs;
use std::path::{Path, PathBuf};

/// How a made-up release differs from today's, and the statement that brings each difference up to date.
const DIFFERENCES: [(&str, &str); 5] = [
    (
        "ALTER FUNCTION serialno.restart RENAME TO start_over;",
        "ALTER FUNCTION serialno.start_over RENAME TO restart;",
    ),
    (
        "ALTER FUNCTION serialno.peek CALLED ON NULL INPUT;",
        "ALTER FUNCTION serialno.peek STRICT;",
    ),
    (
        "ALTER TABLE serialno.sequence ALTER step DROP DEFAULT;",
        "ALTER TABLE serialno.sequence ALTER step SET DEFAULT 1;",
    ),
    (
        "GRANT EXECUTE ON FUNCTION serialno.forget TO PUBLIC;",
        "REVOKE EXECUTE ON FUNCTION serialno.forget FROM PUBLIC;",
    ),
    (
        "COMMENT ON COLUMN serialno.series.mode IS 'Old.';",
        "COMMENT ON COLUMN serialno.series.mode IS NULL;",
    ),
];

/// The extension's scripts, as the shared server has them.
struct Scripts {
    directory: PathBuf,
    version: String,
}

impl Scripts {
    fn installed() -> Self {
        let a = Server::shared().connect();
        Self {
            directory: a
                .text("SELECT setting || '/extension' FROM pg_config WHERE name = 'SHAREDIR'")
                .into(),
            version: a.text(
                "SELECT default_version FROM pg_available_extensions WHERE name = 'serialno'",
            ),
        }
    }

    fn current(&self) -> String {
        read(
            &self
                .directory
                .join(format!("serialno--{}.sql", self.version)),
        )
    }

    fn add(&self, versions: &str, script: &str) {
        let file = self.directory.join(format!("serialno--{versions}.sql"));
        fs::write(file, script).expect("write a script");
    }

    /// Adds a made-up release, with an upgrade script that leaves out the statement at `forgotten`.
    fn make_up(&self, version: &str, forgotten: Option<usize>) {
        let (older, mut upgrade): (Vec<_>, Vec<_>) = DIFFERENCES.into_iter().unzip();
        forgotten.map(|index| upgrade.remove(index));
        self.add(version, &(self.current() + &older.join("\n")));
        self.add(&format!("{version}--{}", self.version), &upgrade.join("\n"));
    }
}

fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_else(|e| panic!("{}: {e}", file.display()))
}

/// The first version in the name of each script in a folder of sql/.
fn versions_in(folder: &str) -> Vec<String> {
    let version = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        Some(name.strip_suffix(".sql")?.split("--").nth(1)?.to_owned())
    };
    let entries = fs::read_dir(repository().join("sql").join(folder));
    entries
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(version)
        .collect()
}

/// Every object of the extension with its rights and comment. pg_dump shows them once they have left it.
fn definitions(db: &Database) -> Vec<String> {
    let a = db.connect();
    let mut lines = a.texts(
        "SELECT extversion, extconfig::regclass[], extcondition FROM pg_extension WHERE extname = 'serialno'",
    );
    let members = a.texts(
        "SELECT o.type || ' ' || o.identity FROM pg_depend d, pg_identify_object(classid, objid, 0) o
         WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'serialno')
           AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (d.classid, d.objid, 'i'))
         ORDER BY 1",
    );
    for member in &members {
        a.run(&format!("ALTER EXTENSION serialno DROP {member}"));
    }
    lines.extend(members);
    // Lines for psql hold a random key.
    let dump = db.dump("postgres", &["--schema-only"]);
    lines.extend(
        dump.lines()
            .filter(|line| !line.starts_with('\\'))
            .map(String::from),
    );
    lines
}

/// The first line in which an update from `version` differs from a fresh install.
fn difference_after_update(version: &str) -> Option<(String, String)> {
    let (fresh, updated) = (pg::database(), Server::shared().empty_database(""));
    let (user, admin) = (fresh.role("user"), fresh.role("admin"));
    let grant = format!("SELECT serialno.grant_usage('{user}'), serialno.grant_admin('{admin}')");
    fresh.connect().run(&grant);
    updated.connect().run(&format!(
        "CREATE EXTENSION serialno VERSION '{version}'; {grant}"
    ));
    updated.connect().run("ALTER EXTENSION serialno UPDATE");
    let [fresh, updated] =
        [fresh, updated].map(|db| definitions(&db).into_iter().chain(["the end".into()]));
    fresh.zip(updated).find(|(fresh, updated)| fresh != updated)
}

fn assert_updates_from(version: &str) {
    assert_eq!(difference_after_update(version), None, "from {version}");

    let shop = Shop::open_with(Server::shared(), &format!("VERSION '{version}'"));
    let command = Serialno::at(shop.db.url_as(&shop.owner));
    command.run(&["status", "--exit-code"]).exits(1);
    let loads = ["plain", "waybill:busy", "ticket:busy"].map(|key| {
        let call = format!("SELECT next_sequence('{key}')");
        Load::of(&shop.db, [call.as_str(); 4], &[])
    });
    command.ok(&["migrate"]);
    loads.iter().for_each(Load::goes_on);
    for load in loads {
        load.finish();
    }
    command.ok(&["status", "--exit-code"]);
    shop.assert_goes_on(&shop.db);
}

#[test]
fn every_release_and_a_made_up_one_update_under_load_to_what_a_fresh_install_has() {
    let scripts = Scripts::installed();
    scripts.make_up("made.up", None);
    assert_updates_from("made.up");

    let mut versions = [versions_in("released"), versions_in("upgrade")].concat();
    versions.sort();
    versions.dedup();
    for version in versions {
        let released = read(&repository().join(format!("sql/released/serialno--{version}.sql")));
        if version == scripts.version {
            assert!(
                released == scripts.current(),
                "sql/install has changed since {version} was released"
            );
        } else {
            scripts.add(&version, &released);
            assert_updates_from(&version);
        }
    }
}

#[test]
fn an_upgrade_script_that_forgets_something_is_caught() {
    let scripts = Scripts::installed();
    for (index, (_, statement)) in DIFFERENCES.iter().enumerate() {
        let version = format!("forgetful.{index}");
        scripts.make_up(&version, Some(index));
        assert!(difference_after_update(&version).is_some(), "{statement}");
    }
}
