use super::{Server, Session};
use crate::at_once;
use crate::process::{Scratch, run, run_with_input, tail};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

/// A database that lasts until its last clone and `Session` are dropped.
#[derive(Clone)]
pub struct Database(Arc<Parts>);

struct Parts {
    server: Server,
    name: String,
}

impl Database {
    pub(super) fn create(server: &Server, options: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let name = format!("db{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let create = format!("CREATE DATABASE {name} {options}");
        server.connect().run(&create);
        let server = server.clone();
        Self(Arc::new(Parts { server, name }))
    }

    /// The same database on a standby of its server.
    pub fn on(&self, standby: &Server) -> Self {
        let (server, name) = (standby.clone(), self.0.name.clone());
        Self(Arc::new(Parts { server, name }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn server(&self) -> &Server {
        &self.0.server
    }

    /// A superuser's URL.
    pub fn url(&self) -> String {
        self.url_as("postgres")
    }

    pub fn url_as(&self, role: &str) -> String {
        let port = self.0.server.port();
        format!("postgres://{role}@127.0.0.1:{port}/{}", self.0.name)
    }

    /// A superuser's connection.
    pub fn connect(&self) -> Session {
        self.connect_as("postgres")
    }

    pub fn connect_as(&self, role: &str) -> Session {
        self.0.server.connect_to(&self.0.name, role).keeping(self)
    }

    /// Creates a role that can log in and no more, and returns its name, which no other test has.
    pub fn role(&self, label: &str) -> String {
        let role = format!("{}_{label}", self.0.name);
        self.connect().run(&format!("CREATE ROLE {role} LOGIN"));
        role
    }

    /// Creates an ordinary role, makes it the database's owner, and returns its name.
    pub fn owner(&self) -> String {
        let role = self.role("owner");
        let give = format!("ALTER DATABASE {} OWNER TO {role}", self.0.name);
        self.connect().run(&give);
        role
    }

    /// Runs `work` on `count` connections at once, and returns their results in order.
    pub fn clients<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize, Session) -> T + Sync,
    ) -> Vec<T> {
        at_once((0..count).map(|_| self.connect()), work)
    }

    /// A client program, such as `pg_dump`, set to reach this database as a superuser.
    ///
    /// It runs as the servers' user, so its files belong in a `Scratch`.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.0.server.command(program);
        command
            .env("PGDATABASE", &self.0.name)
            .env("PGCLIENTENCODING", "UTF8");
        command
    }

    /// Runs a script that must succeed, and returns its rows, unaligned and without headings.
    #[track_caller]
    pub fn psql(&self, role: &str, script: &str) -> String {
        run_with_input(&mut self.psql_command(role), script)
    }

    /// `psql`, set to stop at the first error.
    pub fn psql_command(&self, role: &str) -> Command {
        let mut psql = self.command("psql");
        psql.args(["-XqAt", "--set=ON_ERROR_STOP=1", "--username", role]);
        psql
    }

    /// A plain-text dump, which `psql` restores.
    #[track_caller]
    pub fn dump(&self, role: &str, options: &[&str]) -> String {
        run(self.command("pg_dump").args(["-U", role]).args(options))
    }

    /// Runs a pgbench script with prepared statements, and returns pgbench's report.
    #[track_caller]
    pub fn pgbench(&self, script: &str, options: &[&str]) -> String {
        let directory = Scratch::new("pgbench");
        run(self
            .command("pgbench")
            .args(["--no-vacuum", "--protocol=prepared", "--file"])
            .arg(directory.write("script.sql", script))
            .args(options))
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("PostgreSQL's log ends:\n{}", tail(&self.server.log(), 15));
        } else if self.server.is_shared() {
            // Only to save disk space, so it may fail, as it does over a prepared transaction.
            let drop = format!("DROP DATABASE {} WITH (FORCE)", self.name);
            let _ = self.server.connect().ask(&drop);
        }
    }
}
