//! What an audit knows of one counter.

use foldhash::HashMap;

use super::eras::Era;
use crate::plan::Void;
use crate::{Counter, Date};

const BLOCK: i64 = 256;
/// What the parts weigh in bytes, with their share of a hash table's slack.
const BLOCK_BYTES: usize = 128;
const REPEAT_BYTES: usize = 72;
const KEY_BYTES: usize = 450;

type Bits = [u64; BLOCK as usize / 64];

/// What sets apart rows that hold the same number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Holder {
    /// None for a copy.
    pub era: Option<Era>,
    /// The row's date, where numbers must follow dates.
    pub day: Option<Date>,
}

#[derive(Default)]
pub struct Tally {
    pub counter: Option<Counter>,
    pub voids: Vec<Void>,
    pub unnumbered: u64,
    blocks: HashMap<(i64, Holder), Bits>,
    /// How many rows beyond the first hold a number.
    repeats: HashMap<(i64, Holder), u64>,
}

#[inline]
pub fn block_of(number: i64) -> i64 {
    number.div_euclid(BLOCK)
}

impl Tally {
    #[inline]
    pub fn tick(&mut self, number: i64, holder: Holder) {
        let bit = number.rem_euclid(BLOCK) as usize;
        let word = &mut self.blocks.entry((block_of(number), holder)).or_default()[bit / 64];
        if *word & (1 << (bit % 64)) != 0 && holder.era.is_some() {
            *self.repeats.entry((number, holder)).or_default() += 1;
        }
        *word |= 1 << (bit % 64);
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        KEY_BYTES + self.blocks.len() * BLOCK_BYTES + self.repeats.len() * REPEAT_BYTES
    }

    pub fn blocks(&self) -> impl Iterator<Item = i64> {
        self.blocks.keys().map(|&(block, _)| block)
    }

    pub fn keep_below(&mut self, block: i64) {
        self.blocks.retain(|&(kept, _), _| kept < block);
        (self.repeats).retain(|&(number, _), _| block_of(number) < block);
        self.blocks.shrink_to_fit();
        self.repeats.shrink_to_fit();
    }

    /// Puts the voids in order, and cuts from each what an earlier one covers.
    pub fn separate_voids(&mut self) {
        (self.voids)
            .sort_by(|a, b| (a.first, a.last, &a.reason).cmp(&(b.first, b.last, &b.reason)));
        let mut covered = None;
        self.voids.retain_mut(|void| {
            if covered >= Some(void.last) {
                return false;
            }
            void.first = covered.map_or(void.first, |last| void.first.max(last + 1));
            covered = Some(void.last);
            true
        });
    }

    /// Visits each number in order, with how many rows of each kind hold it.
    pub fn each_number(&self, mut visit: impl FnMut(i64, &[(Holder, u64)])) {
        let mut blocks: Vec<_> = self.blocks.iter().collect();
        blocks.sort_unstable_by_key(|((block, _), _)| *block);
        let mut holders = Vec::new();
        for same in blocks.chunk_by(|a, b| a.0.0 == b.0.0) {
            for index in 0..BLOCK as usize / 64 {
                let mut left = same.iter().fold(0, |all, (_, bits)| all | bits[index]);
                while left != 0 {
                    let bit = left.trailing_zeros();
                    left &= left - 1;
                    let number = same[0].0.0 * BLOCK + index as i64 * 64 + i64::from(bit);
                    holders.clear();
                    for ((_, holder), _) in same.iter().filter(|it| it.1[index] >> bit & 1 != 0) {
                        let more = self.repeats.get(&(number, *holder));
                        holders.push((*holder, 1 + more.unwrap_or(&0)));
                    }
                    visit(number, &holders);
                }
            }
        }
    }
}
