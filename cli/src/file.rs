//! Reading serialno.toml.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use serde::Deserialize;
use serialno_core::{Change, Definition, Mode, Source};
use toml::Spanned;

use crate::catalog::{Catalog, Redis};
use crate::error::{Error, Result};

const MAX_BYTES: u64 = 16 << 20;

/// What a file asks for.
#[derive(Clone)]
pub struct Wanted {
    pub catalog: Catalog,
    sets_builtin_mode: bool,
}

impl Wanted {
    pub fn exactly(catalog: Catalog) -> Self {
        Self {
            catalog,
            sets_builtin_mode: true,
        }
    }

    /// The catalog, with `mode` for `next_serial` unless the file gives it one. That default
    /// depends on the database.
    pub fn with_builtin_mode(mut self, mode: Mode) -> Catalog {
        let builtin = self.catalog.series.get_mut(Definition::NEXT_SERIAL);
        if let Some(series) = builtin.filter(|_| !self.sets_builtin_mode) {
            series.mode = mode;
        }
        self.catalog
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    redis: Option<RedisEntry>,
    #[serde(default)]
    series: BTreeMap<Spanned<String>, SeriesEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [redis] table")]
struct RedisEntry {
    url_env: Spanned<String>,
    prefix: Option<String>,
    #[serde(default)]
    fallback: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [series.NAME] table")]
struct SeriesEntry {
    mode: Option<String>,
    start: Option<i64>,
    step: Option<i64>,
    max: Option<i64>,
    cycle: Option<bool>,
    format: Option<String>,
    reset: Option<String>,
    time_zone: Option<String>,
    year_starts: Option<i64>,
    prefetch: Option<i64>,
    configurable: Option<bool>,
    prefix: Option<String>,
    #[serde(default)]
    source: Vec<Spanned<ColumnEntry>>,
    #[serde(default)]
    attach: Vec<Spanned<ColumnEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `table` and `column`")]
struct ColumnEntry {
    table: String,
    column: String,
    scope_column: Option<String>,
    date_column: Option<String>,
    condition: Option<String>,
    scope: Option<String>,
    #[serde(default)]
    at_commit: bool,
    own_numbers: Option<String>,
    #[serde(default)]
    chronological: bool,
    #[serde(default)]
    copies: bool,
}

/// The file's wishes. To `prune` by, it must have some.
pub fn read(path: &Path, prune: bool) -> Result<Wanted> {
    let wanted = read_any(path)?;
    if prune && wanted.catalog.series.is_empty() && wanted.catalog.redis.is_none() {
        return Err(Error::new(
            format!(
                "{} is empty, so --prune would remove everything",
                path.display()
            ),
            "Check the file. If that is meant, put the line [series.next_serial] in it.",
        ));
    }
    Ok(wanted)
}

fn read_any(path: &Path) -> Result<Wanted> {
    let name = path.display();
    let read = fs::File::open(path).and_then(|file| io::read_to_string(file.take(MAX_BYTES + 1)));
    let text = read.map_err(|error| {
        let hint = "Name a TOML file saved as UTF-8, as in `serialno apply db/serialno.toml`.";
        Error::new(format!("cannot read {name}: {error}"), hint)
    })?;
    if text.len() as u64 > MAX_BYTES {
        let message = format!("{name} is larger than {} MB", MAX_BYTES >> 20);
        return Err(Error::new(message, "Split it, and apply each part."));
    }
    parse(&text).map_err(|(span, error)| {
        let line = 1 + text
            .bytes()
            .take(span.start)
            .filter(|&byte| byte == b'\n')
            .count();
        error.during(format_args!("{name}, line {line}"))
    })
}

/// An error, and the place in the file that it is about.
type Located = (Range<usize>, Error);

fn parse(text: &str) -> std::result::Result<Wanted, Located> {
    // The parser's full message would quote the line, which may hold a password by mistake.
    let file: File = toml::from_str(text).map_err(|error: toml::de::Error| {
        let hint = "Correct that line. `serialno apply --help` shows an example.";
        (
            error.span().unwrap_or_default(),
            Error::new(error.message(), hint),
        )
    })?;
    let mut catalog = Catalog::default();
    if let Some(entry) = file.redis {
        let span = entry.url_env.span();
        catalog.redis = Some(entry.into_redis().map_err(|error| (span, error))?);
    }
    let mut sets_builtin_mode = false;
    for (name, entry) in file.series {
        let series = entry
            .definition(name.get_ref())
            .map_err(|error| (name.span(), error))?;
        sets_builtin_mode |= series.name == Definition::NEXT_SERIAL && entry.mode.is_some();
        let mut listed = BTreeSet::new();
        let sources = entry.source.into_iter().map(|column| (column, false));
        for (column, attached) in
            sources.chain(entry.attach.into_iter().map(|column| (column, true)))
        {
            let span = column.span();
            let source = column.into_inner().into_source(&series.name, attached);
            let source = source.map_err(|error| (span.clone(), error))?;
            if !listed.insert((source.table.clone(), source.column.clone())) {
                return Err((span, Error::listed_twice(&source)));
            }
            catalog.sources.push(source);
        }
        if let Some(twin) = catalog.series.insert(series.name.clone(), series) {
            let message = format!("series \"{}\" is defined twice", twin.name);
            return Err((
                name.span(),
                Error::new(message, "Remove the spaces after its name."),
            ));
        }
    }
    Ok(Wanted {
        catalog,
        sets_builtin_mode,
    })
}

impl RedisEntry {
    fn into_redis(self) -> Result<Redis> {
        let variable = self.url_env.get_ref();
        let url = env::var(variable).ok().filter(|url| !url.trim().is_empty());
        let url = url.ok_or_else(|| {
            Error::new(
                format!("the environment variable {variable} is not set"),
                "url_env names the variable that holds the Redis URL. Set that variable.",
            )
        })?;
        Ok(Redis {
            url: url.trim().to_owned(),
            prefix: self.prefix,
            fallback: self.fallback,
        })
    }
}

impl SeriesEntry {
    fn definition(&self, name: &str) -> Result<Definition> {
        let plain = Definition::new(name)?;
        let defaults = Definition::builtin(&plain.name).unwrap_or(plain);
        Ok(defaults.changed(&Change {
            mode: self.mode.clone(),
            start: self.start,
            step: self.step,
            max: self.max,
            cycle: self.cycle,
            format: self.format.clone(),
            reset: self.reset.clone(),
            time_zone: self.time_zone.clone(),
            year_starts: self.year_starts,
            prefetch: self.prefetch,
            configurable: self.configurable,
            prefix: self.prefix.clone(),
        })?)
    }
}

impl ColumnEntry {
    fn into_source(self, series: &str, attached: bool) -> Result<Source> {
        // A condition of several lines is the same condition in a file saved on Windows.
        let condition = self.condition.map(|text| text.trim().replace("\r\n", "\n"));
        let own_numbers = self.own_numbers.map(|text| text.parse()).transpose()?;
        let source = Source {
            series: series.to_owned(),
            table: self.table,
            column: self.column,
            scope_column: self.scope_column,
            date_column: self.date_column,
            scope: self.scope,
            condition,
            attached,
            at_commit: self.at_commit,
            own_numbers: own_numbers.unwrap_or_default(),
            chronological: self.chronological,
            copies: self.copies,
        };
        Ok(source.checked()?)
    }
}
