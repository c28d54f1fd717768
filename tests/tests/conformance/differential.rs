//! The same random files, statements and commands give each SQL edition what they give the extension.
//!
//! `SERIALNO_SEED` chooses other stories.

use fastrand::Rng;
use serialno_tests::command::Ran;
use serialno_tests::site::{Edition, Site};
use serialno_tests::{on_every_edition, seed};

const STORIES: u64 = 3;
const STEPS: usize = 60;

const FORMATS: [&str; 5] = [
    "INV-{YYYY}-{n:4}",
    "R{YY}{MM}/{n}",
    "{scope}-{YYYY}-{n:2}",
    "{YYYY}.{n:3}{luhn}",
    "N{n}",
];

/// The lines of a file, each with its alternatives. The first is the likeliest.
const LINES: [&[&str]; 12] = [
    &[
        "[series.invoice]\nreset = 'yearly'",
        "[series.invoice]\nreset = 'monthly'",
        "[series.invoice]",
    ],
    &["", "start = 3", "start = 20"],
    &["", "step = 2"],
    &["", "max = 30", "max = 9\ncycle = true"],
    &["", "year_starts = 4"],
    &["[[series.invoice.attach]]\ntable = 'invoice'\ncolumn = 'number'\ndate_column = 'issued'"],
    &["scope_column = 'tenant'", "scope = '1'"],
    &[
        "condition = \"status <> 'draft'\"",
        "condition = \"status = 'posted'\"",
        "",
    ],
    &["", "own_numbers = 'refuse'"],
    &["", "chronological = true"],
    &[
        "[[series.invoice.source]]\ntable = 'archive'\ncolumn = 'number'\nscope_column = 'tenant'",
        "[[series.invoice.source]]\ntable = 'archive'\ncolumn = 'number'\nscope_column = 'tenant'\ncopies = true",
    ],
    &[
        "",
        "[series.credit]\nformat = 'CN-{n}'\n[[series.credit.attach]]\ntable = 'invoice'\ncolumn = 'number'\ncondition = \"status = 'credit'\"",
    ],
];

#[derive(Debug)]
enum Step {
    Apply(String),
    Sql(String),
    Ignoring(String),
    Upsert(String),
    Correcting(String),
    RolledBack(String),
    Command(String),
}

struct Teller {
    rng: Rng,
    format: &'static str,
    lines: [&'static str; LINES.len()],
    last_id: u32,
}

impl Teller {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self
            .rng
            .usize(..choices.len())
            .min(self.rng.usize(..=choices.len()))]
    }

    fn file(&mut self) -> Step {
        // A change that was refused would otherwise stay in every later file.
        if self.rng.bool() {
            (self.format, self.lines[0]) = (FORMATS[0], LINES[0][0]);
            self.lines[3..5].fill("");
        }
        let place = self.rng.usize(..LINES.len() + 3);
        match LINES.get(place) {
            Some(choices) => self.lines[place] = choices[self.rng.usize(..choices.len())],
            None => self.format = self.pick(&FORMATS),
        }
        let (series, rest) = self.lines.split_first().unwrap();
        Step::Apply(format!(
            "{series}\nformat = '{}'\n{}",
            self.format,
            rest.join("\n")
        ))
    }

    fn number(&mut self) -> String {
        let n = self.rng.u8(1..25);
        match self.rng.u8(..10) {
            0 => "NULL".into(),
            1 => "''".into(),
            2 => format!("'DRAFT-{n}'"),
            3 => format!("'CN-{n}'"),
            4 => format!("'R2701/{n}'"),
            5 => format!("'{}-2027-{n:02}'", self.tenant()),
            6 => format!(
                "'{}'",
                self.pick(&["2027.0018", "2027.0019", "N7", "INV-2027-0", "INV-2026-5"])
            ),
            _ => format!("'INV-2027-{n:04}'"),
        }
    }

    fn tenant(&mut self) -> &'static str {
        self.pick(&["1", "1", "2"])
    }

    fn day(&mut self) -> &'static str {
        self.pick(&[
            "'2027-01-10'",
            "'2027-01-20'",
            "'2027-05-01'",
            "'2026-12-31'",
        ])
    }

    fn status(&mut self) -> &'static str {
        self.pick(&["'posted'", "'posted'", "'draft'", "'credit'"])
    }

    fn old_id(&mut self) -> u32 {
        self.rng.u32(1..=self.last_id)
    }

    fn rows(&mut self) -> String {
        let row = |teller: &mut Self| {
            teller.last_id += 1;
            let id = if teller.rng.u8(..5) == 0 {
                teller.old_id()
            } else {
                teller.last_id
            };
            let number = if teller.rng.u8(..4) == 0 {
                teller.number()
            } else {
                "NULL".into()
            };
            (
                id,
                format!(
                    "({id}, {number}, {}, {}, {})",
                    teller.tenant(),
                    teller.day(),
                    teller.status()
                ),
            )
        };
        let mut rows: Vec<_> = (0..self.rng.u8(1..4)).map(|_| row(self)).collect();
        // PostgreSQL refuses an upsert that meets one row twice.
        rows.sort();
        rows.dedup_by_key(|row| row.0);
        let rows: Vec<String> = rows.into_iter().map(|row| row.1).collect();
        format!("invoice VALUES {}", rows.join(", "))
    }

    /// It changes one row, since the servers visit several in different orders.
    fn update(&mut self) -> String {
        let change = |teller: &mut Self| match teller.rng.u8(..5) {
            0 => format!("number = {}", teller.number()),
            1 => format!("tenant = {}", teller.tenant()),
            2 => format!("issued = {}", teller.day()),
            3 => format!("number = {}, status = {}", teller.number(), teller.status()),
            _ => format!("status = {}", teller.status()),
        };
        format!(
            "UPDATE invoice SET {} WHERE id = {}",
            change(self),
            self.old_id()
        )
    }

    fn key(&mut self) -> String {
        format!(
            "invoice:{}{}",
            self.tenant(),
            self.pick(&[":2027", ":2027", ":2026", ":202701", ""])
        )
    }

    /// Only the extension reads sources at a counter's first use, so none gets ahead without a `sync`.
    fn steps(&mut self) -> Vec<Step> {
        let command = |text: String| vec![Step::Command(text)];
        let n = self.rng.u8(1..12);
        match self.rng.u8(..30) {
            0..3 => vec![self.file()],
            3..9 => vec![Step::Sql(format!("INSERT INTO {}", self.rows()))],
            9..11 => vec![Step::Ignoring(self.rows())],
            11..13 => vec![Step::Upsert(self.rows())],
            13..17 => vec![Step::Sql(self.update())],
            17..19 => vec![Step::Correcting(self.update())],
            19 => vec![Step::RolledBack(format!("INSERT INTO {}", self.rows()))],
            20 => vec![Step::Sql(format!(
                "DELETE FROM invoice WHERE id = {}",
                self.old_id()
            ))],
            21 => vec![
                Step::Sql(format!(
                    "INSERT INTO archive VALUES ({}, {})",
                    self.number(),
                    self.tenant()
                )),
                Step::Command("sync invoice".into()),
            ],
            22 => command(format!("next {}", self.key())),
            23 => command(format!("advance {} {n}", self.key())),
            24 => command("skip 2 invoice".into()),
            25 => command(format!(
                "void {} {n} {} --reason why",
                self.key(),
                n + self.rng.u8(..2)
            )),
            26 => command(format!("rewind {}", self.key())),
            27 => command("backfill invoice number --order-by issued,id".into()),
            28 => command(format!("forget-scope invoice {}", self.tenant())),
            _ => vec![
                Step::Command("audit invoice --json".into()),
                Step::Command("check --quiet --json".into()),
            ],
        }
    }
}

fn story(seed: u64) -> Vec<Step> {
    let mut teller = Teller {
        rng: Rng::with_seed(seed),
        format: FORMATS[0],
        lines: LINES.map(|choices| choices[0]),
        last_id: 0,
    };
    let old_rows = Step::Ignoring(teller.rows());
    let mut steps = vec![old_rows];
    steps.extend((0..4).map(|_| teller.file()));
    while steps.len() < STEPS {
        steps.extend(teller.steps());
    }
    steps.extend(
        [
            "list --json",
            "audit invoice --json",
            "check --quiet --json",
        ]
        .map(|it| Step::Command(it.into())),
    );
    steps
}

/// The exit status, with the report or the cause of the refusal.
fn told(ran: Ran) -> String {
    let error = ran.stderr.lines().next().unwrap_or_default();
    let cause = error.rsplit(": ").next().unwrap_or_default();
    // MySQL's messages end in their hint, and have no room to name the series of a period.
    let cause = cause.split(". ").next().unwrap_or_default();
    let cause = cause.split(" a period of ").next().unwrap_or_default();
    format!("{:?} {} {cause}", ran.code, ran.stdout).replace("public.", "")
}

impl Step {
    /// What the user is told, then the rows, then the counters that have issued a number.
    fn take(&self, site: &Site) -> [String; 3] {
        let ask = |sql: &str| {
            let answer = site.ask(sql);
            site.run(site.pick("ROLLBACK", "ROLLBACK; SET @serialno_correcting = NULL"));
            match answer.sqlstate() {
                Some(state) if state == site.duplicate() => "duplicate".into(),
                Some(state @ ("22023" | "2200H")) => state.into(),
                _ => format!("{:?}", answer.result),
            }
        };
        let outcome = match self {
            Self::Apply(file) => told(Ran {
                stdout: String::new(),
                ..site.serialno.apply_with(file, &[])
            }),
            Self::Command(line) => told(site.serialno.run(&Vec::from_iter(line.split(' ')))),
            Self::Sql(sql) => ask(sql),
            Self::Ignoring(rows) => ask(&site.ignoring(rows)),
            Self::Upsert(rows) => ask(&site.upsert(rows, &["number", "status"])),
            Self::Correcting(sql) => ask(&site.under("correcting", sql)),
            Self::RolledBack(sql) => ask(&format!("BEGIN; {sql}; ROLLBACK")),
        };
        let lines =
            |sql: &str| Vec::from_iter(site.rows(sql).iter().map(|row| row.join(" "))).join("\n");
        let counters = format!(
            "SELECT s.key, current_no, step FROM {} s WHERE current_no > 0 ORDER BY 1",
            site.sequence()
        );
        [
            outcome,
            lines("SELECT * FROM invoice ORDER BY id"),
            lines(&counters),
        ]
    }
}

/// Each step of a story whose result on `edition` is not the extension's. It ends once they store different things.
fn differences(edition: Edition, seed: u64) -> Vec<String> {
    let sites = [Edition::Extension, edition].map(Site::new);
    for site in &sites {
        site.create_invoices();
        // On MySQL an upsert would also meet rows by that index.
        site.allow_repeats();
        site.run("CREATE TABLE archive (number varchar(20), tenant int)");
    }
    let (mut file, mut stored, mut differences) = ("", String::new(), Vec::new());
    for step in &story(seed) {
        let [expected, found] = sites.each_ref().map(|site| step.take(site));
        if let Some((expected, found)) = expected.iter().zip(&found).find(|(a, b)| a != b) {
            differences.push(format!(
                "story {seed}, under\n{file}\nwith\n{stored}\n{step:?}\ngives\n{found}\nand on the extension\n{expected}\n\n"
            ));
        }
        if expected[1..] != found[1..] {
            break;
        }
        if let (Step::Apply(applied), true) = (step, expected[0].starts_with("Some(0)")) {
            file = applied;
        }
        stored = expected[1..].join("\n");
    }
    differences
}

on_every_edition! {
    #[needs(sql_edition)]
    fn random_stories_end_as_on_the_extension(site) {
        let seeds = seed() * STORIES..(seed() + 1) * STORIES;
        let differences: String = seeds.flat_map(|seed| differences(site.edition, seed)).collect();
        assert!(differences.is_empty(), "{differences}");
    }
}
