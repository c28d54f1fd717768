//! One backend's link to Redis: runs the script within a deadline, and reconnects when it must.
//!
//! The client is asynchronous so that one loop can bound every wait and watch for a cancel, and so
//! that PostgreSQL's other signals disturb nothing. It runs on the backend's own thread.

use std::io;
use std::pin::pin;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use redis::{ErrorKind, RedisError, RedisResult, Script, ServerErrorKind};
use serialno_core::{Reply, Request};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use super::connect::Connection;
use super::url::Url;
use crate::pg::client;

/// How long a request may take, with name lookup, discovery and connecting.
pub const DEADLINE: Duration = Duration::from_millis(750);

/// How often a waiting request looks for a cancel.
const TICK: Duration = Duration::from_millis(10);

/// A connection unused for this long is tried before it is trusted: a firewall or a failover can
/// cut it without a word, and a real request could not be sent again without skipping numbers.
const IDLE: Duration = Duration::from_secs(1);
const PROBE_TIMEOUT: Duration = Duration::from_millis(150);

const MAX_KNOWN: usize = 4096;

/// Is answered like a real request, and changes nothing.
const KNOCK: Request = Request {
    by: 0,
    at_least: i64::MAX,
    raise: false,
};

const SOURCE: &str = include_str!("draw.lua");
static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(SOURCE));

#[derive(Clone, Copy)]
pub enum Task {
    Draw(Request),
    /// Run each command that a draw may need.
    Rehearse,
}

pub enum LinkError {
    Redis(RedisError),
    TimedOut,
    Interrupted,
}

/// Dropping it closes its sockets, and with them any request that was given up.
pub struct Link {
    peer: Option<Peer>,
    used: Instant,
    runtime: Runtime,
}

/// A connection, and the keys that have been drawn from over it.
///
/// A server that restarted or took over may have lost what other services drew, and still hold more
/// than this database knows of. Only the sources can tell, so the first request for a key over each
/// connection counts as behind unless the key holds exactly the expected value.
struct Peer {
    connection: Connection,
    known: HashSet<Box<str>>,
}

impl Link {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            peer: None,
            used: Instant::now(),
            runtime: Builder::new_current_thread().enable_all().build()?,
        })
    }

    pub fn run(&mut self, url: &Url, key: &str, task: Task) -> Result<Reply, LinkError> {
        let started = Instant::now();
        let idle = started - std::mem::replace(&mut self.used, started) > IDLE;
        let mut work = pin!(send(&mut self.peer, idle, url, key, task));
        self.runtime.block_on(async {
            loop {
                // Judged before the last wait, so that a backend which was kept off the CPU past
                // the deadline still reads a reply that came in time.
                let late = started.elapsed() > DEADLINE;
                match timeout(TICK, &mut work).await {
                    Ok(result) => return result.map_err(LinkError::Redis),
                    Err(_) if client::must_stop() => return Err(LinkError::Interrupted),
                    Err(_) if late => return Err(LinkError::TimedOut),
                    Err(_) => {}
                }
            }
        })
    }
}

async fn send(
    kept: &mut Option<Peer>,
    idle: bool,
    url: &Url,
    key: &str,
    task: Task,
) -> RedisResult<Reply> {
    if let Some(peer) = kept
        && (!idle || peer.wake(key).await)
    {
        match peer.carry_out(key, task).await {
            Err(error) if is_outdated(&error) => {}
            result => return result,
        }
    }
    let peer = Peer {
        // Boxed, to keep its large state out of every request's future.
        connection: Box::pin(Connection::open(url)).await?,
        known: HashSet::default(),
    };
    kept.insert(peer).carry_out(key, task).await
}

impl Peer {
    async fn carry_out(&mut self, key: &str, task: Task) -> RedisResult<Reply> {
        let Task::Draw(request) = task else {
            return evaluate(&mut self.connection, key, KNOCK, "rehearse").await;
        };
        let known = self.known.contains(key);
        let check = match (request.raise, known) {
            (true, _) => "raise",
            (false, true) => "least",
            (false, false) => "equal",
        };
        let reply = evaluate(&mut self.connection, key, request, check).await?;
        if !known && reply != Reply::Behind {
            if self.known.len() >= MAX_KNOWN {
                self.known.clear();
            }
            self.known.insert(key.into());
        }
        Ok(reply)
    }

    /// Whether it still answers after a time of rest.
    async fn wake(&mut self, key: &str) -> bool {
        // A cluster's client follows a failover by itself, so it may have another server by now.
        if matches!(self.connection, Connection::Cluster(_)) {
            self.known.clear();
        }
        let probe = evaluate(&mut self.connection, key, KNOCK, "least");
        matches!(timeout(PROBE_TIMEOUT, probe).await, Ok(Ok(_)))
    }
}

/// Whether a new connection may fare better: this one is broken, or its server was demoted.
fn is_outdated(error: &RedisError) -> bool {
    error.is_io_error()
        || error.is_unrecoverable_error()
        || error.is_cluster_error()
        || matches!(error.code(), Some("READONLY" | "MASTERDOWN"))
}

async fn evaluate(
    connection: &mut Connection,
    key: &str,
    request: Request,
    check: &str,
) -> RedisResult<Reply> {
    let command = |name: &str, script: &str| {
        let mut command = redis::Cmd::with_capacity(7, script.len() + key.len() + 64);
        command.arg(name).arg(script).arg(1).arg(key);
        command.arg(request.by).arg(request.at_least);
        command.arg(check);
        command
    };
    let value: Option<i64> = match (connection.query(&command("EVALSHA", SCRIPT.get_hash()))).await
    {
        // Not SCRIPT LOAD, which needs another right and every node of a cluster.
        Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {
            connection.query(&command("EVAL", SOURCE)).await?
        }
        result => result?,
    };
    Ok(value.map_or(Reply::Behind, Reply::Value))
}
