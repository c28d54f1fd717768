//! What a script says to PostgreSQL.

use serialno_core::Definition;

use super::{Blueprint, Postgres, SQL, compiled, routines, tables};
use crate::args::Routines;
use crate::engine::sql::dialect::Scripting;
use crate::engine::sql::migrations;
use crate::engine::stored::Series;
use crate::error::Result;
use crate::script::{LATER_RELEASE, Script};

/// Installs or upgrades the edition in any database.
pub fn install() -> Result<String> {
    let mut script = Script::new(SQL);
    script.stop_if(
        "to_regclass('serialno.history') IS NULL AND to_regclass('serialno.redis') IS NULL
           AND EXISTS (SELECT FROM pg_class WHERE relnamespace = to_regnamespace('serialno'))",
        "the schema serialno holds tables that `migrate` did not record. Rename that schema.",
    );
    script.only_if("to_regproc('serialno.version') IS NOT NULL", |script| {
        let release = env!("CARGO_PKG_VERSION").replace('.', ", ");
        let is_later =
            format!("string_to_array(serialno.version(), '.')::integer[] > ARRAY[{release}]");
        script.stop_if(&is_later, LATER_RELEASE);
    });
    script.steps(&migrations::pending(&tables::LAYOUT, Vec::new())?);
    script.remark("the routines");
    script.run([routines::statement()]);

    let builtin = Definition::builtin(Definition::NEXT_SERIAL).map(|it| (it.name.clone(), it));
    let wanted = Blueprint {
        series: &Series::from_iter(builtin),
        filled: Vec::new(),
        broken: Vec::new(),
        routines: Routines::default(),
        definer: None,
    };
    script.remark("the routines of the built-in series, unless there are those of others already");
    script.only_if("to_regproc('serialno.compiled') IS NULL", |script| {
        script.run([compiled::statement(&wanted)]);
    });
    Ok(script.finish())
}

impl Scripting for Postgres {
    fn guard_server(&self, script: &mut Script) {
        script.stop_if(
            "to_regclass('serialno.history') IS NULL",
            "this database does not have the SQL edition. Run the script of `serialno sql --engine postgres` first.",
        );
    }

    /// The whole script is one transaction, which has locked its series with its tables.
    fn script_transaction(
        &self,
        script: &mut Script,
        _: &[&str],
        add: &mut dyn FnMut(&mut Script),
    ) {
        add(script);
    }

    fn has_rival(&self) -> Option<String> {
        None
    }

    fn catch_up(&self, series: &Definition, found: &str, only_new: bool) -> String {
        let rule = series.rule();
        let in_lap = match rule.cycle {
            true => format!("n <= {} - greatest(step, {})", rule.max, rule.step),
            false => "true".into(),
        };
        format!(
            "SELECT serialno.advance(counter, n) FROM (
               SELECT counter, n FROM ({found}) highest LEFT JOIN serialno.sequence ON key = counter COLLATE \"C\"
               WHERE (key IS NULL OR NOT {only_new} AND n > current_no) AND {in_lap}
               ORDER BY counter COLLATE \"C\") behind"
        )
    }
}
