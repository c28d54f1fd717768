use crate::process::{Scratch, run, unprivileged, without_cargo_variables};
use crate::repository;
use std::ffi::OsStr;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs, panic};

/// A private copy of a PostgreSQL installation, with the extension freshly built and installed in it.
///
/// PostgreSQL finds its files relative to its programs, so the copy keeps the original's layout.
pub struct Tree {
    root: Scratch,
    pg_config: PathBuf,
    bindir: PathBuf,
    empty_cluster: OnceLock<Scratch>,
}

impl Tree {
    /// The PostgreSQL of `$PG_CONFIG` with the quick, checked build of the extension, or the build
    /// that `$SERIALNO_PROFILE` names.
    pub fn for_tests() -> &'static Self {
        static TREE: OnceLock<Option<Tree>> = OnceLock::new();
        let profile = env::var("SERIALNO_PROFILE").unwrap_or("dev".into());
        Self::once(&TREE, &profile)
    }

    /// The PostgreSQL of `$PG_CONFIG` with the build that users install.
    pub fn release() -> &'static Self {
        static TREE: OnceLock<Option<Tree>> = OnceLock::new();
        Self::once(&TREE, "release")
    }

    /// The PostgreSQL of `$PG_CONFIG` without the extension.
    pub fn bare() -> &'static Self {
        static TREE: OnceLock<Tree> = OnceLock::new();
        TREE.get_or_init(Self::copy_chosen)
    }

    /// A copy of one's own of the PostgreSQL of `$PG_CONFIG`, without the extension.
    pub fn copy_chosen() -> Self {
        Self::copy(env::var_os("PG_CONFIG").unwrap_or("pg_config".into()))
    }

    // A failure is kept, so that a build error is reported once and not retried by every test.
    fn once(tree: &'static OnceLock<Option<Tree>>, profile: &str) -> &'static Self {
        let build = || {
            let tree = Self::copy_chosen();
            tree.install(profile);
            tree
        };
        let tree = tree.get_or_init(|| panic::catch_unwind(build).ok());
        tree.as_ref()
            .expect("the extension was not installed: see the first failure")
    }

    /// A copy of the PostgreSQL of `pg_config`, without the extension.
    pub fn copy(pg_config: impl Into<PathBuf>) -> Self {
        let (root, pg_config) = (Scratch::new("tree"), pg_config.into());
        let [bindir, pkglibdir, sharedir, libdir] =
            ["--bindir", "--pkglibdir", "--sharedir", "--libdir"]
                .map(|option| PathBuf::from(run(Command::new(&pg_config).arg(option)).trim_end()));
        let inside = |path: &Path| root.join(path.strip_prefix("/").expect("an absolute path"));
        for directory in [&bindir, &pkglibdir, &sharedir] {
            mirror(directory, &inside(directory));
        }
        // The loader finds the system's libraries by itself.
        if !libdir.starts_with("/usr") {
            mirror(&libdir, &inside(&libdir));
        }
        if bindir.with_file_name("conda-meta").exists() {
            for directory in [&pkglibdir, &sharedir] {
                repoint(
                    &inside(&bindir).join("postgres"),
                    directory,
                    &inside(directory),
                );
            }
        }
        let bindir = inside(&bindir);
        Self {
            root,
            pg_config,
            bindir,
            empty_cluster: OnceLock::new(),
        }
    }

    /// Builds the extension with a Cargo profile and installs it in this copy.
    pub fn install(&self, profile: &str) {
        self.install_from(repository(), profile);
    }

    /// The same from another checkout, such as an earlier release's.
    pub fn install_from(&self, checkout: &Path, profile: &str) {
        let mut script = Command::new(checkout.join("scripts/install-extension"));
        script
            .env("PG_CONFIG", &self.pg_config)
            .env("PROFILE", profile)
            .env("DESTDIR", self.root());
        run(without_cargo_variables(&mut script));
    }

    /// The directory that stands for `/`.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn bindir(&self) -> &Path {
        &self.bindir
    }

    /// One of PostgreSQL's programs, run as the servers' user and blind to the user's `PG*` variables.
    pub fn command(&self, program: &str) -> Command {
        let mut command = unprivileged(self.bindir.join(program));
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"PG") {
                command.env_remove(name);
            }
        }
        // The extension would otherwise capture a backtrace for every error it reports.
        command.env("LC_ALL", "C").env_remove("RUST_BACKTRACE");
        command
    }

    /// A data directory to copy, which is much quicker than `initdb`.
    pub fn empty_cluster(&self) -> PathBuf {
        let cluster = self.empty_cluster.get_or_init(|| {
            let cluster = Scratch::new("initdb");
            run(self
                .command("initdb")
                .args(["--username=postgres", "--auth=trust", "--no-sync"])
                .args(["--encoding=UTF8", "--locale=C"])
                .arg(cluster.join("data")));
            cluster
        });
        cluster.join("data")
    }
}

/// Hard-links or copies a directory's files, but for JIT bitcode and any serialno already installed.
fn mirror(from: &Path, to: &Path) {
    let skipped =
        |name: &OsStr| name == "bitcode" || name.as_encoded_bytes().starts_with(b"serialno");
    fs::create_dir_all(to).expect("create a directory");
    for entry in fs::read_dir(from).unwrap_or_else(|e| panic!("{}: {e}", from.display())) {
        let entry = entry.expect("read a directory");
        let copy = to.join(entry.file_name());
        let Ok(original) = entry.path().canonicalize() else {
            continue;
        };
        if skipped(&entry.file_name()) || copy.is_file() {
            continue;
        }
        if original.is_dir() {
            mirror(&original, &copy);
        } else if fs::hard_link(&original, &copy).is_err() {
            fs::copy(&original, &copy).expect("copy a file");
        }
    }
}

/// Replaces a path that is compiled into one of conda's programs, as conda does when it installs them.
///
/// They cannot find their files relative to themselves, but have room for 255 bytes in each path.
fn repoint(program: &Path, from: &Path, to: &Path) {
    let (from, to) = (
        from.as_os_str().as_encoded_bytes(),
        to.as_os_str().as_encoded_bytes(),
    );
    let mut padded = from.to_vec();
    padded.resize(to.len() + 1, 0);
    let mut bytes = fs::read(program).expect("read the program");
    let place = bytes
        .windows(padded.len())
        .position(|window| window == padded);
    bytes[place.expect("a padded path in conda's program")..][..to.len()].copy_from_slice(to);

    // The file may be a hard link to the original.
    fs::remove_file(program).expect("unlink the program");
    fs::write(program, bytes).expect("write the program");
    fs::set_permissions(program, Permissions::from_mode(0o755)).expect("set its mode");
}
