//! Carrying a stock's request to Redis, and going on from its answer.

use serialno_core::{
    Answer, Caller, Definition, Error, ErrorKind, Key, Mode, Reply, Request, Result,
};

use crate::modes::redis::{self, Failure};
use crate::pg::backend;
use crate::store::sources;

/// Refuses a series that needs Redis where none is set, before anything is reserved for it.
pub fn require_server(series: &Definition) -> Result<()> {
    if series.mode == Mode::Redis {
        redis::server(&series.name)?;
    }
    Ok(())
}

/// Sends `request`. `record` gets the answer before anything is raised, so that others can go on.
pub fn send(
    key: Key,
    series: &Definition,
    request: Request,
    caller: &mut Caller,
    record: impl FnOnce(Answer),
) -> Result<()> {
    let drawn = draw(key, series, request);
    record(match drawn {
        Ok(reply) => Answer::Reply(reply),
        Err(Failure::Down(_)) => Answer::Down,
        Err(Failure::Refused(_) | Failure::Interrupted) => Answer::Abandoned,
    });
    match drawn {
        Ok(Reply::Value(_)) => {}
        Ok(Reply::Behind) => caller.raise(sources::highest(series, key)?),
        Err(Failure::Down(error)) => fall_back_or(error, key, series, caller)?,
        Err(Failure::Refused(error)) => return Err(error),
        Err(Failure::Interrupted) => backend::check_for_interrupts(),
    }
    Ok(())
}

fn draw(
    key: Key,
    series: &Definition,
    mut request: Request,
) -> std::result::Result<Reply, Failure> {
    // Hearing that Redis is behind serves only to read the sources, so without any it is raised at once.
    request.raise |= !sources::has_sources(series).map_err(Failure::Refused)?;
    let server = redis::server(&series.name).map_err(Failure::Refused)?;
    server.draw(key, request)
}

/// Follows the failure of another caller's request, which this one waited for.
pub fn share_failure(key: Key, series: &Definition, caller: &mut Caller) -> Result<()> {
    let error = Error::new(
        ErrorKind::Unavailable,
        format!("Redis did not answer in time for counter \"{key}\""),
        redis::DOWN_HINT,
    );
    fall_back_or(error, key, series, caller)
}

fn fall_back_or(error: Error, key: Key, series: &Definition, caller: &mut Caller) -> Result<()> {
    if !redis::server(&series.name)?.fallback() {
        return Err(error);
    }
    caller.fall_back(sources::highest(series, key)?);
    Ok(())
}
