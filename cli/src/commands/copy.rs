use std::thread;

use serialno_core::plan::KeyRange;
use serialno_core::{Definition, Mode, Settings};

use super::{Context, Outcome};
use crate::args::{ApplyOptions, Copy, Routines};
use crate::catalog::Catalog;
use crate::engine::{self, Access, Engine, Progress, records};
use crate::error::{Error, MIGRATE, Result};
use crate::file::Wanted;
use crate::output::{Meter, counted};

pub fn run(mut context: Context, args: Copy) -> Result<Outcome> {
    let mut from = engine::connect(&args.from, Access::Read, &context.common)?;
    let mut to = engine::connect(&args.to, Access::Write, &context.common)?;
    let enough = Routines {
        procedures_only: true,
        ..Routines::default()
    };
    if !to.status(enough)?.pending.is_empty() {
        return Err(Error::new(
            "serialno is not up to date in the database of --to",
            MIGRATE,
        ));
    }
    let mut done = Progress::default();
    let mut copy = || {
        // Series come first, or a counter past 999999 would wrap until its own arrived.
        copy_series(&mut *from, &mut *to, &mut done)?;
        copy_settings(&mut *from, &mut *to, &mut done)?;
        copy_counters(&mut *from, &mut *to, &mut done)?;
        records::copy(from.connection()?, to.connection()?)
    };
    let result = copy();
    context.report_progress("applied", &done, result)
}

fn copy_series(from: &mut dyn Engine, to: &mut dyn Engine, done: &mut Progress) -> Result<()> {
    let (source, target) = (from.catalog()?, to.catalog()?);
    let (edition, mut wanted) = (to.edition(), Catalog::default());
    for (name, series) in source.series {
        let nearest = edition.nearest_mode(series.mode);
        // How numbers are served is the target's own matter, and Redis is not copied.
        let (mode, prefetch) = match target.series.get(&name) {
            Some(existing) => (existing.mode, existing.prefetch),
            None if edition.has_mode(Mode::Redis) => (nearest, series.prefetch),
            None => (nearest, 1),
        };
        if !target.series.contains_key(&name) {
            if mode != series.mode {
                done.notes.push(format!(
                    "series \"{name}\" is {mode} there, not {}.",
                    series.mode
                ));
            }
            if !series.past_formats.is_empty() {
                done.notes.push(format!(
                    "series \"{name}\" does not know its past formats there."
                ));
            }
        }
        // A built-in series that nobody changed must not undo changes to the target's.
        let is_untouched = Definition::builtin(&name).is_some_and(|it| {
            Definition {
                mode: series.mode,
                ..it
            } == series
        });
        if !is_untouched {
            wanted.series.insert(
                name,
                Definition {
                    mode,
                    prefetch,
                    ..series
                },
            );
        }
    }
    if !source.sources.is_empty() {
        done.notes
            .push("sources and attachments are not copied. `serialno apply` makes them.".into());
    }
    let mut applied = Progress::default();
    let result = to.apply(
        Wanted::exactly(wanted),
        &ApplyOptions::default(),
        &mut applied,
    );
    done.changes.extend(applied.changes);
    result
}

fn copy_counters(from: &mut dyn Engine, to: &mut dyn Engine, done: &mut Progress) -> Result<()> {
    let (mut meter, mut copied) = (Meter::new("counters copied"), 0);
    let mut page = from.stored_counters(None)?;
    while let Some((last, _)) = page.last() {
        let next = thread::scope(|scope| {
            let next = scope.spawn(|| from.stored_counters(Some(last)));
            to.raise_counters(&page)?;
            next.join().expect("reading does not panic")
        })?;
        copied += page.len() as u64;
        page = next;
        meter.show(copied);
    }
    let counters = counted(copied, "counter");
    done.changes
        .push(format!("copy {counters}, moving none back"));
    Ok(())
}

fn copy_settings(from: &mut dyn Engine, to: &mut dyn Engine, done: &mut Progress) -> Result<()> {
    for series in from.catalog()?.series.values().filter(|it| it.configurable) {
        let theirs = records::settings(to.connection()?, series)?;
        let mut changed = Vec::new();
        for (scope, mut settings) in records::settings(from.connection()?, series)? {
            let old = theirs.get(&scope).cloned().unwrap_or_default();
            let month = |it: &Settings| it.year_starts.unwrap_or(series.year_starts);
            if month(&old) != month(&settings) && has_counters(to, series, &scope)? {
                return Err(Error::new(
                    format!(
                        "scope \"{scope}\" of series \"{}\" has counters of another fiscal year in the database of --to",
                        series.name
                    ),
                    "Forget that scope there, if its numbers were only a trial.",
                ));
            }
            // What the target has printed must still be read there.
            for prefix in old.past_prefixes.iter().chain(&old.prefix) {
                if settings.prefix.as_ref() != Some(prefix)
                    && !settings.past_prefixes.contains(prefix)
                {
                    settings.past_prefixes.push(prefix.clone());
                }
            }
            changed.extend((settings != old).then_some((scope, settings)));
        }
        records::store_settings(to.connection()?, &series.name, &changed)?;
        let (scopes, name) = (counted(changed.len() as u64, "scope"), &series.name);
        done.changes.extend(
            (!changed.is_empty())
                .then(|| format!("copy the settings of {scopes} of series \"{name}\"")),
        );
    }
    Ok(())
}

fn has_counters(engine: &mut dyn Engine, series: &Definition, scope: &str) -> Result<bool> {
    let mut found = false;
    engine.counters(
        Some(&KeyRange::around_scope(series, scope).exact),
        &mut |row| {
            found |= row.scope.as_deref().unwrap_or("") == scope;
            Ok(())
        },
    )?;
    Ok(found)
}
