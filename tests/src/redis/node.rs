use super::{Access, PASSWORD};
use crate::process::{Port, Process, Scratch, Signal, unprivileged};
use crate::{PATIENCE, wait_until};
use ::redis::{Client, Connection, FromRedisValue, RedisResult};
use std::env;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// One throwaway server, which saves only when told to.
pub struct Redis {
    process: Mutex<Process>,
    directory: Scratch,
    port: Port,
    /// The tests' own way in, which works whatever the server demands of others.
    control: String,
    url: String,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_with(Access::default(), &[])
    }

    /// `settings` are lines of redis.conf.
    pub fn start_with(access: Access, settings: &[&str]) -> Self {
        Self::launch(access, &[&["save ''"], settings].concat(), &[])
    }

    pub(super) fn launch(access: Access, settings: &[&str], arguments: &[&str]) -> Self {
        let (directory, port) = (Scratch::new("redis"), Port::reserve());
        let socket = directory.join("socket").display().to_string();
        let mut control = format!("redis+unix://{socket}");
        let mut lines = vec![
            format!("dir {}", directory.path().display()),
            format!("bind 127.0.0.1\nunixsocket {socket}"),
            match access.tls {
                Some(certificates) => certificates.settings(&port),
                None => format!("port {port}"),
            },
        ];
        if access.password {
            lines.push(format!("requirepass {PASSWORD}\nmasterauth {PASSWORD}"));
            control += &format!("?pass={PASSWORD}");
        }
        lines.extend(settings.iter().map(|line| line.to_string()));

        let program = env::var_os("REDIS_SERVER").unwrap_or("redis-server".into());
        let mut command = unprivileged(program);
        command.arg(directory.write("redis.conf", lines.join("\n") + "\n"));
        command.args(arguments);
        let process = Process::spawn(command, directory.join("log"), Signal::KILL);
        let mut redis = Self {
            process: Mutex::new(process),
            directory,
            port,
            control,
            url: String::new(),
        };
        redis.url = access.url("", std::slice::from_ref(&redis), "", &[]);
        redis.wait_ready();
        redis
    }

    /// What to give `serialno.use_redis`.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn socket(&self) -> PathBuf {
        self.directory.join("socket")
    }

    pub fn connect(&self) -> RedisResult<Connection> {
        let connection = Client::open(&*self.control)?.get_connection()?;
        connection.set_read_timeout(Some(PATIENCE))?;
        Ok(connection)
    }

    /// Runs a command that may fail.
    pub fn ask<T: FromRedisValue>(&self, words: &[&str]) -> RedisResult<T> {
        ::redis::Cmd::new().arg(words).query(&mut self.connect()?)
    }

    /// Runs a command, whose words are parted by spaces, and returns its reply.
    #[track_caller]
    pub fn query<T: FromRedisValue>(&self, command: &str) -> T {
        match self.ask(&command.split(' ').collect::<Vec<_>>()) {
            Ok(reply) => reply,
            Err(error) => panic!("{command}: {error}"),
        }
    }

    #[track_caller]
    pub fn run(&self, command: &str) {
        self.query::<::redis::Value>(command);
    }

    #[track_caller]
    pub fn get(&self, key: &str) -> Option<i64> {
        self.ask(&["GET", key]).expect("an integer or nothing")
    }

    /// A field of `INFO`.
    #[track_caller]
    pub fn info(&self, field: &str) -> Option<String> {
        let info: String = self.query("INFO everything");
        let value = |line: &str| Some(line.strip_prefix(field)?.strip_prefix(':')?.to_owned());
        info.lines().find_map(value)
    }

    /// How many times `command`, in lower case, has run, in scripts too.
    pub fn calls(&self, command: &str) -> i64 {
        let parse = |text: String| text.strip_prefix("calls=")?.split(',').next()?.parse().ok();
        let statistics = self.info(&format!("cmdstat_{command}"));
        statistics.and_then(parse).unwrap_or(0)
    }

    pub fn is_primary(&self) -> bool {
        self.info("role").as_deref() == Some("master")
    }

    /// Waits until this replica has its primary's data.
    pub fn wait_synced(&self) {
        wait_until("the replica to sync", || {
            self.info("master_link_status").as_deref() == Some("up")
        });
    }

    /// To freeze or thaw.
    pub fn process(&self) -> MutexGuard<'_, Process> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn kill(&self) {
        self.process().stop(Signal::KILL);
    }

    /// Kills it if it is running, and starts it from its last snapshot on the same port.
    pub fn restart(&self) {
        self.kill();
        self.process().start();
        self.wait_ready();
    }

    fn wait_ready(&self) {
        let ready = || self.ask::<String>(&["PING"]).is_ok();
        self.process().wait_ready(ready);
    }
}
