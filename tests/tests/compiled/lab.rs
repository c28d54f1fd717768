//! A connection that evaluates expressions over rows, under settings that could spoil them.

use serialno_core::sql::{Language, Own, Refusal};
use serialno_core::{Error, Settings};
use serialno_tests::site::{Edition, Site};

const MYSQL: &str = "
    SET sql_mode = 'ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE',
        collation_connection = 'latin1_swedish_ci', lc_time_names = 'de_DE', time_zone = '-11:00',
        default_week_format = 2, div_precision_increment = 0, group_concat_max_len = 4";

/// The columns that [`Lab::settings`] fills.
pub const OWN: Own = Own {
    prefix: "own_prefix",
    past_prefixes: "own_past",
    time_zone: "own_zone",
    year_starts: "own_month",
};

pub struct Lab {
    pub site: Site,
    pub language: Language,
    /// A type whose comparison ignores case.
    text: &'static str,
}

/// The name and type of a column, and its value in SQL.
pub type Cell = (&'static str, &'static str, String);

/// Cells, and what the expressions should give for them.
pub type Case = (Vec<Cell>, Vec<String>);

impl Lab {
    pub fn new(edition: Edition) -> Self {
        let site = Site::empty(edition);
        let mut text = site.pick(
            "pg_catalog.text",
            "text CHARSET utf8mb4 COLLATE utf8mb4_unicode_ci",
        );
        if site.is_postgres() && cfg!(has_icu) {
            site.run("CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)");
            text = "pg_catalog.text COLLATE blind";
        } else if !site.is_postgres() {
            site.mysql_database().server().load_time_zones();
        }
        site.run(site.pick(include_str!("hostile.sql"), MYSQL));
        let language = site.pick(Language::Postgres, Language::MySql);
        Self {
            site,
            language,
            text,
        }
    }

    pub fn text(&self, name: &'static str, value: Option<&str>) -> Cell {
        (
            name,
            self.text,
            value.map_or("NULL".into(), |it| self.language.text(it)),
        )
    }

    pub fn int(&self, name: &'static str, value: Option<i64>) -> Cell {
        (
            name,
            "bigint",
            value.map_or("NULL".into(), |it| it.to_string()),
        )
    }

    pub fn date(&self, name: &'static str, value: Option<impl ToString>) -> Cell {
        let value = value.map_or("NULL".into(), |it| format!("'{}'", it.to_string()));
        (name, self.site.pick("pg_catalog.date", "date"), value)
    }

    pub fn settings(&self, settings: &Settings) -> Vec<Cell> {
        let past = &settings.past_prefixes;
        let listed: Vec<String> = past.iter().map(|it| self.language.text(it)).collect();
        let lines: String = past.iter().map(|it| format!("{it}\n")).collect();
        let array = match past.is_empty() {
            true => "NULL".into(),
            false => format!("ARRAY[{}]", listed.join(", ")),
        };
        vec![
            self.text(OWN.prefix, settings.prefix.as_deref()),
            self.site.pick(
                (OWN.past_prefixes, "pg_catalog.text[]", array),
                self.text(OWN.past_prefixes, Some(&*lines).filter(|it| !it.is_empty())),
            ),
            self.text(OWN.time_zone, settings.time_zone.as_deref()),
            self.int(OWN.year_starts, settings.year_starts.map(i64::from)),
        ]
    }

    /// A date as `2027-01-02`, whatever the connection's style.
    pub fn iso(&self, day: &str) -> String {
        let postgres = format!("pg_catalog.to_char(({day})::timestamp, 'YYYY-MM-DD')");
        self.site.pick(postgres, day.to_owned())
    }

    /// The first refusal that applies, as [`spelt`] has it, or else `otherwise`.
    pub fn unless(&self, refusals: &[Refusal], otherwise: &str) -> String {
        let arm = |it: &Refusal| {
            format!(
                "WHEN {} THEN {} ",
                it.when,
                self.language.text(&spelt(&it.error))
            )
        };
        let arms: String = refusals.iter().map(arm).collect();
        format!("CASE WHEN FALSE THEN NULL {arms}ELSE {otherwise} END")
    }

    /// Asserts that `expressions` give what each case expects, with no warning.
    #[track_caller]
    pub fn check(&self, about: &str, expressions: &[String], cases: &[Case]) {
        let columns: String = (cases[0]
            .0
            .iter()
            .map(|(name, kind, _)| format!(", {name} {kind}")))
        .collect();
        let values = |(id, (cells, _)): (usize, &Case)| {
            let values: String = cells.iter().map(|it| format!(", {}", it.2)).collect();
            format!("({id}{values})")
        };
        let rows: Vec<String> = cases.iter().enumerate().map(values).collect();
        let (rows, expressions) = (rows.join(", "), expressions.join(", "));
        self.site.run(&format!(
            "CREATE TEMPORARY TABLE cases (id int{columns}); INSERT INTO cases VALUES {rows}"
        ));
        let answer = self
            .site
            .ask(&format!("SELECT id, {expressions} FROM cases ORDER BY id"));
        let answers = (answer.result).unwrap_or_else(|error| panic!("{about}\n{error:?}"));
        if !self.site.is_postgres() {
            assert_eq!(self.site.rows("SHOW WARNINGS"), [[""; 0]; 0], "{about}");
        }
        assert_eq!(answers.len(), cases.len());
        for (got, (cells, expected)) in answers.iter().zip(cases) {
            let cells: Vec<_> = cells
                .iter()
                .map(|(name, _, value)| format!("{name} = {value}"))
                .collect();
            assert_eq!(got[1..], *expected, "{about}\n{cells:?}");
        }
        self.site.run("DROP TABLE cases");
    }
}

pub fn spelt(error: &Error) -> String {
    match error.kind.sqlstate() {
        "22023" => error.message.clone(),
        other => other.into(),
    }
}

/// `then` where `test` holds, and otherwise null.
pub fn provided(test: &str, then: &str) -> String {
    format!("CASE WHEN {test} THEN {then} END")
}

/// `true` or `false`, or null.
pub fn truth(test: &str) -> String {
    format!("CASE WHEN {test} THEN 'true' WHEN (NOT {test}) THEN 'false' END")
}

pub fn or_null(value: Option<impl ToString>) -> String {
    value.map_or("NULL".into(), |it| it.to_string())
}
