//! The dispatcher: tasks are handed out by mail or run headless, and come back with a verdict.

mod add;
mod approval;
mod engines;
mod hand_in;
mod landing;
mod list;
mod local;
mod needs;
mod nodes;
mod prompt;
mod queue;
mod reclaim;
mod runs;
mod steer;
mod verdict;
mod view;
mod witness;

pub use self::add::AddTask;
pub use self::approval::commands;
pub use self::engines::stop_fleet;
pub use self::hand_in::{AcceptTask, Ruling};
pub use self::nodes::tiles::{forward_keys, is_remote_tile};
pub use self::prompt::{in_hand, unaccepted};
pub use self::steer::{CancelTask, LaunchTask, Launched, MailTask, RetryTask, left_by, pass_on};
pub use self::view::TaskOutput;
pub use self::witness::ReadWitness;
use crate::app::prelude::*;
use crate::domain::tasks::{Progress, Run, Tasks};
use crate::exec::{Executor, Executors};

const EXECUTORS: Executors<Context> =
    Executors { here: &local::Here, node: &nodes::Node, engine: &engines::Scheduler };

fn executor(cx: &Context, run: &Run) -> &'static dyn Executor<Context> {
    EXECUTORS.of_run(cx.settings.config(), run)
}

fn executor_of_node(cx: &Context, node: &str) -> &'static dyn Executor<Context> {
    EXECUTORS.of_node(cx.settings.config(), node)
}

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        180: add::AddTask, list::ListTasks, list::ReadTask, steer::LaunchTask, steer::MailTask,
            hand_in::TaskDone, hand_in::AcceptTask, steer::RetryTask, steer::CancelTask, witness::ReadWitness;
        185: nodes::verbs::ListNodes, nodes::verbs::CheckNode, nodes::verbs::InstallNode
    },
    reconcile,
    needs: |cx| needs::needs(cx).collect(),
    on_event,
    ..Feature::NONE
};

fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    if !std::mem::replace(&mut cx.state.tasks.has_resumed, true) {
        runs::resume(cx);
    }
    cx.state.tasks.unsaved.retain(|_, revision| *revision > cx.records.saved_revision);
    landing::reconcile(cx);
    local::watch(cx);
    if !engines::is_stopping(cx) {
        queue::advance_all(cx);
    }
    reclaim::sweep_when_due(cx);
    [nodes::reconcile(cx), engines::reconcile(cx)].into_iter().flatten().min()
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::Loaded => {
            engines::load(cx);
            nodes::cancels::load(cx);
            runs::fail_foreign(cx);
            queue::wake_all(cx);
        }
        AppEvent::SettingsChanged | AppEvent::Approved(_) => queue::wake_all(cx),
        _ => {}
    }
}

/// What the dispatcher knows besides its records. A new server starts well with none of it.
#[derive(Default)]
pub struct Dispatch {
    /// The runs whose tasks have moved, each until this revision of the records is on disk. Till then it is not started
    /// and its job is not released, since a crash would leave that unexplained.
    unsaved: BTreeMap<RunId, u64>,
    has_resumed: bool,
    /// The runs that this server has set going, and that have yet to start.
    starting: BTreeSet<RunId>,
    /// The tasks whose checks this server has set going, each with a number that tells one go from the next.
    checking: BTreeMap<TaskId, u64>,
    /// The tasks whose commits a worker is gathering for the merge queue.
    collecting: BTreeSet<TaskId>,
    /// The tasks whose assignees' worktrees a worker is moving up to the target.
    freshening: BTreeSet<TaskId>,
    waiters: queue::Waiters,
    nodes: nodes::Nodes,
    engines: engines::Engines,
    sweeps: reclaim::Sweeps,
}

fn tasks(cx: &Context) -> &Tasks {
    &cx.records.tasks
}

/// Changes a task's progress, storing it if it then differs.
fn amend(cx: &mut Context, id: &TaskId, change: impl FnOnce(&mut Progress)) {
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
    queue::wake_followers(cx, &id);
    let run = progress.run.as_ref().map(|run| run.id.clone());
    cx.record(Fact::TaskMoved { id, progress: Box::new(progress) });
    cx.state.tasks.unsaved.extend(run.map(|run| (run, cx.records.revision())));
}

/// Who hears of a task's verdict, and gives it where no machine can: never its worker, nor one who has left.
pub fn asker(cx: &Context, task: &Task) -> Party {
    let is_there = task.reply_to.agent().is_some_and(|agent| cx.records.roster.get(agent).is_some());
    if is_there && !task.is_worker(&task.reply_to) { task.reply_to.clone() } else { Party::Operator }
}
