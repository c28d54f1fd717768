//! The routines, views and rights: what a database should have, and whether it does.

use std::collections::BTreeSet;

use minijinja::{Value, context};
use serialno_core::plan::Folding;
use serialno_core::settings::PASSED_OVER;
use serialno_core::{Count, Date, Definition, Key, Reset, Rule};

use super::{Blueprint, Plan, SQL, Step, Templates, catalog, compiled, templates};
use crate::connection::Connection;
use crate::error::Result;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The statement that installs all that does not depend on the series.
pub fn statement() -> String {
    let builtin = Definition::builtin(Definition::NEXT_SERIAL).expect("the built-in series");
    let Rule {
        start,
        step,
        max,
        cycle,
    } = Rule::PLAIN;
    let plain = catalog::fields(&Definition {
        start,
        step,
        max: Some(max),
        cycle,
        ..Definition::new("plain").expect("a name")
    });
    let sample = |reset: Reset| {
        let period = reset.period(Date::new(2027, 12, 31).ok()?, 1)?;
        Some(vec![reset.to_string(), period.to_string()])
    };
    let written = SQL.read_at("given", "zone");
    let templates = Templates::new([
        ("version", VERSION.into()),
        ("max_key", Key::MAX_CHARS.into()),
        ("max_count", Count::MAX.into()),
        ("plain", format!("(NULL, {plain}, NULL, NULL)").into()),
        ("plain_max", max.into()),
        ("passed_over", SQL.text(PASSED_OVER).into()),
        ("zone_hint", SQL.text(&builtin.unknown_zone().hint).into()),
        ("citext_fold", SQL.fold(&Folding::Citext, "scope").into()),
        (
            "collated_fold",
            SQL.text(&SQL.fold(&Folding::Collation("%s".into()), "$1"))
                .into(),
        ),
        ("is_day", SQL.is_day("dated").into()),
        ("day_of_instant", SQL.day_in("instant", "zone").into()),
        (
            "builtin",
            context! { name => SQL.text(&builtin.name), row => catalog::row(&builtin, "NULL") },
        ),
        (
            "sample_periods",
            Value::from_iter(Reset::ALL.into_iter().filter_map(sample)),
        ),
        (
            "ends_in_period",
            context! { key => ends_in_period("k"), counter => ends_in_period("k.key") },
        ),
        (
            "written",
            context! {
                is_valid => written.is_valid,
                day => written.day,
                is_instant => written.is_instant,
                day_in_zone => written.day_in_zone,
            },
        ),
    ]);
    let render = |hash: &str| {
        templates::without_comments(&templates.render("postgres/install.sql", context! { hash }))
    };
    render(&templates::hash(&render("")))
}

/// Whether `key` ends in a period of the series `s`, if that has periods.
fn ends_in_period(key: &str) -> String {
    let resets = Reset::ALL.into_iter().filter(|&it| it != Reset::Never);
    let arms: String = resets
        .map(|reset| format!(" WHEN '{reset}' THEN {}", SQL.ends_in_period(reset, key)))
        .collect();
    format!("CASE s.reset{arms} ELSE true END")
}

pub fn reconcile(db: &mut Connection, wanted: &Blueprint, plan: &mut Plan) -> Result<()> {
    let query = Templates::new([]).render("postgres/installed.sql", context! {});
    let installed: Vec<(String, String)> = db.rows(query)?;
    let bodies: BTreeSet<&str> = installed.iter().map(|it| &*it.1).collect();
    let has = |statement: &str| {
        let mut wanted = statement.split("$$").skip(1).step_by(2);
        wanted.all(|body| bodies.contains(body))
    };
    let version = installed.iter().find(|it| it.0 == "version");
    let version = version.and_then(|it| it.1.split('\'').nth(1));
    plan.newer |= version.is_some_and(|it| release(it) > release(VERSION));
    if plan.newer {
        plan.applied
            .extend(version.map(|it| format!("routines {it}")));
        return Ok(());
    }

    let has_tables = plan.steps.is_empty();
    let mut settle = |name: String, is_current, statement| match is_current {
        true => plan.applied.push(name),
        false => plan.steps.push(Step {
            name,
            statements: vec![statement],
            ..Step::default()
        }),
    };
    let routines = statement();
    let has_routines = has_tables && has(&routines);
    let name = format!("routines {VERSION} of the SQL edition");
    settle(name, has_routines, routines);

    let series = compiled::statement(wanted);
    let stale = format!(
        "serialno.series WHERE ((name, digest) IN (VALUES {})) IS NOT TRUE",
        compiled::digests(wanted)
    );
    let has_series = has_tables && has(&series) && !db.any(stale)?;
    settle("routines of the series".into(), has_series, series);

    if has_routines && has_series && db.any("serialno.rights_to_mend()")? {
        settle(
            "rights".into(),
            false,
            "SELECT serialno.mend_rights()".into(),
        );
    }
    Ok(())
}

fn release(version: &str) -> Vec<u32> {
    let parts = version.split(['.', '-']);
    parts.map_while(|part| part.parse().ok()).collect()
}
