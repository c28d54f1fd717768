use super::{Database, Session, Tree};
use crate::process::{Port, Process, Scratch, Signal, copy_directory, run};
use crate::{PATIENCE, wait_for, wait_until};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

static SHARED: OnceLock<Server> = OnceLock::new();
static HOSTED: OnceLock<Server> = OnceLock::new();

const FOR_MANY_TESTS: [&str; 4] = [
    "fsync = off",
    "max_connections = 400",
    "max_prepared_transactions = 50",
    "max_worker_processes = 64",
];

/// A throwaway PostgreSQL server. It ends when its last clone, `Database` and `Session` are dropped.
#[derive(Clone)]
pub struct Server(Arc<Parts>);

struct Parts {
    process: Mutex<Process>,
    directory: Scratch,
    port: Port,
    tree: &'static Tree,
}

impl Server {
    /// The server that a test binary's tests share.
    pub fn shared() -> &'static Self {
        SHARED.get_or_init(|| Self::start(&FOR_MANY_TESTS))
    }

    /// The same without the extension's files, as at a hosted service.
    pub fn hosted() -> &'static Self {
        HOSTED.get_or_init(|| Self::start_hosted(&FOR_MANY_TESTS))
    }

    pub(super) fn is_shared(&self) -> bool {
        let mut shared = [&SHARED, &HOSTED].into_iter().filter_map(OnceLock::get);
        shared.any(|shared| Arc::ptr_eq(&shared.0, &self.0))
    }

    /// A server of one's own. `settings` are lines of postgresql.conf.
    pub fn start(settings: &[&str]) -> Self {
        Self::start_for_tests(Tree::for_tests(), settings)
    }

    /// The same without the extension's files.
    pub fn start_hosted(settings: &[&str]) -> Self {
        Self::start_for_tests(Tree::bare(), settings)
    }

    fn start_for_tests(tree: &'static Tree, settings: &[&str]) -> Self {
        // A statement that hangs fails its test instead of stalling the suite.
        let timeout = format!("statement_timeout = '{}s'", PATIENCE.as_secs());
        Self::start_from(tree, &[&[&*timeout], settings].concat())
    }

    /// A server from a given installation, with PostgreSQL's defaults but for `settings`.
    pub fn start_from(tree: &'static Tree, settings: &[&str]) -> Self {
        Self::launch(tree, settings, |data| {
            copy_directory(&tree.empty_cluster(), data);
        })
    }

    /// A streaming hot standby of this server. Its `application_name` is `standby`.
    pub fn standby(&self, settings: &[&str]) -> Self {
        let settings = [&["cluster_name = standby"], settings].concat();
        Self::launch(self.0.tree, &settings, |data| {
            run(self
                .command("pg_basebackup")
                .args(["--write-recovery-conf", "--checkpoint=fast", "--no-sync"])
                .arg("--pgdata")
                .arg(data));
        })
    }

    /// A server on the data directory that `create` makes at the path it is given.
    pub fn launch(tree: &'static Tree, settings: &[&str], create: impl FnOnce(&Path)) -> Self {
        Self::launch_as(tree.command("postgres"), tree, settings, create)
    }

    /// A server with default settings, into which the system's loader puts `library`.
    pub fn start_preloading(tree: &'static Tree, library: &Path) -> Self {
        let mut command = tree.command("postgres");
        command.env("LD_PRELOAD", library);
        Self::launch_as(command, tree, &[], |data| {
            copy_directory(&tree.empty_cluster(), data);
        })
    }

    fn launch_as(
        mut command: Command,
        tree: &'static Tree,
        settings: &[&str],
        create: impl FnOnce(&Path),
    ) -> Self {
        let (directory, port) = (Scratch::new("postgres"), Port::reserve());
        let data = directory.join("data");
        create(&data);
        let mut configuration = File::options()
            .append(true)
            .open(data.join("postgresql.conf"))
            .expect("open postgresql.conf");
        writeln!(configuration, "timezone = UTC\n{}", settings.join("\n")).expect("write settings");

        command.arg("-D").arg(data);
        command.args(["-h", "127.0.0.1", "-p", &port.to_string(), "-k", ""]);
        let process = Process::spawn(command, directory.join("log"), Signal::QUIT);
        let server = Self(Arc::new(Parts {
            process: Mutex::new(process),
            directory,
            port,
            tree,
        }));
        server.wait_ready();
        server
    }

    /// A new database with the extension.
    pub fn database(&self) -> Database {
        let database = self.empty_database("");
        database.connect().run("CREATE EXTENSION serialno");
        database
    }

    /// A new database without the extension. `options` end its `CREATE DATABASE`.
    pub fn empty_database(&self, options: &str) -> Database {
        Database::create(self, options)
    }

    /// A superuser's connection to the `postgres` database.
    pub fn connect(&self) -> Session {
        self.connect_to("postgres", "postgres")
    }

    pub(super) fn connect_to(&self, database: &str, role: &str) -> Session {
        Session::open(self, database, role).expect("connect to PostgreSQL")
    }

    /// A client program, such as `pg_dumpall`, set to reach this server as its superuser.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.0.tree.command(program);
        command
            .env("PGHOST", "127.0.0.1")
            .env("PGPORT", self.port().to_string())
            .env("PGUSER", "postgres");
        command
    }

    /// Freezes the `walwriter` or the `background writer`, so that a commit which does not flush
    /// stays in memory and a crash loses it.
    pub fn freeze_writer(&self, kind: &str) {
        let s = self.connect();
        let idle = format!(
            "SELECT pid FROM pg_stat_activity WHERE backend_type = '{kind}' AND wait_event_type = 'Activity'"
        );
        let writer = wait_for(&idle, || s.ints(&idle).pop()) as u32;
        // One that has woken meanwhile may hold a lock that every commit needs.
        wait_until("the writer to stop while idle", || {
            self.process().signal_child(writer, Signal::STOP);
            let mut state = Command::new("ps");
            state.args(["-o", "state=", "-p", &writer.to_string()]);
            wait_until("the signal", || run(&mut state).starts_with('T'));
            let is_idle = !s.ints(&idle).is_empty();
            if !is_idle {
                self.process().signal_child(writer, Signal::CONT);
            }
            is_idle
        });
    }

    pub fn port(&self) -> u16 {
        self.0.port.number()
    }

    pub fn data_directory(&self) -> PathBuf {
        self.0.directory.join("data")
    }

    /// The major version, such as 15.
    pub fn version(&self) -> i64 {
        self.connect().int("SHOW server_version_num") / 10_000
    }

    pub fn log(&self) -> String {
        self.process().log()
    }

    /// The postmaster, to freeze or thaw, or to kill a child of.
    pub fn process(&self) -> MutexGuard<'_, Process> {
        let process = self.0.process.lock();
        process.unwrap_or_else(PoisonError::into_inner)
    }

    /// `kill -9` of every process of the server.
    pub fn kill(&self) {
        self.process().kill();
    }

    /// A clean, fast shutdown.
    pub fn stop(&self) {
        self.process().stop(Signal::INT);
    }

    /// Starts the server again on the same port, after a clean shutdown if it is still running.
    pub fn restart(&self) {
        self.stop();
        self.process().start();
        self.wait_ready();
    }

    /// Waits until connections are accepted, as after the crash of a backend.
    pub fn wait_ready(&self) {
        let ready = || Session::open(self, "postgres", "postgres").is_ok();
        self.process().wait_ready(ready);
    }

    /// Waits until this standby has replayed all that `primary` has flushed.
    pub fn catch_up_with(&self, primary: &Server) {
        let position = primary.connect().text("SELECT pg_current_wal_flush_lsn()");
        let replayed = format!("SELECT pg_last_wal_replay_lsn() >= '{position}'");
        self.connect().wait_until(&replayed);
    }

    /// Makes this standby a primary.
    pub fn promote(&self) {
        assert!(self.connect().bool("SELECT pg_promote()"), "not promoted");
    }
}

impl Drop for Parts {
    // A killed server leaves shared memory segments behind, which only its next start removes.
    fn drop(&mut self) {
        let lock_file = self.directory.join("data/postmaster.pid");
        let process = self.process.get_mut();
        let process = process.unwrap_or_else(PoisonError::into_inner);
        if !process.is_running() && lock_file.exists() {
            let starts = |process: &Process| process.log().matches("database system was").count();
            let before = starts(process);
            process.start();
            crate::wait_until("the server to clean up", || {
                starts(process) > before || !process.is_running()
            });
        }
    }
}
