//! A database with one role that deploys and another that runs the application.

use crate::example;
use serialno_tests::command::Serialno;
use serialno_tests::{mysql, pg};
use std::fs;

const INVOICE: &str = "invoice INV-2027-000001\n";
const UPSERT: &str = "upsert INV-2027-000001\n";
const INVOICES: &str = "\
invoices INV-2027-000002 INV-2027-000003 INV-2027-000001
quote Q7-2027-0001
";

const ORDERS: &str = "\
order ORD-000001
orders ORD-000002 ORD-000003
receipt R-0001
";

pub struct Site<'a> {
    db: Database<'a>,
    deployer: String,
    app: String,
}

enum Database<'a> {
    Postgres(pg::Database),
    MySql(&'a mysql::Database),
}

/// Makes a test of a function of a `Site` for both editions on PostgreSQL, and unless told
/// `postgres`, for MySQL.
macro_rules! on_each {
    (postgres $test:ident $(, $mysql:ident)?) => {
        mod $test {
            use serialno_tests::pg::Server;

            #[test]
            fn extension() {
                $crate::site::on_postgres(Server::shared(), super::$test);
            }

            #[test]
            fn hosted() {
                $crate::site::on_postgres(Server::hosted(), super::$test);
            }

            $(#[test]
            fn $mysql() {
                $crate::site::on_mysql(super::$test);
            })?
        }
    };
    ($test:ident) => {
        on_each!(postgres $test, mysql);
    };
}
pub(crate) use on_each;

/// Runs `test` in an empty PostgreSQL database.
pub fn on_postgres(server: &pg::Server, test: impl Fn(&Site)) {
    let db = server.empty_database("");
    let (deployer, app) = (db.owner(), db.role("app"));
    db.connect().run(&format!("ALTER ROLE {deployer} CREATEDB"));
    let db = Database::Postgres(db);
    test(&Site { db, deployer, app });
}

/// Runs `test` in an empty database on each MySQL and MariaDB.
pub fn on_mysql(test: impl Fn(&Site)) {
    mysql::on_each_empty(|db| {
        let deployer = db.user("deployer", "ALL");
        let app = db.user("app", "SELECT, INSERT, UPDATE, EXECUTE");
        db.connect().run(&format!(
            "SET GLOBAL log_bin_trust_function_creators = 1; GRANT ALL ON `test\\_{}%`.* TO {deployer}",
            db.name()
        ));
        let db = Database::MySql(db);
        test(&Site { db, deployer, app });
    });
}

impl Site<'_> {
    pub fn deployer_url(&self) -> String {
        self.url_as(&self.deployer)
    }

    /// Gives the application's role its rights on what has been deployed, and returns its URL.
    pub fn app_url(&self) -> String {
        let app = &self.app;
        if let Database::Postgres(db) = &self.db {
            db.connect_as(&self.deployer).run(&format!(
                "SELECT serialno.grant_usage('{app}');
                 GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO {app};
                 GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {app}"
            ));
        }
        self.url_as(app)
    }

    /// The deployer's URL of a database that a test run may create.
    pub fn test_url(&self) -> String {
        let url = self.deployer_url();
        let (server, name) = url.rsplit_once('/').expect("a database");
        format!("{server}/test_{name}")
    }

    fn url_as(&self, role: &str) -> String {
        match &self.db {
            Database::Postgres(db) => db.url_as(role),
            Database::MySql(db) => db.url_as(role),
        }
    }

    /// What files and folders of this engine are called in examples/.
    pub fn engine(&self) -> &'static str {
        match self.db {
            Database::Postgres(_) => "postgres",
            Database::MySql(_) => "mysql",
        }
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self.db, Database::Postgres(_))
    }

    pub fn postgres(&self) -> &pg::Database {
        match &self.db {
            Database::Postgres(db) => db,
            Database::MySql(_) => panic!("this is not PostgreSQL"),
        }
    }

    /// What `--edition` calls the one that this server is for.
    pub fn edition(&self) -> &'static str {
        let offered = "SELECT name FROM pg_available_extensions WHERE name = 'serialno'";
        match self.is_postgres() && !self.texts(offered).is_empty() {
            true => "extension",
            false => "sql",
        }
    }

    pub fn is_mariadb(&self) -> bool {
        matches!(self.db, Database::MySql(db) if db.is_mariadb())
    }

    /// The first column of a superuser's query.
    pub fn texts(&self, sql: &str) -> Vec<String> {
        match &self.db {
            Database::Postgres(db) => db.connect().texts(sql),
            Database::MySql(db) => db.connect().texts(sql),
        }
    }

    pub fn serialno(&self) -> Serialno {
        Serialno::at(self.deployer_url())
    }

    pub fn apply(&self, file: &str) {
        self.serialno()
            .apply(&fs::read_to_string(example(file)).expect(file));
    }

    /// Installs serialno, lets `create_tables` run, and applies every file that suits the engine.
    pub fn deploy(&self, create_tables: impl FnOnce()) {
        self.serialno().ok(&["migrate"]);
        create_tables();
        self.apply_all();
    }

    pub fn apply_all(&self) {
        self.apply("serialno.toml");
        if self.is_postgres() {
            self.apply("postgres.toml");
        }
    }

    /// Deploys with the tables of examples/schema.
    pub fn deploy_plain_sql(&self) {
        let file = example(&format!("schema/{}.sql", self.engine()));
        let sql = fs::read_to_string(file).expect("read the schema");
        self.deploy(|| match &self.db {
            Database::Postgres(db) => db.connect_as(&self.deployer).run(&sql),
            Database::MySql(db) => db.connect_as(&self.deployer).run(&sql),
        });
    }

    /// [`Self::assert_numbered`] for an ORM's example, which also upserts its first invoice to the next day.
    #[track_caller]
    pub fn assert_numbered_around_an_upsert(&self, printed: &str) {
        let rest = printed.strip_prefix(&format!("{INVOICE}{UPSERT}"));
        self.assert_numbered(&format!("{INVOICE}{}", rest.expect(printed)));
        let moved = "SELECT number FROM invoice WHERE issued_on >= '2027-03-02'";
        assert_eq!(self.texts(moved), ["INV-2027-000001"]);
    }

    /// Asserts that an example printed its numbers, committed them, and took no others.
    #[track_caller]
    pub fn assert_numbered(&self, printed: &str) {
        let orders = if self.is_postgres() { ORDERS } else { "" };
        assert_eq!(printed, format!("{INVOICE}{INVOICES}{orders}"));

        let stored = |table| {
            self.texts(&format!("SELECT number FROM {table} ORDER BY id"))
                .join(" ")
        };
        assert_eq!(
            stored("invoice"),
            "INV-2027-000001 INV-2027-000002 INV-2027-000003 INV-2027-000001"
        );
        self.serialno().ok(&["audit", "invoice"]);
        let next = |key| self.texts(&format!("SELECT next_sequence('{key}')"));
        assert_eq!(next("quote:7:2027"), ["2"]);
        if self.is_postgres() {
            assert_eq!(stored("orders"), "ORD-000001 ORD-000002 ORD-000003");
            assert_eq!(stored("receipt"), "R-0001");
            assert_eq!([next("order"), next("receipt:7")], [["4"], ["2"]]);
        }
    }
}
