//! The routines on a scope's settings, which every edition has for the application.

use serialno_core::sql::Language;

use crate::args::Configure;
use crate::connection::Connection;
use crate::error::{ErrorKind, Result};
use crate::patience::retry;

/// A document of a series. Without `at` it is dated now.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub series: &'a str,
    pub scope: &'a str,
    pub at: Option<&'a str>,
}

impl Document<'_> {
    /// As the arguments of `next_number` and `preview`.
    pub(super) fn arguments(self, language: Language) -> String {
        let (series, scope) = (language.text(self.series), language.text(self.scope));
        let at = self.at.map(|at| language.text(at));
        match language {
            Language::Postgres => format!(
                "{series}, {scope}::text, {}",
                at.map_or("now()".into(), |at| at + "::text")
            ),
            Language::MySql => {
                let now = "DATE_FORMAT(UTC_TIMESTAMP(), '%Y-%m-%d %H:%i:%sZ')";
                format!("{series}, {scope}, {}", at.as_deref().unwrap_or(now))
            }
        }
    }
}

pub fn preview(db: &mut Connection, document: Document) -> Result<String> {
    let arguments = document.arguments(db.language());
    db.value(match db.language() {
        Language::Postgres => format!("SELECT serialno.preview({arguments})"),
        Language::MySql => format!("SELECT serialno_preview({arguments})"),
    })
}

pub fn configure(db: &mut Connection, args: &Configure) -> Result<()> {
    let language = db.language();
    let (series, scope) = (language.text(&args.series), language.text(&args.scope));
    let [prefix, zone] =
        [&args.prefix, &args.time_zone].map(|it| it.as_ref().map(|it| language.text(it)));
    let [month, next] = [args.year_starts, args.next].map(|it| it.map(|it| it.to_string()));
    let settings = [prefix, zone, month, next]
        .map(|it| it.unwrap_or("NULL".into()))
        .join(", ");
    let call = match language {
        Language::Postgres => {
            format!("SELECT serialno.configure({series}, {scope}::text, {settings})")
        }
        Language::MySql => format!("CALL serialno_configure({series}, {scope}, {settings})"),
    };
    // It may lose a deadlock among the scope's callers, and has then changed nothing.
    retry(ErrorKind::Busy, db.lock_timeout, || db.run(&call)).map(drop)
}
