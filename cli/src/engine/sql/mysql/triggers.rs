//! The triggers that fill an attached column.
//!
//! Their names hold a hash of their text. New ones are created before the old are dropped, and both
//! leave a filled column alone, so no row slips through a change without a number.

use std::collections::BTreeSet;

use serialno_core::plan::{Column, ColumnKind};
use serialno_core::{Definition, Format};

use super::describe::as_text;
use super::{Blueprint, Plan, SQL, Step, catalog};
use crate::connection::Connection;
use crate::engine::Fault;
use crate::engine::sql::templates;
use crate::engine::tables::Resolved;
use crate::error::{Error, Result};

/// The names that are serialno's to drop.
const OURS: &str = "^serialno_[0-9a-f]{16}_[0-9a-f]{4}_(insert|update)$";
const NO_SUCH_GRANT: &str = "1141";

pub struct Triggers {
    table: String,
    /// Each event and its body.
    bodies: [(&'static str, String); 2],
    definer: Option<String>,
}

impl Triggers {
    pub fn new(series: &Definition, attached: &Resolved, definer: Option<&str>) -> Self {
        let Resolved { source, column, .. } = attached;
        let name = SQL.name(&column.name);
        // A NOT NULL column that an INSERT leaves out arrives as zero or as empty text.
        let is_empty = |row| match column.kind == ColumnKind::Integer {
            true if series.start <= 0 => format!("{row}.{name} IS NULL"),
            true => format!("IFNULL({row}.{name}, 0) = 0"),
            false => format!("IFNULL({row}.{name}, '') = ''"),
        };
        let (new_is_empty, old_is_empty) = (is_empty("NEW"), is_empty("OLD"));
        let fill = format!(
            "IF {new_is_empty} THEN\n{}\nEND IF;",
            fill(series, attached)
        );
        let changed = fail(
            "22023",
            "the number in ? cannot change. Leave it as it is.",
            &source.to_string(),
        );
        let update = format!(
            "IF {old_is_empty} THEN\n{fill}
ELSEIF {new_is_empty} THEN SET NEW.{name} = OLD.{name};
ELSEIF CAST(NEW.{name} AS BINARY) <> CAST(OLD.{name} AS BINARY) THEN {changed}
END IF;"
        );
        Self {
            table: SQL.name(&source.table),
            // From the first numbered row on, an update must keep its number.
            bodies: [("update", update), ("insert", fill)],
            definer: definer.map(account),
        }
    }

    fn text_stem(&self) -> String {
        format!(
            "serialno_{}",
            templates::hash(&format!("{} {}", self.table, self.bodies[0].1))
        )
    }

    /// How both names start.
    pub fn stem(&self) -> String {
        let definer = templates::hash(self.definer.as_deref().unwrap_or(""));
        format!("{}_{definer:.4}", self.text_stem())
    }

    fn creation(&self, (event, body): &(&str, String)) -> String {
        let definer = self
            .definer
            .as_ref()
            .map_or(String::new(), |it| format!("DEFINER = {it}"));
        format!(
            "CREATE {definer} TRIGGER {}_{event} BEFORE {event} ON {} FOR EACH ROW BEGIN\n{body}\nEND",
            self.stem(),
            self.table
        )
    }
}

pub fn reconcile(db: &mut Connection, wanted: &Blueprint, plan: &mut Plan) -> Result<()> {
    let installed: Vec<(String, String)> = db.rows(format!(
        "SELECT trigger_name, event_object_table FROM information_schema.triggers
         WHERE trigger_schema = DATABASE() AND trigger_name REGEXP '{OURS}'"
    ))?;
    let mut kept = BTreeSet::new();
    for &(attached, series) in wanted.filled.iter().flat_map(|it| &it.attachments) {
        let triggers = Triggers::new(series, attached, wanted.definer);
        // With no definer asked for, any will do.
        let stem = wanted
            .definer
            .map_or(triggers.text_stem(), |_| triggers.stem());
        let mut statements = Vec::new();
        for body in &triggers.bodies {
            match installed
                .iter()
                .find(|it| it.0.starts_with(&stem) && it.0.ends_with(body.0))
            {
                Some((name, _)) => drop(kept.insert(name)),
                None => statements.push(triggers.creation(body)),
            }
        }
        if !statements.is_empty() {
            let (stem, row) = (triggers.stem(), catalog::row_of(&attached.source));
            statements.push(catalog::follow_renames());
            statements.push(format!(
                "UPDATE serialno_sources SET trigger_stem = '{stem}' WHERE {row}"
            ));
            plan.steps.push(Step {
                name: format!("triggers of {}", attached.source),
                statements,
                column: Some(attached.source.to_string()),
                ..Step::default()
            });
        }
    }
    for (name, table) in &installed {
        if !kept.contains(name) && !wanted.broken.iter().any(|it| it.table == *table) {
            plan.steps.push(Step {
                name: format!("removal of trigger {name}"),
                statements: vec![format!("DROP TRIGGER IF EXISTS {name}")],
                ..Step::default()
            });
        }
    }
    Ok(())
}

/// Refuses triggers that would make every insert fail.
pub fn refuse_unusable(db: &mut Connection, definer: Option<&str>) -> Result<()> {
    let functions = "information_schema.routines
        WHERE routine_schema = DATABASE() AND routine_name = 'serialno_today'";
    if !db.any(functions)? {
        let hint = "Run `serialno migrate` without --procedures-only first.";
        return Err(Error::new(
            "an attached column needs serialno's functions",
            hint,
        ));
    }
    if let Some(definer) = definer
        && account_exists(db, definer)? == Some(false)
    {
        let hint = "Create it first, and write it as USER@HOST.";
        return Err(Error::new(
            format!("there is no account {definer} to be the definer"),
            hint,
        ));
    }
    Ok(())
}

/// None where this user may not know.
pub fn account_exists(db: &mut Connection, name: &str) -> Result<Option<bool>> {
    match db.run(format!("SHOW GRANTS FOR {}", account(name))) {
        Ok(_) => Ok(Some(true)),
        Err(error) if error.code.is_some() => Ok(error.has_code(NO_SUCH_GRANT).then_some(false)),
        Err(error) => Err(error),
    }
}

pub fn faults(db: &mut Connection) -> Result<Vec<Fault>> {
    let definers: Vec<(String, String)> = db.rows(format!(
        "SELECT DISTINCT event_object_table, definer FROM information_schema.triggers
         WHERE trigger_schema = DATABASE() AND trigger_name REGEXP '{OURS}'"
    ))?;
    let mut faults = Vec::new();
    for (table, definer) in definers {
        if account_exists(db, &definer)? == Some(false) {
            let detail = format!(
                "its triggers run as {definer}, which is gone: run `serialno apply --definer`"
            );
            faults.push(Fault::new(table, "definer", detail));
        }
    }
    Ok(faults)
}

/// `user@host`, with or without quotes, as SQL.
fn account(text: &str) -> String {
    let (user, host) = text.rsplit_once('@').unwrap_or((text, "%"));
    let [user, host] = [user, host].map(|part| SQL.name(part.trim_matches(['\'', '`', '"'])));
    format!("{user}@{host}")
}

fn fail(state: &str, message: &str, subject: &str) -> String {
    format!(
        "CALL serialno_fail('{state}', '{message}', {});",
        SQL.text(subject)
    )
}

/// The statements that give the new row its number.
fn fill(series: &Definition, attached: &Resolved) -> String {
    let Resolved {
        source,
        column,
        scope,
        date,
        tested,
        ..
    } = attached;
    let mut statements = String::new();
    for needed in [scope, date].into_iter().flatten() {
        let subject = format!("{}.{}", source.table, needed.name);
        let refusal = fail(
            "22004",
            "cannot number a row in which ? is null. Give it a value.",
            &subject,
        );
        statements += &format!(
            "IF NEW.{} IS NULL THEN {refusal} END IF;\n",
            SQL.name(&needed.name)
        );
    }

    let name = SQL.text(&series.name);
    let scope = scope
        .as_ref()
        .map_or("''".into(), |scope| as_text(scope, "NEW."));
    let at = date.as_ref().map_or(format!("serialno_today({name})"), at);
    let target = format!("NEW.{}", SQL.name(&column.name));
    statements += &match (column.kind == ColumnKind::Integer)
        && series.column_format(true) == Format::bare()
    {
        false => format!("SET {target} = next_number({name}, {scope}, {at});"),
        true => format!(
            "BEGIN
DECLARE v_number BIGINT;
DECLARE v_text TEXT CHARACTER SET utf8mb4;
CALL serialno_number({name}, {scope}, {at}, v_number, v_text);
SET {target} = v_number;
END;"
        ),
    };

    let Some(condition) = &source.condition else {
        return statements;
    };
    // Naming only the columns that it may use lets the others be dropped or renamed.
    let row: String = (tested.iter())
        .map(|it| format!(", NEW.{0} AS {0}", SQL.name(it)))
        .collect();
    format!(
        "IF (SELECT ({condition}\n) FROM (SELECT 1 AS serialno_row{row}) AS {}) THEN\n{statements}\nEND IF;",
        SQL.name(&source.table)
    )
}

/// A timestamp is an instant, which the trigger sees in the connection's zone.
fn at(date: &Column) -> String {
    match date.kind == ColumnKind::Instant {
        false => as_text(date, "NEW."),
        true => format!(
            "CONCAT(TIMESTAMP('1970-01-01') + INTERVAL FLOOR(UNIX_TIMESTAMP(NEW.{})) SECOND, 'Z')",
            SQL.name(&date.name)
        ),
    }
}
