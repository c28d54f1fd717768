//! What the two original recipes return, as recorded in tests/golden/.

/// A counter's row, and what `get_sequence_proc` returns from it.
#[derive(Debug)]
pub struct ProcedureCase {
    /// `current_no` and `step`, or none where the key is new.
    pub before: Option<(i64, i64)>,
    pub results: Vec<i64>,
}

/// A Redis pool's definition, and its first numbers.
#[derive(Debug)]
pub struct PoolCase {
    pub start: i64,
    pub max: i64,
    pub step: i64,
    pub results: Vec<i64>,
}

pub fn procedure() -> Vec<ProcedureCase> {
    rows(include_str!("../golden/procedure.tsv"))
        .map(|[current_no, step, results]| ProcedureCase {
            before: (!current_no.is_empty()).then(|| (number(current_no), number(step))),
            results: results.split(',').map(number).collect(),
        })
        .collect()
}

pub fn redis_pool() -> Vec<PoolCase> {
    rows(include_str!("../golden/redis-pool.tsv"))
        .map(|[start, max, step, results]| PoolCase {
            start: number(start),
            max: number(max),
            step: number(step),
            results: results.split(',').map(number).collect(),
        })
        .collect()
}

/// The rows of a tab-separated table of `N` columns, without its heading.
pub fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [&str; N]> {
    table.lines().skip(1).map(|line| {
        let fields: Vec<&str> = line.split('\t').collect();
        fields
            .try_into()
            .unwrap_or_else(|_| panic!("expected {N} columns in {line:?}"))
    })
}

fn number(text: &str) -> i64 {
    text.parse().expect("a number in a golden table")
}
