//! The SQL functions for document numbers, as `sql/install` declares them.

use serialno_core::Run;

use super::numbers;
use crate::pg::any::{Any, Returned, Trailing};
use crate::pg::call::sql_functions;
use crate::pg::datum::Text;

sql_functions! {
    fn next_serial(module: Any, ym: Any) -> i64 {
        Ok(numbers::next_serials(module, ym, 1)?.first())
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
}
