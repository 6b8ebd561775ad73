//! `fleet attach --ssh`: the other machine's own client, run through ssh, and run again whenever the link drops.
//!
//! ssh reads the terminal itself, so keys, pastes, resizes and its own prompts need nothing from here. Only its
//! output is passed on, to learn whether the terminal has been taken over and must be given back, and why it ended.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStderr, ChildStdout, Stdio};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{env, thread};

use signal_hook::iterator::Signals;

use super::{ENDINGS, Options};
use crate::domain::{Refusal, refusal};
use crate::exec::node::ssh::{self, SshProcess};
use crate::os::tty::{self, Modes};
use crate::term::outer;

/// What tells of the terminal, and ssh does not carry.
const VARIABLES: [&str; 3] = ["COLORTERM", "TERM_PROGRAM", "NO_COLOR"];

/// The pause before the first new attempt, which doubles up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// What ssh says when the other end has answered, and trying again would change nothing.
const REFUSALS: [&str; 3] =
    ["Permission denied (", "Too many authentication failures", "Host key verification failed"];

/// How ssh's lines about the link begin. The notice that it is down quotes them, so they are not shown twice.
const LINK_NEWS: [&str; 6] =
    ["ssh: ", "Connection ", "Shared connection ", "client_loop: ", "kex_exchange", "Timeout, "];

/// A fleet on another machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    host: String,
    /// From the home folder there, unless it is absolute.
    folder: String,
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_bracketed = text.split(':').next().is_some_and(|start| start.contains('['));
        let parts = if is_bracketed { text.split_once("]:") } else { text.split_once(':') };
        let (host, folder) = parts.ok_or("write HOST:DIR, such as me@box:code/shop")?;
        let host = host.replacen('[', "", 1);
        ssh::check_host(&host).map_err(|Refusal { message, hint, .. }| format!("{message}; {hint}"))?;
        let folder = match folder.strip_prefix("~/").unwrap_or(folder) {
            "" | "~" => ".",
            folder => folder,
        };
        Ok(Self { host, folder: folder.to_owned() })
    }
}

enum News {
    /// This process was told to end.
    Signal,
    /// ssh has no more output. True if what it passed on took the terminal over.
    Closed(bool),
}

/// How one connection ended.
struct Ending {
    /// None if it was ended from here.
    code: Option<i32>,
    was_shown: bool,
    complaint: String,
    was_refused: bool,
}

/// Shows a remote fleet until it is left.
pub fn attach(address: &Address, mut options: Options) -> Result<(), Refusal> {
    super::check_terminal()?;
    let failed = |error| refusal!("cannot use this terminal: {error}", "run fleet on a terminal");
    let modes = Modes::save().map_err(failed)?;
    let (sender, news) = mpsc::channel();
    let (mut signals, signalled) = (Signals::new(ENDINGS).map_err(failed)?, sender.clone());
    thread::spawn(move || signals.forever().try_for_each(|_| signalled.send(News::Signal)));
    options.seat = Some(uuid::Uuid::new_v4().simple().to_string());

    let host = &address.host;
    let mut pause = None;
    loop {
        let started = Instant::now();
        let Ending { code, was_shown, complaint, was_refused } = connect(address, &options, &sender, &news)?;
        modes.restore();
        if was_shown {
            options.name = None;
            // Only a link that held for a while earns a quick retry.
            pause = pause.filter(|_| started.elapsed() < LONGEST_PAUSE).or(Some(FIRST_PAUSE));
        }
        let wait = match (code, pause) {
            (None | Some(0), _) => return Ok(()),
            (Some(ssh::FAILED), Some(wait)) if !was_refused => wait,
            (Some(code), _) => return Err(refusal(host, code, &complaint)),
        };
        modes.mute();
        let width = usize::from(tty::size(io::stdout()).cols) - 1;
        let notice = format!("[the link to {host} is down; reconnecting; Ctrl-C leaves] {complaint}");
        show(format!("\r\x1b[K{}", notice.chars().take(width).collect::<String>()).as_bytes());
        if news.recv_timeout(wait).is_ok() {
            show(b"\r\n");
            return Ok(());
        }
        // What was typed blind must not reach a pane.
        tty::drop_input();
        pause = Some((wait * 2).min(LONGEST_PAUSE));
    }
}

fn refusal(host: &str, code: i32, complaint: &str) -> Refusal {
    match code {
        ssh::FAILED => refusal!("cannot reach {host}: {complaint}", "check that `ssh {host}` works"),
        ssh::NOT_FOUND => {
            refusal!("{host} has no `fleet`", "install it there, on the PATH or in ~/.local/bin")
        }
        _ => refusal!("fleet on {host} could not attach", "it says why above"),
    }
}

/// The command that the other machine runs.
fn program(address: &Address, options: &Options) -> Vec<String> {
    let variables = VARIABLES.iter().filter_map(|name| Some(format!("{name}={}", env::var(name).ok()?)));
    let mut words: Vec<_> = variables.collect();
    words.extend(["fleet".to_owned(), format!("-C={}", address.folder), "attach".to_owned()]);
    words.extend(options.seat.iter().map(|seat| format!("--seat={seat}")));
    words.extend(options.no_hud.then(|| "--no-hud".to_owned()));
    words.extend(options.read_only.then(|| "--read-only".to_owned()));
    words.extend(options.name.iter().flat_map(|name| ["--".to_owned(), name.clone()]));
    words
}

/// Runs ssh once, and leaves the terminal's screen as it was found.
fn connect(
    address: &Address,
    options: &Options,
    sender: &Sender<News>,
    news: &Receiver<News>,
) -> Result<Ending, Refusal> {
    let failed = |error| refusal!("cannot run ssh: {error}", "install OpenSSH's client");

    let mut command = ssh::command(&address.host, SshProcess::Terminal, &program(address, options))?;
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut ssh = command.spawn().map_err(failed)?;
    let (output, errors, closed) = (ssh.stdout.take(), ssh.stderr.take(), sender.clone());
    let (is_taken, (heard, words)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let has_screen = is_taken.clone();
    thread::spawn(move || {
        closed.send(News::Closed(output.is_some_and(|output| pass_on(output, &has_screen))))
    });
    thread::spawn(move || errors.map(|errors| pass_on_errors(errors, &is_taken, &heard)));

    let mut is_wanted = true;
    let was_shown = loop {
        match news.recv() {
            Ok(News::Signal) => {
                is_wanted = false;
                let _ = ssh.kill();
            }
            Ok(News::Closed(was_shown)) => break was_shown,
            Err(_) => break false,
        }
    };
    let code = ssh.wait().map_err(failed)?.code().unwrap_or(ssh::FAILED);
    // A master connection that ssh has left behind may keep the pipe open.
    let said: Vec<u8> = std::iter::from_fn(|| words.recv_timeout(FIRST_PAUSE).ok()).flatten().collect();
    Ok(Ending {
        was_refused: REFUSALS.iter().any(|words| String::from_utf8_lossy(&said).contains(words)),
        code: is_wanted.then_some(code),
        was_shown,
        complaint: ssh::last_words(&said).unwrap_or_default(),
    })
}

/// Copies ssh's output to the terminal, gives the screen back if the far end did not, and says if it was taken.
fn pass_on(mut output: ChildStdout, is_taken: &AtomicBool) -> bool {
    let (mut buffer, mut holder) = ([0; 16 << 10], Holder::default());
    while let Ok(count @ 1..) = output.read(&mut buffer) {
        show(&buffer[..count]);
        holder.watch(&buffer[..count]);
        is_taken.store(holder.has_held, Ordering::Relaxed);
    }
    if holder.holds {
        // The link may have dropped in the middle of a sequence, which CAN ends.
        show(&[b"\x18", outer::LEAVE].concat());
    }
    holder.has_held
}

/// Shows banners, and requests such as to touch a key or open an address, until the screen is taken.
fn pass_on_errors(errors: ChildStderr, is_taken: &AtomicBool, heard: &Sender<Vec<u8>>) {
    for line in BufReader::new(errors).split(b'\n').map_while(Result::ok) {
        if !is_taken.load(Ordering::Relaxed)
            && !LINK_NEWS.iter().any(|start| line.starts_with(start.as_bytes()))
        {
            show(&[b"\r\x1b[K", &line[..], b"\r\n"].concat());
        }
        let _ = heard.send([&line[..], b"\n"].concat());
    }
}

/// A terminal that has hung up takes nothing, and needs nothing.
fn show(bytes: &[u8]) {
    let mut terminal = io::stdout().lock();
    let _ = terminal.write_all(bytes).and_then(|()| terminal.flush());
}

/// Whether the far end has the alternate screen.
#[derive(Default)]
struct Holder {
    matched: usize,
    holds: bool,
    has_held: bool,
}

impl Holder {
    const SWITCH: &[u8] = b"\x1b[?1049";

    fn watch(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if self.matched == Self::SWITCH.len() {
                self.holds = byte == b'h';
                self.has_held |= self.holds;
            }
            let goes_on = Self::SWITCH.get(self.matched) == Some(&byte);
            self.matched = if goes_on { self.matched + 1 } else { usize::from(byte == Self::SWITCH[0]) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_scp_reads_it() {
        for (text, host, folder) in [
            ("box:code/a:b", "box", "code/a:b"),
            ("me@box:~/shop", "me@box", "shop"),
            ("box:", "box", "."),
            ("me@[::1]:/srv", "me@::1", "/srv"),
        ] {
            assert_eq!(text.parse(), Ok(Address { host: host.into(), folder: folder.into() }));
        }
        for text in ["box", ":shop", "-v:shop", "me@-v:shop", "a b:shop", "$(id):shop"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
