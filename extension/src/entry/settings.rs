//! The SQL functions on the settings of scopes, as `sql/install` declares them.

use serialno_core::settings::Choice;

use crate::manage::configure;
use crate::pg::any::{Any, Returned, Trailing};
use crate::pg::call::sql_functions;
use crate::pg::catalog;
use crate::pg::datum::Text;
use crate::pg::trigger::Trigger;
use crate::take::numbers;

sql_functions! {
    fn configure(
        series: Text,
        scope: Any,
        prefix: Option<String>,
        time_zone: Option<String>,
        year_starts: Option<i64>,
        next: Option<i64>,
    ) -> () {
        let mut buffer = String::new();
        let scope = numbers::read_scope(&series, scope, &mut buffer)?;
        configure::configure(&series, scope, &Choice { prefix, time_zone, year_starts }, next)
    }

    fn preview(series: Text, scope: Trailing<Any>, at: Trailing<Any>) -> Returned {
        numbers::preview(&series, scope.0, at.0)
    }

    fn settings_written(_trigger: Trigger) -> () {
        catalog::announce_settings()
    }
}
