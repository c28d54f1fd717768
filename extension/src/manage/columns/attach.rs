//! Attaching a series to a column, and the triggers that this takes.

use pgrx::pg_sys::Oid;
use serialno_core::{Error, ErrorKind, Result};

use crate::manage::sources::{self, Arguments, column_name};
use crate::pg::relation::{Relation, quoted};
use crate::pg::{role, spi};
use crate::store::row::require_writable;
use crate::store::sources::registry::{
    self, Attachment, Columns, Source, Usage, attached_to, find_table,
};

/// Triggers fire in the order of their names. Coming last, ours see what the table's own have set,
/// and number no row that they skip.
const PREFIX: &str = "zz_serialno_";

/// Each trigger's function, the end of its name, and how it is created. `note` sorts before `take`.
const TRIGGERS: [(&str, &str, &str, &str, &str); 3] = [
    ("fill_number", "fill", "TRIGGER", "BEFORE", ""),
    ("note_unnumbered", "note", "TRIGGER", "AFTER", ""),
    (
        "number_at_commit",
        "take",
        "CONSTRAINT TRIGGER",
        "AFTER",
        "DEFERRABLE INITIALLY DEFERRED",
    ),
];

/// A trigger that `attach` made on a table.
struct Installed {
    name: String,
    function: String,
    argument: String,
}

pub fn attach(arguments: &Arguments, at_commit: bool) -> Result<()> {
    let table = arguments.open_table()?;
    require_ownership(&table)?;
    let mut source = wanted(arguments, &table, at_commit)?;
    // Programs attach at every start, which should hold nobody up.
    let stored = |source: &Source| {
        Ok(registry::of_table(table.oid)?
            .iter()
            .any(|old| **old == *source))
    };
    if stored(&source)? && trigger_changes(&table)?.is_empty() {
        return Ok(());
    }
    // Writers lock the table before the series, so this does too.
    Relation::lock_out_writers(table.oid);
    source = wanted(arguments, &table, at_commit)?;
    check_columns(&source, &table)?;
    sources::register(&source)?;
    update_triggers(&table)
}

pub fn detach(table: Oid, column: &str, series: Option<&str>) -> Result<()> {
    let table = find_table(table)?;
    require_writable(&table.name)?;
    require_ownership(&table)?;
    Relation::lock_out_writers(table.oid);
    let mut attached = attached_to(&table, &column_name(&table, column))?;
    attached.retain(|source| series.is_none_or(|series| source.series == series));
    // A dump of the schema alone keeps the triggers and not their rows.
    if attached.is_empty() && trigger_changes(&table)?.is_empty() {
        let series = series.map_or("a series".into(), |name| format!("series \"{name}\""));
        return Err(Error::invalid(
            format!("{}.{column} is not attached to {series}", table.name),
            "The view serialno.sources lists the attached columns.",
        ));
    }
    attached.iter().try_for_each(|source| source.remove())?;
    update_triggers(&table)
}

fn require_ownership(table: &Relation) -> Result<()> {
    if role::includes(role::current(), table.owner) {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Denied,
        format!(
            "must be owner of {} to attach or detach a series",
            table.name
        ),
        "Connect as the table's owner.",
    ))
}

fn wanted(arguments: &Arguments, table: &Relation, at_commit: bool) -> Result<Source> {
    let path = spi::query(
        "SELECT pg_catalog.current_setting('search_path')",
        &[],
        |row| row.get::<String>(1),
    )
    .concat();
    let attachment = Attachment {
        trigger: trigger_for(table, &column_name(table, arguments.column))?,
        at_commit,
        // Unless it is named, the caller's temporary schema is searched first.
        search_path: match path.trim() {
            "" => "pg_temp".to_owned(),
            path => format!("{path}, pg_temp"),
        },
    };
    arguments.source(table, Usage::Attached(attachment))
}

/// The name that a column's triggers have, or one that those of no other column have.
fn trigger_for(table: &Relation, column: &str) -> Result<String> {
    let mut taken = Vec::new();
    for source in registry::of_table(table.oid)? {
        match source.attachment() {
            Some(attachment) if source.column == column => return Ok(attachment.trigger.clone()),
            Some(attachment) => taken.push(attachment.trigger.clone()),
            None => {}
        }
    }
    // A name has 63 bytes at most.
    let stem = format!("{PREFIX}{}", &column[..column.floor_char_boundary(30)]);
    let numbered = (2..=taken.len() + 1).map(|n| format!("{stem}{n}"));
    let mut names = std::iter::once(stem.clone()).chain(numbered);
    Ok(names
        .find(|name| !taken.contains(name))
        .expect("there are more names than taken ones"))
}

/// Refuses columns that a trigger could not fill or read.
fn check_columns(source: &Source, table: &Relation) -> Result<()> {
    let refuse = |reason: &str, hint| Err(source.refusal(table, reason, hint));
    if !table.is_table {
        return refuse(
            "only a table's column can be attached",
            "Attach the table behind it.",
        );
    }
    for &parent in &table.lineage()[1..] {
        if !attached_to(&find_table(parent)?, &source.column)?.is_empty() {
            return refuse(
                "the partition's parent is attached already",
                "Change the attachment of the parent.",
            );
        }
    }
    let Columns {
        number,
        scope,
        date,
    } = source.columns(table)?;
    if source.is_at_commit() && number.not_null {
        return refuse(
            "the column is NOT NULL, but with at_commit it stays null until the commit",
            "Drop the NOT NULL constraint, or attach without at_commit.",
        );
    }
    if number.identity {
        return refuse(
            "it is an identity column",
            "Remove that with ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY.",
        );
    }
    // A generated column gets its value after the trigger has run.
    let tested = source
        .condition
        .iter()
        .flat_map(|condition| &condition.columns);
    let tested = tested.filter_map(|name| table.column(name));
    let mut used = [number.clone()]
        .into_iter()
        .chain(scope)
        .chain(date)
        .chain(tested);
    if let Some(column) = used.find(|column| column.generated) {
        let reason = format!("{} is a generated column", quoted(&column.name));
        return refuse(&reason, "Use ordinary columns.");
    }
    let sql =
        "SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = $1 AND adnum = $2";
    let default = spi::query_as_owner(sql, &[&table.oid, &i32::from(number.number)], |row| {
        row.get::<String>(1)
    })?;
    match default
        .first()
        .filter(|default| !default.starts_with("''::") && !default.starts_with("NULL"))
    {
        Some(default) => refuse(
            &format!("the column's default, {default}, would fill it before the series could"),
            "Remove it with ALTER TABLE ... ALTER COLUMN ... DROP DEFAULT.",
        ),
        None => Ok(()),
    }
}

fn update_triggers(table: &Relation) -> Result<()> {
    trigger_changes(table)?
        .iter()
        .try_for_each(|statement| spi::execute_as_owner(statement, &[]))
}

/// The statements that give `table` exactly the triggers that its attachments need.
fn trigger_changes(table: &Relation) -> Result<Vec<String>> {
    let sql = "SELECT name, function, argument FROM serialno.triggers_on($1)";
    let mut unneeded = spi::query_as_owner(sql, &[&table.oid], |row| Installed {
        name: row.get(1),
        function: row.get(2),
        argument: row.get(3),
    })?;
    let sources = registry::of_table(table.oid)?;
    let mut needed: Vec<_> = (sources.iter().filter_map(|source| source.attachment()))
        .flat_map(|attachment| {
            let triggers = &TRIGGERS[..if attachment.at_commit { 3 } else { 1 }];
            triggers
                .iter()
                .map(|trigger| (attachment.trigger.as_str(), trigger))
        })
        .collect();
    needed.sort_unstable();
    needed.dedup();

    let mut creations = Vec::new();
    for (stem, (function, suffix, kind, timing, deferral)) in needed {
        let is_it = |found: &Installed| found.function == *function && found.argument == stem;
        match unneeded.iter().position(is_it) {
            Some(index) => drop(unneeded.remove(index)),
            // An identifier as a trigger's argument is passed as its text.
            None => creations.push(format!(
                "CREATE {kind} {} {timing} INSERT OR UPDATE ON {} {deferral} FOR EACH ROW EXECUTE FUNCTION serialno.{function}({})",
                quoted(&format!("{stem}_{suffix}")),
                table.name,
                quoted(stem),
            )),
        }
    }
    let drops = unneeded
        .iter()
        .map(|trigger| format!("DROP TRIGGER {} ON {}", quoted(&trigger.name), table.name));
    Ok(drops.chain(creations).collect())
}
