//! What a script says to MySQL and MariaDB.

use serialno_core::Definition;

use super::adoption::ORIGINAL;
use super::routine::MARK;
use super::{MySql, SQL, routines, tables};
use crate::args::Routines;
use crate::engine::sql::dialect::Scripting;
use crate::engine::sql::migrations;
use crate::error::Result;
use crate::script::{LATER_RELEASE, Script};

const ROUTINES: &str = "information_schema.routines WHERE routine_schema = DATABASE()";

/// Installs or upgrades the edition in any database of a server with this `VERSION()`.
///
/// What is compiled from a database's own series is left as it is, and goes on working.
pub fn install(version: &str, options: Routines) -> Result<String> {
    let (dialect, mut script) = (MySql::of(version), Script::new(SQL));
    let all: Vec<_> = routines::common(&dialect.templates()).collect();
    dialect.guard_dialect(&mut script);
    script.stop_if(
        &format!("{} AND NOT {}", has_table("sequence"), tables::IS_ADOPTABLE),
        "this database has a table `sequence` of another shape. Rename it.",
    );
    let others = all.iter().filter(|it| it.name != ORIGINAL);
    let others: Vec<String> = others
        .map(|it| format!("('{}', '{}')", it.kind, it.name))
        .collect();
    script.stop_if(
        &is_foreign(&format!("(routine_type, routine_name) IN ({})", others.join(", "))),
        "this database has a routine of its own under one of serialno's names. `serialno status` names it.",
    );
    let release = format!(
        "SUBSTRING_INDEX(MID(routine_comment, {}), ' ', 1)",
        MARK.len() + 1
    );
    script.stop_if(
        &format!(
            "EXISTS (SELECT 1 FROM {ROUTINES} AND IF(routine_comment LIKE '{MARK}%', {} > {}, FALSE))",
            ordinal(&release),
            ordinal(concat!("'", env!("CARGO_PKG_VERSION"), "'"))
        ),
        LATER_RELEASE,
    );
    // No script can drop a procedure only if it is serialno's.
    let keeps_original = !options.replace_procedure && dialect.has_create_if_missing;
    if !options.replace_procedure && !keeps_original {
        script.stop_if(
            &has_original(),
            "this server cannot run the script beside your own get_sequence_proc. Use `serialno migrate --dry-run`.",
        );
    }

    let mut tables = migrations::pending(&tables::LAYOUT, Vec::new())?;
    for record in tables.iter_mut().filter_map(|it| it.statements.last_mut()) {
        *record += " ON DUPLICATE KEY UPDATE version = version";
    }
    script.steps(&tables);
    for routine in all
        .iter()
        .filter(|it| it.kind == "PROCEDURE" || !options.procedures_only)
    {
        script.remark(&routine.to_string());
        match routine.name == ORIGINAL && keeps_original {
            true => script.run([format!(
                "CREATE {}",
                routine.declaration(&format!("IF NOT EXISTS {ORIGINAL}"))
            )]),
            false => script.run(routine.replacement(dialect).statements),
        }
    }
    Ok(script.finish())
}

fn has_table(name: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = '{name}')"
    )
}

fn is_foreign(routine: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM {ROUTINES} AND routine_comment NOT LIKE '{MARK}%' AND {routine})"
    )
}

fn has_original() -> String {
    is_foreign(&format!("routine_name = '{ORIGINAL}'"))
}

/// A number that orders versions such as `10.11.8-MariaDB`.
fn ordinal(version: &str) -> String {
    format!("INET_ATON(CONCAT(SUBSTRING_INDEX({version}, '-', 1), '.0'))")
}

impl MySql {
    /// Stops `script` on a server whose routines would be written differently.
    fn guard_dialect(self, script: &mut Script) {
        let is_from = |version: &str| {
            format!(
                "{} >= {}",
                ordinal("VERSION()"),
                ordinal(&format!("'{version}'"))
            )
        };
        let has_snapshot_isolation = "EXISTS (SELECT 1 FROM information_schema.session_variables
            WHERE variable_name = 'innodb_snapshot_isolation')";
        let is_renamed = self.isolation == "transaction_isolation";
        let traits = match self.mariadb {
            true => [
                (is_from("11.1.0"), is_renamed),
                (has_snapshot_isolation.into(), self.has_snapshot_isolation),
            ],
            false => [
                (is_from("5.7.20"), is_renamed),
                (is_from("8.0.0"), !self.mysql5),
            ],
        };
        let mut differs = traits
            .map(|(test, expected)| format!("({test}) <> {expected}"))
            .to_vec();
        differs.extend(
            (self.has_create_if_missing && !self.mariadb)
                .then(|| format!("NOT {}", is_from("8.0.29"))),
        );
        script.stop_if(
            &format!("(VERSION() LIKE '%MariaDB%') <> {}", self.mariadb),
            &format!(
                "this script is not for {}.",
                if self.mariadb { "MySQL" } else { "MariaDB" }
            ),
        );
        script.stop_if(
            &differs.join(" OR "),
            "this script is for another version of the server. Make it anew with --server-version.",
        );
    }
}

impl Scripting for MySql {
    fn guard_server(&self, script: &mut Script) {
        self.guard_dialect(script);
        script.stop_if(
            &format!("NOT {}", has_table(tables::LAYOUT.history)),
            "this database does not have serialno. Run the script of `serialno sql --engine` first.",
        );
    }

    fn script_transaction(
        &self,
        script: &mut Script,
        series: &[&str],
        add: &mut dyn FnMut(&mut Script),
    ) {
        // At a stricter level, a statement that writes would lock every row of the sources that it reads.
        script.run([
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            "START TRANSACTION",
        ]);
        script.run(series.iter().map(|name| {
            format!("SELECT COUNT(*) INTO @serialno_locked FROM serialno_series WHERE name = {} FOR UPDATE", SQL.text(name))
        }));
        add(script);
        script.run(["COMMIT"]);
    }

    fn has_rival(&self) -> Option<String> {
        Some(has_original())
    }

    fn catch_up(&self, series: &Definition, found: &str, only_new: bool) -> String {
        let (start, step, rule) = (series.start, series.step, series.rule());
        let own_step = "GREATEST(`sequence`.step, 1)";
        let in_lap = match rule.cycle {
            true => format!("n <= {} - {own_step}", rule.max),
            false => "TRUE".into(),
        };
        format!(
            "INSERT INTO `sequence` (`key`, current_no, step)
             SELECT counter, n - (n - {start}) MOD {step}, {step} FROM ({found}) highest WHERE n >= {start} ORDER BY counter
             ON DUPLICATE KEY UPDATE current_no =
               IF(NOT {only_new} AND n > current_no AND {in_lap}, n - (n - current_no) MOD {own_step}, current_no)"
        )
    }
}
