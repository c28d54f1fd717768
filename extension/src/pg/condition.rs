//! Conditions on a table's rows, such as `status = 'posted'`. In SQL the row is called `new`.

use std::ffi::CStr;
use std::ptr;

use pgrx::PgList;
use pgrx::pg_sys::{self, Node, Oid};
use serialno_core::{Error, Result};

use super::datum::c_string;
use super::relation::{Relation, owned};
use super::{role, spi};

/// A condition, ready to test rows of one table.
pub struct Compiled {
    state: *mut pg_sys::ExprState,
    context: *mut pg_sys::ExprContext,
}

/// `condition` as the current role and search path read it, in a spelling that needs neither:
/// every column is `new.<column>`, and every name outside `pg_catalog` has its schema.
pub fn normalize(table: &Relation, condition: &str) -> Result<String> {
    // SAFETY: the expression is about this table alone, and is in the current memory context.
    unsafe {
        let expression = parse(table.oid, condition)?;
        if pg_sys::contain_volatile_functions(expression) {
            return Err(Error::invalid(
                format!(
                    "the condition \"{condition}\" on {} calls a volatile function",
                    table.name
                ),
                "Test the row's own columns. Mark your functions IMMUTABLE or STABLE if they are.",
            ));
        }
        Ok(role::read_as(role::current(), || {
            spi::set_for_now(c"DateStyle", c"ISO");
            spi::set_for_now(c"IntervalStyle", c"postgres");
            spi::set_for_now(c"extra_float_digits", c"1");
            spi::set_for_now(c"quote_all_identifiers", c"off");
            let names = pg_sys::deparse_context_for(c"new".as_ptr(), table.oid);
            owned(pg_sys::deparse_expression(expression, names, true, false))
        }))
    }
}

/// # Safety
/// The result lives in the current memory context.
unsafe fn parse(table: Oid, condition: &str) -> Result<*mut Node> {
    let sql = c_string(&format!("SELECT WHERE {condition}"));
    // SAFETY: nodes are cast only after their tags are checked, and the table is locked while open.
    unsafe {
        let statements = pg_sys::raw_parser(sql.as_ptr(), pg_sys::RawParseMode::RAW_PARSE_DEFAULT);
        let statements = PgList::<pg_sys::RawStmt>::from_pg(statements);
        let only = statements
            .head()
            .filter(|_| statements.len() == 1)
            .map(|raw| (*raw).stmt);
        let select = only.filter(|&node| pgrx::is_a(node, pg_sys::NodeTag::T_SelectStmt));
        let select = select
            .map(|node| &*node.cast::<pg_sys::SelectStmt>())
            .filter(|select| {
                let lists = [
                    select.groupClause,
                    select.windowClause,
                    select.sortClause,
                    select.lockingClause,
                ];
                let nodes = [select.havingClause, select.limitCount, select.limitOffset];
                !select.whereClause.is_null()
                    && lists.iter().all(|l| l.is_null())
                    && nodes.iter().all(|n| n.is_null())
            });
        let select = select.ok_or_else(|| {
            Error::invalid(
                format!("the condition \"{condition}\" is not one expression"),
                "Write it as after WHERE, such as status = 'posted'.",
            )
        })?;

        let lock = pg_sys::AccessShareLock.cast_signed();
        let relation = pg_sys::relation_open(table, lock);
        let parser = pg_sys::make_parsestate(ptr::null_mut());
        let alias = pg_sys::makeAlias(c"new".as_ptr(), ptr::null_mut());
        let row =
            pg_sys::addRangeTableEntryForRelation(parser, relation, lock, alias, false, false);
        pg_sys::addNSItemToQuery(parser, row, false, true, true);
        // The table's own name stands for the row too.
        let name = pg_sys::get_rel_name(table);
        if CStr::from_ptr(name) != c"new" {
            let named = pg_sys::palloc(size_of_val(&*row)).cast::<pg_sys::ParseNamespaceItem>();
            named.write(*row);
            (*named).p_names = pg_sys::makeAlias(name, (*(*row).p_names).colnames);
            pg_sys::addNSItemToQuery(parser, named, false, true, false);
        }
        let kind = pg_sys::ParseExprKind::EXPR_KIND_TRIGGER_WHEN;
        let expression = pg_sys::transformExpr(parser, select.whereClause, kind);
        let expression = pg_sys::coerce_to_boolean(parser, expression, c"condition".as_ptr());
        pg_sys::assign_expr_collations(parser, expression);
        pg_sys::free_parsestate(parser);
        pg_sys::relation_close(relation, pg_sys::NoLock.cast_signed());
        Ok(expression)
    }
}

impl Compiled {
    /// Compiles a normalized condition, whose names `author` must be able to reach. Like a
    /// trigger's WHEN, it then runs as whoever writes the row.
    ///
    /// # Safety
    /// The current memory context outlives the result.
    pub(super) unsafe fn new(table: Oid, condition: &str, author: Oid) -> Result<Self> {
        // SAFETY: everything is allocated in the current memory context.
        unsafe {
            let expression = role::read_as(author, || {
                let expression = parse(table, &format!("({condition}) IS TRUE"))?;
                Ok(pg_sys::expression_planner(expression.cast()))
            })?;
            let checks = pg_sys::lappend(ptr::null_mut(), expression.cast());
            Ok(Self {
                state: pg_sys::ExecInitCheck(checks, ptr::null_mut()),
                context: pg_sys::CreateStandaloneExprContext(),
            })
        }
    }

    /// # Safety
    /// `row` holds a row of the table that it was compiled for.
    pub(super) unsafe fn holds(&self, row: *mut pg_sys::TupleTableSlot) -> bool {
        // SAFETY: as the caller promises; the test leaves nothing in the per-row memory.
        unsafe {
            (*self.context).ecxt_scantuple = row;
            let holds = pg_sys::ExecCheck(self.state, self.context);
            pg_sys::MemoryContextReset((*self.context).ecxt_per_tuple_memory);
            holds
        }
    }
}
