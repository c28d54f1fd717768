//! The triggers of attached tables, and their functions.
//!
//! A change of definition only replaces functions. Triggers are touched where they are missing or
//! disabled, or `at_commit` comes or goes, since dropping one holds up the table's readers too.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Value, context};

use super::words::{Spoken, chooser};
use super::{Postgres, SQL};
use crate::connection::Connection;
use crate::engine::sql::dialect::{Blueprint, Plan, Step};
use crate::engine::sql::spellings;
use crate::engine::sql::templates::{self, Templates};
use crate::engine::sql::triggers::{self, Attached, Model};
use crate::engine::tables::{Filled, Resolved};
use crate::error::Result;

const FOLDER: &str = "postgres/triggers";

/// The queue's deferred trigger, which numbers its rows.
const QUEUE_TRIGGER: &str =
    "CREATE CONSTRAINT TRIGGER number_queue AFTER UPDATE ON serialno_triggers.queue
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION serialno_triggers.number_queue()";

/// What the schema `serialno_triggers` holds, and the triggers that use it.
struct Installed {
    /// The body of each function, and its name with the types of its arguments.
    functions: BTreeMap<String, (String, String)>,
    /// By table and name, whether a trigger fires there and in every partition.
    triggers: BTreeMap<(String, String), bool>,
    partitioned: BTreeSet<String>,
    /// The tables with a BEFORE trigger of the user's that fires after ours.
    overruled: BTreeSet<String>,
    /// The tables that inherit from a table, other than partitions.
    children: BTreeMap<String, Vec<String>>,
}

/// The name of a table as [`crate::engine::tables::Described::sql`] has it.
fn name_of(oid: &str) -> String {
    format!(
        "(SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = {oid})"
    )
}

impl Installed {
    fn read(db: &mut Connection) -> Result<Self> {
        let ours = "pronamespace = to_regnamespace('serialno_triggers')";
        let functions: Vec<(String, String, String)> = db.rows(format!(
            "SELECT proname, prosrc, oid::regprocedure FROM pg_proc WHERE {ours}"
        ))?;
        let triggers: Vec<(String, String, bool)> = db.rows(format!(
            "SELECT {}, tgname, fires FROM (
               SELECT tgrelid, tgname, tgparentid, bool_and(tgenabled IN ('O', 'A'))
                 OVER (PARTITION BY coalesce(pg_partition_root(tgrelid), tgrelid), tgname) AS fires
               FROM pg_trigger WHERE tgfoid IN (SELECT oid FROM pg_proc WHERE {ours})) t
             WHERE tgparentid = 0",
            name_of("tgrelid")
        ))?;
        let heirs: Vec<(String, String)> = db.rows(format!(
            "SELECT {}, {} FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
             WHERE c.relkind = 'r' AND NOT c.relispartition AND c.relpersistence <> 't' ORDER BY 2",
            name_of("inhparent"),
            name_of("inhrelid")
        ))?;
        let mut children = BTreeMap::<_, Vec<_>>::new();
        for (parent, child) in heirs {
            children.entry(parent).or_default().push(child);
        }
        let partitioned = format!("SELECT {} FROM pg_partitioned_table", name_of("partrelid"));
        let overruled = format!(
            "SELECT {} FROM pg_trigger WHERE tgtype & 3 = 3 AND tgtype & 20 <> 0
               AND tgname > 'zz_serialno_' AND tgname !~ '^zz_serialno_'",
            name_of("coalesce(pg_partition_root(tgrelid), tgrelid)")
        );
        Ok(Self {
            overruled: db.column(overruled)?.into_iter().collect(),
            functions: functions
                .into_iter()
                .map(|it| (it.0, (it.1, it.2)))
                .collect(),
            triggers: triggers
                .into_iter()
                .map(|it| ((it.0, it.1), it.2))
                .collect(),
            partitioned: db.column(partitioned)?.into_iter().collect(),
            children,
        })
    }
}

/// Takes what is wanted out of what is installed, and so leaves what is not.
struct Reconciler {
    left: Installed,
    templates: Templates,
    /// Each attached column, by its table.
    attached: BTreeSet<(String, String)>,
    statements: Vec<String>,
}

impl Reconciler {
    /// The template has what follows the function's name, with its body between `$$`.
    /// Returns whether the function is written anew.
    fn function(&mut self, name: &str, template: &str, context: Value) -> bool {
        let text = self
            .templates
            .render(&format!("{FOLDER}/{template}.sql"), context);
        let (head, body) = text.split_once("$$").expect("a function's template");
        let body = format!("\n{}\n", triggers::tidy(body.trim_end_matches("$$")));
        if self
            .left
            .functions
            .remove(name)
            .is_some_and(|it| it.0 == body)
        {
            return false;
        }
        let body = dollar_quoted(&body);
        (self.statements).push(format!(
            "CREATE OR REPLACE FUNCTION serialno_triggers.{name}{head}{body}"
        ));
        true
    }

    /// A function in which the application's own SQL runs. It keeps the deploy's `search_path`, with
    /// the caller's temporary tables last.
    fn function_of_application(&mut self, name: &str, template: &str, context: Value) {
        if self.function(name, template, context) {
            self.statements.push(format!(
                "DO $$BEGIN EXECUTE format('ALTER FUNCTION serialno_triggers.{name} SET search_path = %s', array_to_string(
                   ARRAY(SELECT quote_ident(s) FROM unnest(current_schemas(false)) s WHERE s !~ '^pg_temp') || 'pg_temp'::text, ', ')); END$$"
            ));
        }
    }

    /// `creation` makes it on `table`.
    fn trigger(&mut self, table: &str, name: &str, creation: String) {
        match self.left.triggers.remove(&(table.into(), name.into())) {
            Some(true) => {}
            // Dropping it, even where it is missing, takes a lock that readers wait for.
            None => self.statements.push(format!(
                "DO {}",
                dollar_quoted(&format!(
                    "BEGIN {creation}; EXCEPTION WHEN duplicate_object THEN NULL; END"
                ))
            )),
            Some(false) => self.statements.extend([removal(table, name), creation]),
        }
    }

    fn shared(&mut self) {
        if !self.left.functions.contains_key("wait") {
            self.statements
                .push("CREATE SCHEMA IF NOT EXISTS serialno_triggers".into());
            (self.statements).push(
                self.templates
                    .render(&format!("{FOLDER}/queue.sql"), context! {}),
            );
        }
        for (name, _) in templates::files_in(&format!("{FOLDER}/shared")) {
            self.function(name, &format!("shared/{name}"), context! {});
        }
        self.trigger(
            "serialno_triggers.queue",
            "number_queue",
            QUEUE_TRIGGER.into(),
        );
    }

    fn table(&mut self, attached: &Attached) {
        let model = Model::new(&Spoken, attached);
        let (id, waits) = (model.id.clone(), model.waits);
        let is_partitioned = self.left.partitioned.contains(&attached.table.sql);
        let stem = format!("zz_serialno_{id}");
        let confirming = format!("{stem}_{}", if waits { "commit" } else { "confirm" });
        let (table, steps) = (Value::from(model), format!("{FOLDER}/steps.sql"));
        let known = context! { table, steps, is_partitioned, confirming => &confirming };

        for column in attached
            .columns
            .iter()
            .filter(|it| it.first().source.condition.is_some())
        {
            let table = &attached.table.sql;
            let alias = short_name(table);
            let choosing = triggers::choosing(SQL, column, "serialno_row.", alias);
            self.function_of_application(&chooser(column), "due", context! { choosing });
        }
        for event in ["insert", "update"] {
            self.function(
                &format!("{event}_{id}"),
                "before",
                context! { event, ..known.clone() },
            );
        }
        self.function(&format!("confirm_{id}"), "confirm", known.clone());
        let (family, follow) = (self.family(attached), format!("follow_{id}"));
        let follows =
            self.left.functions.contains_key(&follow) || !self.left.overruled.is_disjoint(&family);
        if follows {
            self.function(&follow, "follow", known.clone());
        }
        if waits {
            self.function(&format!("number_{id}"), "number", known.clone());
            self.function_of_application(&format!("write_{id}"), "write", known);
        }

        let note = format!(
            "pg_catalog.current_setting(pg_catalog.textcat('serialno.note_{id}_', pg_catalog.pg_trigger_depth()::pg_catalog.text), true)"
        );
        let run = |function: &str| format!("EXECUTE FUNCTION serialno_triggers.{function}()");
        let call_queue = run("call_queue");
        let (kind, deferred, address) = match waits {
            true => (
                "CONSTRAINT ",
                "INITIALLY DEFERRED ",
                "NEW.tableoid, NEW.ctid",
            ),
            false => ("", "", "NULL, NULL"),
        };
        // A row that changes partition is deleted on its way.
        let updates = if is_partitioned {
            "UPDATE OR DELETE"
        } else {
            "UPDATE"
        };
        for table in family {
            let creation = format!(
                "CREATE {kind}TRIGGER {confirming} AFTER INSERT OR UPDATE ON {table} {deferred}FOR EACH ROW
                 WHEN (CASE WHEN {note} OPERATOR(pg_catalog.<>) '' THEN serialno_triggers.confirm_{id}({address}) END) {call_queue}"
            );
            self.trigger(&table, &confirming, creation);
            let mut plain = |end: &str, moment: &str, action: String| {
                let name = format!("{stem}_{end}");
                let creation =
                    format!("CREATE TRIGGER {name} {moment} ON {table} FOR EACH ROW {action}");
                self.trigger(&table, &name, creation);
            };
            plain("insert", "BEFORE INSERT", run(&format!("insert_{id}")));
            plain(
                "update",
                &format!("BEFORE {updates}"),
                run(&format!("update_{id}")),
            );
            if follows {
                plain("follow", "AFTER INSERT OR UPDATE", run(&follow));
            }
            if waits {
                let forget = "WHEN (serialno_triggers.forget(OLD.tableoid, OLD.ctid))";
                plain("delete", "AFTER DELETE", format!("{forget} {call_queue}"));
            }
        }
    }

    /// The table and those that inherit from it, which get no trigger from the server. One that has
    /// the same column attached by itself is left to that attachment.
    fn family(&self, attached: &Attached) -> BTreeSet<String> {
        let follows = |child: &&String| {
            let is_own = |it: &Resolved| {
                self.attached
                    .contains(&(child.to_string(), it.column.name.clone()))
            };
            !attached.attachments().any(is_own)
        };
        let (mut family, mut next) = (BTreeSet::new(), vec![&attached.table.sql]);
        while let Some(table) = next.pop() {
            family.insert(table.clone());
            next.extend(
                self.left
                    .children
                    .get(table)
                    .into_iter()
                    .flatten()
                    .filter(follows),
            );
        }
        family
    }

    /// The steps that drop the triggers which nothing has asked for, and then their functions.
    fn leftovers(&mut self, db: &mut Connection, tables: &[Attached]) -> Result<Vec<Step>> {
        let mut by_table = BTreeMap::<_, Vec<_>>::new();
        for (table, name) in self.left.triggers.keys() {
            by_table
                .entry(table)
                .or_default()
                .push(removal(table, name));
        }
        let mut steps = Vec::new();
        for (table, statements) in by_table {
            let mut named: Vec<(String, Option<String>)> = db.rows(format!(
                "SELECT {0}::regclass, (SELECT max(substring(prosrc FROM 'NEW[.]\"([^\"]+)\" :='))
                   FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE tgrelid = {0}::regclass AND tgname ~ '^zz_serialno_')",
                SQL.text(table)
            ))?;
            let (name, column) = named.pop().unwrap_or_default();
            steps.push(Step {
                // Those of a table that was renamed would fire beside their successors.
                removes_triggers: tables.iter().all(|it| !self.family(it).contains(table)),
                ..triggers::removal(&name, column.as_deref(), statements)
            });
        }
        let drop = |(_, name): &(String, String)| format!("DROP FUNCTION IF EXISTS {name} CASCADE");
        let unused: Vec<String> = self.left.functions.values().map(drop).collect();
        // Functions that have lost their table harm nothing, and go with the next trigger that does.
        steps.sort_by_key(|it| it.removes_triggers);
        if let Some(last) = steps.last_mut() {
            last.statements.extend(unused);
        }
        Ok(steps)
    }

    fn take(&mut self) -> Option<Step> {
        let statements = std::mem::take(&mut self.statements);
        (!statements.is_empty()).then(|| Step {
            statements,
            ..Step::default()
        })
    }
}

pub fn reconcile(
    dialect: &Postgres,
    db: &mut Connection,
    wanted: &Blueprint,
    plan: &mut Plan,
) -> Result<()> {
    if plan.newer {
        return Ok(());
    }
    let places = wanted.filled.iter().map(Filled::first);
    let mut it = Reconciler {
        left: Installed::read(db)?,
        templates: Templates::new([]),
        attached: places
            .map(|it| (it.table.sql.clone(), it.column.name.clone()))
            .collect(),
        statements: Vec::new(),
    };
    if wanted.filled.is_empty() && it.left.functions.is_empty() {
        return Ok(());
    }
    let earlier = plan.steps.len();
    it.shared();
    let name = "functions that triggers share".into();
    plan.steps
        .extend(it.take().map(|step| Step { name, ..step }));
    let tables = Attached::all(wanted);
    for attached in &tables {
        it.table(attached);
        if let Some(step) = it.take() {
            spellings::add_steps(dialect, SQL, attached, &mut plan.steps);
            plan.steps.extend(attached.steps(step));
        }
    }
    if let Some(last) = plan.steps[earlier..].last_mut() {
        (last.statements).push(
            it.templates
                .render(&format!("{FOLDER}/rights.sql"), context! {}),
        );
    }
    // What is left may serve an attachment that cannot be compiled, and must fail loudly until it can.
    if !wanted.broken.is_empty() {
        return Ok(());
    }
    plan.steps.extend(it.leftovers(db, &tables)?);
    Ok(())
}

fn removal(table: &str, trigger: &str) -> String {
    format!("DROP TRIGGER IF EXISTS {} ON {table}", SQL.name(trigger))
}

/// `body` between dollar quotes that it does not hold.
fn dollar_quoted(body: &str) -> String {
    let mut quotes = (0..).map(|n| format!("$body{}$", "_".repeat(n)));
    let quote = quotes.find(|it| !body.contains(&it[..it.len() - 1]));
    format!("{0}{body}{0}", quote.expect("a text has an end"))
}

/// A table's name without its schema, as a condition may use it.
fn short_name(qualified: &str) -> &str {
    let mut is_quoted = false;
    let dot = qualified.find(|c| {
        is_quoted ^= c == '"';
        c == '.' && !is_quoted
    });
    dot.map_or(qualified, |at| &qualified[at + 1..])
}

/// Refuses an attachment whose triggers would be a partition's second set, or could not write its numbers.
pub fn refuse_unusable(db: &mut Connection, it: &Resolved) -> Result<()> {
    let table = SQL.text(&it.table.sql);
    let parent = format!(
        "serialno.source WHERE attached AND col = {} AND tbl <> {table}::regclass
           AND tbl IN (SELECT relid FROM pg_partition_ancestors({table}))",
        SQL.text(&it.column.name)
    );
    if it.source.attached && db.any(parent)? {
        let hint = "Change the attachment of the parent.";
        return Err((it
            .source
            .refusal("the partition's parent is attached already", hint))
        .into());
    }
    let lacks = format!(
        "pg_namespace WHERE nspname = 'serialno'
           AND NOT (has_table_privilege(nspowner, {table}, 'SELECT') AND has_table_privilege(nspowner, {table}, 'UPDATE'))"
    );
    if it.source.at_commit && db.any(lacks)? {
        let reason = "the owner of the schema serialno may not update the table, as at_commit must";
        return Err((it
            .source
            .refusal(reason, "Grant it SELECT and UPDATE there."))
        .into());
    }
    Ok(())
}

/// See [`crate::engine::sql::dialect::Dialect::backfill`].
pub fn backfill(
    db: &mut Connection,
    column: &Filled,
    waiting: &str,
    order: &str,
    rows: u64,
) -> Result<u64> {
    let first = column.first();
    let context = context! {
        table => first.table.sql.clone(),
        column => SQL.text(&first.column.name),
        tag => triggers::tag(first),
        is_kept => SQL.text(&format!("NOT {}", triggers::is_blank(SQL, column, ""))),
        waiting,
        order,
        rows,
    };
    let body = Templates::new([]).render(&format!("{FOLDER}/backfill.sql"), context);
    db.value(format!(
        "DO {}; SELECT pg_catalog.current_setting('serialno.backfilled')",
        dollar_quoted(&body)
    ))
}
