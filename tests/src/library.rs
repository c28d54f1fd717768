//! Small C libraries that a test or a benchmark loads into a server.

use crate::process::{Scratch, run};
use std::env;
use std::path::PathBuf;
use std::process::Command;

pub struct Library(Scratch);

impl Library {
    /// Compiles `source` against the headers of `$PG_CONFIG`. A warning is an error.
    pub fn compile(source: &str) -> Self {
        let library = Self(Scratch::new("library"));
        let pg_config = env::var_os("PG_CONFIG").unwrap_or("pg_config".into());
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]);
        for headers in ["--includedir-server", "--includedir"] {
            let directory = run(Command::new(&pg_config).arg(headers));
            cc.args(["-isystem", directory.trim_end()]);
        }
        // conda's PostgreSQL was built against a C library that had this header.
        let xlocale = library.0.write("xlocale.h", "#include <locale.h>\n");
        cc.arg("-idirafter").arg(xlocale.with_file_name(""));
        cc.arg(library.0.write("library.c", source));
        run(cc.arg("-o").arg(library.path()));
        library
    }

    pub fn path(&self) -> PathBuf {
        self.0.join("library.so")
    }
}
