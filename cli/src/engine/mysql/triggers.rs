//! The triggers that fill an attached column.
//!
//! Their names hold a hash of their text. New ones are created before the old are dropped, and both
//! leave a filled column alone, so no row slips through a change without a number.

use serialno_core::{Definition, Format};
use sqlx::AssertSqlSafe;
use sqlx::mysql::MySqlDatabaseError;

use super::columns::{Column, Resolved};
use super::{MySql, sql};
use crate::error::{Error, Result};

/// The names that are serialno's to drop.
const OURS: &str = "^serialno_[0-9a-f]{16}_[0-9a-f]{4}_(insert|update)$";
const NO_SUCH_GRANT: u16 = 1141;

pub struct Triggers {
    table: String,
    /// Each event and its body.
    bodies: [(&'static str, String); 2],
    definer: Option<String>,
}

impl Triggers {
    pub fn new(series: &Definition, attached: &Resolved, definer: Option<&str>) -> Self {
        let Resolved { source, column, .. } = attached;
        let name = sql::name(&column.name);
        // A NOT NULL column that an INSERT leaves out arrives as zero or as empty text.
        let is_empty = |row| match column.is_integer() {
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
            table: sql::name(&source.table),
            // From the first numbered row on, an update must keep its number.
            bodies: [("update", update), ("insert", fill)],
            definer: definer.map(account),
        }
    }

    fn text_stem(&self) -> String {
        format!(
            "serialno_{}",
            sql::hash(&format!("{} {}", self.table, self.bodies[0].1))
        )
    }

    /// How both names start.
    pub fn stem(&self) -> String {
        let definer = sql::hash(self.definer.as_deref().unwrap_or(""));
        format!("{}_{definer:.4}", self.text_stem())
    }

    /// Whether they are there and on record. With no definer asked for, any will do.
    pub async fn exist(&self, db: &mut MySql) -> Result<bool> {
        let stem = if self.definer.is_some() {
            self.stem()
        } else {
            self.text_stem()
        };
        db.any(&format!(
            "serialno_sources WHERE LOCATE('{stem}', trigger_stem) = 1 AND 2 = (
               SELECT COUNT(*) FROM information_schema.triggers
               WHERE trigger_schema = DATABASE() AND LOCATE(trigger_stem, CAST(trigger_name AS CHAR)) = 1)"
        ))
        .await
    }

    pub async fn create(&self, db: &mut MySql) -> Result<()> {
        let definer = self
            .definer
            .as_ref()
            .map_or(String::new(), |it| format!("DEFINER = {it}"));
        for (event, body) in &self.bodies {
            let name = format!("{}_{event}", self.stem());
            let there = format!(
                "information_schema.triggers WHERE trigger_schema = DATABASE() AND trigger_name = '{name}'"
            );
            if !db.any(&there).await? {
                db.alter(&format!(
                    "CREATE {definer} TRIGGER {name} BEFORE {event} ON {} FOR EACH ROW BEGIN\n{body}\nEND",
                    self.table
                ))
                .await?;
            }
        }
        Ok(())
    }
}

/// Refuses triggers that would make every insert fail.
pub async fn refuse_unusable(db: &mut MySql, definer: Option<&str>) -> Result<()> {
    let functions = "information_schema.routines
        WHERE routine_schema = DATABASE() AND routine_name = 'serialno_today'";
    if !db.any(functions).await? {
        let hint = "Run `serialno migrate` without --procedures-only first.";
        return Err(Error::new(
            "an attached column needs serialno's functions",
            hint,
        ));
    }
    if let Some(definer) = definer
        && account_exists(db, definer).await? == Some(false)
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
pub async fn account_exists(db: &mut MySql, name: &str) -> Result<Option<bool>> {
    let query = AssertSqlSafe(format!("SHOW GRANTS FOR {}", account(name)));
    match sqlx::raw_sql(query).execute(&mut db.connection).await {
        Ok(_) => Ok(Some(true)),
        Err(sqlx::Error::Database(error)) => {
            let number = error.downcast_ref::<MySqlDatabaseError>().number();
            Ok((number == NO_SUCH_GRANT).then_some(false))
        }
        Err(error) => Err(error.into()),
    }
}

/// Each attached table, and the account that its triggers run as.
pub async fn definers(db: &mut MySql) -> Result<Vec<(String, String)>> {
    db.rows(format!(
        "SELECT DISTINCT CAST(event_object_table AS CHAR), CAST(definer AS CHAR)
         FROM information_schema.triggers
         WHERE trigger_schema = DATABASE() AND trigger_name REGEXP '{OURS}'"
    ))
    .await
}

/// Drops the triggers that no attachment has on record.
pub async fn drop_unrecorded(db: &mut MySql) -> Result<()> {
    let names: Vec<(String,)> = db
        .rows(format!(
            "SELECT CAST(trigger_name AS CHAR) FROM information_schema.triggers
             WHERE trigger_schema = DATABASE() AND trigger_name REGEXP '{OURS}' AND NOT EXISTS (
               SELECT 1 FROM serialno_sources WHERE LOCATE(trigger_stem, CAST(trigger_name AS CHAR)) = 1)"
        ))
        .await?;
    for (name,) in names {
        db.alter(&format!("DROP TRIGGER IF EXISTS {name}")).await?;
    }
    Ok(())
}

/// `user@host`, with or without quotes, as SQL.
fn account(text: &str) -> String {
    let (user, host) = text.rsplit_once('@').unwrap_or((text, "%"));
    let [user, host] = [user, host].map(|part| sql::name(part.trim_matches(['\'', '`', '"'])));
    format!("{user}@{host}")
}

fn fail(state: &str, message: &str, subject: &str) -> String {
    format!(
        "CALL serialno_fail('{state}', '{message}', {});",
        sql::text(subject)
    )
}

/// The statements that give the new row its number.
fn fill(series: &Definition, attached: &Resolved) -> String {
    let Resolved {
        source,
        column,
        scope,
        date,
        all,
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
            sql::name(&needed.name)
        );
    }

    let name = sql::text(&series.name);
    let scope = scope
        .as_ref()
        .map_or("''".into(), |scope| scope.as_text("NEW."));
    let at = date.as_ref().map_or(format!("serialno_today({name})"), at);
    let target = format!("NEW.{}", sql::name(&column.name));
    statements += &match column.is_integer() && series.column_format(true) == Format::bare() {
        false => format!("SET {target} = next_number({name}, {scope}, {at});"),
        true => format!(
            "BEGIN
DECLARE v_number, v_width, v_year_starts BIGINT;
DECLARE v_day DATE;
DECLARE v_template TEXT CHARACTER SET utf8mb4;
CALL serialno_document({name}, {scope}, {at}, v_number, v_day, v_template, v_width, v_year_starts);
SET {target} = v_number;
END;"
        ),
    };

    let Some(condition) = &source.condition else {
        return statements;
    };
    // Naming only the columns that it may use lets the others be dropped or renamed.
    let mentioned = all
        .iter()
        .filter(|it| condition.to_lowercase().contains(&it.name.to_lowercase()));
    let row: String = mentioned
        .map(|it| format!(", NEW.{0} AS {0}", sql::name(&it.name)))
        .collect();
    format!(
        "IF (SELECT ({condition}\n) FROM (SELECT 1 AS serialno_row{row}) AS {}) THEN\n{statements}\nEND IF;",
        sql::name(&source.table)
    )
}

/// A timestamp is an instant, which the trigger sees in the connection's zone.
fn at(date: &Column) -> String {
    match date.is_timestamp() {
        false => date.as_text("NEW."),
        true => format!(
            "CONCAT(TIMESTAMP('1970-01-01') + INTERVAL FLOOR(UNIX_TIMESTAMP(NEW.{})) SECOND, 'Z')",
            sql::name(&date.name)
        ),
    }
}
