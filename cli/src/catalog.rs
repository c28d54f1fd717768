//! What is defined in a database or wanted by a file, and the changes that lead from one to the other.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::{Value, json};
use serialno_core::{Definition, Source};

use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Catalog {
    pub series: BTreeMap<String, Definition>,
    pub sources: Vec<Source>,
    pub redis: Option<Redis>,
}

/// Not `Debug`, since the URL holds a password.
#[derive(Clone, PartialEq, Eq)]
pub struct Redis {
    pub url: String,
    pub prefix: Option<String>,
    pub fallback: bool,
}

pub enum Change {
    /// None stops using Redis.
    UseRedis(Option<Redis>),
    Define {
        old: Option<Box<Definition>>,
        new: Box<Definition>,
    },
    /// `old` is what the column was before, where that differed.
    AddSource {
        old: Option<Box<Source>>,
        new: Box<Source>,
    },
    DropSource(Box<Source>),
    DropSeries(String),
}

/// The fields of `define`, in its order.
fn fields(series: &Definition) -> [(&'static str, Value); 12] {
    [
        ("mode", json!(series.mode.as_str())),
        ("start", json!(series.start)),
        ("step", json!(series.step)),
        ("max", json!(series.max)),
        ("cycle", json!(series.cycle)),
        (
            "format",
            json!(series.format.as_ref().map(|format| format.as_str())),
        ),
        ("reset", json!(series.reset.as_str())),
        ("time_zone", json!(series.time_zone)),
        ("year_starts", json!(series.year_starts)),
        ("prefetch", json!(series.prefetch)),
        ("configurable", json!(series.configurable)),
        ("prefix", json!(series.prefix)),
    ]
}

fn is_same(old: &Definition, new: &Definition) -> bool {
    // A server may store a zone in its own spelling.
    let respelt = Definition {
        time_zone: old.time_zone.clone(),
        ..new.clone()
    };
    old.time_zone.eq_ignore_ascii_case(&new.time_zone) && fields(old) == fields(&respelt)
}

impl Catalog {
    /// The changes that make this catalog hold `wanted`, in an order in which they can be made.
    pub fn changes_to(&self, wanted: &Self, prune: bool) -> Vec<Change> {
        let mut changes = Vec::new();
        if wanted.redis.is_some() && wanted.redis != self.redis {
            changes.push(Change::UseRedis(wanted.redis.clone()));
        }
        // A column must leave its old series before it can join another.
        if prune {
            changes.extend(
                self.sources_outside(wanted)
                    .map(|old| Change::DropSource(Box::new(old.clone()))),
            );
        }
        for (name, new) in &wanted.series {
            let old = self.series.get(name);
            if !old.is_some_and(|old| is_same(old, new)) {
                let (old, new) = (old.cloned().map(Box::new), Box::new(new.clone()));
                changes.push(Change::Define { old, new });
            }
        }
        let stored = self.by_identity();
        for new in &wanted.sources {
            let old = stored.get(&new.identity()).copied();
            let would_detach = old.is_some_and(|old| old.attached && !new.attached);
            if old != Some(new) && (prune || !would_detach) {
                let (old, new) = (old.cloned().map(Box::new), Box::new(new.clone()));
                changes.push(Change::AddSource { old, new });
            }
        }
        if prune {
            let unnamed = self.series.keys().filter(|name| {
                !wanted.series.contains_key(*name) && Definition::builtin(name).is_none()
            });
            changes.extend(unnamed.cloned().map(Change::DropSeries));
            if wanted.redis.is_none() && self.redis.is_some() {
                changes.push(Change::UseRedis(None));
            }
        }
        changes
    }

    /// The series and sources that there are once `changes` have been made.
    pub fn after(&self, changes: &[Change]) -> Self {
        let (mut series, mut sources) = (self.series.clone(), self.by_identity());
        for change in changes {
            match change {
                Change::Define { new, .. } => {
                    drop(series.insert(new.name.clone(), (**new).clone()))
                }
                Change::DropSeries(name) => drop(series.remove(name)),
                Change::AddSource { new, .. } => drop(sources.insert(new.identity(), new)),
                Change::DropSource(old) => drop(sources.remove(&old.identity())),
                Change::UseRedis(_) => {}
            }
        }
        let sources = sources.into_values().cloned().collect();
        Self {
            series,
            sources,
            redis: None,
        }
    }

    /// Columns of the wanted series that only pruning would detach or drop.
    pub fn leftovers<'a>(&'a self, wanted: &'a Self) -> impl Iterator<Item = &'a Source> {
        let named = wanted.by_identity();
        self.sources.iter().filter(move |old| {
            let kept =
                (named.get(&old.identity())).is_some_and(|new| new.attached || !old.attached);
            wanted.series.contains_key(&old.series) && !kept
        })
    }

    fn sources_outside<'a>(&'a self, wanted: &'a Self) -> impl Iterator<Item = &'a Source> {
        let named = wanted.by_identity();
        (self.sources.iter()).filter(move |old| !named.contains_key(&old.identity()))
    }

    fn by_identity(&self) -> BTreeMap<(&str, &str, &str), &Source> {
        self.sources.iter().map(|it| (it.identity(), it)).collect()
    }

    /// This catalog with each source as `respell` gives it, unless two turn out to be one.
    pub fn respelt(mut self, respell: impl FnMut(&Source) -> Result<Source>) -> Result<Self> {
        self.sources = self.sources.iter().map(respell).collect::<Result<_>>()?;
        let mut seen = BTreeSet::new();
        if let Some(twin) = self.sources.iter().find(|it| !seen.insert(it.identity())) {
            return Err(Error::listed_twice(twin));
        }
        Ok(self)
    }

    /// The series that a user has named.
    pub fn require(&self, name: &str) -> Result<&Definition> {
        let found = self.series.get(name.trim_end_matches(' '));
        found.ok_or_else(|| Error::no_series(name))
    }

    pub fn sources_of(&self, series: &str) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(move |it| it.series == series)
    }
}

impl Change {
    /// The series that it is about.
    pub fn series(&self) -> Option<&str> {
        match self {
            Self::UseRedis(_) => None,
            Self::Define { new, .. } => Some(&new.name),
            Self::AddSource { new: source, .. } | Self::DropSource(source) => Some(&source.series),
            Self::DropSeries(name) => Some(name),
        }
    }

    /// `error` as the failure of this change, unless it says so itself.
    pub fn failed(&self, error: Error) -> Error {
        match self {
            _ if error.message.starts_with("cannot ") => error,
            Self::Define { new, .. } => {
                error.during(format_args!("cannot define series \"{}\"", new.name))
            }
            _ => error.during(format_args!("cannot {self}")),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UseRedis(Some(_)) => write!(f, "use Redis"),
            Self::UseRedis(None) => write!(f, "stop using Redis"),
            Self::Define { old, new } => write_definition(f, old.as_deref(), new),
            Self::AddSource { old, new } => {
                let series = &new.series;
                match (old.as_ref().map(|old| old.attached), new.attached) {
                    (Some(true), true) => write!(f, "attach {new} to series \"{series}\" anew"),
                    (_, true) => write!(f, "attach {new} to series \"{series}\""),
                    (None, false) => write!(f, "add source {new} to series \"{series}\""),
                    (Some(false), false) => write!(f, "change source {new} of series \"{series}\""),
                    (Some(true), false) => {
                        write!(f, "detach {new}, leaving it a source of \"{series}\"")
                    }
                }
            }
            Self::DropSource(source) if source.attached => {
                write!(f, "detach {source} from series \"{}\"", source.series)
            }
            Self::DropSource(source) => {
                write!(f, "drop source {source} of series \"{}\"", source.series)
            }
            Self::DropSeries(name) => write!(f, "drop series \"{name}\""),
        }
    }
}

fn write_definition(
    f: &mut fmt::Formatter,
    old: Option<&Definition>,
    new: &Definition,
) -> fmt::Result {
    let verb = if old.is_some() { "change" } else { "define" };
    write!(f, "{verb} series \"{}\"", new.name)?;
    let defaults = Definition::new(&new.name).map_err(|_| fmt::Error)?;
    let pairs = fields(old.unwrap_or(&defaults))
        .into_iter()
        .zip(fields(new));
    let differing = pairs.filter(|(before, after)| before != after);
    let show = |value: Value| {
        if value.is_null() {
            "none".into()
        } else {
            value.to_string()
        }
    };
    for (index, ((field, before), (_, after))) in differing.enumerate() {
        write!(f, "{} {field} ", if index == 0 { ":" } else { "," })?;
        if old.is_some() {
            write!(f, "{} -> ", show(before))?;
        }
        f.write_str(&show(after))?;
    }
    Ok(())
}
