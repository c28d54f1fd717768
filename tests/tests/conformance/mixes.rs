//! Random mixes of statements from several connections leave a gapless series whole.
//!
//! `SERIALNO_SEED` chooses other mixes. It fixes each connection's statements, not how they interleave.

use fastrand::Rng;
use serialno_tests::site::{POSTED, Session, Site, serial};
use serialno_tests::{assert_distinct, at_once, on_every_edition, seed};
use std::collections::BTreeSet;

const CLIENTS: i64 = 4;
const TRANSACTIONS: usize = 25;
/// Every connection tries the ids below this, and each has higher ones of its own.
const SHARED_IDS: i64 = 12;
/// Adding this to an id moves its row to the other partition.
const MOVED: i64 = 1_000_000;
const LAP: i64 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Plain,
    AtCommit,
    Shard,
    Cycling,
    TwoColumns,
    Partitioned,
}

impl Shape {
    fn start_and_step(self) -> (i64, i64) {
        if self == Self::Shard { (3, 10) } else { (1, 1) }
    }

    /// Whether a unique index stops an own number that another connection was given meanwhile.
    fn is_indexed(self) -> bool {
        matches!(self, Self::Plain | Self::AtCommit | Self::Shard)
    }

    fn set_up(self, site: &Site) {
        let table =
            "CREATE TABLE t (id int PRIMARY KEY, tenant int, status varchar(9) DEFAULT 'posted',
                                     own int DEFAULT 0, no varchar(20), twin varchar(20))";
        site.run(&match self {
            Self::Partitioned => site.pick(
                format!(
                    "{table} PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO ({MOVED});
                     CREATE TABLE high PARTITION OF t DEFAULT"
                ),
                format!(
                    "{table} PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN ({MOVED}), PARTITION high VALUES LESS THAN MAXVALUE)"
                ),
            ),
            _ if self.is_indexed() => format!("{table}; CREATE UNIQUE INDEX one_each ON t (tenant, no)"),
            _ => table.into(),
        });
        let (start, step) = self.start_and_step();
        let mut file =
            format!("[series.s]\nformat = 'A-{{n:3}}'\nstart = {start}\nstep = {step}\n");
        if self == Self::Cycling {
            file += &format!("max = {LAP}\ncycle = true\n");
        }
        let at_commit = self == Self::AtCommit;
        for column in ["no"]
            .into_iter()
            .chain((self == Self::TwoColumns).then_some("twin"))
        {
            file += &format!(
                "[[series.s.attach]]\ntable = 't'\ncolumn = '{column}'\nscope_column = 'tenant'\nat_commit = {at_commit}\n{POSTED}"
            );
        }
        site.apply(&file);
        site.run("INSERT INTO t (id, tenant) VALUES (-1, 1), (-2, 2)");
    }
}

/// The server has rolled the transaction back, or will.
struct Lost;

struct Client {
    session: Session,
    shape: Shape,
    rng: Rng,
    last_id: i64,
    /// The id and tenant of each row that it has added and not rolled back.
    rows: Vec<(i64, i64)>,
}

impl Client {
    /// Only a deadlock may stop a statement, unless it brings a number, which may be taken.
    fn run(&self, sql: &str) -> Result<Vec<String>, Lost> {
        let answer = self.session.ask(sql);
        match answer.sqlstate() {
            Some("40P01" | "40001") => Err(Lost),
            Some(state) if state == self.session.duplicate() && sql.contains("'A-") => Err(Lost),
            _ => Ok(answer.texts()),
        }
    }

    fn new_id(&mut self, tenant: i64) -> i64 {
        self.last_id += 1;
        self.rows.push((self.last_id, tenant));
        self.last_id
    }

    fn transact(&mut self) {
        let (kept, tenant) = (self.rows.len(), self.rng.i64(1..=2));
        let commits = self.rng.u8(..5) > 0;
        let mut attempt = || {
            self.run("BEGIN")?;
            if self.rng.u8(..3) == 0 {
                let id = self.rng.i64(0..SHARED_IDS / 2) * 2 + tenant - 1;
                self.run(
                    &self
                        .session
                        .ignoring(&format!("t (id, tenant) VALUES ({id}, {tenant})")),
                )?;
            }
            for _ in 0..self.rng.u8(1..4) {
                self.step_in_savepoint(tenant)?;
            }
            self.run(if commits { "COMMIT" } else { "ROLLBACK" })
        };
        if attempt().is_err() || !commits {
            self.session.run("ROLLBACK");
            self.rows.truncate(kept);
        }
    }

    fn step_in_savepoint(&mut self, tenant: i64) -> Result<(), Lost> {
        let (kept, ending) = (self.rows.len(), self.rng.u8(..4));
        if ending > 1 {
            return self.step(tenant);
        }
        self.run("SAVEPOINT s")?;
        self.step(tenant)?;
        if ending == 0 {
            return self.run("RELEASE SAVEPOINT s").map(drop);
        }
        self.rows.truncate(kept);
        self.run("ROLLBACK TO SAVEPOINT s").map(drop)
    }

    fn step(&mut self, tenant: i64) -> Result<(), Lost> {
        let own_rows: Vec<i64> = self
            .rows
            .iter()
            .filter(|row| row.1 == tenant)
            .map(|row| row.0)
            .collect();
        let old = self.rng.choice(own_rows);
        let sql = match (self.rng.u8(..8), old) {
            (0, _) => return self.bring_number(tenant),
            (1, _) => format!(
                "INSERT INTO t (id, tenant, status) VALUES ({}, {tenant}, 'draft')",
                self.new_id(tenant)
            ),
            (2, Some(old)) => format!(
                "UPDATE t SET status = 'posted', no = NULL WHERE id IN ({old}, {})",
                old + MOVED
            ),
            (3, Some(old)) if self.shape == Shape::Partitioned => {
                // Even ids move, and odd ones stay for conflicts to meet.
                format!(
                    "UPDATE t SET id = id + {MOVED}, status = 'posted' WHERE id = {old} AND own = 0 AND {old} % 2 = 0"
                )
            }
            (4..=6, Some(old)) if old % 2 == 1 => {
                let rows = format!(
                    "t (id, tenant) VALUES ({old}, {tenant}), ({}, {tenant})",
                    self.new_id(tenant)
                );
                match self.rng.u8(..3) {
                    0 => self.session.ignoring(&rows),
                    1 => self.session.upsert(&rows, &["status"]),
                    _ => self.session.upsert(&rows, &["status", "no", "twin"]),
                }
            }
            _ => {
                let rows: Vec<String> = (0..self.rng.u8(1..4))
                    .map(|_| format!("({}, {tenant})", self.new_id(tenant)))
                    .collect();
                format!("INSERT INTO t (id, tenant) VALUES {}", rows.join(", "))
            }
        };
        self.run(&sql).map(drop)
    }

    fn bring_number(&mut self, tenant: i64) -> Result<(), Lost> {
        if !self.shape.is_indexed() {
            // A row of its own locks the counter, so that the highest number stays the highest.
            let id = self.new_id(tenant);
            self.run(&format!(
                "INSERT INTO t (id, tenant) VALUES ({id}, {tenant})"
            ))?;
        }
        let held = self.run(&format!("SELECT no, twin FROM t WHERE tenant = {tenant}"))?;
        let highest = held.iter().map(|it| serial(it)).max().unwrap();
        let number = match self.shape {
            Shape::Cycling => self.rng.i64(1..=LAP),
            // A second column may draw before the own number counts.
            shape => {
                highest
                    + shape.start_and_step().1 * self.rng.i64(1..4)
                    + i64::from(shape == Shape::TwoColumns)
            }
        };
        let id = self.new_id(tenant);
        self.run(&format!(
            "INSERT INTO t (id, tenant, own, no) VALUES ({id}, {tenant}, 1, 'A-{number:03}')"
        ))
        .map(drop)
    }
}

fn assert_whole(site: &Site, shape: Shape, tenant: i64) {
    let numbers = |column: &str, rows: &str| -> Vec<i64> {
        let texts = site.texts(&format!(
            "SELECT {column} FROM t WHERE tenant = {tenant} AND {rows}"
        ));
        texts.iter().map(|it| serial(it)).collect()
    };
    assert!(
        numbers("no, twin", "status = 'draft'")
            .iter()
            .all(|&it| it == 0),
        "a draft has a number"
    );
    let (own, mut issued) = (
        numbers("no", "own = 1"),
        numbers("no", "own = 0 AND status = 'posted'"),
    );
    if shape == Shape::TwoColumns {
        issued.extend(numbers("twin", "status = 'posted'"));
    }
    assert!(!issued.contains(&0), "a row has no number");
    let last = site.peek(&format!("s:{tenant}"));
    if shape == Shape::Cycling {
        let mut laps: Vec<i64> = (1..=LAP).cycle().take(issued.len()).collect();
        assert_eq!(last, laps.last().copied());
        laps.sort_unstable();
        issued.sort_unstable();
        return assert_eq!(issued, laps);
    }
    let (start, step) = shape.start_and_step();
    let held = assert_distinct([&own[..], &issued].concat());
    assert_eq!((held[0], last), (start, held.last().copied()));
    for &[below, number] in held.array_windows() {
        assert!(
            number == below + step || own.contains(&number),
            "a gap before {number}: {held:?}, own {own:?}"
        );
    }
}

fn mix(site: &Site, shape: Shape) {
    shape.set_up(site);
    let mut rng = Rng::with_seed(seed() + shape as u64);
    let clients = (1..=CLIENTS).map(|index| Client {
        session: site.connect(),
        shape,
        rng: rng.fork(),
        last_id: index * 10_000,
        rows: Vec::new(),
    });
    let added = at_once(clients, |_, mut client| {
        (0..TRANSACTIONS).for_each(|_| client.transact());
        client.rows
    });
    let added: BTreeSet<i64> = added.concat().iter().map(|row| row.0).collect();
    assert!(added.len() > TRANSACTIONS * 2, "most transactions failed");
    let stored = site.ints(&format!(
        "SELECT id % {MOVED} FROM t WHERE id >= {SHARED_IDS} ORDER BY 1"
    ));
    assert_eq!(stored, Vec::from_iter(added));
    (1..=2).for_each(|tenant| assert_whole(site, shape, tenant));
}

on_every_edition! {
    fn a_series_stays_whole(site) { mix(site, Shape::Plain) }

    #[needs(at_commit)]
    fn a_series_that_is_numbered_at_commit_stays_whole(site) { mix(site, Shape::AtCommit) }

    fn a_shard_stays_whole(site) { mix(site, Shape::Shard) }

    fn a_cycling_series_stays_whole(site) { mix(site, Shape::Cycling) }

    fn a_series_that_fills_two_columns_stays_whole(site) { mix(site, Shape::TwoColumns) }

    fn a_series_stays_whole_while_rows_change_partition(site) { mix(site, Shape::Partitioned) }
}
