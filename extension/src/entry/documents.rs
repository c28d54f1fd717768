//! The SQL functions for document numbers, as `sql/install` declares them.

use pgrx::pg_sys::Oid;
use serialno_core::{Key, Run, Source};

use crate::manage::{audit, catch_up, repair, sources};
use crate::pg::any::{Any, Returned, Trailing};
use crate::pg::call::sql_functions;
use crate::pg::datum::Text;
use crate::pg::relation::{Relation, Wire};
use crate::pg::role::{self, Spelling};
use crate::pg::sets::Rows;
use crate::pg::site::Site;
use crate::pg::trigger::Trigger;
use crate::pg::{catalog, spi};
use crate::take::numbers::{self, ConstantKey};

sql_functions! {
    fn next_serial(site: Site<ConstantKey>) -> i64 {
        numbers::next_serial(site)
    }

    fn next_serials(module: Any, ym: Any, n: i64) -> Run {
        numbers::next_serials(module, ym, n)
    }

    fn next_number(series: Text, scope: Trailing<Any>, at: Trailing<Any>) -> Returned {
        numbers::next_number(&series, scope.0, at.0)
    }

    fn key(series: Text, scope: Trailing<Any>, at: Trailing<Any>) -> Returned {
        numbers::key(&series, scope.0, at.0)
    }

    fn add_source(
        series: String,
        tbl: Oid,
        col: String,
        scope_column: Option<String>,
        date_column: Option<String>,
        condition: Option<String>,
        scope: Trailing<Option<String>>,
        copies: Trailing<Option<bool>>,
    ) -> () {
        sources::add(tbl, Source {
            series, column: col, scope_column, date_column, condition,
            scope: scope.0.flatten(),
            copies: copies.0 == Some(Some(true)),
            ..Source::default()
        })
    }

    fn drop_source(series: Text, tbl: Oid, col: Text) -> () {
        sources::drop_source(&series, tbl, &col)
    }

    fn sync(series: Text, scope: Trailing<Any>) -> i64 {
        let mut buffer = String::new();
        let scope = scope.0.map(|scope| numbers::read_scope(&series, scope, &mut buffer));
        catch_up::sync(&series, scope.transpose()?)
    }

    fn rewind(key: Text) -> Option<i64> {
        repair::rewind(Key::new(&key)?)
    }

    fn void(key: Text, first: i64, last: i64, reason: Text) -> () {
        repair::void(Key::new(&key)?, first, last, &reason)
    }

    fn forget_scope(series: Text, scope: Any) -> i64 {
        repair::forget_scope(&series, numbers::read_scope(&series, scope, &mut String::new())?)
    }

    fn audit(series: Text, rows: Rows) -> () {
        audit::audit(&series, &rows)
    }

    fn source_written(_fired: Trigger) -> () {
        catalog::announce_change()
    }

    fn table_name_in(name: Spelling) -> Oid {
        Ok(table_named(&name.0))
    }

    fn table_name_recv(name: Wire) -> Oid {
        Ok(table_named(&name.0))
    }

    fn table_name_send(table: Oid) -> Wire {
        Ok(Wire(Relation::find(table).map_or_else(|| table.to_u32().to_string(), |it| it.name)))
    }

    fn role_name_send(role: Oid) -> Wire {
        Ok(Wire(role::name(role).unwrap_or_default()))
    }

    fn role_name_in(name: Spelling) -> Oid {
        Ok(role_named(&name.0))
    }

    fn role_name_recv(name: Wire) -> Oid {
        Ok(role_named(&name.0))
    }

    fn role_name_out(role: Oid) -> Spelling {
        Ok(Spelling(role::name(role).unwrap_or_default()))
    }
}

/// A table that is not there is read as 0.
fn table_named(name: &str) -> Oid {
    let sql = "SELECT pg_catalog.to_regclass($1)";
    spi::query(sql, &[&name], |row| row.get::<Option<Oid>>(1))[0].unwrap_or(Oid::INVALID)
}

/// A role that this server lacks is read as 0. One that was dropped before the dump has no name,
/// and stays a role that does not exist.
fn role_named(name: &str) -> Oid {
    match name {
        "" => Oid::from(u32::MAX),
        name => role::find(name).unwrap_or(Oid::INVALID),
    }
}
