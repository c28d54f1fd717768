//! Clients take numbers in every way while faults arrive, and a checker then looks for a broken promise.
//!
//! Usage: soak [seed=N] [seconds=N] [faults=N] [numbers=N]
//!
//! With `faults` or `numbers` the run ends once it has both, and fails if `seconds` pass first. The
//! seed fixes every choice of clients and faults, but not how they interleave.

mod check;
mod client;
mod link;
mod log;
mod report;
mod run;
mod site;
mod work;

use check::{Finding, Problem};
use client::Client;
use log::{Entry, now};
use run::{Log, Progress, Run};
use serialno_tests::mysql::Distribution;
use serialno_tests::pg::Tree;
use serialno_tests::site::Edition;
use serialno_tests::{PATIENCE, at_once, command, repository};
use site::Site;
use site::mysql::Mysql;
use site::postgres::Postgres;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, fs, io};
use work::{Counter, Draw, Transaction, Way};

const EXTENSION_CLIENTS: u64 = 16;
const HOSTED_CLIENTS: u64 = 8;
const MYSQL_CLIENTS: u64 = 8;

#[derive(Default)]
struct Options {
    seed: Option<u64>,
    seconds: Option<u64>,
    faults: Option<u64>,
    numbers: Option<u64>,
}

impl Options {
    fn read() -> Option<Self> {
        let mut options = Self::default();
        for argument in env::args().skip(1) {
            let (name, value) = argument.split_once('=')?;
            *match name {
                "seed" => &mut options.seed,
                "seconds" => &mut options.seconds,
                "faults" => &mut options.faults,
                "numbers" => &mut options.numbers,
                _ => return None,
            } = Some(value.parse().ok()?);
        }
        Some(options)
    }

    /// None for a run that has only a time.
    fn reached(&self, progress: &Progress) -> Option<bool> {
        let (faults, numbers) = counts(progress);
        self.faults.or(self.numbers)?;
        Some(Some(faults) >= self.faults && Some(numbers) >= self.numbers)
    }

    fn limit(&self) -> Duration {
        let usual = self.faults.or(self.numbers).map_or(60, |_| 3600);
        Duration::from_secs(self.seconds.unwrap_or(usual))
    }
}

fn counts(progress: &Progress) -> (u64, u64) {
    let faults = progress.faults.lock().expect("the faults").len();
    (faults as u64, progress.numbers.load(Relaxed))
}

fn main() -> io::Result<ExitCode> {
    let Some(options) = Options::read() else {
        eprintln!("Usage: soak [seed=N] [seconds=N] [faults=N] [numbers=N]");
        return Ok(ExitCode::from(2));
    };
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    println!("Seed {seed}. Building, and starting servers.");
    let mut run = Run::new(seed);
    let sites = start(&mut run);

    let (progress, began) = (Arc::clone(&run.progress), now());
    let summary = || {
        let ((faults, numbers), cancels) = (counts(&progress), progress.cancels.load(Relaxed));
        let seconds = (now() - began).as_secs();
        println!("{seconds} s: {faults} faults, {cancels} cancels, {numbers} numbers");
    };
    let mut last_summary = began;
    let ending = run.until(|progress| {
        if now() > last_summary + Duration::from_secs(20) {
            last_summary = now();
            summary();
        }
        options.reached(progress) == Some(true) || now() > began + options.limit()
    });
    summary();

    let folder = repository().join(format!("target/soak/{seed}"));
    let mut sound = ending.is_ok();
    for (site, log) in &sites {
        if ending.is_ok() {
            log.lock().expect("the log").extend(last_words(site));
        }
        sound &= judge(&**site, log, &progress, ending.is_ok(), &folder)?;
    }
    if !sound {
        let trouble = ending.err().unwrap_or("a promise was broken".into());
        println!(
            "\nFailed: {trouble}. Seed {seed}, logs in {}.",
            folder.display()
        );
    } else if options.reached(&progress) == Some(false) {
        println!(
            "\nNothing was found, but the time ran out before the faults and numbers were reached."
        );
        sound = false;
    } else {
        println!("\nNo repeat, no gap in a gapless series, nothing lost, and no call hung.");
    }
    Ok(if sound {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn start(run: &mut Run) -> Vec<(Arc<dyn Site>, Log)> {
    // Built now, so that no client waits for the compiler.
    command::binary();
    let tree = if cfg!(debug_assertions) {
        Tree::for_tests()
    } else {
        Tree::release()
    };
    let kinds = [(Edition::Extension, tree), (Edition::Hosted, Tree::bare())];
    let postgres = at_once(kinds, |_, (edition, tree)| {
        Arc::new(Postgres::start(edition, tree))
    });
    if !postgres[0].has_own_disk() {
        println!("A full disk is left out: it takes the right to mount a tmpfs.");
    }
    let others = at_once(Distribution::all(), |_, kind| Arc::new(Mysql::start(kind)));
    let each = (MYSQL_CLIENTS / others.len() as u64).max(1);
    let mut sites: Vec<(Arc<dyn Site>, Log)> = Vec::new();
    for (postgres, clients) in postgres
        .into_iter()
        .zip([EXTENSION_CLIENTS, HOSTED_CLIENTS])
    {
        let log = run.add(postgres.clone(), clients, postgres.lanes());
        sites.push((postgres, log));
    }
    for mysql in others {
        let log = run.add(mysql.clone(), each, [mysql.lane()]);
        sites.push((mysql, log));
    }
    sites
}

/// Takes a number in each mode with nobody else at work, and kills the server right after each.
///
/// Among many clients, any commit's flush also covers those before it, and so hides one that lacks its own.
/// What the checker then reads is what the server had written down, not what it remembers.
fn last_words(site: &Arc<dyn Site>) -> [Entry; 2] {
    ["invoice", "waybill"].map(|name| {
        let series = *site.series().iter().find(|it| it.name == name).expect(name);
        let counter = Counter {
            series,
            scope: u32::MAX.into(),
        };
        let mut client = Client::new(Arc::clone(site), 0, fastrand::Rng::with_seed(0));
        site.stop_background_flushes();
        let entry = client.perform(Transaction {
            isolation: None,
            draws: vec![Draw::new(0, counter, Way::Sequence, 1)],
            commits: true,
        });
        site.crash();
        entry
    })
}

/// Reports on a site, and says whether it is sound. A run that did not come to rest has no final
/// state to check, and only leaves its logs.
fn judge(
    site: &dyn Site,
    log: &Log,
    progress: &Progress,
    at_rest: bool,
    folder: &Path,
) -> io::Result<bool> {
    let (name, log) = (site.name(), log.lock().expect("the log"));
    let mut findings = Vec::new();
    if at_rest {
        findings = check::check(&log, &site.state(), PATIENCE);
    }
    let server_log = site.server_log();
    findings.extend(
        server_log
            .lines()
            .filter(|line| is_own_crash(line))
            .map(|line| Finding {
                problem: Problem::Surprise,
                evidence: line.into(),
            }),
    );
    if log.iter().all(|entry| entry.acknowledged() == 0) {
        let evidence = "no number was issued".into();
        findings.push(Finding {
            problem: Problem::Hung,
            evidence,
        });
    }
    let faults = progress.faults.lock().expect("the faults");
    report::site(&name, &log, &faults, &findings);
    if !at_rest || !findings.is_empty() {
        report::save(
            folder,
            "faults",
            faults.iter().map(|f| (f.began..f.ended, &f.site, f.name)),
        )?;
        report::save(folder, &format!("{name} findings"), &findings)?;
        report::save(folder, &format!("{name} transactions"), &*log)?;
        fs::write(folder.join(format!("{name} server")), server_log)?;
    }
    Ok(findings.is_empty())
}

/// Whether a line of a server's log tells of a crash that no fault caused. Clients cannot tell one
/// from a `kill -9`.
fn is_own_crash(line: &str) -> bool {
    let signs = [
        "Segmentation fault",
        "Bus error",
        "panicked",
        "PANIC",
        "got signal",
    ];
    signs.iter().any(|sign| line.contains(sign)) && !line.contains("No space left on device")
}
