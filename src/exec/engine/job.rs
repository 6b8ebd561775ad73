//! Fleet inside a job. Its first process holds the run and serves each link, so nothing of it outlives the job.
//!
//! The engine's way in starts `fleet node-link --job`, which only passes bytes to that process.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, OnceLock};
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::Door;
use super::ending::ABANDONED;
use crate::domain::prelude::*;
use crate::domain::text::digest;
use crate::domain::{RunId, Size, Span};
use crate::exec::node::call_proxy::locked;
use crate::exec::node::log::RunFolder;
use crate::exec::node::serve::{self, BEAT, Host, Session};
use crate::exec::node::supervisor;
use crate::exec::node::uplink::{self, Uplink};
use crate::git;
use crate::home::paths;
use crate::os::files;
use crate::os::process::{self, Exit, Signal};
use crate::os::pty::{self, Program};
use crate::panes::Environment;
use crate::term::emulator::Terminal;
use crate::wire::link::retry;
use crate::wire::node::{Event, Posting, ToNode};

/// The variable that holds the engine's id of the job. Of two jobs for one run, it tells which is entered.
pub const ID: &str = "FLEET_JOB";

/// How long a job that has no run yet waits for its home, at most. It has nothing to lose.
const FIRST_CONTACT: Duration = Duration::from_mins(5);

/// How long a job that the engine is ending waits for its commits to get home.
const LAST_CALL: Duration = Duration::from_secs(5);

/// How long a link waits for the job's first process to be ready.
const READY: Duration = Duration::from_secs(15);

/// What a run's job runs. It ends by itself once it has heard nothing from its home for `patience`.
pub fn program(run: &RunId, patience: Span) -> Vec<String> {
    ["fleet", "node-run", &format!("--job={}", patience.0.as_secs()), run].map(String::from).into()
}

/// What is run in that job to link it to its home.
pub fn link_program(door: &Door, run: &RunId) -> Vec<String> {
    [&format!("{ID}={}", door.job), "fleet", "node-link", "--job", run].map(String::from).into()
}

fn socket(run: &str) -> PathBuf {
    let key = format!("{run} {}", std::env::var(ID).unwrap_or_default());
    paths::runtime_root().join(format!("{}.job", digest(key.as_bytes(), 12)))
}

/// `fleet node-link --job`.
pub fn link(run: &str) -> Result<()> {
    files::check_owner(&paths::runtime_root())?;
    let job = retry(READY, || UnixStream::connect(socket(run)).ok());
    let job =
        Arc::new(job.ok_or_else(|| refusal!("fleet is not running in the job", "the job may be ending"))?);
    let inward = job.clone();
    thread::spawn(move || {
        pass(io::stdin(), &*inward);
        inward.shutdown(Shutdown::Write)
    });
    // A prolog may have printed something that does not end its line.
    let _ = io::stdout().write_all(b"\n");
    pass(&*job, io::stdout());
    Ok(())
}

/// Copies bytes as they come, with none held back in a buffer.
fn pass(mut from: impl Read, mut to: impl Write) {
    let mut chunk = vec![0; 64 << 10];
    while let Ok(count @ 1..) = from.read(&mut chunk)
        && to.write_all(&chunk[..count]).and_then(|()| to.flush()).is_ok()
    {}
}

enum Sign {
    Heard,
    Released,
    Terminated,
}

struct Holder {
    signs: Sender<Sign>,
    /// The supervisor, which is never reaped, so that its id stays its own.
    supervisor: OnceLock<Result<u32>>,
    /// The latest link.
    home: Mutex<Option<Arc<Uplink>>>,
}

impl Holder {
    fn signal(&self, signal: Signal) {
        if let Some(Ok(pid)) = self.supervisor.get() {
            process::signal(*pid, signal);
        }
    }
}

impl Host for Holder {
    fn start(&self, _: &RunId, folder: &RunFolder, size: Size) -> Result<()> {
        self.supervisor.get_or_init(|| start_supervisor(folder, size)).clone().map(drop)
    }

    fn end(&self, _: &RunId, _: &RunFolder) -> Result<()> {
        self.signal(Signal::HUP);
        Ok(())
    }

    fn hear(&self, message: &ToNode) {
        let _ =
            self.signs.send(if matches!(message, ToNode::Release) { Sign::Released } else { Sign::Heard });
    }
}

/// Starts it on a terminal that answers the runner's queries, link or no link.
fn start_supervisor(folder: &RunFolder, size: Size) -> Result<u32> {
    let argv =
        [process::own_path(), "node-run".into(), folder.0.clone()].map(|word| word.display().to_string());
    let program = Program { argv: argv.into(), env: git::environment(), folder: folder.0.clone(), size };
    let (pid, terminal) =
        pty::spawn(&program).map_err(|cause| refusal!(cause, "check that the job may open a terminal"))?;
    thread::spawn(move || {
        let (mut pty, mut screen, mut chunk) = (File::from(terminal), Terminal::new(size, 0), [0; 16 << 10]);
        while let Ok(count @ 1..) = pty.read(&mut chunk) {
            screen.feed(&chunk[..count]);
            screen.take_events();
            let _ = pty.write_all(&screen.take_replies());
        }
    });
    Ok(pid)
}

/// `fleet node-run --job`. Returns the code with which the job is to end.
pub fn hold(run: &RunId, patience: Duration) -> Result<i32> {
    let system = |error| files::unexpected("the job cannot start", error);
    let scratch = tempfile::Builder::new().prefix("fleet-job-").tempdir().map_err(system)?;
    let (node, socket) = (scratch.path().canonicalize().map_err(system)?, socket(run));
    files::keep_private(&node);
    files::private_folder(&node.join(supervisor::OWN_STATE))?;
    files::private_folder(&paths::runtime_root())?;
    let folder = RunFolder::of(&node, run)?;
    let _ = fs::remove_file(&socket);
    let listener =
        UnixListener::bind(&socket).map_err(|error| files::refusal("listen on", &socket, &error))?;
    let (signs, news) = mpsc::channel();
    let (mut signals, told) = (Signals::new([SIGHUP, SIGINT, SIGTERM]).map_err(system)?, signs.clone());
    thread::spawn(move || signals.forever().try_for_each(|_| told.send(Sign::Terminated)));
    let holder = Arc::new(Holder { signs, supervisor: OnceLock::new(), home: Mutex::default() });
    let shared = holder.clone();
    thread::spawn(move || listener.incoming().flatten().for_each(|link| serve_link(link, &node, &shared)));
    let (shared, id, place) = (holder.clone(), run.clone(), folder.clone());
    thread::spawn(move || send_commits_as_they_come(&shared, &id, &place));

    let (code, is_released) = match wait(&news, &folder, patience) {
        Some(Sign::Released) => (own_code(&folder), true),
        None => (ABANDONED, false),
        Some(_) => {
            holder.signal(Signal::TERM);
            let is_released = || news.try_iter().any(|sign| matches!(sign, Sign::Released)).then_some(());
            (
                128 + SIGTERM,
                retry(if folder.is_claimed() { LAST_CALL } else { Duration::ZERO }, is_released).is_some(),
            )
        }
    };
    let _ = fs::remove_file(socket);
    holder.signal(Signal::HUP);
    let paths = supervisor::paths(&folder);
    retry(LAST_CALL, || (!paths.is_running()).then_some(()));
    if let (Ok(Posting { order, setup: Some(setup), .. }), Ok((top, project))) =
        (folder.read_order(), folder.workplace())
    {
        if !is_released {
            let _ = keep_work(run, &top, &order.base);
        }
        setup.tear_down(&project, &Environment::inherit(&paths).variables());
    }
    Ok(code)
}

/// Waits for the job's end. None if the home was last heard too long ago.
fn wait(news: &Receiver<Sign>, folder: &RunFolder, patience: Duration) -> Option<Sign> {
    loop {
        match news.recv_timeout(if folder.is_claimed() { patience } else { patience.min(FIRST_CONTACT) }) {
            Ok(Sign::Heard) => {}
            other => return other.ok(),
        }
    }
}

/// What the engine's accounting shows: whether the runner succeeded.
fn own_code(folder: &RunFolder) -> i32 {
    let has_succeeded = |event: &Event| matches!(event, Event::Ended { exit: Exit::Code(0), .. });
    i32::from(!folder.read(&mut 0).iter().any(has_succeeded))
}

fn serve_link(link: UnixStream, node: &Path, holder: &Arc<Holder>) {
    let Ok(home) = link.try_clone().map(Uplink::new) else { return };
    let session = Session::greet(node.to_owned(), home.clone(), holder.clone());
    *locked(&holder.home) = Some(home.clone());
    thread::spawn(move || serve::beat(&home));
    thread::spawn(move || {
        let _ = session.serve(BufReader::new(&link));
        link.shutdown(Shutdown::Both)
    });
}

/// A node may fail at any moment, and its disk goes with the job.
fn send_commits_as_they_come(holder: &Holder, run: &RunId, folder: &RunFolder) {
    loop {
        thread::sleep(BEAT);
        let home = locked(&holder.home).clone();
        // Until the runner has started, the worktree may be half made.
        if let Some(home) = home.filter(|_| supervisor::paths(folder).socket.exists()) {
            let _ = home.send_code(run, folder);
        }
    }
}

/// Leaves what may not have got home as a bundle, in the user's state root.
fn keep_work(run: &RunId, top: &Path, base: &str) -> Result<String> {
    let folder = paths::state_root().join("abandoned");
    let tip = match uplink::loose(top) {
        Ok(Some((draft, _))) => draft,
        // Its commits are kept all the same.
        Ok(None) | Err(_) => git::changes::commit(top, "HEAD")?,
    };
    refuse_if!(tip == base, "the run has made nothing", "nothing is kept");
    files::private_folder(&folder)?;
    git::run(top, ["update-ref", "refs/heads/work", &tip])?;
    let bundle = folder.join(format!("{run}.bundle"));
    git::run(top, ["bundle", "create", "--quiet", &bundle.to_string_lossy(), &format!("{base}..work")])
}
