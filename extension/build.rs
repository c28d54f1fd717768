//! Hashes the sources, and puts the hand-written SQL where `cargo pgrx` looks for it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    identify_sources()?;
    provide_sql()
}

/// Builds whose shared memory may differ in layout must never share it.
fn identify_sources() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for sources in ["src", "../core/src"] {
        println!("cargo::rerun-if-changed={sources}");
        hash(Path::new(sources), &mut hasher)?;
    }
    println!("cargo::rustc-env=SERIALNO_SOURCES={:016x}", hasher.finish());
    Ok(())
}

/// `cargo pgrx` takes the install script from the library, and upgrade scripts only from a folder
/// `sql` beside `Cargo.toml`.
fn provide_sql() -> io::Result<()> {
    const WRITER: &str = "../scripts/extension-sql";
    println!("cargo::rerun-if-changed=../sql");
    println!("cargo::rerun-if-changed={WRITER}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    fs::create_dir_all("sql")?;
    if !Command::new(WRITER).arg("sql").status()?.success() {
        return Err(io::Error::other(format!("{WRITER} failed")));
    }
    let install = out.join("install.sql");
    fs::copy(
        concat!("sql/serialno--", env!("CARGO_PKG_VERSION"), ".sql"),
        &install,
    )?;
    fs::write(
        out.join("install.rs"),
        format!("pgrx::extension_sql_file!({install:?});"),
    )
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, hasher))
}
