//! What the templates know of an attached table. Every text in it is SQL.
//!
//! Its expressions use the templates' variables: `v_scope`, `v_day`, `v_key`, `v_number` and `v_text`, and for
//! a scope's settings `v_prefix`, `v_past_prefixes`, `v_zone` and `v_year_starts`.

use minijinja::value::{Serde, Value};
use serde::Serialize;
use serialno_core::plan::{ColumnKind, OwnNumbers, RowRefusal};
use serialno_core::sql::{Language, Own};
use serialno_core::{Definition, Key, Mode};

use super::refusal::{Check, Refusal, VALUE};
use super::row::{self, Cell, Placing};
use super::{Attached, Words, id, tag};
use crate::engine::tables::{Filled, Resolved};

const SETTINGS: Own = Own {
    prefix: "v_prefix",
    past_prefixes: "v_past_prefixes",
    time_zone: "v_zone",
    year_starts: "v_year_starts",
};

#[derive(Serialize)]
pub struct Model {
    pub id: String,
    name: String,
    /// Its name, as a text.
    literal: String,
    columns: Vec<Column>,
    has_settings: bool,
    folds: bool,
    /// Whether any of its rows are numbered at commit.
    pub waits: bool,
    unconfirmed: Refusal,
}

#[derive(Serialize)]
struct Column {
    n: usize,
    tag: u64,
    name: String,
    /// Its name, as a text.
    literal: String,
    #[serde(rename = "OLD")]
    old: Cell,
    #[serde(rename = "NEW")]
    new: Cell,
    is_changed: String,
    /// Whether an update changes a column that the counter depends on.
    is_placed_anew: Option<String>,
    is_chronological: bool,
    waits: bool,
    /// The other columns that may take from the same counter.
    siblings: Vec<usize>,
    choices: Vec<Choice>,
    renumbered: Refusal,
    overtaken: Refusal,
    backdated: Refusal,
}

/// One of the series that fill a column.
#[derive(Serialize)]
struct Choice {
    n: usize,
    series: String,
    digest: Option<String>,
    start: i64,
    step: i64,
    max: i64,
    reset: String,
    cycles: bool,
    is_gapless: bool,
    configurable: bool,
    at_commit: bool,
    refuses_own: bool,
    chronological: bool,
    #[serde(rename = "OLD")]
    old: Placing,
    #[serde(rename = "NEW")]
    new: Placing,
    scope: String,
    /// Whether its date column holds instants.
    is_instant: bool,
    /// The day of a row that has no date column, if the series needs one.
    today: Option<String>,
    period: Option<String>,
    key: String,
    print: String,
    /// The same of the characters 1, 2 and 3 for the number, scope and day, where nothing else
    /// keeps a gapless number above 0 from its row.
    print_of: Option<String>,
    /// What keeps a row from its counter, once it is placed.
    key_checks: Vec<Check>,
    number_checks: Vec<Check>,
    /// The characters that the column is sure to hold. It may be widened at any time.
    sure_room: usize,
    too_long: Refusal,
    moved: Refusal,
    own_number: Refusal,
    restored: Refusal,
    read_only: Refusal,
    undefined: Refusal,
    not_kept: Refusal,
    stands_still: Refusal,
    used_up: Refusal,
}

/// Words the refusals of one attachment.
struct Refuser<'a>(&'a dyn Words, &'a Resolved);

impl Refuser<'_> {
    fn of(&self, refusal: RowRefusal, values: &[&str]) -> Refusal {
        let Self(words, it) = self;
        let mut source = it.source.clone();
        // There a table's short name depends on the search_path, and a trigger's text must not.
        if words.language() == Language::Postgres {
            source.table.clone_from(&it.table.sql);
        }
        let error = refusal.error(&source, words.settings()[0]);
        Refusal::new(words.language(), &error, values)
    }
}

impl Model {
    pub fn new(words: &dyn Words, attached: &Attached) -> Self {
        let column = |(n, filled): (usize, &&Filled)| Column::new(words, attached, n, filled);
        let columns: Vec<Column> = (1..).zip(&attached.columns).map(column).collect();
        let mut choices = columns.iter().flat_map(|it| &it.choices);
        let first = attached.columns[0].first();
        Self {
            id: id(&attached.table.sql),
            name: attached.table.sql.clone(),
            literal: words.language().text(&attached.table.sql),
            has_settings: choices.any(|it| it.configurable),
            folds: attached.attachments().any(|it| it.folding().is_some()),
            waits: columns.iter().any(|it| it.waits),
            unconfirmed: Refuser(words, first).of(RowRefusal::Unconfirmed, &[]),
            columns,
        }
    }
}

impl From<Model> for Value {
    fn from(model: Model) -> Self {
        Serde(model).into()
    }
}

impl Column {
    fn new(words: &dyn Words, attached: &Attached, n: usize, filled: &Filled) -> Self {
        let (first, column) = (filled.first(), &filled.first().column);
        let [old, new] = ["OLD.", "NEW."].map(|row| Cell::new(words, filled, row));
        let choice = |(n, &(it, series))| Choice::new(words, n, it, series, [&old, &new]);
        let choices: Vec<Choice> = (1..).zip(&filled.attachments).map(choice).collect();

        let placers = filled
            .attachments
            .iter()
            .flat_map(|it| [&it.0.scope, &it.0.date]);
        let mut changes: Vec<String> = placers.flatten().map(|it| words.differ(it)).collect();
        changes.sort();
        changes.dedup();
        let fills = |series: &str| filled.attachments.iter().any(|it| it.1.name == series);
        let shares = |other: &Filled| other.attachments.iter().any(|it| fills(&it.1.name));
        let others = (1..).zip(&attached.columns).filter(|it| it.0 != n);

        let (refuse, number) = (Refuser(words, first), VALUE);
        let backdated = RowRefusal::Backdated {
            day: VALUE,
            latest: VALUE,
        };
        Self {
            n,
            tag: tag(first),
            name: words.language().name(&column.name),
            literal: words.language().text(&column.name),
            is_changed: words.differ(column),
            is_placed_anew: (!changes.is_empty()).then(|| format!("({})", changes.join(" OR "))),
            is_chronological: choices.iter().any(|it| it.chronological),
            waits: choices.iter().any(|it| it.at_commit),
            siblings: others.filter(|it| shares(it.1)).map(|it| it.0).collect(),
            renumbered: refuse.of(RowRefusal::Renumbered { number }, &[&old.value]),
            overtaken: refuse.of(RowRefusal::Overtaken { number }, &["v_text"]),
            backdated: refuse.of(backdated, &["v_day", "v_latest"]),
            choices,
            old,
            new,
        }
    }
}

impl Choice {
    fn new(
        words: &dyn Words,
        n: usize,
        it: &Resolved,
        definition: &Definition,
        [old, new]: [&Cell; 2],
    ) -> Self {
        let (sql, source) = (words.language(), &it.source);
        let series = definition.sql(sql).with(SETTINGS);
        let scope = match &it.scope {
            Some(_) => "v_scope".into(),
            None => sql.text(source.scope.as_deref().unwrap_or("")),
        };
        let (print, number_checks) = match it.column.kind {
            ColumnKind::Integer => (
                series.print_integer("v_number", "v_day"),
                series.integer_refusals("v_number", "v_day"),
            ),
            _ => (
                series.print("v_number", &scope, "v_day"),
                series.number_refusals("v_number"),
            ),
        };

        let print_of = match it.column.kind {
            _ if definition.configurable || definition.mode != Mode::Gapless => None,
            ColumnKind::Integer => number_checks.is_empty().then(|| "\u{1}".into()),
            _ => Some(series.print(
                "\u{1}",
                it.scope.as_ref().map_or(&scope, |_| "\u{2}"),
                "\u{3}",
            )),
        };

        let (refuse, number) = (Refuser(words, it), VALUE);
        let mut key_checks = Vec::new();
        for needed in it.scope.iter().chain(&it.date) {
            let refusal = refuse.of(
                RowRefusal::Null {
                    column: &needed.name,
                },
                &[],
            );
            key_checks.push(refusal.when(format!("{} IS NULL", row::value(sql, needed, "NEW."))));
        }
        if it.date.is_some() || definition.uses_date() {
            key_checks.push(
                refuse
                    .of(RowRefusal::Undated, &[])
                    .when("v_day IS NULL".into()),
            );
        }
        let too_long = Refusal::new(sql, &Key::too_long(VALUE), &["LEFT(v_key, 40)"]);
        key_checks.push(too_long.when(format!("char_length(v_key) > {}", Key::MAX_CHARS)));
        key_checks.extend(
            series
                .scope_refusals(&scope)
                .into_iter()
                .map(|it| Check::of(sql, it)),
        );

        let restored = RowRefusal::Restored {
            restoring: words.settings()[1],
        };
        let counter = Key::new(VALUE).expect("a short key");
        Self {
            n,
            series: sql.text(&definition.name),
            digest: words.digest(definition),
            start: definition.start,
            step: definition.step,
            reset: definition.reset.to_string(),
            max: definition.rule().max,
            cycles: definition.cycle,
            is_gapless: definition.mode == Mode::Gapless,
            configurable: definition.configurable,
            at_commit: source.at_commit,
            refuses_own: source.own_numbers == OwnNumbers::Refuse,
            chronological: source.chronological && it.date.is_some(),
            old: Placing::new(words, it, &series, &scope, "OLD."),
            new: Placing::new(words, it, &series, &scope, "NEW."),
            is_instant: (it.date.as_ref()).is_some_and(|it| it.kind == ColumnKind::Instant),
            today: (it.date.is_none() && definition.uses_date()).then(|| series.today()),
            period: it.date.as_ref().and(series.period("v_day")),
            key: series.key(&scope, "v_day"),
            print,
            print_of,
            key_checks,
            number_checks: number_checks
                .into_iter()
                .map(|it| Check::of(sql, it))
                .collect(),
            sure_room: match it.column.kind {
                ColumnKind::Integer => 0,
                _ => definition.printed_format().min_chars(),
            },
            too_long: refuse.of(RowRefusal::TooLong { number }, &["v_text"]),
            moved: refuse.of(RowRefusal::Moved { number }, &[&old.value]),
            own_number: refuse.of(RowRefusal::OwnNumber { number }, &[&new.value]),
            read_only: refuse.of(RowRefusal::ReadOnly, &[]),
            undefined: refuse.of(RowRefusal::Undefined, &[]),
            restored: refuse.of(restored, &[]),
            not_kept: refuse.of(RowRefusal::NotKept, &[]),
            stands_still: Refusal::new(
                sql,
                &serialno_core::stands_still(counter, VALUE),
                &["v_key", "v_step"],
            ),
            used_up: Refusal::new(sql, &serialno_core::exhausted(counter, 1, 0), &["v_key"]),
            scope,
        }
    }
}
