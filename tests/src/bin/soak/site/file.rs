//! The tables and the serialno.toml of a site.

use crate::work::{self, BRANDED, DAY, IMPORTED, PLAIN, Promise, Series, Way};
use serialno_tests::site::Edition;
use std::collections::BTreeSet;

pub fn defined(series: &[Series]) -> impl Iterator<Item = Series> {
    series.iter().copied().filter(|series| series.name != PLAIN)
}

pub fn tables(series: &[Series]) -> BTreeSet<String> {
    let ways = [Way::Insert, Way::Attached, Way::AtCommit];
    let of_one = |series: Series| ways.map(|way| series.table(way));
    defined(series).flat_map(of_one).flatten().collect()
}

/// The index on the number is not unique: a repeat must reach the checker. Conflicts are over `tag`.
pub fn create_table(table: &str) -> String {
    format!(
        "CREATE TABLE {table} (draw bigint, scope bigint, tag bigint UNIQUE, day date DEFAULT '{DAY}', number varchar(40));
         CREATE INDEX {table}_number ON {table} (number)"
    )
}

/// One of the variants that a deploy may bring. They differ in formats, limits, modes and triggers.
pub fn file(edition: Edition, series: &[Series], variant: u8) -> String {
    let is_extension = edition == Edition::Extension;
    let section = |Series { name, promise }| {
        let mode = match (name, promise) {
            (_, Promise::Gapless) => "gapless",
            (_, Promise::Unique) if variant % 2 == 1 => "gapless",
            (IMPORTED, _) if is_extension && variant % 2 == 1 => "redis",
            ("ticket" | "pooled" | "next_serial", _) if is_extension => "redis",
            _ => "concurrent",
        };
        let (format, more) = match name {
            BRANDED => (
                "{prefix}/{YYYY}{MM}-{n:4}".into(),
                "configurable = true\nprefix = 'A'",
            ),
            "pooled" => (work::format(variant), "prefetch = 1000"),
            _ => (work::format(variant), ""),
        };
        let max = (1_u64 << 50) + u64::from(variant);
        let condition = if variant % 5 < 2 {
            ""
        } else {
            "condition = 'draw > 0'"
        };
        let attach = |table: &str, at_commit: bool| {
            format!(
                "[[series.{name}.attach]]\ntable = '{name}_{table}'\ncolumn = 'number'\n\
                 scope_column = 'scope'\ndate_column = 'day'\nat_commit = {at_commit}\n{condition}\n"
            )
        };
        let mut text = format!(
            "[series.{name}]\nmode = '{mode}'\nformat = '{format}'\nreset = 'monthly'\nmax = {max}\n{more}\n{}",
            attach("attached", false)
        );
        if matches!(edition, Edition::Extension | Edition::Hosted) {
            text += &attach("at_commit", true);
        }
        text
    };
    defined(series).map(section).collect()
}
