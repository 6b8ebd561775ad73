//! Starting a program on a terminal of its own.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use portable_pty::{CommandBuilder, PtySize};
use rustix::termios::{self, InputModes, OptionalActions, Winsize};

use crate::domain::Size;
use crate::domain::prelude::*;

/// The width in pixels, otherwise unused, that marks a narrowed PTY. The mark outlasts a crash.
const NARROWED: u16 = 1;

/// What to run in a pane.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// Empty for the user's shell.
    pub argv: Vec<String>,
    /// The whole environment.
    pub env: BTreeMap<String, String>,
    pub folder: PathBuf,
    pub size: Size,
}

/// Starts `program`, and returns its process id and the PTY's master. The caller reaps it.
pub fn spawn(program: &Program) -> Result<(u32, OwnedFd), String> {
    if !program.folder.is_dir() {
        return Err(format!("the folder {} does not exist", program.folder.display()));
    }
    let mut command = CommandBuilder::from_argv(program.argv.iter().map(Into::into).collect());
    if program.argv.is_empty() {
        // Not a login shell: its profile would reset the PATH that the fleet was started with.
        let shell = program.env.get("SHELL").cloned().unwrap_or_else(|| command.get_shell());
        command = CommandBuilder::new(shell);
    }
    command.env_clear();
    program.env.iter().for_each(|(name, value)| command.env(name, value));
    command.cwd(&program.folder);

    let size = PtySize { rows: program.size.rows, cols: program.size.cols, ..PtySize::default() };
    let pair = portable_pty::native_pty_system().openpty(size).map_err(|error| error.to_string())?;
    let raw = pair.master.as_raw_fd().ok_or("the PTY has no descriptor")?;
    // SAFETY: `pair.master` owns the descriptor and outlives this borrow. portable-pty offers no safe way to it.
    #[allow(unsafe_code)]
    let master =
        unsafe { BorrowedFd::borrow_raw(raw) }.try_clone_to_owned().map_err(|error| error.to_string())?;
    // Lets Backspace erase a whole character in programs that read plain lines.
    if let Ok(mut modes) = termios::tcgetattr(&master) {
        modes.input_modes |= InputModes::IUTF8;
        let _ = termios::tcsetattr(&master, OptionalActions::Now, &modes);
    }
    let child = pair.slave.spawn_command(command).map_err(|error| {
        let cause = error.to_string();
        if cause.contains("PATH") { "it is not on the PATH".to_owned() } else { cause.replace('\n', " ") }
    })?;
    Ok((child.process_id().ok_or("the process has no id")?, master))
}

pub fn resize(master: impl AsFd, size: Size) -> io::Result<()> {
    let size = Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 };
    Ok(termios::tcsetwinsize(master, size)?)
}

/// Takes a column from `size` until the next `resize`. Most programs ignore a SIGWINCH that changes nothing.
pub fn narrow(master: impl AsFd, size: Size) -> io::Result<()> {
    let ws_col = size.cols.saturating_sub(1);
    let size = Winsize { ws_row: size.rows, ws_col, ws_xpixel: NARROWED, ws_ypixel: 0 };
    Ok(termios::tcsetwinsize(master, size)?)
}

/// Its size, with any column that `narrow` took.
pub fn size(master: impl AsFd) -> Option<Size> {
    let size = termios::tcgetwinsize(master).ok()?;
    let cols = size.ws_col.saturating_add(u16::from(size.ws_xpixel == NARROWED));
    Some(Size { cols, rows: size.ws_row }.clamped())
}

pub fn is_narrowed(master: impl AsFd) -> bool {
    termios::tcgetwinsize(master).is_ok_and(|size| size.ws_xpixel == NARROWED)
}

/// The terminal that a program on this PTY has.
pub fn device(master: impl AsFd) -> Option<PathBuf> {
    rustix::pty::ptsname(master, Vec::new()).ok()?.into_string().ok().map(PathBuf::from)
}
