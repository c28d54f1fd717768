//! Statements that PostgreSQL and MySQL spell differently.

use super::{Session, Site};
use crate::process::run_with_input;
use std::io::Write;

impl Session {
    /// An insert into `rows`, such as `t VALUES (1)`, that drops each row which meets a conflict.
    pub fn ignoring(&self, rows: &str) -> String {
        self.pick(
            format!("INSERT INTO {rows} ON CONFLICT DO NOTHING"),
            format!("INSERT IGNORE INTO {rows}"),
        )
    }

    /// An insert into `rows` that, where the id exists, sets `columns` to the proposed row's.
    pub fn upsert(&self, rows: &str, columns: &[&str]) -> String {
        let set = |it: &&str| {
            self.pick(
                format!("{it} = EXCLUDED.{it}"),
                format!("{it} = VALUES({it})"),
            )
        };
        let conflict = self.pick("ON CONFLICT (id) DO UPDATE SET", "ON DUPLICATE KEY UPDATE");
        let columns: Vec<String> = columns.iter().map(set).collect();
        format!("INSERT INTO {rows} {conflict} {}", columns.join(", "))
    }

    /// `sql` in a transaction of its own, under the setting `correcting` or `restoring`.
    pub fn under(&self, setting: &str, sql: &str) -> String {
        self.pick(
            format!("BEGIN; SET LOCAL serialno.{setting} = on; {sql}; COMMIT"),
            format!("SET @serialno_{setting} = 1; {sql}; SET @serialno_{setting} = NULL"),
        )
    }

    /// The SQLSTATE of a duplicate key.
    pub fn duplicate(&self) -> &'static str {
        self.pick("23505", "23000")
    }
}

impl Site {
    /// Whether any connection to this database is waiting for a lock.
    pub fn someone_waits(&self) -> bool {
        if self.is_postgres() {
            return self.bool(
                "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')",
            );
        }
        let ids = self.ints("SELECT id FROM information_schema.processlist WHERE db = DATABASE()");
        ids.into_iter().any(|id| self.mysql().sees_waiting(id))
    }

    /// Loads tab-separated lines with `COPY` or `LOAD DATA`, into a `target` such as `t (a, b)`.
    #[track_caller]
    pub fn load(&self, target: &str, lines: &str) {
        if self.is_postgres() {
            let session = self.postgres();
            let mut client = session.client();
            let mut copy = client
                .copy_in(&format!("COPY {target} FROM STDIN"))
                .expect("start a COPY");
            copy.write_all(lines.as_bytes()).expect("send rows");
            copy.finish().expect("finish a COPY");
        } else {
            self.run("SET GLOBAL local_infile = 1");
            let load = format!("LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE {target}");
            let mut client = self.mysql_database().client();
            run_with_input(client.args(["--local-infile=1", "-e", &load]), lines);
        }
    }
}
