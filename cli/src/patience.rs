//! Trying again until a deadline.

use std::thread;
use std::time::{Duration, Instant};

use crate::error::{ErrorKind, Result};

/// How long one attempt may queue for a lock that the application needs too. Everything that
/// arrives later queues behind it, so it gives way and comes back instead of waiting on.
pub const LOCK_ATTEMPT_SECONDS: u32 = 1;

const PAUSE: Duration = Duration::from_millis(250);

/// Repeats `attempt` for `seconds` while it fails with an error of this `kind`.
pub fn retry<T>(
    kind: ErrorKind,
    seconds: u32,
    mut attempt: impl FnMut() -> Result<T>,
) -> Result<T> {
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    loop {
        let started = Instant::now();
        match attempt() {
            Err(error) if error.kind == kind && Instant::now() < deadline => {
                // Those who queued behind the attempt get as long again to catch up.
                thread::sleep(started.elapsed().clamp(PAUSE, 4 * PAUSE));
            }
            result => return result,
        }
    }
}
