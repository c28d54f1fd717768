//! What all spellings of a scope have in common, where its column takes several as one.

use super::Language;
use crate::plan::Folding;

impl Language {
    /// A hash that is the same for the texts that `folding` takes as equal. Null for a null, and for
    /// a text that no such column can hold.
    ///
    /// It names the collation, so that recorded hashes stay true when the column gets another.
    pub fn fold(self, folding: &Folding, text: &str) -> String {
        match (self, folding) {
            (Self::MySql, Folding::Collation(collation)) => {
                let charset = collation.split('_').next().unwrap_or(collation);
                let held = format!("CONVERT({text} USING {charset})");
                let hash =
                    format!("UNHEX(SHA2(WEIGHT_STRING(RTRIM({held}) COLLATE {collation}), 256))");
                if charset == "utf8mb4" {
                    return hash;
                }
                let kept = format!("CONVERT({held} USING utf8mb4) COLLATE utf8mb4_bin");
                format!("IF({kept} = {text}, {hash}, NULL)")
            }
            (_, Folding::Collation(collation)) => format!(
                "pg_catalog.hashtextextended(pg_catalog.rtrim({text}) COLLATE {collation}, 0)"
            ),
            (_, Folding::Citext) => format!(
                "pg_catalog.hashtextextended(pg_catalog.lower(pg_catalog.rtrim({text}) COLLATE pg_catalog.\"default\"), 0)"
            ),
        }
    }
}
