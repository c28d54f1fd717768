//! Dumping a site with its server's own programs, and restoring it.

use super::Site;
use crate::command::Ran;
use crate::process::output_with_input;

/// What a dump holds.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Everything,
    /// The same, with a statement for each row.
    Inserts,
    Schema,
    Data,
}

impl Site {
    /// A script that restores `part` under any owner.
    #[track_caller]
    pub fn dump(&self, part: Part) -> String {
        let options: &[&str] = match part {
            Part::Everything => self.pick(&[], &["--routines"]),
            Part::Inserts => self.pick(&["--inserts"], &["--routines", "--skip-extended-insert"]),
            Part::Schema => self.pick(&["--schema-only"], &["--routines", "--no-data"]),
            Part::Data => self.pick(&["--data-only"], &["--no-create-info", "--skip-triggers"]),
        };
        if self.is_postgres() {
            let (db, owner) = self.postgres_database();
            db.dump(owner, &[options, &["--no-owner"]].concat())
        } else {
            self.mysql_database().dump(options)
        }
    }

    /// Pipes a script into `psql` or `mysql`, which stops at the first error.
    pub fn try_script(&self, script: &str) -> Ran {
        let mut client = if self.is_postgres() {
            let (db, owner) = self.postgres_database();
            db.psql_command(owner)
        } else {
            self.mysql_database().client()
        };
        output_with_input(&mut client, script).into()
    }

    /// The same for a script that must succeed.
    #[track_caller]
    pub fn script(&self, script: &str) {
        let ran = self.try_script(script);
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    }
}
