//! What clients ask for: the series, the ways to take their numbers, and random transactions of them.

use fastrand::Rng;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

/// Every document has this date, so a counter is named by its series and its scope.
pub const DAY: &str = "2027-01-15";
const MONTH: &str = "202701";
const MOST_ROWS: usize = 4;

/// The series that is never defined.
pub const PLAIN: &str = "plain";
/// The gapless series whose scopes choose their prefixes.
pub const BRANDED: &str = "branded";
/// The series outside gapless mode whose rows also bring their own numbers.
pub const IMPORTED: &str = "imported";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    /// The committed numbers are 1 to the counter's value, each once.
    Gapless,
    /// No number is seen twice, even after a rollback.
    Spent,
    /// No number is committed twice, and each is above all that were committed two seconds before.
    Rising,
    /// No number is committed twice. This is all that holds while a series moves between modes.
    Unique,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    pub name: &'static str,
    pub promise: Promise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Counter {
    pub series: Series,
    pub scope: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Postgres,
    Mysql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Sequence,
    Batch,
    /// One statement that calls `next_sequence` for each of its rows.
    EachRow,
    Procedure,
    Serial,
    Number,
    Command,
    Insert,
    ColumnDefault,
    Attached,
    AtCommit,
    /// Attached rows that bring their numbers: those that follow one just taken, or in [`IMPORTED`] far higher ones.
    Own,
    /// Attached rows that each come twice, in a statement that drops the second.
    Conflict,
    /// Attached rows, and then an upsert that writes a proposed number over each.
    Upsert,
}

/// One statement that takes numbers.
#[derive(Clone, Debug)]
pub struct Draw {
    /// Unique in the run, and stored in each row that the statement inserts.
    pub id: u64,
    pub counter: Counter,
    pub way: Way,
    pub count: usize,
    pub savepoint: bool,
    /// Whether it is rolled back to its savepoint.
    pub undone: bool,
    /// Empty until the answer comes, and where the answer shows no numbers.
    pub numbers: Vec<i64>,
}

pub struct Transaction {
    /// None for a single statement that commits by itself.
    pub isolation: Option<&'static str>,
    pub draws: Vec<Draw>,
    pub commits: bool,
}

/// Makes one client's transactions.
pub struct Planner {
    pub engine: Engine,
    pub series: &'static [Series],
    pub rng: Rng,
    pub last_id: u64,
}

impl Series {
    pub const fn new(name: &'static str, promise: Promise) -> Self {
        Self { name, promise }
    }

    /// The table that `way` inserts into, if it inserts.
    pub fn table(self, way: Way) -> Option<String> {
        let kind = match way {
            Way::Insert | Way::ColumnDefault => "inserted",
            Way::Attached | Way::Own | Way::Conflict | Way::Upsert => "attached",
            Way::AtCommit => "at_commit",
            _ => return None,
        };
        Some(format!("{}_{kind}", self.name))
    }
}

impl Counter {
    pub fn key(self) -> String {
        format!("{}:{}:{MONTH}", self.series.name, self.scope)
    }
}

/// One of the formats that a series moves between. Each ends in `-` and the number.
pub fn format(variant: u8) -> String {
    let letter = char::from(b'A' + variant % 3);
    format!("{letter}-{{scope}}-{{YYYY}}{{MM}}-{{n:4}}")
}

/// The number in an answer or a row, formatted or bare.
pub fn number_in(text: &str) -> Option<i64> {
    text.rsplit('-').next()?.parse().ok()
}

impl Draw {
    pub fn new(id: u64, counter: Counter, way: Way, count: usize) -> Self {
        Self {
            id,
            counter,
            way,
            count,
            savepoint: false,
            undone: false,
            numbers: Vec::new(),
        }
    }

    /// Chooses the numbers that its rows bring.
    pub fn begin_at(&mut self, first: i64) {
        self.numbers = (first..).take(self.count).collect();
    }

    pub fn is_stored(&self) -> bool {
        self.counter.series.table(self.way).is_some()
    }

    /// Whether it is two statements, which must commit together.
    fn needs_transaction(&self) -> bool {
        self.way == Way::Upsert || self.way == Way::Own && self.numbers.is_empty()
    }

    /// The statement that comes before [`Self::sql`], if there is one.
    pub fn prelude(&self, engine: Engine) -> Option<String> {
        let way = match self.way {
            _ if !self.needs_transaction() => return None,
            Way::Own => Way::Sequence,
            _ => Way::Conflict,
        };
        Some(
            Self {
                way,
                ..self.clone()
            }
            .sql(engine),
        )
    }

    pub fn sql(&self, engine: Engine) -> String {
        let Self { id, count, .. } = *self;
        let Counter { series, scope } = self.counter;
        let (name, key) = (series.name, self.counter.key());
        let number = format!("next_number('{name}', '{scope}', '{DAY}')");
        let postgres = engine == Engine::Postgres;
        let select = |call: &str| format!("SELECT {call}{}", if postgres { "::text" } else { "" });
        let insert = |columns: &str, values: Vec<String>, conflict: &str| {
            let table = series.table(self.way).expect("a way that inserts");
            let rows: Vec<String> = values
                .iter()
                .map(|it| format!("({id}, {scope}{it})"))
                .collect();
            let ignore = if self.way == Way::Conflict && !postgres {
                " IGNORE"
            } else {
                ""
            };
            let shows = postgres && self.way != Way::AtCommit;
            let returning = if shows { " RETURNING number" } else { "" };
            format!(
                "INSERT{ignore} INTO {table} (draw, scope{columns}) VALUES {} {conflict}{returning}",
                rows.join(", ")
            )
        };
        let tags = |times: usize| {
            let tag = |row| format!(", {}", id * MOST_ROWS as u64 + (row / times) as u64);
            (0..count * times).map(tag).collect()
        };
        match self.way {
            Way::Sequence => select(&format!("next_sequence('{key}')")),
            Way::Batch if postgres => select(&format!("next_sequences('{key}', {count})")),
            Way::Batch => format!("CALL next_sequences('{key}', {count})"),
            Way::EachRow if postgres => {
                format!("SELECT next_sequence('{key}')::text FROM generate_series(1, {count})")
            }
            Way::EachRow => {
                format!("SELECT next_sequence('{key}') FROM serialno_integers WHERE i < {count}")
            }
            Way::Procedure => format!("CALL get_sequence_proc('{key}')"),
            Way::Serial if count > 1 => {
                select(&format!("next_serials('{scope}', {MONTH}, {count})"))
            }
            Way::Serial => select(&format!("next_serial('{scope}', {MONTH})")),
            Way::Number => select(&number),
            Way::Insert => insert(", number", vec![format!(", {number}"); count], ""),
            Way::ColumnDefault | Way::Attached | Way::AtCommit => {
                insert("", vec![String::new(); count], "")
            }
            Way::Own => {
                let start = if name == BRANDED {
                    "A/".into()
                } else {
                    format!("A-{scope}-")
                };
                let own = |number| format!(", '{start}{MONTH}-{number:04}'");
                insert(", number", self.numbers.iter().map(own).collect(), "")
            }
            Way::Conflict if postgres => insert(", tag", tags(2), "ON CONFLICT DO NOTHING"),
            Way::Conflict => insert(", tag", tags(2), ""),
            Way::Upsert if postgres => insert(
                ", tag",
                tags(1),
                "ON CONFLICT (tag) DO UPDATE SET number = EXCLUDED.number",
            ),
            Way::Upsert => insert(
                ", tag",
                tags(1),
                "ON DUPLICATE KEY UPDATE number = VALUES(number)",
            ),
            Way::Command => unreachable!("the command takes no SQL"),
        }
    }
}

impl Planner {
    /// Scopes move on with `era`, so that counters are created all through the run.
    ///
    /// A transaction either inserts rows, which show afterwards whether it committed, or keeps to
    /// one counter. The checker needs one or the other to settle a commit that got no answer.
    pub fn transaction(&mut self, era: u64) -> Transaction {
        let stores = self.rng.u8(..3) == 0;
        let mut draws = vec![self.draw(era, None, stores)];
        if self.rng.bool() && !draws[0].needs_transaction() {
            if !stores && self.rng.u8(..100) == 0 {
                (draws[0].way, draws[0].count) = (Way::Command, self.rng.usize(1..20));
            }
            let (isolation, commits) = (None, true);
            return Transaction {
                isolation,
                draws,
                commits,
            };
        }
        for _ in 0..self.rng.u8(..3) {
            let counter = (!stores).then_some(draws[0].counter);
            let stored = stores && self.rng.bool();
            let mut draw = self.draw(era, counter, stored);
            draw.savepoint = self.rng.bool();
            draw.undone = draw.savepoint && self.rng.bool();
            draws.push(draw);
        }
        // In one order, as the manual advises. Numbering at commit still brings a few deadlocks.
        self.rng.shuffle(&mut draws);
        draws.sort_by_key(|draw| draw.counter);
        let levels = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"];
        Transaction {
            isolation: self.rng.choice(levels),
            draws,
            commits: self.rng.u8(..5) > 0,
        }
    }

    fn draw(&mut self, era: u64, counter: Option<Counter>, stored: bool) -> Draw {
        let postgres = self.engine == Engine::Postgres;
        let mut counter = counter.unwrap_or_else(|| self.counter(era, stored));
        let name = counter.series.name;
        let ways = [
            (Way::Sequence, !stored),
            (Way::Batch, !stored),
            (Way::EachRow, !stored),
            (Way::Procedure, !stored && !postgres),
            (Way::Serial, !stored && name == "next_serial"),
            (Way::Number, !stored && name != PLAIN),
            (Way::Insert, stored),
            (Way::ColumnDefault, stored && postgres),
            (Way::Attached, stored),
            (Way::AtCommit, stored && postgres),
            (
                Way::Own,
                stored && (name == IMPORTED || counter.series.promise == Promise::Gapless),
            ),
            (Way::Conflict, stored),
            (Way::Upsert, stored),
        ];
        let ways: Vec<Way> = ways.iter().filter(|way| way.1).map(|way| way.0).collect();
        let way = ways[self.rng.usize(..ways.len())];
        let most = match way {
            Way::Batch => 400,
            Way::EachRow | Way::Serial if postgres && self.rng.bool() => 100,
            _ if stored || way == Way::EachRow => MOST_ROWS,
            _ => 1,
        };
        if way == Way::ColumnDefault {
            counter.scope = 0;
        }
        self.last_id += 1;
        let mut draw = Draw::new(self.last_id, counter, way, self.rng.usize(1..=most));
        if way == Way::Own && name == IMPORTED {
            // So far apart that no counter gets from one to the next by issuing numbers.
            static FAR: AtomicI64 = AtomicI64::new(1);
            draw.begin_at(FAR.fetch_add(1, Relaxed) * 10_000_000);
        }
        draw
    }

    /// Scope 0 lasts the whole run, except in the plain series, whose counters would wrap.
    fn counter(&mut self, era: u64, stored: bool) -> Counter {
        loop {
            let series = self.series[self.rng.usize(..self.series.len())];
            let scope = if self.rng.bool() {
                0
            } else {
                era + self.rng.u64(1..3)
            };
            if series.name != PLAIN || (scope > 0 && !stored) {
                return Counter { series, scope };
            }
        }
    }
}
