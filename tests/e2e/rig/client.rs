//! A program on a real PTY, with a person's terminal at the other end.

use std::collections::VecDeque;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use alacritty_terminal::term::cell::Cell;
use filedescriptor::FileDescriptor;
use portable_pty::{CommandBuilder, PtySize};
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::termios::{self, Termios, Winsize};

use super::{PATIENCE, Screen, Signal, TermMode, keys, process, within};

/// The terminal's end of the PTY.
struct Line {
    /// None once it has hung up.
    master: Option<Arc<OwnedFd>>,
    screen: Screen,
    /// Keys and answers share one queue, so that neither lands inside the other.
    unsent: VecDeque<u8>,
    stalled: bool,
    /// The answers that are kept back, while they are.
    held: Option<String>,
}

impl Line {
    /// Moves what can be moved without waiting. Fails once the other end is closed.
    fn pump(&mut self) -> Result<(), Errno> {
        let master = self.master.clone().ok_or(Errno::IO)?;
        while !self.unsent.is_empty()
            && let Ok(written) = rustix::io::write(&master, self.unsent.as_slices().0)
        {
            self.unsent.drain(..written);
        }
        let mut buffer = [0; 65536];
        match if self.stalled { Err(Errno::AGAIN) } else { rustix::io::read(&master, &mut buffer) } {
            Ok(0) => Err(Errno::IO),
            Ok(read) => {
                let answers = self.screen.feed(&buffer[..read]);
                match &mut self.held {
                    Some(held) => held.push_str(&answers),
                    None => self.unsent.extend(answers.as_bytes()),
                }
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}

struct Shared {
    line: Mutex<Line>,
    changed: Condvar,
}

impl Shared {
    fn line(&self) -> MutexGuard<'_, Line> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Plays the terminal until either end closes.
    fn serve(&self, mut bell: PipeReader) {
        loop {
            let mut line = self.line();
            let (Ok(()) | Err(Errno::AGAIN | Errno::INTR)) = line.pump() else { return };
            let mut wanted = PollFlags::empty();
            wanted.set(PollFlags::IN, !line.stalled);
            wanted.set(PollFlags::OUT, !line.unsent.is_empty());
            let master = line.master.clone().unwrap();
            drop(line);
            self.changed.notify_all();
            let mut fds = [PollFd::new(&master, wanted), PollFd::new(&bell, PollFlags::IN)];
            if rustix::event::poll(&mut fds, None).is_ok() && !fds[1].revents().is_empty() {
                let _ = bell.read(&mut [0; 4096]);
            }
        }
    }
}

pub struct Client {
    shared: Arc<Shared>,
    bell: PipeWriter,
    thread: Mutex<Option<JoinHandle<()>>>,
    child: Mutex<Child>,
    /// The line settings before the program started.
    pub termios_at_start: Termios,
}

impl Client {
    /// Runs `command` with only the variables that were set on it.
    pub fn spawn(command: &Command, cols: u16, rows: u16) -> Self {
        Self::on(Screen::new(cols, rows, true), command)
    }

    /// The same on a terminal that does not know the kitty keyboard protocol.
    pub fn spawn_legacy(command: &Command, cols: u16, rows: u16) -> Self {
        Self::on(Screen::new(cols, rows, false), command)
    }

    fn on(screen: Screen, command: &Command) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| builder.env(name, value));
        builder.cwd(command.get_current_dir().unwrap_or("/".as_ref()));

        let (cols, rows) = screen.size();
        let pair =
            portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        // portable-pty's own writer types Ctrl-D when it is dropped, which a hang-up does not.
        let master = FileDescriptor::dup(&pair.master.as_raw_fd().unwrap()).unwrap();
        let master = master.as_fd().try_clone_to_owned().unwrap();
        rustix::io::ioctl_fionbio(&master, true).unwrap();
        let termios_at_start = termios::tcgetattr(&master).unwrap();
        let child: Box<dyn portable_pty::Child> = pair.slave.spawn_command(builder).unwrap();
        let child = Mutex::new(*child.downcast::<Child>().ok().unwrap());

        let line = Line {
            master: Some(Arc::new(master)),
            screen,
            unsent: VecDeque::new(),
            stalled: false,
            held: None,
        };
        let shared = Arc::new(Shared { line: Mutex::new(line), changed: Condvar::new() });
        let ((heard, bell), served) = (std::io::pipe().unwrap(), shared.clone());
        let thread = Mutex::new(Some(thread::spawn(move || served.serve(heard))));
        Self { shared, bell, thread, child, termios_at_start }
    }

    fn change(&self, change: impl FnOnce(&mut Line)) {
        change(&mut self.shared.line());
        let _ = (&self.bell).write(&[0]);
    }

    /// Sends bytes as they are: text, or any sequence.
    pub fn send(&self, bytes: impl AsRef<[u8]>) {
        self.change(|line| {
            line.unsent.extend(bytes.as_ref());
            let _ = line.pump();
        });
    }

    /// Presses keys named as in tmux, such as `C-b d` or `hello Space there Enter`.
    pub fn keys(&self, words: &str) {
        words.split_whitespace().for_each(|word| self.send(keys::encode(word, self.modes())));
    }

    /// Pastes, in brackets if the program asked for them.
    pub fn paste(&self, text: &str) {
        match self.modes().contains(TermMode::BRACKETED_PASTE) {
            true => self.send(format!("\x1b[200~{text}\x1b[201~")),
            false => self.send(text),
        }
    }

    /// Reports the mouse: `button` is 0 for the left, 32 for a drag with it, and 64 or 65 for the wheel.
    pub fn mouse(&self, button: u8, (col, row): (u16, u16), pressed: bool) {
        self.send(format!("\x1b[<{button};{};{}{}", col + 1, row + 1, if pressed { 'M' } else { 'm' }));
    }

    pub fn click(&self, at: (u16, u16)) {
        self.mouse(0, at, true);
        self.mouse(0, at, false);
    }

    pub fn drag(&self, from: (u16, u16), to: (u16, u16)) {
        self.mouse(0, from, true);
        self.mouse(32, to, true);
        self.mouse(0, to, false);
    }

    /// Reads the screen as it is now.
    pub fn look<T>(&self, read: impl FnOnce(&Screen) -> T) -> T {
        read(&self.shared.line().screen)
    }

    /// Saves the screen as `NAME.json` in the folder that `FLEET_TEST_PICTURES` names, if it names one.
    pub fn picture(&self, name: &str) {
        if let Some(folder) = std::env::var_os("FLEET_TEST_PICTURES") {
            let file = std::path::Path::new(&folder).join(format!("{name}.json"));
            std::fs::write(file, self.look(Screen::cells).to_string()).unwrap();
        }
    }

    pub fn text(&self) -> String {
        self.look(Screen::text)
    }

    pub fn cell(&self, col: u16, row: u16) -> Cell {
        self.look(|screen| screen.cell(col, row))
    }

    pub fn cursor(&self) -> Option<(u16, u16)> {
        self.look(Screen::cursor)
    }

    pub fn modes(&self) -> TermMode {
        self.look(Screen::modes)
    }

    pub fn raw(&self) -> Vec<u8> {
        self.look(|screen| screen.raw.clone())
    }

    /// Waits until `read` finds something on the screen.
    #[track_caller]
    pub fn wait_some<T>(&self, what: &str, mut read: impl FnMut(&Screen) -> Option<T>) -> T {
        let mut found = None;
        let waited = self.shared.changed.wait_timeout_while(self.shared.line(), PATIENCE, |line| {
            found = read(&line.screen);
            found.is_none()
        });
        drop(waited);
        match found {
            Some(found) => found,
            None => panic!("gave up waiting for {what}; the terminal shows:\n{}", self.text()),
        }
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut(&Screen) -> bool) {
        self.wait_some(what, |screen| holds(screen).then_some(()));
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_until(&format!("{text:?}"), |screen| screen.contains(text));
    }

    #[track_caller]
    pub fn wait_gone(&self, text: &str) {
        self.wait_until(&format!("{text:?} to go"), |screen| !screen.contains(text));
    }

    /// Waits for `text`, and returns the column and row at which it begins.
    #[track_caller]
    pub fn find(&self, text: &str) -> (u16, u16) {
        self.wait_some(&format!("{text:?}"), |screen| screen.find(text))
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        self.change(|line| {
            line.screen.resize(cols, rows);
            let size = Winsize { ws_row: rows, ws_col: cols, ws_xpixel: 0, ws_ypixel: 0 };
            termios::tcsetwinsize(line.master.as_ref().unwrap(), size).unwrap();
        });
    }

    /// Stops or resumes reading output, as a link that has gone quiet does.
    pub fn stall(&self, stalled: bool) {
        self.change(|line| line.stalled = stalled);
    }

    /// Keeps back its answers to the program's questions, as a far link does; or lets them go.
    pub fn hold_answers(&self, holds: bool) {
        self.change(|line| {
            let held = std::mem::replace(&mut line.held, holds.then(String::new));
            line.unsent.extend(held.unwrap_or_default().as_bytes());
        });
    }

    /// Closes the terminal, as a dropped connection or a closed window does.
    pub fn hang_up(&self) {
        self.change(|line| line.master = None);
        if let Some(thread) = self.thread.lock().unwrap().take() {
            let _ = thread.join();
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.lock().unwrap().id()
    }

    pub fn kill(&self, signal: Signal) {
        process::kill(self.pid(), signal);
    }

    /// The exit code, or 128 and the signal, if the program has ended.
    pub fn exit(&self) -> Option<i32> {
        self.child.lock().unwrap().try_wait().unwrap().map(process::code)
    }

    /// Waits for the program to end, and for the screen to show all that it wrote.
    #[track_caller]
    pub fn wait_exit(&self) -> i32 {
        let Some(code) = within(PATIENCE, || self.exit()) else {
            panic!("gave up waiting for the program to end; the terminal shows:\n{}", self.text())
        };
        self.change(|line| while line.pump().is_ok() {});
        code
    }

    pub fn termios(&self) -> Termios {
        termios::tcgetattr(self.shared.line().master.as_ref().unwrap()).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.hang_up();
        let child = self.child.get_mut().unwrap();
        let _ = child.kill();
        let _ = child.wait();
    }
}
