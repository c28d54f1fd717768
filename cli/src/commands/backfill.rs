use serde_json::json;

use super::{Context, Outcome};
use crate::args::Backfill;
use crate::engine::{self, Access, Batches};
use crate::error::Result;
use crate::output::{Meter, counted};

pub fn run(mut context: Context, args: Backfill) -> Result<Outcome> {
    let Backfill {
        table,
        column,
        order_by,
    } = &args;
    let mut engine = context.connect(Access::Write)?;
    let mut meter = Meter::new("rows numbered");
    let mut batches = Batches {
        done: 0,
        progress: &mut |done| meter.show(done),
    };
    let result = engine.backfill(
        engine::Backfill {
            table,
            column,
            order_by,
        },
        &mut batches,
    );
    let (done, rows) = (batches.done, counted(batches.done, "row"));
    drop(meter);
    result.map_err(|error| match done {
        0 => error,
        _ => error.during(format_args!(
            "stopped after {rows}, which keep their numbers"
        )),
    })?;
    context.done(&json!({ "numbered": done }), format!("numbered {rows}"))
}
