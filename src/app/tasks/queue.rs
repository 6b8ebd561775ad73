//! Takes each task a step on, as soon as nothing holds it up.

use super::{amend, approval, executor_of_node, local, prompt, runs, tasks, verdict};
use crate::app::prelude::*;
use crate::app::worktrees::Worktrees;
use crate::app::{mail, throttle, usage};
use crate::domain::tasks::{Next, Run, RunStage, State};
use crate::exec;
use crate::os::process;

/// The waiting tasks to look at. The rest wait for a task before them, and are left alone until that moves.
#[derive(Default)]
pub struct Waiters {
    due: BTreeSet<TaskId>,
    /// Those that lack an approval, or come after a task that was cancelled.
    for_operator: BTreeSet<TaskId>,
}

/// Has the tasks that come after this one looked at.
pub fn wake_followers(cx: &mut Context, id: &TaskId) {
    let waiting = cx.records.tasks.followers(id).filter(|task| task.state() == State::Waiting);
    cx.state.tasks.waiters.due.extend(waiting.map(|task| task.id.clone()));
}

pub fn wake_all(cx: &mut Context) {
    let waiting = cx.records.tasks.parked(usize::MAX).filter(|task| task.state() == State::Waiting);
    cx.state.tasks.waiters.due.extend(waiting.map(|task| task.id.clone()));
}

/// The waiting tasks that only the operator can move.
pub fn held_for_operator(cx: &Context) -> impl Iterator<Item = &Task> {
    let held = cx.state.tasks.waiters.for_operator.iter().filter_map(|id| tasks(cx).get(id));
    held.filter(|task| task.state() == State::Waiting)
}

/// Goes through the tasks that may move, the oldest first. A queue is followed only as far as something changes in it.
pub fn advance_all(cx: &mut Context) {
    let Waiters { due, for_operator } = std::mem::take(&mut cx.state.tasks.waiters);
    let woken = due.iter().chain(&for_operator).filter_map(|id| tasks(cx).get(id));
    let is_due = |task: &&Task| task.progress.next.is_some() || task.state() == State::Waiting;
    let turn = |cx: &Context, task: &Task| (tasks(cx).place(&task.id), task.id.clone());
    let due = tasks(cx).moving().chain(woken).chain(tasks(cx).queue_heads()).filter(is_due);
    let mut turns: BTreeSet<_> = due.map(|task| turn(cx, task)).collect();
    while let Some((_, id)) = turns.pop_first() {
        let Some(task) = tasks(cx).get(&id) else { continue };
        let (next, before) = (tasks(cx).behind(task).map(|next| turn(cx, next)), cx.records.unsaved());
        let is_held_alone = throttle::start_hold(cx, Some(&task.worker)) != throttle::start_hold(cx, None);
        advance(cx, &id);
        if is_held_alone || cx.records.unsaved() != before {
            turns.extend(next);
        }
    }
    runs::start_recorded(cx);
}

/// What a task waits for, other than a slot.
fn hold(cx: &Context, task: &Task) -> Option<String> {
    let name = |(id, state): (&TaskId, Option<State>)| match state {
        None => format!("{id} (no such task yet)"),
        Some(State::Cancelled) => format!("{id} (cancelled)"),
        Some(State::Ok) => format!("{id} (merging)"),
        Some(_) => id.to_string(),
    };
    let earlier: Vec<_> = tasks(cx).unmet(task).filter(|_| !task.awaits_checks()).map(name).collect();
    if !earlier.is_empty() {
        return Some(format!("comes after {}", earlier.join(", ")));
    }
    if matches!(task.progress.next, Some(Next::Launch { .. })) && cx.settings.runner_command().is_none() {
        return Some("fleet.yaml has no runner".to_owned());
    }
    let first = approval::lacking(cx, task).into_iter().next()?;
    Some(format!("{} has yet to be approved (`fleet trust`)", first.source))
}

pub fn advance(cx: &mut Context, id: &TaskId) {
    let Some(task) = tasks(cx).get(id) else { return };
    let is_relaunch = task.live_run().is_some() && !task.awaits_checks();
    if is_relaunch || task.state() == State::Unknown || cx.state.tasks.checking.contains_key(&task.id) {
        return;
    }
    match (hold(cx, task), task.progress.next.clone()) {
        (Some(reason), _) => {
            let follows_a_cancel = tasks(cx).unmet(task).any(|(_, state)| state == Some(State::Cancelled));
            if follows_a_cancel || !approval::lacking(cx, task).is_empty() {
                cx.state.tasks.waiters.for_operator.insert(task.id.clone());
            }
            rest(cx, id, State::Waiting, Some(reason))
        }
        (None, None) => rest(cx, id, State::Open, None),
        (None, Some(Next::Mail)) => assign(cx, &task.clone()),
        (None, Some(Next::Check { .. })) => verdict::begin(cx, &task.clone()),
        (None, Some(Next::Launch { .. }))
            if let Some(held) = throttle::start_hold(cx, Some(&task.worker)) =>
        {
            rest(cx, id, State::Queued, Some(held.why))
        }
        (None, Some(Next::Launch { .. }))
            if cx.settings.config().budget.is_set() && usage::awaits_a_run(cx) =>
        {
            // That takes a moment, and is not worth a new reason for each task in the queue.
            if task.state() != State::Queued {
                rest(cx, id, State::Queued, Some("it waits for its turn".to_owned()))
            }
        }
        (None, Some(Next::Launch { .. }))
            if let Some(Err(refusal)) =
                cx.settings.runner_command().map(|runner| usage::check_runner(cx, &runner.text)) =>
        {
            verdict::give_up(cx, id, format!("{}; {}", refusal.message, refusal.hint))
        }
        (None, Some(Next::Launch { node })) => match pick(cx, task, node.as_ref()) {
            Ok(picked) => record_run(cx, id, picked, node.is_some()),
            Err(reason) => rest(cx, id, State::Queued, Some(reason)),
        },
    }
}

fn rest(cx: &mut Context, id: &TaskId, state: State, reason: Option<String>) {
    amend(cx, id, |progress| (progress.state, progress.reason) = (state, reason));
}

/// The node with the fewest runs among those with a free slot, or why there is none.
fn pick(cx: &Context, task: &Task, only: Option<&NodeName>) -> Result<NodeName, String> {
    let (mut free, mut why) = (Vec::new(), Vec::new());
    for (name, most) in exec::slots(cx.settings.config(), only) {
        let (load, executor) = (tasks(cx).load(&name), executor_of_node(cx, &name));
        if executor.is_down(cx, &name) {
            why.push(format!("{name} is down"));
        } else if load >= most {
            why.push(format!("{name} is full"));
        } else if !executor.unapproved(cx, task, &name).is_empty() {
            why.push(format!("{name} is not approved"));
        } else {
            free.push((load, name));
        }
    }
    let none =
        || if why.is_empty() { "its node is no longer in fleet.yaml".to_owned() } else { why.join(", ") };
    free.into_iter().min().map(|(_, name)| name).ok_or_else(none)
}

fn record_run(cx: &mut Context, id: &TaskId, node: NodeName, pinned: bool) {
    local::close_pane(cx, id);
    let standing = match executor_of_node(cx, &node).has_a_queue() {
        true => (State::Queued, Some(format!("it is being submitted to {node}"))),
        false => (State::Running, None),
    };
    let run = Run {
        id: RunId::new(format!("{:016x}", process::random())),
        node,
        stage: RunStage::Recorded,
        pinned,
        job: None,
    };
    amend(cx, id, |progress| {
        (progress.state, progress.reason) = standing;
        (progress.next, progress.run) = (None, Some(run));
    });
}

/// Mails a task. If it comes after work that has landed, its assignee's worktrees are first given that.
fn assign(cx: &mut Context, task: &Task) {
    let has_landed =
        |id: &TaskId| tasks(cx).get(id).is_some_and(|earlier| earlier.progress.landing.is_some());
    let assignee = task.progress.assignee.as_ref().and_then(|name| cx.records.roster.get(name));
    let Some(trees) =
        assignee.filter(|_| task.after.iter().any(has_landed)).map(|agent| Worktrees::of(cx, agent))
    else {
        return mail(cx, task, true);
    };
    let (id, assignee) = (task.id.clone(), task.progress.assignee.clone());
    if cx.state.tasks.freshening.insert(id.clone()) {
        cx.try_work(
            move || Ok(trees.catch_up()),
            move |is_current, cx| {
                cx.state.tasks.freshening.remove(&id);
                let is_due = |task: &&Task| {
                    task.progress.next == Some(Next::Mail) && task.progress.assignee == assignee
                };
                if let Some(task) = tasks(cx).get(&id).filter(is_due).cloned() {
                    mail(cx, &task, is_current == Ok(true));
                }
            },
        );
    }
}

fn mail(cx: &mut Context, task: &Task, is_current: bool) {
    let to = task.progress.assignee.clone().map_or(Party::Fleet, Party::Agent);
    // It goes in the name of whoever added it, so that the assignee knows whose words these are.
    let from = if task.by == to { Party::Fleet } else { task.by.clone() };
    let subject = Message::subject_from(&format!("Task {}: {}", task.id, task.title));
    match mail::compose(cx, &from, Address::One(to), &subject, prompt::for_assignee(cx, task, is_current)) {
        Ok(message) => {
            let thread = message.thread.clone();
            mail::send(cx, Message { awaited: true, ..message });
            amend(cx, &task.id, |progress| {
                (progress.state, progress.reason) = (State::Assigned, None);
                (progress.next, progress.thread) = (None, Some(thread));
            });
        }
        Err(refusal) => verdict::give_up(cx, &task.id, refusal.message),
    }
}
