//! The Redis that a database counts in, and what its failures mean to a caller.

use std::cell::Cell;
use std::sync::Once;

use redis::RedisError;
use serialno_core::{Error, ErrorKind, Key, Reply, Request, Result};

use super::link::{DEADLINE, Link, LinkError, Task};
use super::terms::{DOWN_HINT, Failure, Settings};
use super::url::Url;
use crate::pg::client;

/// Enough for the event loop and the nodes of a usual cluster.
const DESCRIPTORS: usize = 16;

pub struct Server {
    pub(super) settings: Settings,
    url: Url,
    prefix: String,
    /// What is left out of `next_serial`'s keys.
    dropped: &'static str,
    link: Cell<Option<Link>>,
}

pub fn check_url(url: &str) -> Result<()> {
    Url::parse(url).map(drop)
}

impl Server {
    /// Connects to nothing yet.
    pub(super) fn new(settings: Settings) -> Result<Self> {
        static RESERVED: Once = Once::new();
        RESERVED.call_once(|| client::reserve_descriptors(DESCRIPTORS));
        let (prefix, dropped) = match &settings.prefix {
            // These are the keys of the original script, which names no series.
            Some(prefix) => (prefix.clone(), "next_serial:"),
            None => (format!("serialno:{}:", settings.database), ""),
        };
        Ok(Self {
            url: Url::parse(&settings.url)?,
            settings,
            prefix,
            dropped,
            link: Cell::new(None),
        })
    }

    /// Whether callers go on from the ceiling while Redis is down.
    pub fn fallback(&self) -> bool {
        self.settings.fallback
    }

    /// Runs the script once on `key`. It returns within a second and raises no PostgreSQL error.
    pub fn draw(&self, key: Key, request: Request) -> std::result::Result<Reply, Failure> {
        let short = key.as_str().strip_prefix(self.dropped);
        let name = [&self.prefix, short.unwrap_or(key.as_str())].concat();
        self.run(&name, Task::Draw(request)).map_err(|fault| {
            if let LinkError::Redis(error) = &fault
                && let Some(refusal) = refusal(key, &name, error)
            {
                return Failure::Refused(refusal);
            }
            self.failure(&format!(" for counter \"{key}\""), fault)
        })
    }

    /// Finds out whether Redis would count, and changes nothing.
    pub(super) fn probe(&self) -> std::result::Result<(), Failure> {
        let probed = self.run(&format!("{}:probe", self.prefix), Task::Rehearse);
        probed.map(drop).map_err(|fault| self.failure("", fault))
    }

    fn run(&self, name: &str, task: Task) -> std::result::Result<Reply, LinkError> {
        let link = self.link.take().map_or_else(Link::new, Ok);
        let mut link = link.map_err(|error| LinkError::Redis(error.into()))?;
        // After a fault the link is dropped, so the next request looks for the primary anew.
        let reply = link.run(&self.url, name, task)?;
        self.link.set(Some(link));
        Ok(reply)
    }

    #[cold]
    fn failure(&self, purpose: &str, fault: LinkError) -> Failure {
        let cause = match fault {
            LinkError::Interrupted => return Failure::Interrupted,
            LinkError::TimedOut => format!("no answer in {} ms", DEADLINE.as_millis()),
            LinkError::Redis(error) => describe(&error),
        };
        Failure::Down(Error::new(
            ErrorKind::Unavailable,
            format!("cannot use {}{purpose}: {cause}", self.url.topology),
            DOWN_HINT,
        ))
    }
}

/// A server's answer to a login can quote the password, so it is never passed on. A cluster's
/// client hands it over inside another error, as text.
fn describe(error: &RedisError) -> String {
    let text = error.to_string();
    if error.kind() == redis::ErrorKind::AuthenticationFailed
        || ["AuthenticationFailed", "AUTH", "WRONGPASS"]
            .iter()
            .any(|mark| text.contains(mark))
    {
        return "the user name or password was not accepted".to_owned();
    }
    text
}

#[cold]
fn refusal(key: Key, name: &str, error: &RedisError) -> Option<Error> {
    // Versions differ in how they wrap an error that passes through a script.
    let text = format!("{} {}", error.code()?, error.detail()?);
    let holds = if text.contains("WRONGTYPE") {
        "holds another type of value"
    } else if text.contains("not an integer") {
        "does not hold a 64-bit integer"
    } else if text.contains("would overflow") {
        return Some(Error::new(
            ErrorKind::Exhausted,
            format!("counter \"{key}\" is used up: Redis key \"{name}\" would pass 64 bits"),
            "If another program set that key too high, delete it.",
        ));
    } else {
        return None;
    };
    Some(Error::invalid(
        format!("Redis key \"{name}\" of counter \"{key}\" {holds}"),
        "Delete that key, or give serialno.use_redis another prefix.",
    ))
}
