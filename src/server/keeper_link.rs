//! The server's end of its line to the keeper.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::{io, thread};

use super::event::{Event, Events};
use crate::home::paths::FleetPaths;
use crate::os::blocking::{self, Allowed};
use crate::os::channel::{self, Incoming};
use crate::os::{files, process};
use crate::wire::keeper::{FromKeeper, Held, ToKeeper};

/// What a new server is handed.
pub struct Handover {
    pub held: Vec<(Held, OwnedFd)>,
    pub keeper_pid: u32,
    /// No server has run since the fleet was last down.
    pub first: bool,
}

pub struct KeeperLink {
    socket: UnixStream,
    /// The fleet's lock: held here too, so that it outlasts the keeper.
    lock: File,
}

impl KeeperLink {
    /// Takes what the keeper hands over, and from then on turns what it says into events.
    pub fn open(socket: UnixStream, events: &Events) -> io::Result<(Self, Handover)> {
        let (mut incoming, mut lock, mut held) = (Incoming::default(), None, Vec::new());
        let gone = || io::Error::other("the keeper ended while it was handing over");
        loop {
            match incoming.receive(&socket)?.ok_or_else(gone)? {
                FromKeeper::Lock => lock = incoming.take_fd(),
                FromKeeper::Holding(process) => held.push((process, incoming.take_fd().ok_or_else(gone)?)),
                FromKeeper::Ready { pid, first } => {
                    listen(socket.try_clone()?, incoming, events.clone(), None);
                    let link = Self { socket, lock: lock.ok_or_else(gone)?.into() };
                    return Ok((link, Handover { held, keeper_pid: pid, first }));
                }
                FromKeeper::Failed { .. } | FromKeeper::Exited { .. } => {}
            }
        }
    }

    /// A keeper that cannot be told has died, and that comes as an event.
    pub fn send(&self, message: &ToKeeper, fd: Option<BorrowedFd>) {
        let _ = channel::send(&self.socket, message, fd);
    }

    pub fn has_lock_at(&self, path: &Path) -> bool {
        files::is_at(&self.lock, path)
    }

    /// Shares a new lock with the keeper, in place of one whose file was deleted.
    pub fn replace_lock(&mut self, lock: File) {
        self.lock = lock;
        self.send(&ToKeeper::Lock, Some(self.lock.as_fd()));
    }

    /// Starts a keeper in place of one that has died, and returns its process id. It holds no pane yet.
    pub fn replace(&mut self, paths: &FleetPaths, events: &Events) -> io::Result<u32> {
        let _io = blocking::allow(Allowed::Helper);
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(process::own_path());
        let keeper =
            command.args(["keeper", "--adopt"]).arg(&paths.state).stdin(OwnedFd::from(theirs)).spawn()?;
        let pid = keeper.id();
        listen(ours.try_clone()?, Incoming::default(), events.clone(), Some(keeper));
        self.socket = ours;
        self.send(&ToKeeper::Lock, Some(self.lock.as_fd()));
        Ok(pid)
    }
}

/// Reads on a thread of its own, so that the keeper never waits for a busy loop.
fn listen(socket: UnixStream, mut incoming: Incoming, events: Events, child: Option<std::process::Child>) {
    thread::spawn(move || {
        while let Ok(Some(message)) = incoming.receive(&socket) {
            let fd = matches!(message, FromKeeper::Holding(_)).then(|| incoming.take_fd()).flatten();
            events.send(Event::Keeper(message, fd));
        }
        events.send(Event::KeeperGone);
        if let Some(mut child) = child {
            let _ = child.wait();
        }
    });
}
