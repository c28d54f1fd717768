//! The run itself: clients, faults and cancels, each on threads of their own, and a watchdog.

use crate::client::Client;
use crate::log::{Entry, now};
use crate::site::{Lane, Site, linger};
use fastrand::Rng;
use serialno_tests::PATIENCE;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// New counters come into use after this many numbers.
const ERA: u64 = 20_000;

pub struct Fault {
    pub site: String,
    pub name: &'static str,
    pub began: Duration,
    pub ended: Duration,
}

#[derive(Default)]
pub struct Progress {
    /// How many were acknowledged as committed.
    pub numbers: AtomicU64,
    pub cancels: AtomicU64,
    pub faults: Mutex<Vec<Fault>>,
    over: AtomicBool,
}

/// A thread that repeats one step until the run is over.
struct Actor {
    name: String,
    step_began: Arc<Mutex<Duration>>,
    thread: JoinHandle<()>,
}

pub struct Run {
    pub progress: Arc<Progress>,
    rng: Rng,
    actors: Vec<Actor>,
}

pub type Log = Arc<Mutex<Vec<Entry>>>;

impl Run {
    pub fn new(seed: u64) -> Self {
        Self {
            progress: Arc::default(),
            rng: Rng::with_seed(seed),
            actors: Vec::new(),
        }
    }

    /// Starts clients, cancels and faults on a site, and returns the log that its clients write.
    pub fn add(
        &mut self,
        site: Arc<dyn Site>,
        clients: u64,
        lanes: impl IntoIterator<Item = Lane>,
    ) -> Log {
        let (log, name) = (Log::default(), site.name());
        for index in 0..clients {
            let mut client = Client::new(Arc::clone(&site), index, self.rng.fork());
            let log = Arc::clone(&log);
            self.repeat(format!("client {index} of {name}"), move |progress, _| {
                let entry = client.transact(progress.numbers.load(Relaxed) / ERA);
                progress.numbers.fetch_add(entry.acknowledged(), Relaxed);
                log.lock().expect("the log").push(entry);
            });
        }
        for Lane { calm, strike } in lanes {
            let site = site.name();
            self.repeat(format!("a fault of {name}"), move |progress, rng| {
                linger(rng, calm);
                let began = now();
                if let Some(name) = (!progress.over.load(Relaxed))
                    .then(|| strike(rng))
                    .flatten()
                {
                    let fault = Fault {
                        site: site.clone(),
                        name,
                        began,
                        ended: now(),
                    };
                    progress.faults.lock().expect("the faults").push(fault);
                }
            });
        }
        let mut control = None;
        self.repeat(format!("a cancel on {name}"), move |progress, rng| {
            linger(rng, Duration::from_millis(300));
            let link = control.take().or_else(|| site.control().ok());
            if let Some(mut link) = link
                && let Ok(hit) = site.cancel(&mut link)
            {
                progress.cancels.fetch_add(hit.into(), Relaxed);
                control = Some(link);
            }
        });
        log
    }

    fn repeat(&mut self, name: String, mut step: impl FnMut(&Progress, &mut Rng) + Send + 'static) {
        let step_began = Arc::new(Mutex::new(now()));
        let (progress, began) = (Arc::clone(&self.progress), Arc::clone(&step_began));
        let mut rng = self.rng.fork();
        let thread = thread::spawn(move || {
            while !progress.over.load(Relaxed) {
                *began.lock().expect("the time") = now();
                step(&progress, &mut rng);
            }
        });
        self.actors.push(Actor {
            name,
            step_began,
            thread,
        });
    }

    /// Lets the run go on until `enough`, and then waits for every step to end.
    ///
    /// The error names a step that hung or panicked. The rest are then left as they are.
    pub fn until(mut self, mut enough: impl FnMut(&Progress) -> bool) -> Result<(), String> {
        while !self.actors.is_empty() {
            thread::sleep(Duration::from_millis(100));
            let ended = self
                .actors
                .extract_if(.., |actor| actor.thread.is_finished());
            let panicked = |actor: Actor| actor.thread.join().err().map(|_| actor.name + " failed");
            let mut trouble = ended.filter_map(panicked).last();
            for Actor {
                name, step_began, ..
            } in &self.actors
            {
                let began = *step_began.lock().expect("the time");
                if now() > began + PATIENCE {
                    trouble = Some(format!("{name} has hung since {began:?}"));
                }
            }
            if trouble.is_some() || enough(&self.progress) {
                self.progress.over.store(true, Relaxed);
            }
            trouble.map_or(Ok(()), Err)?;
        }
        Ok(())
    }
}
