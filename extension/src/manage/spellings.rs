//! Bringing the counters of a scope's several spellings together.

use serialno_core::plan::{ColumnKind, Highest};
use serialno_core::{Definition, Result};

use crate::pg::cursor;
use crate::store::sources::describe;
use crate::store::sources::scan::{Open, Scan};
use crate::store::sources::search::Filter;
use crate::store::sources::spelling::{self, Spellings};
use crate::store::{counters, settings};

/// Has calls compare scopes as the attachments among `sources` do. A spelling that has settings
/// or counters comes before those of the rows.
pub fn adopt(scan: &mut Scan, sources: &[Open]) -> Result<()> {
    let series = scan.series;
    let has_text = |it: &&Open| {
        it.source.attached
            && it.columns.scope.as_ref().map(describe::kind) == Some(ColumnKind::Text)
    };
    let Some(open) = sources.iter().find(has_text) else {
        return Ok(());
    };
    spelling::set_folding(&series.name, open.folding())?;
    if let Some(folding) = open.folding().filter(|_| series.configurable) {
        settings::each(&series.name, |scope, _| {
            scan.spellings.of(&series.name, folding, scope);
            Ok(())
        })?;
    }
    issued_to_others(series, &mut scan.spellings)?;
    // Numbers that show a scope are then read by the spellings that the rows have brought.
    if open.folding().is_some() && series.shows_scope() {
        cursor::in_newest_snapshot(|| scan.rows(open, &Filter::constant(true), "false", |_| ()))?;
        scan.spellings.record()?;
    }
    Ok(())
}

/// Gives each counter's scope a spelling. Returns what the other spellings' counters have issued,
/// under the keys of that one.
pub fn issued_to_others(series: &Definition, spellings: &mut Spellings) -> Result<Highest> {
    let (mut issued, mut merged) = (Highest::default(), String::new());
    let Some(folding) = spelling::folding(&series.name) else {
        return Ok(issued);
    };
    counters::each(Some(&series.name), |key, counter| {
        if let Ok((scope, period)) = series.split(key) {
            let spelt = spellings.of(&series.name, folding, scope);
            if spelt != scope {
                series.write_key(spelt, period, &mut merged)?;
                issued.note(&merged, counter.current_no);
            }
        }
        Ok(())
    })?;
    spellings.record()?;
    Ok(issued)
}
