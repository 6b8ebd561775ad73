//! The client: it lends its terminal to the server, lends it again after a restart, and always gets it back.

pub mod phone;
pub mod remote;

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{env, thread};

use signal_hook::consts::{
    SIGALRM, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH,
};
use signal_hook::iterator::Signals;

use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::channel;
use crate::os::tty::{self, RawTerminal};
use crate::term::outer;
use crate::wire::link::Link;
use crate::wire::{self, Attach, Identity, Leave, Op, Request, Response};

/// What the server needs to know of the client's surroundings.
const VARIABLES: [&str; 8] =
    ["TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR", "LC_ALL", "LC_CTYPE", "LANG", "SSH_AUTH_SOCK"];

/// How long a client that is told to end waits for the server to let go of its terminal.
const PARTING: Duration = Duration::from_secs(1);

/// The signals that would otherwise end the client with its terminal still taken over.
const ENDINGS: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// How to attach.
#[derive(Clone, Default, clap::Args)]
pub struct Options {
    /// The pane or agent to start on.
    pub name: Option<String>,
    /// Show the panes alone, with no side panels or bars.
    #[arg(long)]
    pub no_hud: bool,
    /// Look without typing, or resizing anything.
    #[arg(long)]
    pub read_only: bool,
    /// Show the fleet of a folder on another machine, and reconnect whenever the link drops.
    #[arg(long, value_name = "HOST:DIR")]
    pub ssh: Option<remote::Address>,
    /// Take the place, and the view, of the client that last gave this id.
    #[arg(long, hide = true)]
    pub seat: Option<String>,
    /// Show only the need with this id, and leave once it is settled.
    #[arg(skip)]
    pub need: Option<String>,
}

enum News {
    Signal(i32),
    /// A server is waiting for the terminal on this socket.
    Connected(UnixStream),
    /// The server has taken the terminal over.
    Accepted,
    Refused(Refusal),
    /// The server is letting go of a terminal that has yet to answer it.
    Owed,
    Ended(Result<Leave>),
}

/// The way to the server that has the terminal. After a panic, dropping this has the server let go of it.
struct Lease<'a> {
    identity: &'a Identity,
    socket: Option<UnixStream>,
    news: &'a Receiver<News>,
}

impl Lease<'_> {
    /// A server that has gone is noticed by `follow`.
    fn tell(&self, op: Op, fd: Option<BorrowedFd>) {
        if let Some(socket) = &self.socket {
            let _ = channel::send(socket, &Request::new(self.identity, op), fd);
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.tell(Op::Goodbye, None);
            while self.news.recv_timeout(PARTING).is_ok_and(|news| !matches!(news, News::Ended(_))) {}
        }
    }
}

/// Refuses to attach where that cannot work.
pub fn check(paths: &FleetPaths) -> Result<()> {
    let is_in_a_pane = ["FLEET_PANE", "FLEET_PROJECT"].iter().all(|name| env::var_os(name).is_some());
    if is_in_a_pane && FleetPaths::locate(None).is_ok_and(|own| own.state == paths.state) {
        return Err(wire::inside_itself());
    }
    check_terminal()
}

pub fn check_terminal() -> Result<()> {
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        return Ok(());
    }
    Err(refusal!("there is no terminal to attach", "over ssh use `ssh -t`; from a script use `fleet start`"))
}

/// Shows the fleet on this terminal until it leaves, and says why it did.
pub fn attach(paths: &FleetPaths, link: Link, identity: &Identity, options: Options) -> Result<Leave> {
    let failed = |error: io::Error| refusal!("cannot use this terminal: {error}", "run fleet on a terminal");
    let (sender, news) = mpsc::channel();
    let mut signals = Signals::new(ENDINGS.iter().chain(&[SIGWINCH, SIGCONT, SIGTSTP])).map_err(failed)?;
    let (listening, signalled) = (signals.handle(), sender.clone());
    thread::spawn(move || signals.forever().try_for_each(|signal| signalled.send(News::Signal(signal))));
    let paths = paths.clone();
    thread::spawn(move || {
        sender.send(follow(&paths, link, &sender).unwrap_or_else(|lost| News::Ended(Err(lost))))
    });

    let env: BTreeMap<_, _> =
        VARIABLES.iter().filter_map(|name| Some((name.to_string(), env::var(name).ok()?))).collect();
    let mut hello = Attach {
        client: options.seat.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string()),
        focus: options.name,
        hud: !options.no_hud,
        read_only: options.read_only,
        need: options.need,
        again: false,
        device: tty::name(),
        env,
    };
    let mut terminal = RawTerminal::enter(outer::LEAVE).map_err(failed)?;
    let mut lease = Lease { identity, socket: None, news: &news };
    let (mut parting, mut owes_answer) = (false, false);
    let outcome = loop {
        let next = if parting { news.recv_timeout(PARTING).ok() } else { news.recv().ok() };
        let (op, fd) = match next {
            Some(News::Ended(outcome)) => {
                terminal.is_lent &= outcome.is_err() || owes_answer;
                break outcome;
            }
            Some(News::Owed) => {
                owes_answer = true;
                continue;
            }
            Some(News::Refused(refusal)) => {
                (terminal.undo, terminal.is_lent) = (hello.again.then_some(outer::LEAVE), hello.again);
                break Err(refusal);
            }
            Some(News::Accepted) => {
                (hello.again, hello.focus) = (true, None);
                continue;
            }
            None => break Ok(Leave::Detached),
            Some(News::Connected(_)) if parting => break Ok(Leave::Detached),
            Some(News::Connected(fresh)) => {
                // A server may take the terminal, and hang before it says so.
                (lease.socket, terminal.is_lent) = (Some(fresh), true);
                (Op::Attach(hello.clone()), Some(terminal.open().map_err(failed)?))
            }
            Some(News::Signal(SIGWINCH | SIGCONT)) => (Op::Resized, None),
            // The shell would get the terminal back while the server went on reading it.
            Some(News::Signal(SIGTSTP)) => continue,
            Some(News::Signal(_)) => {
                parting = true;
                (Op::Goodbye, None)
            }
        };
        crate::os::tripwire::pass(|| serde_json::json!(op).to_string());
        lease.tell(op, fd.as_ref().map(AsFd::as_fd));
    };
    listening.close();
    outcome
}

/// Listens to one server after another, until one lets the client go or none is left.
fn follow(paths: &FleetPaths, mut link: Link, news: &Sender<News>) -> Result<News> {
    loop {
        let socket =
            link.socket().try_clone().map_err(|error| refusal!(error, "check the limit on open files"))?;
        let _ = news.send(News::Connected(socket));
        while let Some(response) = link.receive()? {
            match response {
                Response::Leave(why) => return Ok(News::Ended(Ok(why))),
                Response::Refused { refusal, .. } => return Ok(News::Refused(refusal)),
                Response::Done { id, .. } if id == wire::OWED => drop(news.send(News::Owed)),
                Response::Done { .. } => drop(news.send(News::Accepted)),
                Response::Event(_) => {}
            }
        }
        link = Link::connect(paths)?;
    }
}
