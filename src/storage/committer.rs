//! Committing the home in batches, on a thread of its own.

use std::fs;
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;
use std::time::Instant;

use super::history::{self, Committed};
use super::journal::snapshot;
use super::store::{Handle, Store};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::threads;

/// A commit waits until nothing has changed for this long, or changes have gone on for `BUSY`.
const LULL: Duration = Duration::from_millis(500);
const BUSY: Duration = Duration::from_secs(5);

/// A commit looks at every file, so a large home rests this many times as long as the last one took.
const REST: u32 = 10;
const LONGEST_REST: Duration = Duration::from_secs(30);

/// A busy fleet moves and files mail faster than a commit can read it, so writes are paused for each retry. With more
/// uncommitted changes than this, they are paused for the first try too.
const FLOOD: usize = 1000;

/// Lies in the state folder while a commit is under way, so that the next server knows whose locks it finds.
const UNDER_WAY: &str = "committing";

pub struct Committer {
    nudges: mpsc::Sender<()>,
    thread: JoinHandle<()>,
}

impl Committer {
    pub fn start(paths: FleetPaths, store: Handle, report: impl Fn(Result<()>) + Send + 'static) -> Self {
        let (nudges, nudged) = mpsc::channel();
        Self { nudges, thread: threads::background(move || run(&paths, &store, &nudged, report)) }
    }

    /// Says that something in the home has changed.
    pub fn nudge(&self) {
        let _ = self.nudges.send(());
    }

    /// Makes the commit that is due, and waits for it.
    pub fn finish(self) {
        drop(self.nudges);
        let _ = self.thread.join();
    }
}

fn run(paths: &FleetPaths, store: &Handle, nudged: &Receiver<()>, report: impl Fn(Result<()>)) {
    let (mut rest, mut has_failed) = (LULL, false);
    while threads::next_or_retry(nudged, has_failed).is_ok() {
        threads::until_lull(nudged, rest, rest.max(BUSY)).for_each(drop);
        let began = Instant::now();
        has_failed = false;
        if paths.is_in_place() && paths.home.join(".git").exists() {
            let committed = commit(paths, store);
            if let Err(refusal) = snapshot::renew(paths) {
                tracing::warn!("no new snapshot: {refusal}");
            }
            has_failed = committed.is_err();
            if has_failed {
                store.mend();
            }
            // The writer tells of an operation that is under way, and nudges when it is over.
            if !has_failed || history::check_quiet(paths).is_ok() {
                report(committed.and_then(|remark| remark.map_or(Ok(()), Err)));
            }
        }
        rest = (began.elapsed() * REST).clamp(LULL, LONGEST_REST);
    }
}

/// Commits the home once it has all that fleet acknowledged. Returns what the operator should know.
pub(super) fn commit(paths: &FleetPaths, store: &Handle) -> Result<Option<Refusal>> {
    let under_way = paths.state.join(UNDER_WAY);
    if under_way.exists() {
        history::unlock(paths);
    }
    let _ = fs::write(&under_way, "");
    let committed = commit_whole(paths, store);
    let _ = fs::remove_file(&under_way);
    committed
}

fn commit_whole(paths: &FleetPaths, store: &Handle) -> Result<Option<Refusal>> {
    const TRIES: usize = 3;
    for tried in 0..TRIES {
        let hold = (tried > 0 || store.backlog() > FLOOD).then(|| store.hold());
        let written = store.uncommitted();
        match history::commit(paths, &written, hold) {
            Ok(Committed::Done(remark)) => {
                store.committed(written.len());
                return Ok(remark);
            }
            Err(refusal) if tried > 0 => return Err(refusal),
            _ => store.mend(),
        }
    }
    Err(refusal!(
        format!("commits of the home wait: {} lacks some of what fleet wrote there", paths.home.display()),
        "fleet has it, and puts it back once the home can be written"
    ))
}

/// Mends and commits the home of a fleet that is not running.
pub fn commit_now(paths: &FleetPaths) -> Result<()> {
    let (store, _) = Store::open(paths, drop);
    let committed = commit(paths, &store.handle());
    store.finish();
    committed.map(drop)
}
