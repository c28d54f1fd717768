//! The SQL functions for document numbers, as `sql/install` declares them.

use pgrx::pg_sys::Oid;
use serialno_core::Run;

use crate::manage::columns::fill::{self, Attached};
use crate::manage::columns::{attach, commit};
use crate::manage::sources::{self, Arguments};
use crate::manage::{audit, catch_up};
use crate::pg::any::{Any, Returned, Trailing};
use crate::pg::call::sql_functions;
use crate::pg::datum::Text;
use crate::pg::role::{self, Spelling};
use crate::pg::row_trigger::{NewRow, RowTrigger};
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
        series: Text,
        tbl: Oid,
        col: Text,
        scope_column: Option<Text>,
        date_column: Option<Text>,
        condition: Option<Text>,
    ) -> () {
        sources::add(&Arguments::new(&series, tbl, &col, [&scope_column, &date_column, &condition]))
    }

    fn drop_source(series: Text, tbl: Oid, col: Text) -> () {
        sources::drop_source(&series, tbl, &col)
    }

    fn sync(series: Text) -> i64 {
        catch_up::sync(&series)
    }

    fn attach(
        tbl: Oid,
        col: Text,
        series: Text,
        scope_column: Option<Text>,
        date_column: Option<Text>,
        condition: Option<Text>,
        at_commit: Option<bool>,
    ) -> () {
        let given = Arguments::new(&series, tbl, &col, [&scope_column, &date_column, &condition]);
        attach::attach(&given, at_commit == Some(true))
    }

    fn detach(tbl: Oid, col: Text, series: Option<Text>) -> () {
        attach::detach(tbl, &col, series.as_deref())
    }

    fn audit(series: Text, rows: Rows) -> () {
        audit::audit(&series, &rows)
    }

    fn fill_number(fired: RowTrigger<Attached>) -> NewRow {
        fill::fill(&fired)
    }

    fn note_unnumbered(fired: RowTrigger<Attached>) -> () {
        fill::note(&fired)
    }

    fn number_at_commit(_fired: Trigger) -> () {
        commit::number_all()
    }

    fn source_written(_fired: Trigger) -> () {
        catalog::announce_change()
    }

    /// A table that is not there is read as 0.
    fn table_name_in(name: Spelling) -> Oid {
        let sql = "SELECT pg_catalog.to_regclass($1)";
        let found = spi::query(sql, &[&name.0], |row| row.get::<Option<Oid>>(1));
        Ok(found[0].unwrap_or(Oid::INVALID))
    }

    /// A role that this server lacks is read as 0. One that was dropped before the dump has no
    /// name, and stays a role that does not exist.
    fn role_name_in(name: Spelling) -> Oid {
        Ok(match name.0.as_str() {
            "" => Oid::from(u32::MAX),
            name => role::find(name).unwrap_or(Oid::INVALID),
        })
    }

    fn role_name_out(role: Oid) -> Spelling {
        Ok(Spelling(role::name(role).unwrap_or_default()))
    }
}
