use super::Server;
use crate::conda_environment;
use crate::process::{Scratch, run, unprivileged};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};
use std::{env, fmt, fs};

/// An installation of MySQL or MariaDB.
pub struct Distribution {
    server: PathBuf,
    name: String,
    empty_data: OnceLock<Scratch>,
    shared: OnceLock<Server>,
}

impl Distribution {
    /// Those that tests and benchmarks run on.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Distribution>> = LazyLock::new(|| {
            if let Some(servers) = env::var_os("MYSQLD") {
                return env::split_paths(&servers).map(Distribution::at).collect();
            }
            let mysql = conda_environment("mysql8.4");
            if mysql.is_none() {
                // Not eprintln, which the test runner hides.
                let notice =
                    "MySQL 8.4 is left out: `make setup` installs it where micromamba is present.";
                writeln!(io::stderr(), "{notice}").expect("write a notice");
            }
            let mysql = mysql.map(|prefix| Distribution::at(prefix.join("bin/mysqld")));
            [Distribution::mariadb()].into_iter().chain(mysql).collect()
        });
        &ALL
    }

    /// The system's MariaDB.
    pub fn mariadb() -> Self {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).chain(["/usr/sbin".into()]);
        let server = folders
            .map(|folder| folder.join("mariadbd"))
            .find(|file| file.exists());
        Self::at(server.expect("mariadbd is not installed: run `make setup`"))
    }

    fn at(server: PathBuf) -> Self {
        let banner = run(Command::new(&server).arg("--version"));
        let (_, version) = banner.split_once(" Ver ").expect("a version");
        let release: Vec<&str> = version.split('.').take(2).collect();
        let product = if version.contains("MariaDB") {
            "MariaDB"
        } else {
            "MySQL"
        };
        let name = format!("{product} {}", release.join("."));
        Self {
            server,
            name,
            empty_data: OnceLock::new(),
            shared: OnceLock::new(),
        }
    }

    pub fn is_mariadb(&self) -> bool {
        self.name.starts_with("MariaDB")
    }

    pub fn is_mysql5(&self) -> bool {
        self.name.starts_with("MySQL 5")
    }

    /// The server that a test binary's tests share.
    pub fn shared_server(&'static self) -> &'static Server {
        let options = ["--innodb-flush-log-at-trx-commit=0", "--sync-binlog=0"];
        self.shared.get_or_init(|| Server::start(self, &options))
    }

    /// One of its other programs, given MySQL's name for it and MariaDB's.
    pub fn program(&self, mysql: &str, mariadb: &str) -> PathBuf {
        let name = if self.is_mariadb() { mariadb } else { mysql };
        let beside = self.server.with_file_name(name);
        if beside.exists() { beside } else { name.into() }
    }

    /// The server, with the options that its data directory was made under.
    pub(super) fn server_command(&self, data: &Path) -> Command {
        let mut command = unprivileged(&self.server);
        self.add_options(&mut command, data);
        command
    }

    fn add_options(&self, command: &mut Command, data: &Path) {
        command
            .arg("--no-defaults")
            .arg(format!("--datadir={}", data.display()));
        // A server that starts deletes the temporary tables that it finds, whoever made them.
        let own_folder = data.parent().expect("a folder around the data");
        command.arg(format!("--tmpdir={}", own_folder.display()));
        // conda's MySQL 5.7 does not find its own messages.
        let messages = self.server.with_file_name("../share/mysql");
        if self.is_mysql5() && messages.exists() {
            command.arg(format!("--lc-messages-dir={}", messages.display()));
        }
        // Loose, since MySQL 9 sizes its log another way.
        command.args([
            "--loose-innodb-log-file-size=32M",
            "--loose-innodb-use-native-aio=0",
        ]);
    }

    /// A data directory with only the system's tables, in which root has no password.
    pub(super) fn empty_data(&self) -> PathBuf {
        let create = || {
            let directory = Scratch::new("mysql-empty");
            let data = directory.join("data");
            if self.is_mariadb() {
                let mut install = unprivileged(self.program("", "mariadb-install-db"));
                self.add_options(&mut install, &data);
                run(install.args(["--auth-root-authentication-method=normal", "--skip-test-db"]));
            } else {
                run(self.server_command(&data).arg("--initialize-insecure"));
                // It holds the server's UUID, which a replica must not share with its source.
                fs::remove_file(data.join("auto.cnf")).expect("remove auto.cnf");
            }
            directory
        };
        self.empty_data.get_or_init(create).join("data")
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
