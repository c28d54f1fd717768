//! The SQL functions and triggers of attached columns, as `sql/install` declares them.

use pgrx::pg_sys::Oid;
use serialno_core::Source;

use crate::manage::columns::{Fired, attach, backfill, commit, fill, stored};
use crate::manage::uninstall;
use crate::pg::any::Trailing;
use crate::pg::call::sql_functions;
use crate::pg::datum::Text;
use crate::pg::relation::DoomedSchemas;
use crate::pg::row_trigger::{NewRow, RowTrigger};
use crate::pg::sets::Rows;

sql_functions! {
    fn attach(
        tbl: Oid,
        col: String,
        series: String,
        scope_column: Option<String>,
        date_column: Option<String>,
        condition: Option<String>,
        at_commit: Option<bool>,
        own_numbers: Trailing<Option<Text>>,
        chronological: Trailing<Option<bool>>,
        scope: Trailing<Option<String>>,
    ) -> () {
        let own_numbers = own_numbers.0.flatten().map(|it| it.parse()).transpose()?;
        attach::attach(tbl, Source {
            series, column: col, scope_column, date_column, condition,
            attached: true,
            at_commit: at_commit == Some(true),
            own_numbers: own_numbers.unwrap_or_default(),
            chronological: chronological.0 == Some(Some(true)),
            scope: scope.0.flatten(),
            ..Source::default()
        })
    }

    fn detach(tbl: Oid, col: Text, series: Option<Text>) -> () {
        attach::detach(tbl, &col, series.as_deref())
    }

    fn backfill(tbl: Oid, col: Text, order_by: Text, max_rows: Option<i64>) -> i64 {
        backfill::backfill(tbl, &col, &order_by, max_rows)
    }

    fn restore_triggers(enable: bool) -> Vec<String> {
        attach::mend_all(enable)
    }

    fn list_trigger_faults(rows: Rows) -> () {
        attach::list_faults(&rows)
    }

    fn adopt_child(child: Oid) -> () {
        attach::adopt(child)
    }

    fn guard_schema(schemas: DoomedSchemas) -> () {
        uninstall::check_drop_of(schemas.0)
    }

    fn fill_number(fired: Fired) -> NewRow {
        fill::fill(&fired)
    }

    fn note_unnumbered(fired: Fired) -> () {
        stored::look_at(&fired)
    }

    fn number_at_commit(fired: RowTrigger<()>) -> () {
        commit::fire(&fired)
    }
}
