//! A database that uses all that 0.1.0 has, and what must hold of it after an upgrade.

use serialno_tests::assert_one_to;
use serialno_tests::command::Serialno;
use serialno_tests::pg::Server;
use serialno_tests::redis::{Redis, use_redis};
use serialno_tests::session::Load;
use serialno_tests::site::{Edition, INSERT, INVOICES, POSTED, Session, Site, serial};

pub const OWNER: &str = "books_owner";

/// `lone` has a unique index that `attach` has refused since.
const TABLES: &str = "
    CREATE TABLE po (id int, no varchar(20));
    CREATE TABLE old_waybill (no varchar(20));
    CREATE TABLE lone (tenant int, no int UNIQUE);
    CREATE TABLE receipt (id int, no varchar(20) UNIQUE);
    CREATE TABLE taken (name varchar(20), n bigint, UNIQUE (name, n));
    INSERT INTO old_waybill VALUES ('home-40');
    INSERT INTO invoice (tenant, number) VALUES (1, NULL), (3, 'INV-2027-0001')";

const SERIES: &str = "
    [series.po]
    format = 'PUR/{n}'
    attach = [{ table = 'po', column = 'no' }]
    [series.lone]
    attach = [{ table = 'lone', column = 'no', scope_column = 'tenant' }]
    [series.shard]
    start = 2
    step = 10
    [series.ring]
    max = 3
    cycle = true
    [series.waybill]
    format = '{scope}-{n}'
    source = [{ table = 'old_waybill', column = 'no' }]
";

const POSTGRES_SERIES: &str = "
    mode = 'concurrent'
    [series.receipt]
    format = 'R-{n}'
    attach = [{ table = 'receipt', column = 'no', at_commit = true }]
    [series.ticket]
    mode = 'redis'
";

/// Each takes a number, which a unique index then guards.
const TAKE: &str = "
    INSERT INTO taken VALUES ('order', next_sequence('order')), ('shard', next_sequence('shard')),
        ('waybill', next_sequence('waybill:home')), ('ticket', next_sequence('ticket')), ('claim', next_serial('FRS', 202701))";

pub struct Books {
    pub site: Site,
    /// PostgreSQL's.
    pub redis: Option<Redis>,
}

impl Books {
    /// An empty database. The roles have fixed names, since dumps hold them.
    pub fn on_postgres(server: &Server) -> Self {
        server.connect().run(&format!(
            "SELECT pg_advisory_xact_lock(1);
             DO $$BEGIN CREATE ROLE {OWNER} LOGIN; CREATE ROLE books_app LOGIN; CREATE ROLE books_admin LOGIN;
             EXCEPTION WHEN duplicate_object THEN END$$"
        ));
        let db = server.empty_database(&format!("OWNER {OWNER}"));
        Self {
            site: Site::owned_by(Edition::Extension, db, OWNER.into()),
            redis: Some(Redis::start()),
        }
    }

    /// An empty database, and an application's account, which [`Self::connect_services`] gives its rights.
    pub fn on_mysql(edition: Edition) -> Self {
        let site = Site::empty(edition);
        site.mysql_database().user("app", "EXECUTE");
        Self { site, redis: None }
    }

    /// The same books on a new connection to PostgreSQL, which loads the library that is installed now.
    pub fn reconnected(self) -> Self {
        let db = self.site.postgres_database().0.clone();
        let site = Site::owned_by(Edition::Extension, db, OWNER.into());
        Self { site, ..self }
    }

    pub fn file(&self) -> String {
        format!(
            "{INVOICES}{POSTED}{SERIES}{}",
            self.site.pick(POSTGRES_SERIES, "")
        )
    }

    /// Does what no dump does: names Redis on PostgreSQL, and grants what 0.1.0's manual lists on MySQL.
    pub fn connect_services(&self) {
        let site = &self.site;
        if let Some(redis) = &self.redis {
            let superuser = site.postgres_database().0.connect();
            return superuser.run(&use_redis(redis.url(), ", prefix => 'books:'"));
        }
        let app = format!("{}_app", site.mysql_database().name());
        site.run(&format!(
            "GRANT SELECT, INSERT, UPDATE ON `sequence` TO {app}; GRANT SELECT ON serialno_series TO {app};
             GRANT SELECT ON serialno_integers TO {app}"
        ));
        for table in ["invoice", "receipt", "taken"] {
            site.run(&format!("GRANT SELECT, INSERT ON {table} TO {app}"));
        }
    }

    fn app(&self) -> Session {
        if self.site.is_postgres() {
            return self
                .site
                .postgres_database()
                .0
                .connect_as("books_app")
                .into();
        }
        let db = self.site.mysql_database();
        db.connect_as(&format!("{}_app", db.name())).into()
    }

    /// Sets the database up with the command of 0.1.0, and uses it.
    pub fn keep(&self, released: &Serialno) {
        let site = &self.site;
        released.ok(&["migrate"]);
        site.create_invoices();
        site.run(TABLES);
        self.connect_services();
        released.apply(&self.file().replace("PUR/", "PO-"));
        site.run("INSERT INTO po (id) VALUES (1)");
        released.apply(&self.file());
        if site.is_postgres() {
            site.run(
                "SELECT serialno.grant_usage('books_app'), serialno.grant_admin('books_admin');
                      GRANT SELECT, INSERT ON invoice, receipt, taken TO books_app",
            );
            // Going back gives the counter an offset in Redis.
            site.run("SELECT next_sequences('ticket', 5)");
            site.run("SELECT serialno.forget('ticket')");
            site.run("INSERT INTO receipt (id) VALUES (1), (2)");
        }
        site.run("INSERT INTO invoice (tenant, status) VALUES (1, 'posted'), (1, 'draft'), (2, 'posted')");
        // 0.1.0 leaves the counter behind this one.
        site.run("INSERT INTO invoice (tenant, number) VALUES (2, 'INV-2027-0002')");
        site.run("INSERT INTO po (id) VALUES (2); INSERT INTO lone (tenant) VALUES (1)");
        for _ in 0..4 {
            self.app().run(TAKE);
            site.next("ring");
        }
    }

    /// Asserts that the rows are those that were stored.
    #[track_caller]
    pub fn assert_whole(&self) {
        assert_eq!(self.site.serials(), [0, 1, 1, 0, 1, 2]);
        assert_eq!(
            self.site.texts("SELECT no FROM po ORDER BY id"),
            ["PO-1", "PUR/2"]
        );
        assert_eq!(self.site.int("SELECT count(*) FROM taken"), 20);
    }

    /// The application at work: it numbers invoices of `tenant`, and takes numbers in every mode.
    pub fn traffic(&self, tenant: i64) -> Vec<Load> {
        let insert = format!("INSERT INTO invoice (tenant) VALUES ({tenant})");
        let mut statements = vec![insert.clone(), format!("BEGIN; {insert}; ROLLBACK")];
        if self.site.is_postgres() {
            statements.push("INSERT INTO receipt (id) VALUES (0)".into());
        }
        // MySQL 5.7 fails a call between the DROP and the CREATE of a routine.
        if self.site.is_postgres()
            || !self
                .site
                .mysql_database()
                .server()
                .distribution()
                .is_mysql5()
        {
            statements.push(TAKE.into());
        }
        statements
            .iter()
            .map(|sql| Load::start([self.app()], sql))
            .collect()
    }

    /// Runs today's `migrate` while `traffic` goes on, and ends the traffic.
    #[track_caller]
    pub fn migrate_under(&self, traffic: Vec<Load>) {
        self.site.serialno.ok(&["migrate"]);
        traffic.into_iter().for_each(|load| drop(load.finish()));
        self.site.serialno.ok(&["status", "--exit-code"]);
    }

    /// Asserts that an attached column follows today's rules.
    #[track_caller]
    pub fn assert_new_rules(&self) {
        let site = &self.site;
        site.run(&site.ignoring("invoice (id) VALUES (3)"));
        site.run("UPDATE invoice SET issued = '2027-01-03' WHERE id = 1");
        assert_eq!(site.invoice(), "INV-2027-0002");
        site.run("INSERT INTO invoice (number) VALUES ('INV-2027-0003'); UPDATE invoice SET status = 'posted' WHERE id = 4");
        assert_eq!(site.serials()[..4], [0, 1, 1, 4]);
        site.refused(
            "UPDATE invoice SET tenant = 7 WHERE id = 3",
            "22023",
            "cannot move",
        );
        site.run("INSERT INTO po VALUES (3, 'PO-7'), (4, NULL)");
        assert_eq!(site.text("SELECT no FROM po WHERE id = 4"), "PUR/8");
        if site.is_postgres() {
            let last = site.peek("receipt").unwrap();
            site.run(&format!(
                "INSERT INTO receipt VALUES (3, 'R-{}'), (4, NULL)",
                last + 1
            ));
            assert_eq!(site.peek("receipt"), Some(last + 2));
        }
    }

    /// Runs today's `apply` on the file that 0.1.0 was given.
    #[track_caller]
    pub fn apply(&self) {
        self.site.apply(&self.file());
        assert_eq!(self.site.apply(&self.file()), "up to date\n");
    }

    /// Asserts that every counter, source and grant has gone on, with no gap and no repeat.
    #[track_caller]
    pub fn assert_goes_on(&self) {
        let (site, app) = (&self.site, self.app());
        site.run(
            "INSERT INTO old_waybill VALUES ('abroad-500'); INSERT INTO lone (tenant) VALUES (1)",
        );
        self.apply();
        app.run(TAKE);
        app.run(&format!("{INSERT}, (2), (3)"));
        assert_eq!(
            app.text("SELECT next_number('waybill', 'abroad', CURRENT_DATE)"),
            "abroad-501"
        );
        assert_eq!(
            (app.next("ring"), site.int("SELECT max(no) FROM lone")),
            (2, 2)
        );

        let taken = |name| {
            site.ints(&format!(
                "SELECT n FROM taken WHERE name = '{name}' ORDER BY n"
            ))
        };
        assert_one_to(taken("order").len() as i64, taken("order"));
        assert_eq!(
            taken("shard"),
            Vec::from_iter(taken("order").iter().map(|n| n * 10 - 8))
        );
        assert_eq!(taken("waybill")[0], 41);
        for tenant in site.ints("SELECT DISTINCT tenant FROM invoice") {
            let numbers = site.texts(&format!(
                "SELECT number FROM invoice WHERE tenant = {tenant} AND id > 1"
            ));
            assert_one_to(numbers.len() as i64, numbers.iter().map(|it| serial(it)));
        }
        site.serialno
            .ok(&["backfill", "invoice", "number", "--order-by", "id"]);
        assert_eq!(site.audit("invoice"), [""; 0]);
        assert_eq!(site.check(), ["lone.no unfit"]);

        if site.is_postgres() {
            assert_eq!(site.audit("receipt"), [""; 0]);
            let admin = site.postgres_database().0.connect_as("books_admin");
            admin.run("SELECT serialno.define('new', start => 5), serialno.sync('po')");
            app.fails("SELECT serialno.define('new', start => 6)", "42501");
            app.fails("SELECT serialno.void('po', 3, 6, 'imported')", "42501");
        }
    }
}
