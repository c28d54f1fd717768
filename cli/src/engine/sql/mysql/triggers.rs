//! The triggers of attached tables, and how they are replaced while the application runs.
//!
//! Their names hold a hash of their text. New ones are in place before the old go, and the AFTER
//! triggers come first and go last: a proposal that nothing confirms would be made again.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Value, context};

use super::definers::{account, account_exists, create, create_as};
use super::{Blueprint, MySql, Plan, SQL, Step, catalog, rereading, session};
use crate::connection::Connection;
use crate::engine::Fault;
use crate::engine::sql::spellings;
use crate::engine::sql::templates::{self, Templates};
use crate::engine::sql::triggers::{self, Attached, Model};
use crate::engine::tables::Resolved;
use crate::error::{Error, Result};

/// The names that are serialno's to drop.
const OURS: &str = "^serialno_[0-9a-f]{16}_[0-9a-f]{4}_(insert|update|inserted|updated)$";

/// The end of a trigger's name, its timing and its event.
type Kind = (&'static str, &'static str, &'static str);

/// In the order of their creation. From the first numbered row on, an update must keep its number.
const KINDS: [Kind; 4] = [
    ("inserted", "after", "insert"),
    ("updated", "after", "update"),
    ("update", "before", "update"),
    ("insert", "before", "insert"),
];

/// A trigger in the database, which may be the user's.
struct Installed {
    name: String,
    /// Its timing and event, such as `before insert`.
    moment: String,
    definer: String,
    is_ours: bool,
    /// A column that it fills.
    column: Option<String>,
}

/// The triggers of each table, in the order in which they fire.
type ByTable = BTreeMap<String, Vec<Installed>>;

impl Installed {
    /// Asked for a `trigger_schema`, MariaDB would read the triggers of every database.
    fn all(db: &mut Connection) -> Result<ByTable> {
        let query = format!(
            "SELECT IF(@@lower_case_table_names, LOWER(event_object_table), event_object_table), trigger_name,
               LOWER(CONCAT(action_timing, ' ', event_manipulation)), definer, trigger_name REGEXP '{OURS}',
               IF(action_timing = 'BEFORE', SUBSTRING_INDEX(SUBSTRING_INDEX(action_statement, 'SET NEW.`', -1), '` =', 1), NULL)
             FROM information_schema.triggers WHERE event_object_schema = DATABASE() ORDER BY action_order"
        );
        let mut tables = ByTable::new();
        db.stream(query, |row| {
            tables.entry(row.get(0)?).or_default().push(Self {
                name: row.get(1)?,
                moment: row.get(2)?,
                definer: row.get(3)?,
                is_ours: row.get(4)?,
                column: row.get(5)?,
            });
            Ok(())
        })?;
        Ok(tables)
    }

    fn stem(&self) -> &str {
        self.name.rsplit_once('_').map_or("", |it| it.0)
    }
}

/// The statements that drop those of `triggers` that are serialno's and do not start with `kept`.
fn removals(triggers: &[Installed], kept: Option<&str>) -> Vec<String> {
    let is_spare = |it: &&Installed| it.is_ours && Some(it.stem()) != kept;
    let of_kind = |(_, timing, event): &Kind| {
        let moment = format!("{timing} {event}");
        (triggers.iter().filter(is_spare)).filter(move |it| it.moment == moment)
    };
    let spare = KINDS.iter().rev().flat_map(of_kind);
    spare.map(|it| removal(&it.name)).collect()
}

fn removal(trigger: &str) -> String {
    format!("DROP TRIGGER IF EXISTS {trigger}")
}

struct Triggers<'a> {
    dialect: MySql,
    templates: &'a Templates,
    attached: &'a Attached<'a>,
    model: Value,
}

impl Triggers<'_> {
    fn body(&self, timing: &str, event: &str, stem: &str, is_unique: bool) -> String {
        let table_name = SQL.text(&self.attached.table.name);
        let steps = "mysql/triggers/steps.sql";
        let context =
            context! { table => self.model.clone(), table_name, steps, event, stem, is_unique };
        let path = format!("mysql/triggers/{timing}.sql");
        triggers::tidy(&self.templates.render(&path, context))
    }

    /// How the names start. A number follows, which tells apart triggers of the same text.
    fn version(&self) -> String {
        let bodies = KINDS.map(|(_, timing, event)| self.body(timing, event, "", false));
        let text = format!("{} {}", self.attached.table.sql, bodies.concat());
        format!("serialno_{}", templates::hash(&text))
    }

    /// Whether the table itself refuses a repeat, so that a missing trigger may go unseen for a second.
    fn is_unique(&self) -> bool {
        let is_unique = |it: &Resolved| {
            let fits = |name: &String| {
                *name == it.column.name || it.source.scope_column.as_ref() == Some(name)
            };
            let mut indexes = self.attached.table.table.unique.iter();
            indexes.any(|index| index.contains(&it.column.name) && index.iter().all(fits))
        };
        self.attached.attachments().all(is_unique)
    }

    /// What follows `CREATE` and the definer. A number is proposed where it was before, and confirmed
    /// before any other trigger can draw. A script cannot rely on a trigger that it drops.
    fn creation(
        &self,
        stem: &str,
        (end, timing, event): Kind,
        present: &[Installed],
        is_live: bool,
    ) -> String {
        let moment = format!("{timing} {event}");
        let peers = present.iter().filter(|it| it.moment == moment);
        let mut later = peers.skip_while(|it| !it.is_ours && timing == "before");
        let next = later.find(|it| is_live || !it.is_ours);
        format!(
            "TRIGGER {stem}_{end} {} ON {} FOR EACH ROW {}\n{}",
            moment.to_uppercase(),
            self.attached.table.sql,
            next.map_or(String::new(), |it| format!(
                "PRECEDES {}",
                SQL.name(&it.name)
            )),
            self.body(timing, event, stem, self.is_unique()),
        )
    }

    /// A script may find the triggers there already, so it makes them anew while the writers wait.
    fn script(&self, stem: &str, present: &[Installed], definer: Option<&str>) -> Vec<String> {
        let drops = (KINDS.iter().rev()).map(|(end, ..)| removal(&format!("{stem}_{end}")));
        let creations =
            KINDS.map(|kind| create(definer, &self.creation(stem, kind, present, false)));
        let statements = drops.chain(creations).chain(removals(present, Some(stem)));
        rereading::script(self.dialect, &self.attached.table.sql, statements.collect())
    }

    /// None where the table has its triggers, and no others of serialno's.
    fn step(
        &self,
        installed: &ByTable,
        taken: &BTreeSet<&str>,
        asked: Option<&str>,
    ) -> Option<Step> {
        let present = installed
            .get(&self.attached.table.name)
            .map_or(&[][..], Vec::as_slice);
        let (version, asked) = (self.version(), asked.map(account));
        let mut ours = present.iter().filter(|it| it.is_ours);
        let fits = |it: &&Installed| {
            it.name.starts_with(&version)
                && asked
                    .as_ref()
                    .is_none_or(|name| *name == account(&it.definer))
        };
        // A table that was renamed out of the way has taken its triggers' names along.
        let mut stems = (0..).map(|n: u16| format!("{version}_{n:04x}"));
        let stem = match ours.clone().find(fits) {
            Some(it) => it.stem().to_owned(),
            None => stems.find(|it| !taken.contains(it.as_str()))?,
        };
        let is_missing =
            |(end, ..): &Kind| present.iter().all(|it| it.name != format!("{stem}_{end}"));
        let creation = |kind: Kind| {
            let name = format!("{stem}_{}", kind.0);
            (name, self.creation(&stem, kind, present, true))
        };
        let missing: Vec<_> = KINDS.into_iter().filter(is_missing).map(creation).collect();
        let removals = removals(present, Some(&stem));
        if missing.is_empty() && removals.is_empty() {
            return None;
        }

        let rows: Vec<String> = (self.attached.attachments())
            .map(|it| catalog::row_of(&it.source))
            .collect();
        let record = format!(
            "UPDATE serialno_sources SET trigger_stem = '{stem}' WHERE {}",
            rows.join(" OR ")
        );
        let statements = [
            vec![catalog::follow_renames(), record.clone()],
            self.script(&stem, present, asked.as_deref()),
        ]
        .concat();
        let former = ours.next().map(|it| it.definer.clone());
        let (dialect, table) = (self.dialect, self.attached.table.sql.clone());
        let live = move |db: &mut Connection| {
            session::alter(db, &catalog::follow_renames())?;
            rereading::run(dialect, db, &table, |db| {
                for (name, creation) in &missing {
                    // A trigger that MariaDB has lost still holds its name.
                    session::alter(db, &removal(name))?;
                    create_as(db, asked.as_deref(), former.as_deref(), creation)?;
                }
                session::alter(db, &record)?;
                removals.iter().try_for_each(|it| session::alter(db, it))
            })
        };
        Some(Step {
            statements,
            live: Some(Box::new(live)),
            ..Step::default()
        })
    }
}

/// Drops serialno's triggers from a table that no series fills, if it has any.
fn detachment(dialect: MySql, table: &str, present: &[Installed]) -> Option<Step> {
    let (removals, name) = (removals(present, None), SQL.name(table));
    if removals.is_empty() {
        return None;
    }
    let mut ours = present.iter().filter(|it| it.is_ours);
    let column = ours.find_map(|it| it.column.as_deref());
    let script = rereading::script(dialect, &name, removals.clone());
    let live = move |db: &mut Connection| {
        rereading::run(dialect, db, &name, |db| {
            removals.iter().try_for_each(|it| session::alter(db, it))
        })
    };
    Some(Step {
        live: Some(Box::new(live)),
        ..triggers::removal(table, column, script)
    })
}

pub fn reconcile(
    dialect: MySql,
    db: &mut Connection,
    wanted: &Blueprint,
    plan: &mut Plan,
) -> Result<()> {
    if plan.newer {
        return Ok(());
    }
    let (installed, templates) = (Installed::all(db)?, dialect.templates());
    let taken: BTreeSet<&str> = installed.values().flatten().map(Installed::stem).collect();
    for attached in &Attached::all(wanted) {
        let triggers = Triggers {
            dialect,
            templates: &templates,
            attached,
            model: Model::new(&dialect, attached).into(),
        };
        if let Some(step) = triggers.step(&installed, &taken, wanted.definer) {
            spellings::add_steps(&dialect, SQL, attached, &mut plan.steps);
            plan.steps.extend(attached.steps(step));
        }
    }
    let in_use = triggers::tables_in_use(wanted);
    for (table, present) in installed
        .iter()
        .filter(|it| !in_use.contains(it.0.as_str()))
    {
        plan.steps.extend(detachment(dialect, table, present));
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

pub fn faults(db: &mut Connection) -> Result<Vec<Fault>> {
    let definers: Vec<(String, String)> = db.rows(format!(
        "SELECT DISTINCT event_object_table, definer FROM information_schema.triggers
         WHERE event_object_schema = DATABASE() AND trigger_name REGEXP '{OURS}'"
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
