//! Freeing the disk that settled tasks and departed agents took. What holds unmerged work stays.

use std::fs::File;
use std::time::SystemTime;

use crate::app::prelude::*;
use crate::app::worktrees;
use crate::home::leftovers;
use crate::os::files::children;

/// The least time between two sweeps. No timer is set for one: an idle fleet leaves nothing new behind.
const BETWEEN: Span = Span::seconds(3600);

#[derive(Default)]
pub struct Sweeps {
    last: Option<Timestamp>,
    /// The workers whose worktrees are being taken down.
    busy: BTreeSet<Prefix>,
}

impl Sweeps {
    /// Whether a task must wait before it runs again.
    pub fn holds(&self, task: &Task) -> bool {
        self.busy.contains(&task.worker)
    }
}

fn worktrees_of(cx: &Context, task: &Task) -> PathBuf {
    cx.paths.worktrees().join(task.worker.short())
}

/// Has the age of a task's worktrees count from now.
pub fn task_settled(cx: &mut Context, id: &TaskId) {
    let Some(folder) = cx.records.tasks.get(id).map(|task| worktrees_of(cx, task)) else { return };
    cx.work_in_turn(
        move || Ok(File::open(folder).and_then(|it| it.set_modified(SystemTime::now()))),
        |_, _| {},
    );
}

fn is_settled(cx: &Context, task: &Task) -> bool {
    let has_pane = task.progress.run.as_ref().is_some_and(|run| {
        cx.panes.iter().any(|pane| pane.run.as_ref() == Some(&run.id) && pane.exit().is_none())
    });
    let is_an_agents = cx.records.roster.iter().any(|agent| *agent.stem() == task.worker);
    task.has_ended() && task.live_run().is_none() && !has_pane && !is_an_agents
}

pub fn sweep_when_due(cx: &mut Context) {
    if cx.state.tasks.sweeps.last.is_some_and(|last| cx.now < BETWEEN.after(last)) {
        return;
    }
    cx.state.tasks.sweeps.last = Some(cx.now);
    let all = &cx.records.tasks;
    let settled: BTreeMap<_, _> = all
        .iter()
        .filter(|task| task.progress.run.is_some() && is_settled(cx, task))
        .map(|task| (worktrees_of(cx, task), task.id.clone()))
        .collect();
    let in_use: Vec<_> =
        all.active().filter_map(|task| Some(task.progress.run.as_ref()?.id.clone())).collect();
    let paths = cx.paths.clone();
    let sweep = move || {
        let mut runs = children(&paths.state.join("runs"));
        runs.retain(|run| !in_use.iter().any(|id| run.ends_with(id)));
        let shelved =
            ["retired", "retired-jobs"].into_iter().flat_map(|shelf| children(&paths.state.join(shelf)));
        // Only what is listed is touched, since a task's name comes from a journal.
        let trees = children(&paths.worktrees()).into_iter().filter(|folder| settled.contains_key(folder));
        let mut ids = Vec::new();
        for due in leftovers::overdue(runs.into_iter().chain(shelved).chain(trees)) {
            match settled.get(&due.folder) {
                Some(id) => ids.push(id.clone()),
                None if due.is_still_there() => drop(crate::os::files::discard(&due.folder)),
                None => {}
            }
        }
        ids
    };
    cx.work(sweep, |ids, cx| ids.iter().for_each(|id| take_down(cx, id)));
}

/// Removes a settled task's worktrees and its merged branch. They stay if any of its work has not landed.
fn take_down(cx: &mut Context, id: &TaskId) {
    let Some(task) = cx.records.tasks.get(id).filter(|task| is_settled(cx, task)) else { return };
    let agent = worktrees::stand_in(cx, task);
    let landed = cx.records.hand_ins.landed_by(&task.worker);
    let (paths, workspace, trees) =
        (cx.paths.clone(), cx.ownership.workspace().clone(), worktrees::Worktrees::of(cx, &agent));
    let worker = agent.prefix.clone();
    cx.state.tasks.sweeps.busy.insert(worker.clone());
    let remove = move || {
        let (aside, _) = worktrees::put_away(&paths, &workspace, &agent, &trees, &landed)?;
        for folder in [aside, paths.state.join("agents").join(agent.prefix.short())] {
            let _ = crate::os::files::discard(&folder);
        }
        Ok(())
    };
    cx.try_work(remove, move |_, cx| {
        cx.state.tasks.sweeps.busy.remove(&worker);
    });
}
