//! Keeping a dropped schema from taking the extension away from the tables of others.

use serialno_core::{Error, Result};

use crate::pg::spi;

/// A table or view outside the schemas `$1` that uses the extension, if that lives in one of them.
const USER_ELSEWHERE: &str = "
    WITH doomed AS (
        SELECT e.oid, n.nspname::text FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
        WHERE e.extname = 'serialno' AND n.nspname = ANY ($1)
    ), users (oid) AS (
        SELECT tbl::oid FROM serialno.source
        UNION
        SELECT coalesce(a.adrelid, r.ev_class)
        FROM doomed
        JOIN pg_depend member ON (member.refclassid, member.refobjid, member.deptype) = ('pg_extension'::regclass, doomed.oid, 'e')
        JOIN pg_depend use ON (use.refclassid, use.refobjid) = (member.classid, member.objid)
        LEFT JOIN pg_attrdef a ON (a.tableoid, a.oid) = (use.classid, use.objid)
        LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (use.classid, use.objid)
    )
    SELECT doomed.nspname, c.oid::regclass::text
    FROM doomed, users JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname <> ALL ($1) AND n.nspname <> 'serialno' AND c.relpersistence <> 't'
    ORDER BY 2 LIMIT 1";

pub fn check_drop_of(schemas: Vec<String>) -> Result<()> {
    let found: Vec<(String, String)> =
        spi::query_as_owner(USER_ELSEWHERE, &[&schemas], |row| (row.get(1), row.get(2)))?;
    found.first().map_or(Ok(()), |(schema, table)| {
        Err(Error::invalid(
            format!("cannot drop schema \"{schema}\": serialno is installed in it, and {table} still uses it"),
            "Drop the schema's tables instead. To give up every counter, run DROP EXTENSION serialno CASCADE first.",
        ))
    })
}
