//! What is particular to the SQL edition for PostgreSQL, on a server that lacks the extension's files.

mod dump;
mod editions;
mod install;
mod lanes;
mod locks;
mod manual;
mod numbers;
mod replicas;
mod rights;
mod triggers;

use serialno_tests::site::{Edition, Site};

const CONCURRENT: &str = "[series.c]\nmode = 'concurrent'\n";

fn site() -> Site {
    Site::new(Edition::Hosted)
}

/// Makes the counter `c` busy, and leaves at least 100 numbers in its lanes for as long as a test needs.
///
/// Lanes fill when a caller has had to wait, with as many numbers as they have issued.
fn fill_lanes(site: &Site) {
    let (other, batch) = (site.connect(), "SELECT next_sequences('c', 200)");
    site.run("BEGIN; SELECT next_sequence('c')");
    let waiter = other.start_blocked(&format!("BEGIN; {batch}"));
    site.run("COMMIT");
    waiter.finish().rows();
    // It is one lane of 200, which this spreads and keeps from expiring.
    other.run(
        "WITH whole AS (DELETE FROM serialno.lane RETURNING *)
         INSERT INTO serialno.lane
         SELECT stock, 100 + i, next_no + i * 50 * step, step, 50, 50, now() + interval '1 hour' FROM whole, generate_series(0, 3) i
         WHERE stock IN (SELECT id FROM serialno.stock WHERE key = 'c');
         COMMIT",
    );
}

/// Asserts that `site` has nothing pending, and no finding.
#[track_caller]
fn assert_sound(site: &Site) {
    site.serialno.ok(&["status", "--exit-code"]);
    assert_eq!(site.check(), [""; 0]);
}
