//! The triggers that attachments need, held against those that tables have.

use std::rc::Rc;

use foldhash::HashMap;
use pgrx::pg_sys::Oid;
use serialno_core::Result;
use serialno_core::sql::Language;

use crate::pg::relation::{Relation, quoted};
use crate::pg::spi;
use crate::store::sources::record::Record;
use crate::store::sources::registry;

/// Triggers fire in the order of their names. Coming last, ours see what the table's own have set,
/// and number no row that they skip.
pub const PREFIX: &str = "zz_serialno_";

/// Each trigger's function and the end of its name. `note` sorts before `take`.
const FILL: Kind = ("fill_number", "fill");
const NOTE: Kind = ("note_unnumbered", "note");
const TAKE: Kind = ("number_at_commit", "take");

type Kind = (&'static str, &'static str);

const INSTALLED: &str = "
    SELECT t.tgrelid, t.tgname::text, p.proname::text,
           convert_from(substring(t.tgargs FOR greatest(length(t.tgargs) - 1, 0)), getdatabaseencoding()),
           t.tgqual IS NOT NULL, t.tgenabled IN ('O', 'A'), t.tgparentid <> 0
    FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
    WHERE t.tgrelid = ANY ($1::oid[]) AND p.pronamespace = 'serialno'::regnamespace
      AND p.proname IN ('fill_number', 'note_unnumbered', 'number_at_commit')";

const CONCERNED: &str = "
    SELECT tbl::oid FROM serialno.source WHERE trigger IS NOT NULL
    UNION
    SELECT t.tgrelid FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
    WHERE t.tgparentid = 0 AND p.pronamespace = 'serialno'::regnamespace
      AND p.proname IN ('fill_number', 'note_unnumbered', 'number_at_commit')
    ORDER BY 1";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// No attachment needs it.
    Orphaned,
    /// It is not there, or as version 0.1.0 made it.
    Missing,
    Disabled,
}

pub struct Difference {
    pub fault: Fault,
    /// The table or partition that has or lacks the trigger.
    pub table: Oid,
    pub trigger: String,
    pub stem: String,
    /// The attachment that needs it.
    pub record: Option<Rc<Record>>,
    repair: String,
}

struct Installed {
    name: String,
    function: String,
    stem: String,
    has_when: bool,
    is_enabled: bool,
    /// A partition's copy of its parent's trigger.
    is_clone: bool,
}

impl Fault {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Orphaned => "orphaned",
            Self::Missing => "missing",
            Self::Disabled => "disabled",
        }
    }
}

/// The tables that have attachments or their triggers, but for those that descend from another.
pub fn concerned_tables() -> Result<Vec<Relation>> {
    let all: Vec<Oid> = spi::query_as_owner(CONCERNED, &[], |row| row.get(1))?;
    let is_concerned = |oid: &Oid| {
        all.binary_search_by_key(&oid.to_u32(), |it| it.to_u32())
            .is_ok()
    };
    let tables = all.iter().filter_map(|&oid| Relation::find(oid));
    Ok(tables
        .filter(|table| !table.lineage()[1..].iter().any(is_concerned))
        .collect())
}

/// What is wrong with the triggers of `table` and its descendants, in the order of repair.
pub fn differences(table: &Relation) -> Result<Vec<Difference>> {
    let (family, mut installed) = (table.family(), HashMap::<Oid, Vec<Installed>>::default());
    let oids: Vec<String> = family.iter().map(|oid| oid.to_u32().to_string()).collect();
    spi::query_as_owner(INSTALLED, &[&oids], |row| {
        installed.entry(row.get(1)).or_default().push(Installed {
            name: row.get(2),
            function: row.get(3),
            stem: row.get(4),
            has_when: row.get(5),
            is_enabled: row.get(6),
            is_clone: row.get(7),
        });
    })?;
    let (mut differences, confirms) = (Vec::new(), registry::is_upgraded());
    let members = family.into_iter().filter_map(Relation::find);
    for member in members.filter(|member| member.is_table && !member.is_temporary) {
        let installed = installed.remove(&member.oid).unwrap_or_default();
        compare(&member, installed, confirms, &mut differences)?;
    }
    differences.sort_by_key(|difference| difference.fault);
    Ok(differences)
}

/// The attachments that fill the columns of `table`: its own, or else those of its nearest ancestor.
pub fn attachments_of(table: &Relation) -> Result<Vec<Rc<Record>>> {
    let mut found: Vec<Rc<Record>> = Vec::new();
    for holder in table.lineage() {
        for record in registry::of_table(holder)?
            .iter()
            .filter(|it| it.source.attached)
        {
            let overrides =
                |it: &Rc<Record>| it.table != holder && it.source.column == record.source.column;
            if !found.iter().any(overrides) {
                found.push(record.clone());
            }
        }
    }
    Ok(found)
}

/// Puts them right. The caller has locked out writers.
pub fn repair<'a>(differences: impl IntoIterator<Item = &'a Difference>) -> Result<()> {
    (differences.into_iter())
        .try_for_each(|difference| spi::execute_as_owner(&difference.repair, &[]))
}

fn compare(
    table: &Relation,
    mut installed: Vec<Installed>,
    confirms: bool,
    out: &mut Vec<Difference>,
) -> Result<()> {
    let (attachments, mut seen) = (attachments_of(table)?, Vec::new());
    for record in &attachments {
        let (stem, at_commit) = (
            record.stem().expect("it is attached"),
            record.source.at_commit,
        );
        for (kind, is_needed) in [
            (FILL, true),
            (NOTE, confirms || at_commit),
            (TAKE, at_commit),
        ] {
            if !is_needed || seen.contains(&(stem, kind)) {
                continue;
            }
            seen.push((stem, kind));
            let found = installed
                .iter()
                .position(|it| it.function == kind.0 && it.stem == stem);
            let found = found.map(|index| installed.remove(index));
            let name =
                (found.as_ref()).map_or_else(|| format!("{stem}_{}", kind.1), |it| it.name.clone());
            let (fault, repair) = match found.filter(|it| it.has_when == (confirms && kind == NOTE))
            {
                Some(found) if found.is_enabled => continue,
                Some(_) => (
                    Fault::Disabled,
                    format!(
                        "ALTER TABLE {} ENABLE TRIGGER {}",
                        table.name,
                        quoted(&name)
                    ),
                ),
                // A partition gets its triggers with its parent's.
                None if table.is_partition && record.table != table.oid => continue,
                None => (Fault::Missing, creation(table, &name, stem, kind, confirms)),
            };
            out.push(Difference {
                fault,
                table: table.oid,
                trigger: name,
                stem: stem.to_owned(),
                record: Some(record.clone()),
                repair,
            });
        }
    }
    out.extend(
        installed
            .into_iter()
            .filter(|it| !it.is_clone)
            .map(|it| Difference {
                fault: Fault::Orphaned,
                table: table.oid,
                repair: format!(
                    "DROP TRIGGER IF EXISTS {} ON {}",
                    quoted(&it.name),
                    table.name
                ),
                trigger: it.name,
                stem: it.stem,
                record: None,
            }),
    );
    Ok(())
}

fn creation(table: &Relation, name: &str, stem: &str, kind: Kind, confirms: bool) -> String {
    let stem = Language::Postgres.text(stem);
    let (create, timing, deferral) = match kind {
        FILL => ("OR REPLACE TRIGGER", "BEFORE", ""),
        NOTE => ("OR REPLACE TRIGGER", "AFTER", ""),
        _ => (
            "CONSTRAINT TRIGGER",
            "AFTER",
            "DEFERRABLE INITIALLY DEFERRED",
        ),
    };
    // A WHEN runs as soon as its row is stored, and an AFTER trigger only at the statement's end.
    let when = match confirms && kind == NOTE {
        true => format!("WHEN (NOT serialno.row_stored({stem}, NEW.ctid))"),
        false => String::new(),
    };
    format!(
        "CREATE {create} {} {timing} INSERT OR UPDATE ON {} {deferral} FOR EACH ROW {when} EXECUTE FUNCTION serialno.{}({stem})",
        quoted(name),
        table.name,
        kind.0,
    )
}
