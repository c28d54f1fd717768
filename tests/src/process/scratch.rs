//! Temporary directories, the account that servers run as, and the janitor that outlives a test binary.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use tempfile::{Builder, TempDir};

/// The user and group for servers, which refuse root. None where tests run as an ordinary user.
static ACCOUNT: LazyLock<Option<(u32, u32)>> = LazyLock::new(|| {
    let id = |flag| {
        let text = super::run(Command::new("id").args([flag, "nobody"]));
        text.trim().parse().expect("a numeric id")
    };
    let is_root = rustix::process::geteuid().is_root();
    is_root.then(|| (id("-u"), id("-g")))
});

/// The directory that holds all others, and the janitor, whose input closes when this process ends.
static ROOT: LazyLock<(PathBuf, Child)> = LazyLock::new(|| {
    let root = readable(Builder::new().prefix("serialno-").tempdir()).keep();
    fs::create_dir(root.join("processes")).expect("create a directory");
    let janitor = Command::new("sh")
        .args(["-c", include_str!("janitor.sh"), "janitor"])
        .arg(&root)
        .stdin(Stdio::piped())
        // A signal to the tests' process group, such as Ctrl-C, must not reach it.
        .process_group(0)
        .spawn()
        .expect("start the janitor");
    (root, janitor)
});

/// A directory that servers can write to, removed when dropped or when the test binary ends.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new(label: &str) -> Self {
        let prefix = format!("{label}-");
        let directory = readable(Builder::new().prefix(&prefix).tempdir_in(root()));
        give_away(directory.path());
        Self(directory)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    /// Writes a file that servers can read and rewrite, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        fs::write(&path, contents).expect("write a file");
        give_away(&path);
        path
    }
}

/// A command that runs as the owner of every `Scratch`: `nobody` under root, else the current user.
pub fn unprivileged(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    if let Some((user, group)) = *ACCOUNT {
        command.uid(user).gid(group).env("HOME", root());
    }
    command
}

pub(super) fn root() -> &'static Path {
    &ROOT.0
}

/// The file that tells the janitor to end process `id`. It holds the number of the signal to use.
pub(super) fn record_of(id: u32) -> PathBuf {
    root().join("processes").join(id.to_string())
}

fn readable(directory: std::io::Result<TempDir>) -> TempDir {
    let directory = directory.expect("create a temporary directory");
    fs::set_permissions(directory.path(), Permissions::from_mode(0o755)).expect("set its mode");
    directory
}

fn give_away(path: &Path) {
    if let Some((user, group)) = *ACCOUNT {
        chown(path, Some(user), Some(group)).expect("change the owner");
    }
}
