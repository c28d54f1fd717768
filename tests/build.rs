//! Tells the tests what this machine lacks, so that one which cannot run is reported as skipped.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for variable in ["MYSQLD", "SERIALNO_CONDA", "PG_CONFIG"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let (mariadb, mysql) = match env::var_os("MYSQLD") {
        Some(servers) => {
            let is_mariadb = |server| output(server, "--version").contains("MariaDB");
            let kinds: Vec<bool> = env::split_paths(&servers).map(is_mariadb).collect();
            (kinds.contains(&true), kinds.contains(&false))
        }
        None => {
            let prefix = PathBuf::from(output("../scripts/conda-prefix", "mysql8.4"));
            let server = prefix.join("bin/mysqld");
            println!("cargo::rerun-if-changed={}", server.display());
            (true, server.exists())
        }
    };
    let pg_config = env::var_os("PG_CONFIG").unwrap_or("pg_config".into());
    let postgres_15 = !output(&pg_config, "--version").starts_with("PostgreSQL 14");
    let headers = PathBuf::from(output(&pg_config, "--includedir-server"));
    let features = fs::read_to_string(headers.join("pg_config.h")).unwrap_or_default();
    for (name, holds) in [
        ("has_mariadb", mariadb),
        ("has_mysql", mysql),
        ("has_postgres_15", postgres_15),
        ("has_icu", features.contains("#define USE_ICU")),
        ("has_root", output("id", "-u") == "0"),
    ] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
}

/// What a program prints, or nothing where it is not installed.
fn output(program: impl AsRef<OsStr>, argument: &str) -> String {
    let output = Command::new(program).arg(argument).output();
    let bytes = output.map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim().to_owned()
}
