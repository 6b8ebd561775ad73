//! The terminal that the person sits at.

use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{InputModes, LocalModes, OptionalActions, OutputModes, QueueSelector, Termios};

use crate::domain::Size;
use crate::domain::prelude::*;

/// How long a terminal that nobody reads any more may take over its last answers.
const LAST_ANSWER: Duration = Duration::from_secs(2);

/// The terminal in raw mode. Dropping this gives it back as it was found, after a panic too.
pub struct RawTerminal {
    flags: OFlags,
    /// What undoes the setup of the screen. None if no server has set it up, since undoing would move the cursor.
    pub undo: Option<&'static [u8]>,
    /// True until the server has read all its answers and let go. What is left unread is not meant for the shell.
    pub is_lent: bool,
}

impl RawTerminal {
    pub fn enter(undo: &'static [u8]) -> io::Result<Self> {
        let flags = rustix::fs::fcntl_getfl(io::stdin())?;
        crossterm::terminal::enable_raw_mode()?;
        Ok(Self { flags, undo: Some(undo), is_lent: false })
    }

    /// A descriptor for the server, freshly opened so that making it non-blocking leaves the shell's alone.
    pub fn open(&self) -> io::Result<OwnedFd> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC | OFlags::NONBLOCK;
        let open = |path: PathBuf| rustix::fs::open(path, flags, Mode::empty()).ok();
        // After `su` the device belongs to another user, and only what was inherited can reach it.
        name().and_then(open).map_or_else(|| io::stdin().as_fd().try_clone_to_owned(), Ok)
    }
}

impl Drop for RawTerminal {
    fn drop(&mut self) {
        // A terminal that has hung up takes none of this, and needs none.
        let _ = rustix::fs::fcntl_setfl(io::stdin(), self.flags);
        if let Some(undo) = self.undo {
            let _ = io::stdout().write_all(undo).and_then(|()| io::stdout().flush());
        }
        if self.is_lent {
            drop_answers();
        }
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

/// The terminal's modes as they were found, for when another program changes them. Dropping this puts them back.
pub struct Modes(Termios);

impl Modes {
    pub fn save() -> io::Result<Self> {
        Ok(Self(rustix::termios::tcgetattr(io::stdin())?))
    }

    pub fn restore(&self) {
        let _ = rustix::termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }

    /// Stops the echo. Ctrl-C still interrupts.
    pub fn mute(&self) {
        let mut modes = self.0.clone();
        modes.local_modes = (modes.local_modes - LocalModes::ECHO) | LocalModes::ISIG;
        let _ = rustix::termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes);
    }
}

impl Drop for Modes {
    fn drop(&mut self) {
        self.restore();
    }
}

/// Forgets what has been typed and not yet read.
pub fn drop_input() {
    let _ = rustix::termios::tcflush(io::stdin(), QueueSelector::IFlush);
}

/// Forgets the input, and with it the answers that are still on their way, which the shell would take for keys.
///
/// A terminal answers in order, so this asks what no server does, its device attributes, and reads up to the answer.
fn drop_answers() {
    drop_input();
    if io::stdout().write_all(b"\x1b[c").and_then(|()| io::stdout().flush()).is_err() {
        return;
    }
    let (due, mut sequence) = (Instant::now() + LAST_ANSWER, Vec::new());
    let next_byte = || {
        let (left, mut byte) = (due.checked_duration_since(Instant::now())?, [0]);
        // Nothing else is waited for, so the input is its own bell.
        (read_or_wake(&mut byte, io::stdin(), Some(left)).ok()?? == 1).then_some(byte[0])
    };
    while let Some(byte) = next_byte() {
        match byte {
            0x1b => sequence.clear(),
            b'c' if sequence.starts_with(b"[?") => return,
            _ => sequence.push(byte),
        }
    }
}

/// Takes a terminal out of raw mode, for a client that died in it. A shell that has already done so is left be.
pub fn cook(terminal: impl AsFd) {
    let Ok(mut modes) = rustix::termios::tcgetattr(&terminal) else { return };
    if !modes.output_modes.contains(OutputModes::OPOST) {
        modes.input_modes |= InputModes::ICRNL | InputModes::IXON;
        modes.output_modes |= OutputModes::OPOST;
        modes.local_modes |= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG | LocalModes::IEXTEN;
        let _ = rustix::termios::tcsetattr(&terminal, OptionalActions::Now, &modes);
    }
}

/// Reads keys; 0 bytes once the terminal has hung up. None if `bell` can be read first, or `patience` runs out.
pub fn read_or_wake(
    buffer: &mut [u8],
    bell: impl AsFd,
    patience: Option<Duration>,
) -> io::Result<Option<usize>> {
    let (input, patience) = (io::stdin(), patience.and_then(|patience| Timespec::try_from(patience).ok()));
    let mut both = [PollFd::new(&input, PollFlags::IN), PollFd::new(&bell, PollFlags::IN)];
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut both, patience.as_ref()))?;
    Ok((!both[0].revents().is_empty()).then(|| rustix::io::read(&input, buffer).unwrap_or(0)))
}

/// The device of standard input.
pub fn name() -> Option<PathBuf> {
    rustix::termios::ttyname(io::stdin(), Vec::new()).ok()?.into_string().ok().map(PathBuf::from)
}

/// The size of a terminal; 80x24 for one that has none.
pub fn size(terminal: impl AsFd) -> Size {
    match rustix::termios::tcgetwinsize(terminal) {
        Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
            Size { cols: size.ws_col, rows: size.ws_row }.clamped()
        }
        _ => Size { cols: 80, rows: 24 },
    }
}
