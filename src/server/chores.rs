//! Work that a pane's output makes due a little later. With no output there is none, and no timer.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::domain::windows::PaneId;

/// How soon after output a screen is saved, and so the most that a crash can lose.
const SAVE: Duration = Duration::from_secs(1);

/// The same after a change that a program announces only once. A program's start sets many modes at a go.
const SAVE_SOON: Duration = Duration::from_millis(5);

/// How soon after output the screen of an agent CLI is read.
const READ: Duration = Duration::from_millis(200);

/// How long a synchronised update may hold back a pane's frames.
const SYNC: Duration = Duration::from_millis(1000);

/// How long a PTY stays narrowed. A busy program must notice, or it sees no change at all.
const NARROW: Duration = Duration::from_secs(1);

/// A CLI at work turns a spinner or counts seconds, so one that has written nothing for this long is at rest.
const SILENCE: Duration = Duration::from_secs(5);

/// Panes for which something is due, all at one time.
#[derive(Default)]
struct Round {
    panes: BTreeSet<PaneId>,
    due: Option<Instant>,
}

impl Round {
    fn add(&mut self, pane: PaneId, due: Instant) {
        self.panes.insert(pane);
        self.due.get_or_insert(due);
    }

    fn take(&mut self, now: Instant) -> BTreeSet<PaneId> {
        self.due.take_if(|due| *due <= now).map(|_| std::mem::take(&mut self.panes)).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Chores {
    saves: Round,
    early_saves: Round,
    reads: Round,
    widenings: Round,
    /// A title has changed since the last round of reads.
    retitled: bool,
    syncs: BTreeMap<PaneId, Instant>,
    /// The panes whose next silence is of interest, and when it will have lasted long enough.
    silences: BTreeMap<PaneId, Instant>,
}

impl Chores {
    pub fn changed(&mut self, pane: PaneId, now: Instant) {
        self.saves.add(pane, now + SAVE);
        self.silences.entry(pane).and_modify(|due| *due = now + SILENCE);
    }

    pub fn await_silence(&mut self, pane: PaneId, now: Instant) {
        self.silences.insert(pane, now + SILENCE);
    }

    pub fn save_soon(&mut self, pane: PaneId, now: Instant) {
        self.early_saves.add(pane, now + SAVE_SOON);
    }

    pub fn read(&mut self, pane: PaneId, now: Instant) {
        self.reads.add(pane, now + READ);
    }

    pub fn widen(&mut self, pane: PaneId, now: Instant) {
        self.widenings.add(pane, now + NARROW);
    }

    /// A spinner in a title changes it many times a second, so titles are shown with the next round of reads.
    pub fn retitled(&mut self, pane: PaneId, now: Instant) {
        self.retitled = true;
        self.read(pane, now);
    }

    pub fn synchronizing(&mut self, pane: PaneId, is: bool, now: Instant) {
        if is {
            self.syncs.entry(pane).or_insert(now + SYNC);
        } else {
            self.syncs.remove(&pane);
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        [self.saves.due, self.early_saves.due, self.reads.due, self.widenings.due]
            .into_iter()
            .flatten()
            .chain(self.syncs.values().chain(self.silences.values()).copied())
            .min()
    }

    pub fn due_saves(&mut self, now: Instant) -> BTreeSet<PaneId> {
        &self.saves.take(now) | &self.early_saves.take(now)
    }

    pub fn due_widenings(&mut self, now: Instant) -> BTreeSet<PaneId> {
        self.widenings.take(now)
    }

    /// The panes to read, and whether a title among them has changed.
    pub fn due_reads(&mut self, now: Instant) -> (BTreeSet<PaneId>, bool) {
        let panes = self.reads.take(now);
        let retitled = !panes.is_empty() && std::mem::take(&mut self.retitled);
        (panes, retitled)
    }

    pub fn silent(&mut self, now: Instant) -> Vec<PaneId> {
        self.silences.extract_if(.., |_, due| *due <= now).map(|(pane, _)| pane).collect()
    }

    pub fn overdue_syncs(&mut self, now: Instant) -> Vec<PaneId> {
        self.syncs.extract_if(.., |_, due| *due <= now).map(|(pane, _)| pane).collect()
    }
}
