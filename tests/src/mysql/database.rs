use super::{Server, Session};
use crate::at_once;
use crate::command::Serialno;
use crate::process::{run, run_with_input};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

/// A database of one test. Its default character set is latin1, the least helpful.
#[derive(Clone)]
pub struct Database {
    server: Server,
    name: String,
}

impl Database {
    pub(super) fn create(server: &Server) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let name = format!("db{}", COUNT.fetch_add(1, Ordering::Relaxed));
        server
            .connect()
            .run(&format!("CREATE DATABASE {name} CHARACTER SET latin1"));
        Self {
            server: server.clone(),
            name,
        }
    }

    /// The same database on another node of its cluster.
    pub fn on(&self, node: &Server) -> Self {
        Self {
            server: node.clone(),
            name: self.name.clone(),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    pub fn is_mariadb(&self) -> bool {
        self.server.distribution().is_mariadb()
    }

    pub fn url(&self) -> String {
        self.url_as("root")
    }

    /// `login` is a user, or `user:password`.
    pub fn url_as(&self, login: &str) -> String {
        format!(
            "mysql://{login}@127.0.0.1:{}/{}",
            self.server.port(),
            self.name
        )
    }

    /// The command, as root.
    pub fn serialno(&self) -> Serialno {
        Serialno::at(self.url())
    }

    pub fn connect(&self) -> Session {
        self.connect_as("root")
    }

    pub fn connect_as(&self, user: &str) -> Session {
        Session::open(&self.server, Some(&self.name), user).expect("connect to MySQL")
    }

    /// Creates a user with no password and these privileges on the database, and returns its name,
    /// which no other test has.
    pub fn user(&self, label: &str, privileges: &str) -> String {
        let user = format!("{}_{label}", self.name);
        let grant = format!(
            "CREATE USER {user}; GRANT {privileges} ON {}.* TO {user}",
            self.name
        );
        self.connect().run(&grant);
        user
    }

    /// Runs `work` on `count` connections at once, and returns their results in order.
    pub fn clients<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize, Session) -> T + Sync,
    ) -> Vec<T> {
        at_once((0..count).map(|_| self.connect()), work)
    }

    /// The `mysql` client, which prints rows with tabs and no headings.
    pub fn client(&self) -> Command {
        let mut client = self.server.command("mysql", "mariadb");
        client.args([
            "--batch",
            "--skip-column-names",
            "--default-character-set=utf8mb4",
            &self.name,
        ]);
        client
    }

    /// Pipes a script that must succeed into the client, and returns its rows.
    #[track_caller]
    pub fn script(&self, script: &str) -> String {
        run_with_input(&mut self.client(), script)
    }

    #[track_caller]
    pub fn dump(&self, options: &[&str]) -> String {
        let mut dump = self.server.command("mysqldump", "mariadb-dump");
        // With MySQL 9's defaults, a dump would hold the whole server's replication position.
        dump.args((!self.is_mariadb()).then_some("--set-gtid-purged=OFF"));
        run(dump.args(options).arg(&self.name))
    }
}
