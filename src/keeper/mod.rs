//! The keeper: parent of every pane, and holder of a copy of each PTY. It never touches a byte of output.
//!
//! It starts a new server whenever one ends, so a crash and an upgrade take the same path.

pub mod children;

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1};

use self::children::Children;
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::channel::{self, Incoming};
use crate::os::process::{self, Exit, Signal};
use crate::wire::keeper::{FromKeeper, Halt, ToKeeper};

/// A server that fails by itself within this time of its start has crashed quickly.
const QUICK: Duration = Duration::from_secs(10);

/// After this many quick crashes in a row, the keeper waits for `fleet restart`.
const CRASHES: u32 = 3;

/// A shutdown tells the keeper and the server to end within this time of each other.
const TOGETHER: Duration = Duration::from_secs(1);

/// The keeper's end of a running server.
struct Server {
    /// None for the server that started this keeper, which is its parent.
    pid: Option<u32>,
    /// None once the server has closed it.
    socket: Option<UnixStream>,
    incoming: Incoming,
    started: Instant,
}

struct Keeper {
    paths: FleetPaths,
    binary: PathBuf,
    lock: Option<OwnedFd>,
    children: Children,
    server: Option<Server>,
    served: bool,
    crashes: u32,
    quitting: bool,
    /// Set once it was told to end while the server lived: when to leave the panes to that server.
    leaves_at: Option<Instant>,
}

/// Runs until the fleet is stopped. Standard input is the fleet's lock; or, if `adopting`, a socket to the server.
pub fn run(paths: FleetPaths, adopting: bool) -> io::Result<()> {
    let inherited = process::become_daemon()?;
    crate::os::log::start(&paths.log());
    let (mut signalled, signals) = UnixStream::pair()?;
    let (terminate, resume) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    for (signal, flag) in [(SIGTERM, &terminate), (SIGINT, &terminate), (SIGUSR1, &resume)] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    for signal in [SIGCHLD, SIGTERM, SIGINT, SIGUSR1, SIGHUP] {
        signal_hook::low_level::pipe::register(signal, signals.try_clone()?)?;
    }
    signalled.set_nonblocking(true)?;

    let (binary, children) = (process::own_path(), Children::default());
    let mut keeper = Keeper {
        paths,
        binary,
        lock: None,
        children,
        server: None,
        served: adopting,
        crashes: 0,
        quitting: false,
        leaves_at: None,
    };
    if adopting {
        let (socket, incoming) = (Some(inherited.into()), Incoming::default());
        keeper.server = Some(Server { pid: None, socket, incoming, started: Instant::now() });
    } else {
        keeper.lock = Some(inherited);
        keeper.start_server();
    }
    while !(keeper.quitting && keeper.server.is_none() && keeper.children.is_empty()) {
        if keeper.wait(signalled.as_fd()) {
            keeper.listen();
        }
        while signalled.read(&mut [0; 64]).is_ok_and(|read| read > 0) {}
        if terminate.swap(false, Ordering::Relaxed) {
            keeper.terminate();
        }
        if resume.swap(false, Ordering::Relaxed) {
            keeper.resume();
        }
        keeper.reap();
        keeper.children.kill_overdue();
        if keeper.leaves_at.is_some_and(|due| due <= Instant::now()) {
            break;
        }
    }
    Ok(())
}

impl Keeper {
    /// Sleeps until there is work, and says whether the server has spoken.
    fn wait(&self, signalled: BorrowedFd) -> bool {
        let socket = self.server.as_ref().and_then(|server| server.socket.as_ref()).map(AsFd::as_fd);
        let mut fds: Vec<_> = [signalled]
            .into_iter()
            .chain(socket)
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
            .collect();
        let due = self.children.next_kill().into_iter().chain(self.leaves_at).min();
        let timeout =
            due.and_then(|due| Timespec::try_from(due.saturating_duration_since(Instant::now())).ok());
        rustix::event::poll(&mut fds, timeout.as_ref()).is_ok()
            && fds.get(1).is_some_and(|fd| !fd.revents().is_empty())
    }

    /// A server that cannot be told has died, and its successor will be told everything.
    fn tell(&self, message: &FromKeeper, fd: Option<BorrowedFd>) {
        if let Some(socket) = self.server.as_ref().and_then(|server| server.socket.as_ref()) {
            let _ = channel::send(socket, message, fd);
        }
    }

    fn listen(&mut self) {
        let Some(Server { socket: Some(socket), incoming, .. }) = &mut self.server else { return };
        let open = incoming.fill(&*socket).unwrap_or(false);
        while let Some(message) = self.server.as_mut().and_then(|server| server.incoming.take()) {
            match message {
                Ok(message) => self.obey(message),
                Err(error) => tracing::warn!("a message from the server was not understood: {error}"),
            }
        }
        if !open && let Some(server) = &mut self.server {
            server.socket = None;
            if server.pid.is_none() {
                self.server_ended(Exit::Unknown);
            }
        }
    }

    fn obey(&mut self, message: ToKeeper) {
        let mut brought = || self.server.as_mut().and_then(|server| server.incoming.take_fd());
        match message {
            ToKeeper::Lock => self.lock = brought(),
            ToKeeper::Adopt(held) => {
                if let Some(pty) = brought() {
                    self.children.adopt(held, pty);
                }
            }
            ToKeeper::Spawn { pane, program, note } => match self.children.spawn(pane, &program, note) {
                Ok(()) => self.hand_over(|held| held == pane),
                Err(cause) => self.tell(&FromKeeper::Failed { pane, cause }, None),
            },
            ToKeeper::Release { pane } => self.children.release(pane),
            ToKeeper::Restart { binary } => self.binary = binary,
            ToKeeper::Quit => self.quitting = true,
        }
    }

    fn hand_over(&self, wanted: impl Fn(crate::domain::windows::PaneId) -> bool) {
        for (held, pty) in self.children.iter().filter(|(held, _)| wanted(held.pane)) {
            self.tell(&FromKeeper::Holding(held.clone()), Some(pty));
        }
    }

    fn reap(&mut self) {
        while let Some((pid, exit)) = process::reap() {
            if self.server.as_ref().is_some_and(|server| server.pid == Some(pid)) {
                // Its last words may say what is to happen next.
                while self.server.as_ref().is_some_and(|server| server.socket.is_some()) {
                    self.listen();
                }
                self.server_ended(exit);
            } else if let Some(pane) = self.children.ended(pid, exit) {
                self.tell(&FromKeeper::Exited { pane, pid, exit }, None);
            }
        }
    }

    fn server_ended(&mut self, exit: Exit) {
        let quick = self.server.take().is_some_and(|server| server.started.elapsed() < QUICK);
        self.crashes = if exit.is_crash() && quick { self.crashes + 1 } else { 0 };
        let refused = Halt::read(&self.paths).map(|halt| halt.reason);
        self.quitting |= self.leaves_at.take().is_some();
        if self.quitting {
            self.children.release_all();
        } else if let Some(reason) = refused {
            self.halt(reason);
        } else if self.crashes >= CRASHES {
            self.halt(refusal!(
                "the server failed {CRASHES} times in a row ({exit}); the panes are still running",
                format!("see {}, then run `fleet restart`", self.paths.log().display())
            ));
        } else {
            self.start_server();
        }
    }

    /// Starts no more servers. With no pane to keep, the keeper ends too.
    fn halt(&mut self, reason: Refusal) {
        tracing::warn!("{reason}");
        self.quitting = self.children.is_empty();
        let keeper_pid = (!self.quitting).then(std::process::id);
        if let Err(error) = (Halt { keeper_pid, binary: None, reason }).write(&self.paths) {
            tracing::warn!("cannot record the halt: {error}");
        }
    }

    fn resume(&mut self) {
        if self.server.is_none() && !self.quitting {
            self.binary = Halt::read(&self.paths).and_then(|halt| halt.binary).unwrap_or(self.binary.clone());
            self.crashes = 0;
            self.start_server();
        }
    }

    fn terminate(&mut self) {
        if self.server.is_some() {
            self.leaves_at = Some(Instant::now() + TOGETHER);
        } else {
            self.quitting = true;
            self.children.release_all();
        }
    }

    fn start_server(&mut self) {
        Halt::clear(&self.paths);
        let started = UnixStream::pair().and_then(|(ours, theirs)| {
            let mut command = Command::new(&self.binary);
            Ok((
                ours,
                command.arg("server").arg(&self.paths.state).stdin(OwnedFd::from(theirs)).spawn()?.id(),
            ))
        });
        match started {
            Ok((socket, pid)) => {
                let (socket, incoming) = (Some(socket), Incoming::default());
                self.server = Some(Server { pid: Some(pid), socket, incoming, started: Instant::now() });
                self.tell(&FromKeeper::Lock, self.lock.as_ref().map(AsFd::as_fd));
                self.hand_over(|_| true);
                self.tell(&FromKeeper::Ready { pid: std::process::id(), first: !self.served }, None);
                self.served = true;
            }
            Err(error) => self.halt(refusal!(
                format!("cannot start the server from {}: {error}", self.binary.display()),
                "install fleet again, then run `fleet restart`"
            )),
        }
    }
}

/// Has a halted keeper start `binary` as the server, or else end the fleet. False if no keeper is halted.
pub fn wake(paths: &FleetPaths, binary: Option<PathBuf>) -> io::Result<bool> {
    let Some(halt) = Halt::read(paths).filter(|_| paths.is_running()) else { return Ok(false) };
    let Some(pid) = halt.keeper_pid else { return Ok(false) };
    let signal = if binary.is_some() { Signal::USR1 } else { Signal::TERM };
    Halt { binary, ..halt }.write(paths)?;
    process::signal(pid, signal);
    Ok(true)
}
