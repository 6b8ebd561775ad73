//! Which rows of a screen need to be drawn again.

use std::ops::Range;

use crate::domain::Size;

const WORDS: usize = (Size::MAX as usize).div_ceil(64);

/// A set of rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Damage([u64; WORDS]);

impl Damage {
    pub fn all() -> Self {
        Self([u64::MAX; WORDS])
    }

    pub fn of_row(row: u16) -> Self {
        let mut damage = Self::default();
        damage.add(row);
        damage
    }

    pub fn is_empty(&self) -> bool {
        self.0 == [0; WORDS]
    }

    pub fn contains(&self, row: u16) -> bool {
        self.0.get(usize::from(row / 64)).is_some_and(|word| word & 1 << (row % 64) != 0)
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }

    /// Drops each row that `is_wanted` refuses.
    pub(super) fn retain(&mut self, mut is_wanted: impl FnMut(u16) -> bool) {
        for (first, word) in (0..).step_by(64).zip(&mut self.0) {
            let mut left = *word;
            while left != 0 {
                let bit = left.trailing_zeros() as u16;
                left &= left - 1;
                *word &= !(u64::from(!is_wanted(first + bit)) << bit);
            }
        }
    }

    pub(super) fn add(&mut self, row: u16) {
        self.0[usize::from(row / 64)] |= 1 << (row % 64);
    }

    pub(super) fn add_range(&mut self, mut rows: Range<u16>) {
        while !rows.is_empty() {
            let (word, bit) = (rows.start / 64, rows.start % 64);
            let count = (rows.end - rows.start).min(64 - bit);
            self.0[usize::from(word)] |= u64::MAX >> (64 - count) << bit;
            rows.start += count;
        }
    }
}
