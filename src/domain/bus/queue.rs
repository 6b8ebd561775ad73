//! What one party has yet to be given.

use std::collections::{BTreeSet, btree_set};

use super::Priority;

/// Where a message is kept, and when it came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Place {
    /// Counts messages from the first, so that order never depends on a clock.
    pub serial: usize,
    pub thread: usize,
    pub post: usize,
    pub priority: Priority,
}

/// Kept by priority, so that looking for one kind of mail never walks through a pile of another.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Queue([BTreeSet<Place>; Priority::ALL.len()]);

impl Queue {
    pub fn insert(&mut self, place: Place) {
        self.0[place.priority as usize].insert(place);
    }

    pub fn remove(&mut self, place: &Place) {
        self.0[place.priority as usize].remove(place);
    }

    pub fn contains(&self, place: &Place) -> bool {
        self.0[place.priority as usize].contains(place)
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(BTreeSet::len).sum()
    }

    /// The places with a `wanted` priority, the oldest first.
    pub fn among(&self, wanted: impl Fn(Priority) -> bool) -> Places<'_> {
        let places = |priority| wanted(priority).then(|| self.0[priority as usize].iter());
        Places(Priority::ALL.map(|priority| places(priority).unwrap_or_default()))
    }
}

#[derive(Default)]
pub struct Places<'a>([btree_set::Iter<'a, Place>; Priority::ALL.len()]);

impl<'a> Iterator for Places<'a> {
    type Item = &'a Place;

    fn next(&mut self) -> Option<&'a Place> {
        let oldest = self.0.iter().filter_map(|places| places.clone().next()).min()?;
        self.0[oldest.priority as usize].next()
    }
}

impl DoubleEndedIterator for Places<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let latest = self.0.iter().filter_map(|places| places.clone().next_back()).max()?;
        self.0[latest.priority as usize].next_back()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn priorities_are_merged_in_the_order_of_coming() {
        let mut queue = Queue::default();
        for (serial, priority) in Priority::ALL.into_iter().rev().cycle().take(8).enumerate() {
            queue.insert(Place { serial, thread: serial, post: 0, priority });
        }
        let pushed = || queue.among(|priority| priority <= Priority::Normal).map(|place| place.serial);
        assert_eq!(pushed().collect::<Vec<_>>(), [2, 3, 6, 7]);
        assert_eq!(pushed().rev().collect::<Vec<_>>(), [7, 6, 3, 2]);
    }
}
