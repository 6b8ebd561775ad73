//! The one writer of the home.
//!
//! A batch is first added to a log in the state folder, with a single fsync, and only then written to the home's
//! files. It stays in the log until the copy of the home's history has it too. A start replays what is left.

mod log;
mod writer;

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::JoinHandle;

use self::writer::Writer;
use crate::domain::approval::Command;
use crate::domain::prelude::*;
use crate::home::change::FileChange;
use crate::home::paths::FleetPaths;
use crate::os::threads;

pub use log::holds_changes;

/// How many calls' results are remembered. Only those in flight at a restart are ever repeated.
pub const CALLS_KEPT: usize = 256;

/// What must reach the disk together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Batch {
    pub changes: Vec<FileChange>,
    /// Lines for the journal.
    pub lines: Vec<String>,
    /// The ids of the calls that did this, with their results.
    pub calls: Vec<(String, Value)>,
    /// For the state folder: the terms of what this batch puts on record.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approvals: Vec<Command>,
    /// For the state folder: all that [`pending_path`] is to hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<Value>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
            && self.lines.is_empty()
            && self.calls.is_empty()
            && self.pending.is_none()
            && self.approvals.is_empty()
    }
}

/// Where alerts, wakes and launches are kept for the next server.
pub fn pending_path(paths: &FleetPaths) -> PathBuf {
    paths.state.join("pending.json")
}

/// What became of the batches submitted so far.
#[derive(Debug)]
pub struct Stored {
    /// How many have been tried.
    pub tried: u64,
    /// Whether they are safe in the log.
    pub logged: Result<()>,
    /// Whether the home has them too.
    pub written: Result<()>,
    /// What mending the home came to, by the id of each failure.
    pub alerts: Vec<(&'static str, Refusal)>,
    /// The home was gone, and is back.
    pub restored: bool,
}

/// What the last server left in the log.
pub struct Inheritance {
    /// The results of its latest calls, by id.
    pub calls: Vec<(String, Value)>,
    /// What it acknowledged, and the home still cannot take.
    pub unwritten: Vec<Batch>,
}

enum Order {
    Write(Batch),
    /// See whether the home has been disturbed: by a glance, or else by comparing all of it. Then hang up on `done`.
    Inspect {
        is_thorough: bool,
        done: Option<mpsc::Sender<()>>,
    },
    /// Hang up on `still`, and then write nothing until the other end of `until` is dropped.
    Hold {
        still: mpsc::Sender<()>,
        until: mpsc::Receiver<()>,
    },
    /// Some of what was written has been committed, and may leave the log.
    Trim,
    Finish,
}

/// The batches that have reached the home, and not yet the copy of its history.
#[derive(Clone, Default)]
struct Uncommitted(Arc<Mutex<VecDeque<Batch>>>);

impl Uncommitted {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Batch>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn all(&self) -> Vec<Batch> {
        self.lock().iter().cloned().collect()
    }
}

/// The committer's end of the writer.
#[derive(Clone)]
pub struct Handle {
    orders: mpsc::Sender<Order>,
    uncommitted: Uncommitted,
}

impl Handle {
    pub fn uncommitted(&self) -> Vec<Batch> {
        self.uncommitted.all()
    }

    /// How many changes to files those have.
    pub fn backlog(&self) -> usize {
        self.uncommitted.lock().iter().map(|batch| batch.changes.len()).sum()
    }

    /// The first `count` of those are in the copy.
    pub fn committed(&self, count: usize) {
        if self.uncommitted.lock().drain(..count).count() > 0 {
            let _ = self.orders.send(Order::Trim);
        }
    }

    /// Asks the writer to put back whatever the home has lost, and waits until it has tried.
    pub fn mend(&self) {
        self.inspect(true);
    }

    /// Pauses the writer until what this returns is dropped. Calls that write wait meanwhile.
    pub fn hold(&self) -> mpsc::Sender<()> {
        let ((still, waiting), (held, until)) = (mpsc::channel(), mpsc::channel());
        let _ = self.orders.send(Order::Hold { still, until });
        let _ = waiting.recv();
        held
    }

    fn inspect(&self, is_thorough: bool) {
        let (done, waiting) = mpsc::channel();
        let _ = self.orders.send(Order::Inspect { is_thorough, done: Some(done) });
        let _ = waiting.recv();
    }
}

/// The server's end of the writer.
pub struct Store {
    handle: Handle,
    submitted: u64,
    thread: JoinHandle<()>,
}

impl Store {
    /// Mends the home, finishes what the last server logged, and starts the writer.
    pub fn open(paths: &FleetPaths, report: impl Fn(Stored) + Send + 'static) -> (Self, Inheritance) {
        let (writer, left) = Writer::take_over(paths, &report);
        let (orders, queue) = mpsc::channel();
        let handle = Handle { orders, uncommitted: writer.uncommitted() };
        let thread = threads::background(move || writer.run(&queue, &report));
        (Self { handle, submitted: 0, thread }, left)
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    pub fn submit(&mut self, batch: Batch) {
        self.submitted += 1;
        let _ = self.handle.orders.send(Order::Write(batch));
    }

    /// Says that something in the home has changed.
    pub fn nudge(&self) {
        let _ = self.handle.orders.send(Order::Inspect { is_thorough: false, done: None });
    }

    /// How many batches have been submitted; compare with [`Stored::tried`].
    pub fn submitted(&self) -> u64 {
        self.submitted
    }

    /// Waits until all that was submitted has been tried.
    pub fn flush(&self) {
        self.handle.inspect(false);
    }

    /// Waits until all that was submitted is on disk.
    pub fn finish(self) {
        let _ = self.handle.orders.send(Order::Finish);
        let _ = self.thread.join();
    }
}
