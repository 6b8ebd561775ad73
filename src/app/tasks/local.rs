//! Runs on this machine: each in a pane, and in its task's worktree.

use super::runs::{self, run_ended, run_failed, run_started};
use super::{tasks, verdict};
use crate::app::prelude::*;
use crate::app::worktrees::{self, Worktrees};
use crate::app::{launch, usage};
use crate::domain::acceptance::Request;
use crate::domain::tasks::{LOCAL, Run, RunStage, State};
use crate::domain::windows::Placement;
use crate::exec::Executor;
use crate::exec::order::Readied;
use crate::git;
use crate::panes::PaneRecord;
use crate::wire::node::Order;

pub fn plan(cx: &Context, task: &Task) -> Worktrees {
    Worktrees::of(cx, &worktrees::stand_in(cx, task))
}

/// Where a task's runs work.
fn folder(cx: &Context, task: &Task) -> PathBuf {
    cx.ownership.workspace().repos()[0].worktree_of(&task.worker, &cx.paths).1
}

pub fn pane<'a>(cx: &'a Context, task: &Task) -> Option<&'a Pane> {
    let run = task.progress.run.as_ref()?;
    cx.panes.iter().find(|pane| pane.run.as_ref() == Some(&run.id))
}

/// Closes the pane of a task's latest run.
pub fn close_pane(cx: &mut Context, id: &TaskId) {
    if let Some(pane) = tasks(cx).get(id).and_then(|task| pane(cx, task)) {
        launch::close_pane(cx, pane.id);
    }
}

pub struct Here;

impl Executor<Context> for Here {
    fn unapproved(&self, cx: &Context, task: &Task, _: &NodeName) -> Vec<Command> {
        plan(cx, task).unapproved(cx)
    }

    fn start(&self, cx: &mut Context, task: &Task, run: &Run) {
        match runs::order(cx, task, run) {
            Ok(order) => start(cx, task, order),
            Err(refusal) => run_failed(cx, &run.id, &refusal),
        }
    }

    fn moved(&self, cx: &mut Context, task: &Task, has_ended: bool) {
        usage::run_moved(cx, &task.worker, has_ended);
    }

    fn check(&self, cx: &mut Context, task: &Task, _: &Run, request: Request) {
        verdict::check_in(cx, task, folder(cx, task), Some(plan(cx, task)), request);
    }
}

fn start(cx: &mut Context, task: &Task, order: Order) {
    if pane(cx, task).is_some() {
        // The last server started it, and ended before it could say so.
        return;
    }
    let (plan, folder, worker) = (plan(cx, task), folder(cx, task), task.worker.clone());
    let (files, home) = (cx.paths.state.join("runs").join(&order.run), cx.paths.home.clone());
    let (logs, run) = (cx.paths.state.join("agents").join(worker.short()), order.run.clone());
    let (place, name) = (folder.clone(), worker.short().to_owned());
    let prepare = move || {
        refuse_if!(Order::has_begun(&files), "its run was cut short", "what it did is in its worktree");
        crate::os::files::private_folder(&logs)?;
        let hint = format!("mend that first; any log is in {}", logs.display());
        plan.ready(&worker).map_err(|refusal| refusal!(refusal.message, hint))?;
        let Readied { argv, env } = order.ready(&files, &home)?;
        let env = plan.variables()?.into_iter().chain(env).collect();
        Ok((git::changes::commit(&place, "HEAD")?, Readied { argv, env }))
    };
    cx.try_work(prepare, move |prepared, cx| match prepared {
        Ok((base, Readied { argv, env })) if runs::begins_at(cx, &run, &base) => {
            let pane = open_pane(cx, run, &name, folder);
            launch::start_process(cx, pane, argv, env);
        }
        Ok(_) => {}
        Err(refusal) => run_failed(cx, &run, &refusal),
    });
}

/// Makes a pane for a run, named for its task's worker.
pub fn open_pane(cx: &mut Context, run: RunId, wanted: &str, folder: PathBuf) -> PaneId {
    let name = if cx.panes.named(wanted).is_none() { wanted.to_owned() } else { cx.panes.free_name(wanted) };
    let id = cx.panes.next_id();
    launch::open_pane(
        cx,
        PaneRecord { run: Some(run), ..PaneRecord::new(id, name, folder) },
        Placement::First,
    );
    id
}

/// Brings each run's record up to date with its pane.
pub fn watch(cx: &mut Context) {
    let here = tasks(cx).running_on(LOCAL).filter_map(|task| {
        let run = task.live_run()?;
        Some((task.id.clone(), run.id.clone(), run.stage, pane(cx, task).map(|pane| pane.id)))
    });
    for (id, run, stage, pane) in here.collect::<Vec<_>>() {
        match pane.and_then(|pane| cx.panes.get(pane)).map(|pane| (pane, pane.exit())) {
            Some((pane, Some(exit))) => {
                let output = pane.terminal.last_text(runs::LAST_OUTPUT);
                run_ended(cx, &run, exit, &output);
                if tasks(cx).get(&id).is_some_and(|task| task.state() == State::Ok) {
                    close_pane(cx, &id);
                }
            }
            Some((_, None)) if stage == RunStage::Recorded => run_started(cx, &run),
            None if stage == RunStage::Started => {
                run_failed(cx, &run, &refusal!("its pane was closed", "what it did is in its worktree"));
            }
            _ => {}
        }
    }
}
