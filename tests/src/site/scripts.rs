//! The scripts that `serialno sql` prints for a site.

use super::{Edition, Site};
use crate::command::Serialno;
use crate::process::Scratch;

impl Site {
    /// The script that installs or upgrades this edition, made with no connection.
    #[track_caller]
    pub fn install_script(&self) -> String {
        let version = || self.text("SELECT VERSION()");
        let options = match self.edition {
            Edition::Extension => "postgres --edition extension".into(),
            Edition::Hosted => "postgres".into(),
            Edition::MariaDb => format!("mariadb --server-version {}", version()),
            Edition::MySql => format!("mysql --server-version {}", version()),
        };
        let arguments = ["sql", "--engine"].into_iter().chain(options.split(' '));
        Serialno::at("").ok(&Vec::from_iter(arguments))
    }

    /// The script for `file`, made from this site, which then runs it as a migration tool would.
    #[track_caller]
    pub fn deploy_script(&self, file: &str, options: &[&str]) -> String {
        let directory = Scratch::new("sql");
        let path = directory.write("serialno.toml", file);
        let path = path.to_str().expect("a UTF-8 path");
        let script = self.serialno.ok(&[&["sql", path], options].concat());
        self.script(&script);
        script
    }
}
