//! `migrate` and `status`: what a database lacks, and adding it.

use super::routines::{self, HOLDER, ORIGINAL, Routine, State, TRIAL};
use super::tables::{self, Pending};
use super::{Dialect, MySql, SESSION, replace, sql};
use crate::args::Routines;
use crate::engine::{Progress, Status};
use crate::error::{Error, ErrorKind, Result};

/// How long a script's statement may hold up the application. It cannot try again as `migrate` does.
const SCRIPT_LOCK_SECONDS: u32 = 5;

#[derive(Default)]
pub struct Plan {
    applied: Vec<String>,
    steps: Vec<Step>,
    notes: Vec<String>,
}

enum Step {
    Statements(Pending),
    Create(Routine),
    Replace(Routine),
}

pub async fn plan(db: &mut MySql, wanted: Routines) -> Result<Plan> {
    let tables = tables::plan(db).await?;
    let installed = routines::installed(db).await?;
    let mut plan = Plan {
        applied: tables.applied,
        ..Plan::default()
    };
    plan.steps
        .extend(tables.pending.into_iter().map(Step::Statements));
    for litter in installed
        .iter()
        .filter(|it| [TRIAL, HOLDER].contains(&it.name.as_str()))
    {
        plan.steps.push(Step::Statements(Pending {
            name: format!("removal of {}, which an interrupted run left", litter.name),
            statements: vec![format!("DROP {} IF EXISTS {}", litter.kind, litter.name)],
        }));
    }

    let mut newer = tables.newer;
    for routine in routines::all(db.dialect) {
        match routine.state(&installed) {
            State::Missing if wanted.procedures_only && routine.kind == "FUNCTION" => {}
            State::Missing => plan.steps.push(Step::Create(routine)),
            State::Differs if !tables.newer => plan.steps.push(Step::Replace(routine)),
            State::Current => plan.applied.push(routine.to_string()),
            State::Differs | State::Newer => {
                newer = true;
                plan.applied.push(routine.to_string());
            }
            State::Foreign if routine.name == ORIGINAL => {
                plan.notes.push(adoption_note(db, wanted.replace_procedure));
                if wanted.replace_procedure {
                    plan.steps.push(Step::Replace(routine));
                }
            }
            State::Foreign => {
                return Err(Error::new(
                    format!("this database has a {routine} that serialno did not install"),
                    "Rename or drop it, or install into another database.",
                ));
            }
        }
    }
    if newer {
        plan.notes
            .push("a later serialno has migrated this database, and its work is kept.".into());
    }
    Ok(plan)
}

fn adoption_note(db: &MySql, replacing: bool) -> String {
    let database = sql::name(db.options.get_database().unwrap_or_default());
    let opening = match replacing {
        true => "the new get_sequence_proc joins an open transaction instead of committing it.",
        false => {
            "your own get_sequence_proc is left in place, since programs may rest on its COMMIT.\n\
             --replace-procedure installs one that joins an open transaction instead."
        }
    };
    format!(
        "{opening}
serialno's routines run with their caller's rights, and grants on a replaced procedure are lost.
Each account that calls them needs these, and then a new connection:
  GRANT EXECUTE ON {database}.* TO account;
  GRANT SELECT, INSERT, UPDATE ON {database}.`sequence` TO account;
  GRANT SELECT ON {database}.serialno_series TO account;
  GRANT SELECT ON {database}.serialno_integers TO account;
A MyBatis <select> that takes a number needs flushCache=\"true\" useCache=\"false\" affectData=\"true\",
or it can return the same number twice."
    )
}

pub async fn migrate(db: &mut MySql, wanted: Routines, done: &mut Progress) -> Result<()> {
    // Most runs have nothing to do, and need not queue behind one another to find that out.
    let mut plan = plan(db, wanted).await?;
    if !plan.steps.is_empty() {
        db.lock_deploys().await?;
        plan = self::plan(db, wanted).await?;
    }
    done.notes = plan.notes;
    for step in plan.steps {
        let name = step.name();
        step.run(db).await.map_err(|mut error| {
            if error.kind == ErrorKind::BinaryLog {
                error.message = "the binary log is on, and this account lacks SUPER".into();
                error.hint += " The tables and procedures work as they are, and --procedures-only accepts that.";
            }
            error.during(format_args!("cannot apply {name}"))
        })?;
        done.changes.push(name);
    }
    Ok(())
}

impl Step {
    fn name(&self) -> String {
        match self {
            Self::Statements(pending) => pending.name.clone(),
            Self::Create(routine) => routine.to_string(),
            Self::Replace(routine) => format!("replacement of {routine}"),
        }
    }

    fn statements(&self, dialect: Dialect) -> Vec<String> {
        let create =
            |verb, routine: &Routine| format!("{verb} {}", routine.declaration(routine.name));
        match self {
            Self::Statements(pending) => pending.statements.clone(),
            Self::Create(routine) => vec![create("CREATE", routine)],
            Self::Replace(routine) if dialect.mariadb => vec![create("CREATE OR REPLACE", routine)],
            Self::Replace(routine) => vec![
                format!("DROP {} IF EXISTS {}", routine.kind, routine.name),
                create("CREATE", routine),
            ],
        }
    }

    async fn run(&self, db: &mut MySql) -> Result<()> {
        let statements = self.statements(db.dialect);
        if let Self::Replace(routine) = self {
            replace::try_out(db, routine).await?;
            if let [drop, create] = &statements[..] {
                return replace::swap(db, routine, drop, create).await;
            }
        }
        for statement in statements {
            db.alter(&statement).await?;
        }
        Ok(())
    }
}

impl Plan {
    pub fn into_status(self, dialect: Dialect) -> Status {
        let mut sql =
            format!("{SESSION}, lock_wait_timeout = {SCRIPT_LOCK_SECONDS};\nDELIMITER $$\n");
        for step in &self.steps {
            sql += &format!("\n-- {}\n", step.name());
            sql.extend(
                step.statements(dialect)
                    .into_iter()
                    .map(|statement| statement + "$$\n"),
            );
        }
        Status {
            applied: self.applied,
            pending: self.steps.iter().map(Step::name).collect(),
            notes: self.notes,
            sql: if self.steps.is_empty() {
                String::new()
            } else {
                sql + "\nDELIMITER ;"
            },
        }
    }
}
