//! The life of a headless run, on this machine or another. All that is told of a run may be told twice.

use super::{Dispatch, amend, executor, hand_in, local, prompt, tasks, verdict};
use crate::app::prelude::*;
use crate::domain::tasks::{ATTEMPTS, Next, Run, RunStage, State, with_variables};
use crate::domain::text::tail;
use crate::domain::witness::Surface;
use crate::domain::worktrees::first_branch;
use crate::git;
use crate::home::terms;
use crate::os::process::Exit;
use crate::wire::node::Order;

/// How much of a run's last output is taken as its hand-in.
pub const LAST_OUTPUT: usize = 16 << 10;

/// Sets going each run that is on record and has not started. After a restart that is done again.
pub fn start_recorded(cx: &mut Context) {
    let Dispatch { starting, unsaved, .. } = &cx.state.tasks;
    let is_due = |run: &Run| {
        run.stage == RunStage::Recorded && !starting.contains(&run.id) && !unsaved.contains_key(&run.id)
    };
    let due = tasks(cx).moving().filter(|task| task.live_run().is_some_and(is_due));
    for task in due.filter(|task| !cx.state.tasks.sweeps.holds(task)).cloned().collect::<Vec<_>>() {
        let Some(run) = task.live_run().cloned() else { continue };
        cx.state.tasks.starting.insert(run.id.clone());
        executor(cx, &run).start(cx, &task, &run);
    }
}

/// Takes up what the last server left. The starts and checks that are still due are then asked for again.
pub fn resume(cx: &mut Context) {
    for task in tasks(cx).moving().cloned().collect::<Vec<_>>() {
        if let Some(run) = &task.progress.run {
            executor(cx, run).resume(cx, &task, run);
        }
    }
}

/// A run's order, as yet with no `base`.
pub fn order(cx: &Context, task: &Task, run: &Run) -> Result<Order> {
    let runner = cx.settings.runner_command().filter(|command| cx.approvals.allows(command));
    let runner = runner.ok_or_else(|| refusal!("the runner has changed", "approve it with `fleet trust`"))?;
    let repo = git::checkout_of(&cx.paths.project).unwrap_or(&cx.paths.project);
    Ok(Order {
        run: run.id.clone(),
        task: task.id.clone(),
        label: task.id.to_string(),
        runner: with_variables(&runner.text),
        prompt: prompt::for_run(cx, task),
        spec: task.spec.clone(),
        agent: format!("{:#}:{}", task.worker, run.id),
        repo: repo.to_owned(),
        inside: cx.paths.project.strip_prefix(repo).unwrap_or(Path::new("")).to_owned(),
        branch: first_branch(&task.worker),
        base: CommitId::default(),
    })
}

/// Finds, on a worker, the commit from which new work begins.
pub fn target(cx: &Context) -> impl FnOnce() -> Result<CommitId> + Send + use<> {
    let (paths, repo) = (cx.paths.clone(), cx.ownership.workspace().repos()[0].clone());
    move || repo.line(repo.target(&paths).ok().as_deref()).commit()
}

/// Notes where a run begins, and says whether it is still wanted.
pub fn begins_at(cx: &mut Context, run: &RunId, base: &CommitId) -> bool {
    let Some(task) = live(cx, run) else { return false };
    amend(cx, &task.id, |progress| progress.base = progress.base.take().or(Some(base.to_owned())));
    true
}

/// The task of a run that has not ended.
pub fn live(cx: &Context, run: &RunId) -> Option<Task> {
    tasks(cx).of_run(run).filter(|task| task.live_run().is_some()).cloned()
}

fn reach(cx: &mut Context, task: &Task, stage: RunStage) {
    if let Some(run) = &task.progress.run {
        cx.state.tasks.starting.remove(&run.id);
        if run.stage != stage {
            executor(cx, run).moved(cx, task, stage == RunStage::Ended);
        }
    }
    amend(cx, &task.id, |progress| progress.run.iter_mut().for_each(|run| run.stage = stage));
}

/// A run's process is running.
pub fn run_started(cx: &mut Context, run: &RunId) {
    run_heard(cx, run);
    if let Some(task) = live(cx, run) {
        reach(cx, &task, RunStage::Started);
        if task.state() == State::Queued {
            amend(cx, &task.id, |progress| (progress.state, progress.reason) = (State::Running, None));
        }
    }
}

/// A run's process has ended. If it succeeded and handed nothing in, `last_output` is taken as its hand-in.
pub fn run_ended(cx: &mut Context, run: &RunId, exit: Exit, last_output: &str) {
    run_heard(cx, run);
    let Some(task) = live(cx, run) else { return };
    reach(cx, &task, RunStage::Ended);
    if task.state() != State::Running {
        return;
    }
    let output = last_output.trim();
    let output = tail(output, LAST_OUTPUT);
    if exit == Exit::Code(0) {
        let party = task.worker.party();
        let worker = Caller { party, session: Some(run.to_string()), surface: Surface::Headless };
        return hand_in::take(cx, &worker, &task, output.to_owned());
    }
    let last = output.lines().last().map(|line| format!(": {}", line.chars().take(300).collect::<String>()));
    verdict::give_up(
        cx,
        &task.id,
        format!("its run ended with no hand-in ({exit}){}", last.unwrap_or_default()),
    );
}

/// A run could not be started, or has been lost.
pub fn run_failed(cx: &mut Context, run: &RunId, refusal: &Refusal) {
    run_heard(cx, run);
    let Some(task) = live(cx, run) else { return };
    reach(cx, &task, RunStage::Ended);
    if matches!(task.state(), State::Running | State::Queued) {
        verdict::give_up(cx, &task.id, format!("{}; {}", refusal.message, refusal.hint));
    }
}

/// A run has been taken from under its task, for this reason, and with it the place where it would be checked.
/// The task is tried again if that `may_pass`, and it has not happened too often.
pub fn run_cut_short(cx: &mut Context, run: &RunId, reason: String, may_pass: bool) {
    run_heard(cx, run);
    let Some(task) = tasks(cx).of_run(run).cloned() else { return };
    reach(cx, &task, RunStage::Ended);
    let is_at_work = task.live_run().is_some() && matches!(task.state(), State::Running | State::Queued);
    if !is_at_work && !task.awaits_checks() {
        return;
    }
    let (id, losses) = (&task.id, task.progress.losses + u32::from(may_pass));
    cx.state.tasks.checking.remove(id);
    amend(cx, id, |progress| progress.losses = losses);
    match may_pass {
        true if losses < ATTEMPTS => {
            cx.note(Party::Fleet, EventKind::Task, &format!("task {id} is tried again: {reason}"));
            cx.witness(&Caller::FLEET, Move::Note, Some(id), &format!("{reason}, so it is tried again"));
            queue_again(cx, id);
        }
        true => verdict::give_up(cx, id, format!("{reason}, and {losses} of its jobs have now been lost")),
        false => verdict::give_up(cx, id, reason),
    }
}

/// A run's node could not be told of it, so its task goes back to the queue.
pub fn run_returned(cx: &mut Context, run: &RunId) {
    let Some(task) = live(cx, run) else { return };
    reach(cx, &task, RunStage::Ended);
    queue_again(cx, &task.id);
}

fn queue_again(cx: &mut Context, id: &TaskId) {
    amend(cx, id, |progress| {
        progress.reason = None;
        let node = progress.run.as_ref().filter(|run| run.pinned).map(|run| run.node.clone());
        (progress.state, progress.next) = (State::Queued, Some(Next::Launch { node }));
    });
}

/// Nothing is heard from a run's node. The task is not run elsewhere unless the operator says so.
pub fn run_silent(cx: &mut Context, run: &RunId) {
    let is_awaited = |task: &&Task| matches!(task.state(), State::Running | State::Checking);
    let Some(id) = tasks(cx).of_run(run).filter(is_awaited).map(|task| task.id.clone()) else { return };
    amend(cx, &id, |progress| {
        progress.state = State::Unknown;
        progress.reason = progress.run.as_ref().map(|run| format!("{} is silent", run.node));
    });
}

/// A run's node is heard from again.
pub fn run_heard(cx: &mut Context, run: &RunId) {
    let Some(task) = tasks(cx).of_run(run).filter(|task| task.state() == State::Unknown) else { return };
    let (id, state) = (task.id.clone(), if task.awaits_checks() { State::Checking } else { State::Running });
    amend(cx, &id, |progress| (progress.state, progress.reason) = (state, None));
}

/// Ends a task's run, if one is going. Its worktree and its commits stay.
pub fn stop(cx: &mut Context, task: &Task) {
    local::close_pane(cx, &task.id);
    let Some(run) = task.live_run() else { return };
    reach(cx, task, RunStage::Ended);
    executor(cx, run).stop(cx, run);
}

/// Fails the runs that came with the journal from another copy of the project.
pub fn fail_foreign(cx: &mut Context) {
    let foreign = tasks(cx).active().filter(|task| !cx.approvals.allows(&terms::of_task(task)));
    let refusal =
        refusal!("its run was begun by another copy of this project", "`fleet task retry` runs it here");
    for run in foreign.filter_map(|task| Some(task.live_run()?.id.clone())).collect::<Vec<_>>() {
        run_failed(cx, &run, &refusal);
    }
}
