//! `fleet node-run`: the program in a run's pane on a node. It starts the runner once, and logs all that it does.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixListener;
use std::sync::mpsc::{self, Sender};
use std::thread;

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGTERM};
use signal_hook::iterator::Signals;

use super::call_proxy::CallProxy;
use super::log::RunFolder;
use crate::domain::prelude::*;
use crate::domain::usage::Spend;
use crate::git;
use crate::harness::{self, Harnesses, Tally};
use crate::home::paths::FleetPaths;
use crate::os::process::{self, Exit, Signal};
use crate::os::pty::{self, Program};
use crate::os::{files, lock, tty};
use crate::panes::Environment;
use crate::term::emulator::Terminal;
use crate::wire::link::retry;
use crate::wire::node::{Event, Order, Posting};

/// How long a runner has to end after its hang-up. The keeper kills this process a second later.
const GRACE: Duration = Duration::from_secs(2);

/// How long output is waited for after the runner's end: a child left behind may keep the terminal open.
const LAST_OUTPUT: Duration = Duration::from_millis(500);

/// How much of the end of the output its last words are read from.
const TAIL: u64 = 256 << 10;

/// How often a job's run looks at what it has spent.
const METERING: Duration = Duration::from_secs(10);

/// A job has a state root of this name in its own folder, since the user's may be on a network disk.
pub const OWN_STATE: &str = "state";

/// A run looks like a fleet to the programs in it: it has a socket, and a lock that proves it alive.
pub fn paths(folder: &RunFolder) -> FleetPaths {
    let (paths, own) = (FleetPaths::of(folder.0.clone()), folder.node().join(OWN_STATE));
    let state =
        paths.state.file_name().filter(|_| own.is_dir()).map_or(paths.state.clone(), |name| own.join(name));
    FleetPaths { state, ..paths }
}

pub fn run(folder: &RunFolder) -> Result<()> {
    let paths = paths(folder);
    files::private_folder(&paths.state)?;
    // A link that looks at the lock holds it for a moment.
    let taken = retry(Duration::from_secs(1), || lock::take(&paths.lock()).transpose());
    let Some(_lock) = taken.transpose().map_err(|error| files::refusal("lock", &paths.lock(), &error))?
    else {
        return Ok(());
    };
    if folder.claim().map_err(|error| files::refusal("write in", &folder.0, &error))? {
        folder.append(&mind(folder, &paths).unwrap_or_else(Event::Failed))?;
    }
    let _ = [&paths.socket, &paths.lock()].map(fs::remove_file);
    let _ = fs::remove_dir(&paths.state);
    Ok(())
}

/// Makes the run's checkout and files, and gives what to run there.
fn prepare(
    folder: &RunFolder,
    paths: &FleetPaths,
    Posting { order, worktree, setup }: &Posting,
) -> Result<Program> {
    let worktree = folder.worktree(worktree)?;
    check_out(&RunFolder::store(folder.node()), &worktree, order)?;
    let checkout: PathBuf = worktree.join(&order.inside).components().collect();
    let mut env = Environment::inherit(paths).variables();
    env.extend(std::env::var("SSH_AUTH_SOCK").map(|agent| ("SSH_AUTH_SOCK".to_owned(), agent)));
    env.insert("PWD".to_owned(), checkout.to_string_lossy().into_owned());
    let readied = order.ready(&folder.0, &folder.0)?;
    env.extend(readied.env);
    if let Some(setup) = setup {
        setup.apply(folder, &worktree, &checkout, &env)?;
    }
    Ok(Program { argv: readied.argv, env, folder: checkout, size: tty::size(io::stdin()) })
}

/// Makes a task's worktree. One that an earlier run left is kept as it is, unless the task has moved on elsewhere.
fn check_out(store: &Path, worktree: &Path, Order { run, base, .. }: &Order) -> Result<()> {
    git::pack::check_id(base)?;
    let (_turn, branch) = (lock::turn(store), format!("run/{run}"));
    if !worktree.join(".git").exists() {
        git::run(store, [git::BARE, "worktree", "prune"])?;
        git::run(
            store,
            [git::BARE, "worktree", "add", "--quiet", "-b", &branch, &worktree.to_string_lossy(), base],
        )?;
    } else if !git::merge::contains(worktree, "HEAD", base) {
        git::run(worktree, ["switch", "--quiet", "--create", &branch, base])?;
    }
    Ok(())
}

/// Runs the runner to its end, and gives the log's last event.
fn mind(folder: &RunFolder, paths: &FleetPaths) -> Result<Event> {
    let system = |error: io::Error| refusal!(error, "check the node's limit on open files");
    let posting: Posting = folder.read_order()?;
    let (program, began, is_job) =
        (prepare(folder, paths, &posting)?, Timestamp::now(), posting.setup.is_some());
    files::private_folder(paths.socket_folder())?;
    let _ = fs::remove_file(&paths.socket);
    let listener = UnixListener::bind(&paths.socket)
        .map_err(|error| files::refusal("listen on", &paths.socket, &error))?;
    let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGTERM]).map_err(system)?;
    let _ = crossterm::terminal::enable_raw_mode();
    let (pid, terminal) = pty::spawn(&program)
        .map_err(|cause| refusal!("cannot start the runner: {cause}", "check `runner`"))?;
    let copy = || terminal.try_clone().map_err(system);
    let (input, output) = (File::from(copy()?), File::from(copy()?));
    folder.append(&Event::Started)?;
    let board = CallProxy::open(listener, folder.clone(), terminal, pass_keys(input));
    let (done, drained) = mpsc::channel();
    let (log, remark) = (folder.clone(), posting.setup.and_then(|setup| setup.remark()));
    if is_job {
        let (board, program) = (board.clone(), program.clone());
        thread::spawn(move || report_spending(&board, &program, began));
    }
    thread::spawn(move || {
        let remark = io::Cursor::new(remark.map(|text| format!("fleet: {text}\r\n")).unwrap_or_default());
        pass_output(remark.chain(output), &log, &board);
        done.send(())
    });

    let mut was_ended = false;
    let exit = signals.forever().find_map(|signal| {
        was_ended |= signal == SIGTERM;
        if signal != SIGCHLD {
            process::signal_group(pid, Signal::HUP);
            process::signal_group(pid, Signal::CONT);
            thread::spawn(move || {
                thread::sleep(GRACE);
                process::signal_group(pid, Signal::KILL);
            });
        }
        std::iter::from_fn(process::reap).find(|(ended, _)| *ended == pid).map(|(_, exit)| exit)
    });
    let _ = drained.recv_timeout(LAST_OUTPUT);
    // An engine ends a job by signalling all of its processes, and a runner may answer that with any code.
    was_ended |= signals.pending().any(|signal| signal == SIGTERM);
    let exit = if is_job && was_ended { Exit::Shutdown } else { exit.unwrap_or(Exit::Unknown) };
    Ok(Event::Ended { exit, last_output: last_output(folder, &program), spent: spent(&program, began) })
}

/// What the runner has spent, if it has left a record of that.
fn spent(program: &Program, began: Timestamp) -> Option<Spend> {
    let sources = harness::sources_in(&Harnesses::default(), &program.env, &program.folder, began);
    let mut tally = Tally::default();
    let counts =
        sources.iter().flat_map(|(harness, source)| tally.read(harness, source, &Default::default()));
    (!sources.is_empty()).then(|| counts.map(|count| count.spend).sum())
}

fn report_spending(board: &CallProxy, program: &Program, began: Timestamp) {
    let mut told = None;
    loop {
        thread::sleep(METERING);
        if let Some(now) = spent(program, began).filter(|now| told.replace(*now) != Some(*now)) {
            let _ = board.log(&Event::Spent(now));
        }
    }
}

/// Writes to the runner what is typed in the pane, and what is sent on the channel that it returns.
fn pass_keys(mut terminal: File) -> Sender<Vec<u8>> {
    let (keys, queue) = mpsc::channel::<Vec<u8>>();
    thread::spawn(move || queue.iter().try_for_each(|bytes| terminal.write_all(&bytes)));
    let typed = keys.clone();
    thread::spawn(move || {
        let mut chunk = [0; 4096];
        while let Ok(count @ 1..) = io::stdin().read(&mut chunk) {
            let _ = typed.send(chunk[..count].to_vec());
        }
    });
    keys
}

/// Copies the runner's output to the log and to the pane, whose terminal answers its queries, link or no link.
fn pass_output(mut terminal: impl Read, folder: &RunFolder, board: &CallProxy) {
    let (mut chunk, mut offset) = ([0; 16 << 10], 0);
    while let Ok(count @ 1..) = terminal.read(&mut chunk) {
        // A full disk costs the tile some output, and must not stop the run.
        let _ = folder.write_output(&mut offset, &chunk[..count]);
        board.ring();
        let _ = io::stdout().write_all(&chunk[..count]).and_then(|()| io::stdout().flush());
    }
}

/// The end of the output, as a terminal shows it.
fn last_output(folder: &RunFolder, program: &Program) -> String {
    let mut end = 0;
    while !folder.read_output(&mut end, TAIL as usize).is_empty() {}
    let (mut terminal, mut offset) = (Terminal::new(program.size, 2000), end.saturating_sub(TAIL));
    while offset < end
        && let bytes @ [_, ..] = &folder.read_output(&mut offset, TAIL as usize)[..]
    {
        terminal.feed(bytes);
    }
    terminal.text_with_history()
}
