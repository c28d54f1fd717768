//! A file system of the run's own, which can be made full.

use serialno_tests::process::run;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const ROOMY: &str = "4g";

/// Unmounts when its input closes, which happens however the run ends.
const KEEPER: &str = r#"
    place=$(mktemp -d -t serialno-disk-XXXXXX) || exit
    if mount -t tmpfs -o "size=$1,mode=755" serialno "$place"; then
        echo "$place"
        read -r _
        umount -l "$place"
    fi
    rmdir "$place"
"#;

pub struct Disk {
    path: PathBuf,
    _keeper: Child,
}

impl Disk {
    /// None for a user who may not mount a tmpfs.
    pub fn mount() -> Option<Self> {
        let mut keeper = Command::new("sh")
            .args(["-c", KEEPER, "keeper", ROOMY])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .ok()?;
        let path = BufReader::new(keeper.stdout.take()?).lines().next()?.ok()?;
        Some(Self {
            path: path.into(),
            _keeper: keeper,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Shrinks it to what it holds. False if it kept growing past that first.
    pub fn fill(&self) -> bool {
        (0..10).any(|attempt| {
            let report = run(Command::new("df")
                .args(["-k", "--output=used"])
                .arg(&self.path));
            let used = report
                .split_whitespace()
                .last()
                .and_then(|used| used.parse().ok());
            let used: u64 = used.expect("a size from df");
            self.resize(&format!("{}k", used + attempt * 16))
        })
    }

    pub fn free(&self) {
        assert!(self.resize(ROOMY), "the disk stays full");
    }

    fn resize(&self, size: &str) -> bool {
        let mut mount = Command::new("mount");
        mount.arg(format!("-oremount,size={size}")).arg(&self.path);
        mount.output().is_ok_and(|output| output.status.success())
    }
}
