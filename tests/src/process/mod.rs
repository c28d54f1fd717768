//! Throwaway server processes, with their ports and directories.

mod port;
mod scratch;

pub use port::Port;
pub use rustix::process::Signal;
pub use scratch::{Scratch, unprivileged};

use crate::wait_until;
use rustix::process::{Pid, kill_process};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::{env, thread};

/// A server that ends when this is dropped, or else when the test binary ends in any way.
///
/// The command must stay in the foreground. Declare this field before the server's `Scratch` and
/// `Port`, so that it is dropped first.
pub struct Process {
    command: Command,
    log: PathBuf,
    quit: Signal,
    child: Option<Child>,
}

impl Process {
    /// Starts `command` with its output appended to `log`. `quit` is the signal that ends it fastest
    /// with nothing left outside its directory.
    pub fn spawn(mut command: Command, log: impl Into<PathBuf>, quit: Signal) -> Self {
        let log = log.into();
        let output = || {
            let file = File::options().create(true).append(true).open(&log);
            file.expect("open the server's log")
        };
        command
            .stdin(Stdio::null())
            .stdout(output())
            .stderr(output());
        let mut process = Self {
            command,
            log,
            quit,
            child: None,
        };
        process.start();
        process
    }

    /// Runs the same command again, after `stop` or `kill`.
    pub fn start(&mut self) {
        assert!(self.child.is_none(), "the server is already running");
        let child = self.command.spawn();
        let child = child.unwrap_or_else(|e| panic!("cannot start {:?}: {e}", self.command));
        let quit = self.quit.as_raw().to_string();
        fs::write(scratch::record_of(child.id()), quit).expect("record the process");
        self.child = Some(child);
    }

    /// Polls `ready`, and fails at once if the server exits instead.
    #[track_caller]
    pub fn wait_ready(&mut self, mut ready: impl FnMut() -> bool) {
        wait_until("the server to accept connections", || {
            assert!(self.is_running(), "the server exited:\n{}", self.log());
            ready()
        });
    }

    pub fn is_running(&mut self) -> bool {
        let exited = |child: &mut Child| child.try_wait().expect("poll the server").is_some();
        if let Some(child) = self.child.take_if(exited) {
            fs::remove_file(scratch::record_of(child.id())).expect("forget the process");
        }
        self.child.is_some()
    }

    pub fn id(&self) -> u32 {
        self.child.as_ref().expect("a running server").id()
    }

    /// Sends `signal` to the server's main process and waits for it to exit.
    pub fn stop(&mut self, signal: Signal) {
        if self.is_running() {
            send(self.id(), signal);
            self.thaw();
            wait_until("the server to exit", || !self.is_running());
        }
    }

    /// `kill -9` of the server and all its children, none of which sees another die.
    pub fn kill(&mut self) {
        self.freeze();
        let children = children_of(self.id());
        self.signal_all(Signal::KILL);
        wait_until("the server to die", || {
            !self.is_running() && !live_processes().iter().any(|(id, _)| children.contains(id))
        });
    }

    /// SIGSTOP: connections stay open and nothing answers.
    pub fn freeze(&self) {
        send(self.id(), Signal::STOP);
        self.signal_all(Signal::STOP);
    }

    pub fn thaw(&self) {
        self.signal_all(Signal::CONT);
    }

    /// `kill -9` of one of the server's children, such as a PostgreSQL backend.
    pub fn kill_child(&self, id: u32) {
        self.signal_child(id, Signal::KILL);
    }

    /// As `kill_child`, for one that may have exited. False if it has.
    pub fn kill_child_if_alive(&self, id: u32) -> bool {
        let alive = children_of(self.id()).contains(&id);
        if alive {
            send(id, Signal::KILL);
        }
        alive
    }

    pub fn signal_child(&self, id: u32, signal: Signal) {
        assert!(children_of(self.id()).contains(&id), "{id} is no child");
        send(id, signal);
    }

    /// All that the server has printed, over every start.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    // A process group would not do: each PostgreSQL backend starts a session of its own.
    fn signal_all(&self, signal: Signal) {
        for child in children_of(self.id()) {
            send(child, signal);
        }
        send(self.id(), signal);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{} ends:\n{}", self.log.display(), tail(&self.log(), 30));
        }
        self.stop(self.quit);
    }
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    run_with_input(command, "")
}

/// Like `run`, with `input` on the command's standard input.
#[track_caller]
pub fn run_with_input(command: &mut Command, input: impl AsRef<[u8]>) -> String {
    let output = output_with_input(command, input);
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stdout}{stderr}",
        output.status
    );
    stdout.into_owned()
}

/// Runs a command that may fail, with `input` on its standard input.
#[track_caller]
pub fn output_with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut file = tempfile::NamedTempFile::new_in(scratch::root()).expect("create a file");
    file.write_all(input.as_ref()).expect("write the input");
    match command.stdin(file.reopen().expect("reopen")).output() {
        Ok(output) => output,
        Err(e) => panic!("cannot run {command:?} (`make setup` installs what tests need): {e}"),
    }
}

/// Hides what Cargo tells a running test: build scripts watch some of it, and would run again.
pub fn without_cargo_variables(command: &mut Command) -> &mut Command {
    for (name, _) in env::vars_os() {
        let starts_with = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(starts_with) {
            command.env_remove(name);
        }
    }
    command
}

/// Copies a directory with its owner and modes. `to` must not exist.
pub fn copy_directory(from: &Path, to: &Path) {
    run(Command::new("cp").arg("-pR").arg(from).arg(to));
}

/// The last `count` lines of `text`.
pub fn tail(text: &str, count: usize) -> String {
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

fn send(id: u32, signal: Signal) {
    let id = Pid::from_raw(id as i32).expect("a process id");
    // It may have exited by itself in the meantime.
    let _ = kill_process(id, signal);
}

fn children_of(parent: u32) -> Vec<u32> {
    let processes = live_processes().into_iter();
    processes
        .filter_map(|(id, its_parent)| (its_parent == parent).then_some(id))
        .collect()
}

/// Each process and its parent. Zombies are left out, since a container may never reap them.
fn live_processes() -> Vec<(u32, u32)> {
    let parse = |line: &str| {
        let mut fields = line.split_whitespace();
        let ids = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        (!fields.next()?.starts_with('Z')).then_some(ids)
    };
    let table = run(Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]));
    table.lines().filter_map(parse).collect()
}
