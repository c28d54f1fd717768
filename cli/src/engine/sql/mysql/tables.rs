//! The edition's own tables, and the one of the original procedure that it adopts.

use super::Layout;
use crate::connection::Connection;
use crate::error::{Error, Result};

pub const LAYOUT: Layout = Layout {
    folder: "mysql",
    history: "serialno_history",
    create_history: "CREATE TABLE IF NOT EXISTS serialno_history (
  version INT NOT NULL PRIMARY KEY,
  name VARCHAR(255) NOT NULL,
  applied_on VARCHAR(255) NOT NULL,
  checksum VARCHAR(255) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'The migrations that serialno migrate has applied'",
    tables: &[
        ("sequence", 1),
        ("serialno_series", 2),
        ("serialno_sources", 2),
        ("serialno_integers", 2),
        ("serialno_guards", 3),
        ("serialno_lanes", 3),
        ("serialno_voided", 3),
        ("serialno_latest_day", 3),
        ("serialno_settings", 3),
        ("serialno_spellings", 3),
    ],
    catalog_since: 2,
    counters: "`sequence`",
};

pub fn present(db: &mut Connection) -> Result<Vec<String>> {
    let names: String = LAYOUT
        .tables
        .iter()
        .map(|it| format!(", '{}'", it.0))
        .collect();
    db.column(format!(
        "SELECT table_name FROM information_schema.tables
         WHERE table_schema = DATABASE() AND table_name IN ('{}'{names})",
        LAYOUT.history
    ))
}

/// SQL for whether `sequence` is the original's table. Only that can be widened without changing
/// which keys are one counter.
pub const IS_ADOPTABLE: &str = "(
  (SELECT COUNT(*) = 3 AND MIN(LOWER(column_name) = ELT(ordinal_position, 'key', 'current_no', 'step')
      AND (column_key = 'PRI') = (ordinal_position = 1) AND extra = '' AND IF(ordinal_position = 1,
        data_type = 'varchar' AND character_maximum_length <= 191 AND collation_name = 'utf8mb4_bin',
        data_type IN ('int', 'bigint')))
    FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'sequence')
  AND EXISTS (SELECT 1 FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_name = 'sequence' AND engine = 'InnoDB')
  AND 1 <=> (SELECT SUM(1 + (sub_part IS NOT NULL)) FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'sequence' AND non_unique = 0))";

pub fn refuse_another_shape(db: &mut Connection) -> Result<()> {
    if db.value(format!("SELECT {IS_ADOPTABLE}"))? {
        return Ok(());
    }
    let columns: Vec<String> = db.column(
        "SELECT CONCAT_WS(' ', LOWER(column_name), column_type, collation_name) FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sequence' ORDER BY ordinal_position",
    )?;
    let found = columns.join(", ");
    Err(Error::new(
        format!("this database has a table `sequence` of another shape: ({found})"),
        "Rename it, or install into another database. Only an InnoDB table of \
         (`key` varchar utf8mb4_bin primary key, current_no int, step int) is adopted.",
    ))
}
