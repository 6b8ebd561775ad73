//! Reading many trickling panes in rounds.
//!
//! Waking the loop costs more than a spinner's few bytes do. So while the panes that nobody types in wake it more
//! often than rounds would, they are muted and read together. With no output there is no round.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::domain::windows::PaneId;

/// The time between rounds, and so the most that one delays a pane's output.
const ROUND: Duration = Duration::from_millis(50);

/// How long the panes are watched before it is decided anew which are read in rounds.
const SPELL: Duration = Duration::from_millis(500);

/// Rounds pay from this many reads in a spell.
const WORTHWHILE: usize = (SPELL.as_millis() / ROUND.as_millis()) as usize + 1;

/// The most that a trickling pane prints in a spell. One read a round takes twice that.
const TRICKLE: usize = 20 << 10;

/// What one pane did in the current spell.
#[derive(Default)]
struct Tally {
    reads: usize,
    bytes: usize,
    /// Someone waits for what it prints next.
    is_awaited: bool,
}

#[derive(Default)]
pub struct Rounds {
    members: BTreeSet<PaneId>,
    tallies: BTreeMap<PaneId, Tally>,
    spell_began: Option<Instant>,
    next: Option<Instant>,
}

impl Rounds {
    pub fn count(&mut self, pane: PaneId, bytes: usize) {
        let tally = self.tallies.entry(pane).or_default();
        (tally.reads, tally.bytes) = (tally.reads + 1, tally.bytes + bytes);
    }

    /// Leaves a pane out, for this spell and the next.
    pub fn excuse(&mut self, pane: PaneId) {
        self.members.remove(&pane);
        self.tallies.entry(pane).or_default().is_awaited = true;
    }

    pub fn has(&self, pane: PaneId) -> bool {
        self.members.contains(&pane)
    }

    /// Chooses the members anew if the spell is over, and says whether it was.
    pub fn review(&mut self, now: Instant) -> bool {
        let lasted = now.saturating_duration_since(*self.spell_began.get_or_insert(now));
        if lasted < SPELL {
            return false;
        }
        let mut trickling = std::mem::take(&mut self.tallies);
        trickling.retain(|_, tally| !tally.is_awaited && tally.bytes <= TRICKLE);
        let reads: usize = trickling.values().map(|tally| tally.reads).sum();
        // A spell ends late only if the loop was left in peace.
        let pays = reads >= WORTHWHILE && lasted < 2 * SPELL;
        self.members = trickling.into_keys().filter(|_| pays).collect();
        self.next = pays.then(|| self.next.unwrap_or(now + ROUND));
        self.spell_began = Some(now);
        true
    }

    /// The panes to read, if a round is due.
    pub fn due(&mut self, now: Instant) -> Vec<PaneId> {
        if self.next.is_none_or(|next| now < next) {
            return Vec::new();
        }
        self.next = Some(now + ROUND);
        self.members.iter().copied().collect()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.next
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rounds after a spell in which each pane was read five times, for so many bytes each time.
    fn after_spell(bytes: &[usize], excused: &[u32]) -> (Rounds, Instant) {
        let (mut rounds, began) = (Rounds::default(), Instant::now());
        rounds.review(began);
        for (pane, bytes) in (1..).zip(bytes) {
            (0..5).for_each(|_| rounds.count(PaneId(pane), *bytes));
        }
        excused.iter().for_each(|pane| rounds.excuse(PaneId(*pane)));
        assert!(rounds.review(began + SPELL));
        (rounds, began + SPELL)
    }

    #[test]
    fn trickles_share_a_round_but_a_flood_and_an_awaited_pane_do_not() {
        let (mut rounds, now) = after_spell(&[300, 300, 300, 9000, 300], &[5]);
        assert_eq!(rounds.due(now), []);
        assert_eq!(rounds.due(now + ROUND), [PaneId(1), PaneId(2), PaneId(3)]);
    }

    #[test]
    fn a_few_reads_are_not_worth_a_timer() {
        assert_eq!(after_spell(&[300, 300], &[]).0.deadline(), None);
    }

    #[test]
    fn the_rounds_end_with_the_output() {
        let (mut rounds, now) = after_spell(&[300; 16], &[]);
        rounds.review(now + SPELL);
        assert_eq!((rounds.deadline(), rounds.has(PaneId(1))), (None, false));
    }
}
