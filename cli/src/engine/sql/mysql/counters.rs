//! The statements on counters.

use serialno_core::Counter;

use super::{Lock, SQL};
use crate::engine::stored::{Keys, counter_values};

pub fn select(keys: Keys, limit: Option<u32>, lock: Lock) -> String {
    format!(
        "SELECT `key`, current_no, step FROM `sequence` WHERE {} ORDER BY `key` {} {}",
        keys.sql(SQL),
        limit.map_or(String::new(), |rows| format!("LIMIT {rows}")),
        lock.in_mysql()
    )
}

pub fn write(counters: &[(String, Counter)], may_go_back: bool) -> String {
    let update = match may_go_back {
        true => "current_no = VALUES(current_no)",
        false => {
            "step = IF(VALUES(current_no) > current_no, VALUES(step), step),
             current_no = GREATEST(current_no, VALUES(current_no))"
        }
    };
    format!(
        "INSERT INTO `sequence` (`key`, current_no, step) VALUES {} ON DUPLICATE KEY UPDATE {update}",
        counter_values(SQL, counters)
    )
}
