//! The ledger, and what of it has yet to go to disk.

use crate::domain::approval::Command;
use crate::domain::bus::{Message, MessageId, Thread, ThreadId};
use crate::domain::prelude::*;
use crate::domain::{Address, Fact, Ledger};
use crate::home::change::FileChange;
use crate::home::letter;
use crate::storage::journal::Pen;
use crate::storage::store::Batch;

/// The only way to change the ledger, so that memory never holds what the journal will not.
pub struct Records {
    ledger: Ledger,
    pen: Pen,
    batch: Batch,
    revision: u64,
    /// The revision that is on disk.
    pub saved_revision: u64,
    gate_revision: u64,
    /// How often `pending` has been set for this batch.
    pendings: usize,
}

impl std::ops::Deref for Records {
    type Target = Ledger;

    fn deref(&self) -> &Ledger {
        &self.ledger
    }
}

impl Records {
    pub fn new(ledger: Ledger, pen: Pen) -> Self {
        Self {
            ledger,
            pen,
            batch: Batch::default(),
            revision: 0,
            saved_revision: 0,
            gate_revision: 0,
            pendings: 0,
        }
    }

    /// Counts the facts, and the changes to files.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Counts the facts on which the gate depends.
    pub fn gate_revision(&self) -> u64 {
        self.gate_revision
    }

    /// Removes a dropped file, along with the writing of the message that it became.
    pub fn remove_drop(&mut self, path: PathBuf, id: MessageId) {
        self.batch.changes.push(FileChange::RemoveDrop { path, id });
    }

    /// Changes a file of the home that no fact describes.
    pub fn change(&mut self, change: FileChange) {
        self.revision += 1;
        self.batch.changes.push(change);
    }

    pub fn record(&mut self, fact: Fact, now: Timestamp) {
        self.revision += 1;
        self.batch.lines.extend(self.pen.line(&fact, now));
        let moves_gate = match &fact {
            Fact::Agent(new) => self.roster.get(&new.prefix).is_none_or(|old| {
                (&old.launch, &old.folder, &old.side_tree, &old.owns)
                    != (&new.launch, &new.folder, &new.side_tree, &new.owns)
            }),
            other => matches!(
                other,
                Fact::AgentRemoved { .. }
                    | Fact::AgentRenamed { .. }
                    | Fact::Granted(_)
                    | Fact::Revoked { .. }
            ),
        };
        self.gate_revision += u64::from(moves_gate);
        let closed = match &fact {
            Fact::Sent(message) => {
                self.batch
                    .changes
                    .push(FileChange::Write { path: letter::path(message), text: letter::render(message) });
                message.closing.then(|| message.thread.clone())
            }
            Fact::Closed { thread, .. } => Some(thread.clone()),
            Fact::Recalled { thread } => {
                let path = if thread.is_closed() { letter::archive_path } else { letter::path };
                let write =
                    |message| FileChange::Write { path: path(message), text: letter::render(message) };
                self.batch.changes.extend(thread.messages().map(write));
                None
            }
            Fact::AgentRenamed { from, to } => {
                self.refile(from, to);
                None
            }
            _ => None,
        };
        self.ledger.apply(fact);
        if let Some(thread) = closed {
            self.archive(&thread);
        }
    }

    /// A message's file is named for its recipient. Its text stays as it was written.
    fn refile(&mut self, from: &Prefix, to: &Prefix) {
        let address = |name: &Prefix| Address::One(name.party());
        let (from, to, bus) = (address(from), address(to), &self.ledger.bus);
        for old in bus.threads().flat_map(Thread::messages).filter(|message| message.to == from) {
            let is_closed = bus.thread(&old.thread).is_some_and(|thread| thread.is_closed());
            let (path, new) = (
                if is_closed { letter::archive_path } else { letter::path },
                Message { to: to.clone(), ..old.clone() },
            );
            self.batch.changes.push(FileChange::Move { from: path(old), to: path(&new) });
        }
    }

    fn archive(&mut self, thread: &ThreadId) {
        let tidy = |message: &Message| FileChange::Move {
            from: letter::path(message),
            to: letter::archive_path(message),
        };
        let posts = self.ledger.bus.thread(thread).into_iter().flat_map(|thread| thread.posts());
        self.batch.changes.extend(posts.map(|post| tidy(&post.message)));
    }

    pub fn add_approval(&mut self, approval: Option<Command>) {
        self.batch.approvals.extend(approval);
    }

    /// Stores what the next server is to take up, in place of what was stored.
    pub fn set_pending(&mut self, pending: Value) {
        self.batch.pending = Some(pending);
        self.pendings += 1;
    }

    /// Stores a call's result along with what the call did.
    pub fn record_call(&mut self, id: String, result: Value) {
        self.batch.calls.push((id, result));
    }

    /// How many facts and changes wait to go to disk.
    pub fn unsaved(&self) -> usize {
        self.batch.lines.len() + self.batch.changes.len() + self.pendings
    }

    pub fn take_batch(&mut self) -> Option<Batch> {
        self.pendings = 0;
        (!self.batch.is_empty()).then(|| std::mem::take(&mut self.batch))
    }
}
