//! How many numbers one reservation takes.

use super::Micros;
use crate::Rule;

/// A crash skips what is left of a block, so a quiet counter keeps it small.
const QUIET_BLOCK: u64 = 32;
const LARGEST_BLOCK: u64 = 1 << 22;
/// A short burst says little about the next quarter of a second.
const FASTEST_GROWTH: u64 = 4;
/// How long a block should last. Half of it must outlast a slow commit.
const HORIZON: Micros = 250_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    block: u64,
    taken: u64,
    since: Micros,
}

impl Pace {
    #[inline]
    pub fn block(&self) -> u64 {
        self.block
    }

    #[inline]
    pub fn count(&mut self, n: u64) {
        self.taken += n;
    }

    /// Sizes the block by the demand since the last one.
    pub fn adjust(&mut self, rule: Rule, now: Micros) {
        let demand = self.taken.saturating_mul(HORIZON) / now.saturating_sub(self.since).max(1);
        let block = demand
            .min(self.block * FASTEST_GROWTH)
            .clamp(QUIET_BLOCK, LARGEST_BLOCK);
        *self = Self {
            block: block.min(largest_share(rule)),
            taken: 0,
            since: now,
        };
    }
}

/// A hundredth of the range. A crash skips what was reserved, and a skip of much of a lap would use
/// a counter up, or lead it back to numbers that it has only just issued.
pub fn largest_share(rule: Rule) -> u64 {
    (rule.lap() / 100).max(1)
}
