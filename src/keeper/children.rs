//! The processes in the keeper's care.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Instant;

use crate::domain::prelude::*;
use crate::domain::windows::PaneId;
use crate::os::process::{self, Exit, Signal};
use crate::os::pty::{self, Program};
use crate::wire::keeper::Held;

/// How long a process has to end after its hang-up. The agent CLIs save their conversation in that time.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Children {
    held: BTreeMap<PaneId, (Held, OwnedFd)>,
    /// Children that were hung up on, and when each is to be killed. Unreaped, so their ids are still theirs.
    leaving: BTreeMap<u32, Instant>,
}

impl Children {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty() && self.leaving.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Held, BorrowedFd<'_>)> {
        self.held.values().map(|(held, pty)| (held, pty.as_fd()))
    }

    pub fn spawn(&mut self, pane: PaneId, program: &Program, note: Value) -> Result<(), String> {
        self.release(pane);
        let (pid, pty) = pty::spawn(program)?;
        self.held.insert(pane, (Held { pane, pid, note, orphan: false, exit: None }, pty));
        Ok(())
    }

    pub fn adopt(&mut self, held: Held, pty: OwnedFd) {
        self.held.insert(held.pane, (Held { orphan: true, ..held }, pty));
    }

    /// Lets go of a PTY. An orphan gets its hang-up from the system, when the last copy closes.
    pub fn release(&mut self, pane: PaneId) {
        if let Some((Held { pid, orphan: false, exit: None, .. }, _)) = self.held.remove(&pane) {
            process::signal_group(pid, Signal::HUP);
            process::signal_group(pid, Signal::CONT);
            self.leaving.insert(pid, Instant::now() + GRACE);
        }
    }

    pub fn release_all(&mut self) {
        while let Some(&pane) = self.held.keys().next() {
            self.release(pane);
        }
    }

    /// Notes a child's end, and returns its pane if it still has one.
    pub fn ended(&mut self, pid: u32, exit: Exit) -> Option<PaneId> {
        self.leaving.remove(&pid);
        let (held, _) = self.held.values_mut().find(|(held, _)| held.pid == pid && held.exit.is_none())?;
        held.exit = Some(exit);
        Some(held.pane)
    }

    pub fn next_kill(&self) -> Option<Instant> {
        self.leaving.values().min().copied()
    }

    pub fn kill_overdue(&mut self) {
        let now = Instant::now();
        for (pid, _) in self.leaving.extract_if(.., |_, due| *due <= now) {
            process::signal_group(pid, Signal::KILL);
        }
    }
}
