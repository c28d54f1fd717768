//! Which columns a series can read and fill, and which series fills a row.

use super::{Column, ColumnDefault, ColumnKind, Source, Table, TableKind};
use crate::{Counter, Date, Definition, Format, Key, Mode, Result};

/// Something that is allowed, and that the user should hear of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub message: String,
    pub hint: String,
}

/// An attachment on a column, and its series.
pub type Sharer<'a> = (&'a Source, &'a Definition);

/// Puts the attachments of one column in the order in which a row tries them: those with a
/// condition, by name, and then the one without.
pub fn fill_order<T>(attachments: &mut [T], source_of: impl Fn(&T) -> &Source) {
    attachments.sort_by(|a, b| {
        let (a, b) = (source_of(a), source_of(b));
        (a.condition.is_none(), &a.series).cmp(&(b.condition.is_none(), &b.series))
    });
}

/// Whether 0 in an integer column that these series fill means that the row has no number.
pub fn zero_is_blank<'a>(series: impl IntoIterator<Item = &'a Definition>) -> bool {
    series.into_iter().all(|series| series.start > 0)
}

/// The next number of `key`, if it is one of `source` and `column` has no room for it.
pub fn outgrown(
    (source, series): Sharer,
    column: &Column,
    key: Key,
    counter: Counter,
) -> Option<String> {
    let (scope, period) = series.split(key).ok().filter(|it| source.serves(it.0))?;
    let number = series.rule().take(key, Some(counter), 1).ok()?.first();
    let day = period.and_then(|period| period.days(series.year_starts).next());
    let is_integer = column.kind == ColumnKind::Integer;
    let text = match series.column_format(is_integer) == Format::bare() {
        true => number.to_string(),
        false => series
            .printer(scope, day.unwrap_or(Date::ANY))
            .print(number),
    };
    // A scope's own prefix may be shorter than the series'.
    let prefix = if series.configurable {
        series.prefix.chars().count()
    } else {
        0
    };
    let is_long = column
        .room
        .is_some_and(|room| text.chars().count() > room + prefix);
    let is_high = (column.max.filter(|_| is_integer))
        .is_some_and(|max| !text.parse().is_ok_and(|it: i64| it <= max));
    (is_long || is_high).then_some(text)
}

/// Refuses a source whose rows could not be read as numbers of `series`.
pub fn check_source(series: &Definition, source: &Source, table: &Table) -> Result<()> {
    if table.kind == TableKind::Temporary {
        let hint = "Use a table that all connections can read.";
        return Err(source.refusal("the table is temporary", hint));
    }
    let require = |role: &str, name: &str, fits: fn(ColumnKind) -> bool, types: &str| {
        let column = table.column(source, name)?;
        if fits(column.kind) {
            return Ok(column);
        }
        let reason = format!(
            "{role} {name} is not {types}, but of type {}",
            column.sql_type
        );
        Err(source.refusal(&reason, "Choose a column of such a type."))
    };
    let types = "text or an integer";
    let number = require("column", &source.column, ColumnKind::holds_numbers, types)?;
    if let Some(name) = &source.scope_column {
        let types = "text, a number, a uuid or an enum";
        require("scope_column", name, ColumnKind::is_scope, types)?;
    }
    if let Some(name) = &source.date_column {
        let types = "a date or a timestamp";
        require("date_column", name, ColumnKind::is_date, types)?;
    }
    let integer = number.kind == ColumnKind::Integer;
    series.check_source(&source.to_string(), integer, source.date_column.is_some())
}

/// Refuses an attachment under which inserts would fail or numbers repeat, now or later.
///
/// It includes [`check_source`]. `tested` are the columns in its condition, and `sharers` the
/// attachments on the same column, with or without this one.
pub fn check_attachment(
    (source, series): Sharer,
    table: &Table,
    tested: &[String],
    sharers: &[Sharer],
) -> Result<Vec<Notice>> {
    check_source(series, source, table)?;
    let attachment = Attachment {
        source,
        series,
        table,
        number: table.column(source, &source.column)?,
    };
    let others = || sharers.iter().filter(|it| it.0.series != source.series);
    attachment.check_fillable(tested)?;
    attachment.check_default(zero_is_blank(others().map(|it| it.1).chain([series])))?;
    attachment.check_room()?;
    others().try_for_each(|other| attachment.check_apart(*other))?;
    attachment.check_unique_indexes()?;
    Ok(attachment.notices())
}

/// Refuses two attachments of one series that disagree on which spellings of a scope are one, since
/// a scope could have a counter for each. Each comes with its scope column, if it has one.
pub fn check_folding(
    own: (&Source, Option<&Column>),
    other: (&Source, Option<&Column>),
) -> Result<()> {
    let [folding, its_folding] = [own, other].map(|(source, scope)| match scope {
        Some(scope) => (scope.kind == ColumnKind::Text).then_some(scope.folding.as_ref()),
        None => source.scope.as_ref().map(|_| None),
    });
    if folding.zip(its_folding).is_none_or(|(a, b)| a == b) {
        return Ok(());
    }
    let reason = format!(
        "its scopes are compared in another way than those of {}, whose counters it shares",
        other.0
    );
    Err((own.0).refusal(
        &reason,
        "Give both a scope_column of one type and collation.",
    ))
}

struct Attachment<'a> {
    source: &'a Source,
    series: &'a Definition,
    table: &'a Table,
    number: &'a Column,
}

impl Attachment<'_> {
    fn refuse(&self, reason: &str, hint: &str) -> Result<()> {
        Err(self.source.refusal(reason, hint))
    }

    fn is_integer(&self) -> bool {
        self.number.kind == ColumnKind::Integer
    }

    fn check_fillable(&self, tested: &[String]) -> Result<()> {
        let Self { source, table, .. } = *self;
        match table.kind {
            TableKind::Table => {}
            TableKind::NotTransactional => {
                let hint = "Only there does a row roll back with its number.";
                return self.refuse("it is not in an InnoDB table", hint);
            }
            TableKind::View | TableKind::Temporary => {
                let hint = "Attach the table behind it.";
                return self.refuse("only a table's column can be attached", hint);
            }
        }
        if source.at_commit && self.number.not_null {
            return self.refuse(
                "the column is NOT NULL, but with at_commit it stays null until the commit",
                "Drop the NOT NULL constraint, or attach without at_commit.",
            );
        }
        if source.chronological && self.series.mode != Mode::Gapless {
            return self.refuse(
                &format!("chronological needs gapless mode, not {}", self.series.mode),
                "Make the series gapless, or remove chronological.",
            );
        }
        // A generated column gets its value after the trigger has run.
        let others = source.scope_column.iter().chain(&source.date_column);
        for name in others.chain(tested).chain([&source.column]) {
            if table.column(source, name)?.default == ColumnDefault::Generated {
                let reason = format!("{name} is a generated column");
                return self.refuse(&reason, "Use ordinary columns.");
            }
        }
        Ok(())
    }

    fn check_default(&self, zero_is_blank: bool) -> Result<()> {
        let default = match &self.number.default {
            ColumnDefault::Identity => {
                return self.refuse(
                    "it is an identity column, filled by the server already",
                    "Attach a plain column.",
                );
            }
            ColumnDefault::Value(sql) => sql,
            ColumnDefault::Zero if !zero_is_blank => "0",
            _ => return Ok(()),
        };
        self.refuse(
            &format!("the column's default, {default}, would fill it before the series could"),
            "Remove it with ALTER TABLE ... ALTER COLUMN ... DROP DEFAULT.",
        )
    }

    fn check_room(&self) -> Result<()> {
        let format = self.series.column_format(self.is_integer());
        let scope = match &self.source.scope {
            _ if !format.has_scope() => 0,
            Some(scope) => scope.chars().count(),
            None => self.source.scope_column.is_some().into(),
        };
        let needed = format.min_chars_with(scope, &self.series.prefix);
        match self.number.room {
            Some(room) if room < needed => self.refuse(
                &format!(
                    "the column is too short: it holds {room} characters, \
                     and format \"{format}\" prints at least {needed}"
                ),
                "Widen the column or shorten the format.",
            ),
            _ => Ok(()),
        }
    }

    fn check_apart(&self, (other, its_series): Sharer) -> Result<()> {
        (self.series).check_apart(its_series, &self.source.to_string(), self.is_integer())?;
        if self.source.condition.is_some() || other.condition.is_some() {
            return Ok(());
        }
        let name = &other.series;
        self.refuse(
            &format!("series \"{name}\" fills every row of the column already"),
            "Detach that series, or give one of them a condition.",
        )
    }

    /// Refuses an index that would take the same text from two counters for a duplicate.
    fn check_unique_indexes(&self) -> Result<()> {
        let Self { source, series, .. } = *self;
        let format = series.column_format(self.is_integer());
        let (number, scope) = (&source.column, source.scope_column.as_ref());
        for index in self.indexes_on_number() {
            if let Some(scope) = scope.filter(|_| index.len() == 1 && !format.has_scope()) {
                return self.refuse(
                    "a unique index covers the number alone, and every scope prints the same numbers",
                    &format!("Make it unique on ({scope}, {number}), or put {{scope}} in the format."),
                );
            }
            let is_undated = index.iter().all(|it| it == number || Some(it) == scope);
            if is_undated && series.needs_date_column(format) {
                return self.refuse(
                    &format!(
                        "a unique index covers the number without its period, \
                         and the {} series starts again in each",
                        series.reset
                    ),
                    "Add the period to the index, or use a format that shows it.",
                );
            }
        }
        Ok(())
    }

    fn indexes_on_number(&self) -> impl Iterator<Item = &Vec<String>> {
        let indexes = self.table.unique.iter();
        indexes.filter(|index| index.contains(&self.source.column))
    }

    fn notices(&self) -> Vec<Notice> {
        let Self { source, series, .. } = *self;
        let mut notices = Vec::new();
        let mut notice = |text: &str, hint: String| {
            let message = source.about(text);
            notices.push(Notice { message, hint });
        };
        if !series.cycle && self.indexes_on_number().next().is_none() {
            let columns = source.scope_column.iter().chain([&source.column]);
            let columns: Vec<&str> = columns.map(String::as_str).collect();
            notice(
                "no unique index stops a row that brings a number which was issued already",
                format!("Create one on ({}).", columns.join(", ")),
            );
        }
        if let Some(name) = &source.date_column
            && (series.time_zone != "UTC" || series.configurable)
            && (self.table.column(source, name)).is_ok_and(|it| it.kind == ColumnKind::Timestamp)
        {
            let zone = match series.configurable {
                true => "each scope's zone",
                false => &series.time_zone,
            };
            notice(
                &format!("{name} has no time zone, so it is taken as the time in {zone}"),
                "If it holds UTC, as some ORMs store it, give it a type with a time zone.".into(),
            );
        }
        notices
    }
}
