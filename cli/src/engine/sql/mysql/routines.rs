//! The routines that this binary installs, and the steps that give a database them.

use minijinja::{Value, context};

use super::replace::{HOLDER, TRIAL};
use super::routine::{Installed, Routine, State};
use super::{Blueprint, MySql, Plan, Step, adoption, compiled};
use crate::connection::Connection;
use crate::engine::sql::templates::Templates;
use crate::error::{Error, Result};

/// Each comes after those that it calls, and the procedures before the functions, which a server
/// may refuse.
const ROUTINES: [&str; 29] = [
    "serialno_fail",
    "serialno_in_zone",
    "serialno_day",
    "serialno_check_period",
    "serialno_guard",
    "serialno_spell_as_definer",
    "serialno_spell",
    "serialno_created",
    "serialno_take",
    "serialno_refill",
    "serialno_lane",
    "serialno_draw",
    "serialno_empty_lanes",
    "serialno_pass",
    "serialno_setting",
    "serialno_print_template",
    "serialno_print",
    "serialno_choose",
    "serialno_configure",
    "serialno_next_number",
    "get_sequence_proc",
    "next_sequences",
    "serialno_find",
    "serialno_chosen",
    "next_sequence",
    "next_serial",
    "next_number",
    "serialno_preview",
    "serialno_today",
];

/// The procedures that only the routines and triggers of 0.1.0 call.
const RETIRED: [&str; 3] = ["serialno_document", "serialno_upsert", "serialno_queue"];

/// On MariaDB a statement runs the routines that there were at its start, and no lock shows it. So
/// those under way get a moment to read their series before it changes.
const OUTWAIT: &str = "DO SLEEP(0.5)";

/// Adds the steps that come before the triggers' to `plan`, and returns those that come after.
pub fn reconcile(
    dialect: MySql,
    db: &mut Connection,
    wanted: &Blueprint,
    plan: &mut Plan,
) -> Result<Vec<Step>> {
    let (installed, options) = (installed(db)?, wanted.routines);
    let is_litter = |it: &&Installed| [TRIAL, HOLDER].contains(&it.name.as_str());
    plan.steps
        .extend(installed.iter().filter(is_litter).map(|it| {
            let mut step = it.removal();
            step.name += ", which an interrupted run left";
            step
        }));

    let (templates, has_newer_tables) = (dialect.templates(), plan.newer);
    let mut unused: Vec<String> = RETIRED.map(str::to_owned).into();
    let mut routines = Vec::new();
    // What is compiled from the series is installed twice, and its callers try both. One twin is
    // replaced before the series are stored and the other after, so that one of them always exists
    // and knows the stored series.
    for (file, compiled) in [
        ("serialno_formats", compiled::formats(wanted.series)),
        ("serialno_choices", compiled::choices(dialect, wanted)),
        ("serialno_folds", compiled::folds(db, wanted)?),
    ] {
        let twins = ["a", "b"].map(|twin| format!("{file}_{twin}"));
        let Some(compiled) = compiled else {
            unused.extend(twins);
            continue;
        };
        let variables = context! { compiled };
        for (name, is_first) in twins.iter().zip([true, false]) {
            let routine = Routine::new(name, file, &variables, &templates);
            routines.push((routine, Some(is_first)));
        }
    }
    routines.extend(common(&templates).map(|routine| (routine, None)));

    for (routine, first_twin) in routines {
        let step = match routine.state(&installed) {
            State::Missing if options.procedures_only && routine.kind == "FUNCTION" => continue,
            // A script that creates it must be able to run twice.
            State::Missing if first_twin.is_some() => Step {
                name: routine.to_string(),
                ..routine.replacement(dialect)
            },
            State::Missing => routine.creation(),
            State::Differs if !has_newer_tables => match first_twin {
                Some(is_first) => {
                    let mut step = routine.replacement(dialect);
                    (step.statements).extend((is_first && dialect.mariadb).then(|| OUTWAIT.into()));
                    step
                }
                None => routine.replacement_in_use(dialect),
            },
            state @ (State::Current | State::Differs | State::Newer) => {
                plan.newer |= state != State::Current;
                plan.applied.push(routine.to_string());
                continue;
            }
            State::Foreign if routine.name == adoption::ORIGINAL => {
                let is_first_run = plan.applied.is_empty();
                if options.replace_procedure || is_first_run {
                    plan.notes
                        .push(adoption::note(db, options.replace_procedure)?);
                }
                match options.replace_procedure {
                    true => adoption::replacement(routine, dialect),
                    false => continue,
                }
            }
            State::Foreign => {
                return Err(Error::new(
                    format!("this database has a {routine} that serialno did not install"),
                    "Rename or drop it, or install into another database.",
                ));
            }
        };
        let early = first_twin == Some(true);
        plan.steps.push(Step { early, ..step });
    }

    let is_unused = |it: &&Installed| !plan.newer && !it.is_foreign() && unused.contains(&it.name);
    let unused = installed.iter().filter(is_unused);
    Ok(unused.map(Installed::removal).collect())
}

/// The routines that are the same in every database.
pub fn common(templates: &Templates) -> impl Iterator<Item = Routine> {
    let routine = |name| Routine::new(name, name, &context! {}, templates);
    ROUTINES.into_iter().map(routine)
}

pub fn installed(db: &mut Connection) -> Result<Vec<Installed>> {
    let names = ROUTINES.map(|name| format!("'{name}'")).join(", ");
    let rows = db.rows(format!(
        "SELECT routine_name, routine_type, routine_comment, routine_definition
         FROM information_schema.routines
         WHERE routine_schema = DATABASE() AND (routine_name IN ({names}) OR routine_name LIKE 'serialno%')"
    ))?;
    let installed = |(name, kind, comment, body)| Installed {
        name,
        kind,
        comment,
        body,
    };
    Ok(rows.into_iter().map(installed).collect())
}

impl MySql {
    /// The templates, with the variables that `migrations/README.md` lists.
    pub fn templates(self) -> Templates {
        let newest = match self.has_snapshot_isolation {
            true => "SET STATEMENT innodb_snapshot_isolation = OFF FOR",
            false => "",
        };
        let text = |kind| Value::from(format!("{kind} CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"));
        Templates::new([
            ("text", text("VARCHAR(1000)")),
            ("long_text", text("TEXT")),
            ("isolation", self.isolation.into()),
            ("newest", newest.into()),
            ("mariadb", self.mariadb.into()),
            ("mysql5", self.mysql5.into()),
            ("core", compiled::common()),
        ])
    }
}
