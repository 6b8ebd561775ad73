//! The dispatcher: tasks are handed out by mail or run headless, and come back with a verdict.

pub mod add;
pub mod approval;
pub mod hand_in;
pub mod list;
pub mod local;
pub mod needs;
pub mod nodes;
pub mod reclaim;

pub mod prompt;
pub mod queue;
pub mod runs;
pub mod steer;
pub mod verdict;
pub mod witness;

use std::collections::{BTreeMap, BTreeSet};

use crate::app::Context;
use crate::domain::tasks::{Progress, Task, Tasks};
use crate::domain::timeline::EventKind;
use crate::domain::{Fact, Party};

pub use add::AddTask;
pub use approval::commands;
pub use hand_in::{AcceptTask, TaskDone};
pub use list::{ListTasks, ReadTask};
pub use local::{folder, stand_in};
pub use needs::needs;

pub use prompt::{in_hand, unaccepted};
pub use queue::reconcile;
pub use runs::{run_ended, run_failed, run_heard, run_returned, run_silent, run_started};
pub use steer::{CancelTask, LaunchTask, MailTask, RetryTask, left_by, pass_on};
pub use verdict::{checked, undelivered};

/// What the dispatcher knows besides its records. A new server starts well with none of it.
#[derive(Default)]
pub struct Dispatch {
    /// A run has been recorded and is not yet on disk. Nothing starts that a crash could leave unexplained.
    unsaved: bool,
    /// The runs that this server has set going, and that have yet to start.
    starting: BTreeSet<String>,
    /// The tasks whose checks this server has set going, each with a number that tells one go from the next.
    checking: BTreeMap<String, u64>,
}

impl Dispatch {
    /// All that has been recorded is on disk.
    pub fn saved(&mut self) {
        self.unsaved = false;
    }
}

fn tasks(cx: &Context) -> &Tasks {
    cx.records.ledger().tasks()
}

/// Changes a task's progress, storing it if it then differs.
fn amend(cx: &mut Context, id: &str, change: impl FnOnce(&mut Progress)) {
    let Some(task) = tasks(cx).get(id) else { return };
    let mut progress = task.progress.clone();
    change(&mut progress);
    if progress == task.progress {
        return;
    }
    let id = task.id.clone();
    if progress.state != task.state() {
        progress.since = cx.now;
        let who = progress.assignee.clone().map_or(Party::Fleet, Party::Agent);
        let why = progress.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        cx.note(who, EventKind::Task, &format!("task {id} {}{why}", progress.state));
    }
    if progress.state.is_final() && progress.run.is_some() {
        self::reclaim::task_settled(cx, &id);
    }
    cx.record(Fact::TaskMoved { id, progress: Box::new(progress) });
}

/// Who hears of a task's verdict, and gives it where no machine can: never its worker, nor one who has left.
fn asker(cx: &Context, task: &Task) -> Party {
    let is_there = task.reply_to.agent().is_some_and(|agent| cx.records.roster().get(agent).is_some());
    if is_there && !task.is_worker(&task.reply_to) { task.reply_to.clone() } else { Party::Operator }
}
