use super::{Database, Distribution, Session};
use crate::process::{Port, Process, Scratch, Signal, copy_directory, run, run_with_input};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

/// A throwaway server. It ends when its last clone, `Database` and `Session` are dropped.
#[derive(Clone)]
pub struct Server(Arc<Parts>);

struct Parts {
    process: Mutex<Process>,
    _directory: Scratch,
    port: Port,
    distribution: &'static Distribution,
    zones: Once,
}

impl Server {
    /// A server with its own defaults, but for `options`.
    pub fn start(distribution: &'static Distribution, options: &[&str]) -> Self {
        let (directory, port) = (Scratch::new("mysql"), Port::reserve());
        let data = directory.join("data");
        copy_directory(&distribution.empty_data(), &data);
        let mut command = distribution.server_command(&data);
        command
            .args([
                "--bind-address=127.0.0.1",
                "--loose-mysqlx=0",
                "--max-connections=500",
            ])
            .arg(format!("--port={port}"))
            .arg(format!("--socket={}", directory.join("socket").display()))
            .args(options);
        let process = Mutex::new(Process::spawn(command, directory.join("log"), Signal::KILL));
        let parts = Parts {
            process,
            _directory: directory,
            port,
            distribution,
            zones: Once::new(),
        };
        let server = Self(Arc::new(parts));
        server.wait_ready();
        server
    }

    pub fn distribution(&self) -> &'static Distribution {
        self.0.distribution
    }

    pub fn port(&self) -> u16 {
        self.0.port.number()
    }

    /// A new database with serialno installed.
    pub fn database(&self) -> Database {
        let database = self.empty_database();
        database.serialno().ok(&["migrate"]);
        database
    }

    pub fn empty_database(&self) -> Database {
        Database::create(self)
    }

    /// root's connection, to no database.
    pub fn connect(&self) -> Session {
        Session::open(self, None, "root").expect("connect to MySQL")
    }

    /// A client program, set to reach this server as root.
    pub fn command(&self, mysql: &str, mariadb: &str) -> Command {
        let mut command = Command::new(self.distribution().program(mysql, mariadb));
        command.args(["--no-defaults", "--host=127.0.0.1", "--user=root"]);
        command.arg(format!("--port={}", self.port()));
        command
    }

    /// Gives the server the zones Asia/Tokyo and America/New_York. It starts with none.
    pub fn load_time_zones(&self) {
        self.0.zones.call_once(|| {
            for zone in ["Asia/Tokyo", "America/New_York"] {
                let converter = self
                    .distribution()
                    .program("mysql_tzinfo_to_sql", "mariadb-tzinfo-to-sql");
                let script = run(Command::new(converter)
                    .arg(format!("/usr/share/zoneinfo/{zone}"))
                    .arg(zone));
                run_with_input(self.command("mysql", "mariadb").arg("mysql"), script);
            }
        });
    }

    pub fn process(&self) -> MutexGuard<'_, Process> {
        self.0
            .process
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wait_ready(&self) {
        self.process()
            .wait_ready(|| Session::open(self, None, "root").is_ok());
    }
}
