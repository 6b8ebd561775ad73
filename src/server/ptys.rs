//! The server's copy of each pane's PTY.

use std::io;
use std::ops::Bound;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::task::{Context, Poll};
use std::time::Instant;

use super::rounds::Rounds;
use crate::domain::Size;
use crate::domain::prelude::*;
use crate::domain::windows::PaneId;
use crate::os::pty;
use crate::os::stream::Stream;
use crate::panes::{Pane, Panes};
use crate::wire::keeper::Held;

struct Pty {
    stream: Stream,
    pid: u32,
    /// No keeper will hear of its process's end, so the end of its output stands for that.
    orphan: bool,
    /// Some process still has the other end open.
    open: bool,
}

#[derive(Default)]
pub struct Ptys {
    ptys: BTreeMap<PaneId, Pty>,
    /// The unfocused pane that was read last.
    turn: Option<PaneId>,
    /// The last read was of a focused pane, so another goes first now.
    favoured: bool,
    rounds: Rounds,
}

impl Ptys {
    pub fn insert(&mut self, held: &Held, fd: OwnedFd) -> io::Result<()> {
        self.ptys.insert(
            held.pane,
            Pty { stream: Stream::new(fd)?, pid: held.pid, orphan: held.orphan, open: true },
        );
        Ok(())
    }

    pub fn remove(&mut self, pane: PaneId) {
        self.ptys.remove(&pane);
    }

    pub fn pid(&self, pane: PaneId) -> Option<u32> {
        self.ptys.get(&pane).map(|pty| pty.pid)
    }

    pub fn resize(&self, pane: PaneId, size: Size) {
        // It fails only once the program has gone.
        let _ = self.ptys.get(&pane).map(|pty| pty::resize(&pty.stream, size));
    }

    pub fn narrow(&self, pane: PaneId, size: Size) {
        let _ = self.ptys.get(&pane).map(|pty| pty::narrow(&pty.stream, size));
    }

    pub fn is_narrowed(&self, pane: PaneId) -> bool {
        self.ptys.get(&pane).is_some_and(|pty| pty::is_narrowed(&pty.stream))
    }

    /// Whether `device` is the terminal of one of the panes.
    pub fn has_device(&self, device: &Path) -> bool {
        self.ptys.values().filter_map(|pty| pty::device(&pty.stream)).any(|own| own == device)
    }

    /// Notes that the keeper has died, and gives what its successor is to hold.
    pub fn orphan_all(&mut self) -> impl Iterator<Item = (PaneId, u32, BorrowedFd<'_>)> {
        self.ptys.values_mut().for_each(|pty| pty.orphan = true);
        self.ptys.iter().map(|(pane, pty)| (*pane, pty.pid, pty.stream.as_fd()))
    }

    /// Notes that a pane's output has ended, and says whether that is all the news of its end there will be.
    pub fn close(&mut self, pane: PaneId) -> bool {
        self.ptys.get_mut(&pane).is_some_and(|pty| {
            pty.open = false;
            pty.orphan
        })
    }

    /// Reads once from one pane. Focused panes get every other turn, and the rest take theirs in rotation.
    pub fn poll_read(
        &mut self,
        task: &mut Context,
        focused: impl Iterator<Item = PaneId> + Clone,
        buffer: &mut [u8],
    ) -> Poll<(PaneId, usize)> {
        let mut read =
            |(pane, pty): (&PaneId, &Pty)| match pty.open.then(|| pty.stream.poll_read(task, buffer)) {
                Some(Poll::Ready(count)) => Some((*pane, count)),
                _ => None,
            };
        if !std::mem::take(&mut self.favoured)
            && let Some(found) = focused.filter_map(|pane| self.ptys.get_key_value(&pane)).find_map(&mut read)
        {
            self.favoured = true;
            return Poll::Ready(found);
        }
        let last = self.turn.unwrap_or(PaneId(0));
        let rotation =
            self.ptys.range((Bound::Excluded(last), Bound::Unbounded)).chain(self.ptys.range(..=last));
        let found = rotation.into_iter().find_map(read);
        if let Some((pane, count)) = found {
            self.turn = Some(pane);
            self.rounds.count(pane, count);
        }
        found.map_or(Poll::Pending, Poll::Ready)
    }

    pub fn read_now(&self, pane: PaneId, buffer: &mut [u8]) -> usize {
        self.ptys.get(&pane).map_or(0, |pty| pty.stream.read_now(buffer))
    }

    /// The panes whose round has come. The `focused` ones are never among them.
    pub fn round(&mut self, now: Instant, focused: impl Iterator<Item = PaneId>) -> Vec<PaneId> {
        focused.for_each(|pane| self.rouse(pane));
        if self.rounds.review(now) {
            self.ptys.iter_mut().for_each(|(pane, pty)| pty.stream.mute(self.rounds.has(*pane)));
        }
        self.rounds.due(now)
    }

    pub fn next_round(&self) -> Option<Instant> {
        self.rounds.deadline()
    }

    /// Reads a pane in its round. One that has much to say leaves the rounds.
    pub fn read_in_round(&mut self, pane: PaneId, buffer: &mut [u8]) -> usize {
        let count = self.read_now(pane, buffer);
        match count {
            0 => {}
            // A PTY's own buffer is a byte short of ours.
            _ if count + 1 >= buffer.len() => self.rouse(pane),
            _ => self.rounds.count(pane, count),
        }
        count
    }

    /// Has a pane's output heard at once.
    fn rouse(&mut self, pane: PaneId) {
        self.rounds.excuse(pane);
        self.ptys.get_mut(&pane).into_iter().for_each(|pty| pty.stream.mute(false));
    }

    /// Passes keys on before anything else is done, so that the program's answer is under way meanwhile.
    pub fn write_now(&self, pane: &mut Pane) {
        if let Some(pty) = self.ptys.get(&pane.id).filter(|_| !pane.input().is_empty()) {
            pane.consume_input(pty.stream.write_now(pane.input()));
        }
    }

    /// Writes what waits in each pane's queue, as far as there is room.
    pub fn poll_write(&mut self, task: &mut Context, panes: &mut Panes) {
        panes.drain_input(|pane| {
            self.rouse(pane.id);
            let Some(pty) = self.ptys.get_mut(&pane.id) else { return };
            while !pane.input().is_empty()
                && let Poll::Ready(written) = pty.stream.poll_write(task, pane.input())
            {
                pane.consume_input(written);
            }
        });
    }
}
