//! Tasks, as outputs give them and as people read them.

use super::local;
use crate::app::prelude::*;
use crate::domain::acceptance::Finding;
use crate::domain::tasks::{Landing, Progress, State};
use crate::domain::worktrees::first_branch;
use crate::exec;

output! { TaskSummary {
    id: TaskId, title: String, state: State, reason: Option<String>, node: Option<NodeName>, job?: Option<JobId>,
    assignee: Option<Prefix>, after: Vec<TaskId>,
    #[serde(default)] land: bool, #[serde(default)] landed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")] landing: bool,
} }

output! { TaskOutput {
    #[serde(flatten)] summary: TaskSummary, by: Party, reply_to: Party, project: Option<String>,
    failures: u32, run: Option<RunId>, branch: Option<String>, worktree: Option<String>,
    pane: Option<String>, checks: Vec<Finding>,
} }

pub const FOR_PEOPLE: &[&str] = &["run", "pane", "as_reported"];

pub fn summary(task: &Task) -> TaskSummary {
    let Progress { state, reason, assignee, run, .. } = task.progress.clone();
    let (id, title, after) = (task.id.clone(), task.title.clone(), task.after.clone());
    TaskSummary {
        id,
        title,
        state,
        reason,
        job: run.as_ref().and_then(|run| run.job.clone()),
        node: run.map(|run| run.node),
        assignee,
        after,
        land: task.land,
        landed: task.progress.landing == Some(Landing::Landed),
        landing: task.is_landing(),
    }
}

/// Each check with what its last run found; nothing, before the first.
pub fn checks(task: &Task) -> Vec<Finding> {
    task.progress.report.iter().flat_map(|report| report.checks.clone()).collect()
}

pub fn describe(cx: &Context, task: &Task) -> TaskOutput {
    let run = task.progress.run.as_ref();
    TaskOutput {
        summary: summary(task),
        by: task.by.clone(),
        reply_to: task.reply_to.clone(),
        project: task.project.clone(),
        failures: task.progress.failures,
        run: run.map(|run| run.id.clone()),
        branch: run.map(|_| first_branch(&task.worker)),
        worktree: exec::worktree(task, cx.ownership.workspace(), &cx.paths)
            .map(|folder| folder.display().to_string()),
        pane: local::pane(cx, task).map(|pane| pane.name.clone()),
        checks: checks(task),
    }
}

pub fn answer(cx: &Context, id: &TaskId) -> Step<TaskOutput> {
    Outcome::done(describe(cx, cx.records.tasks.find(id)?))
}

pub fn show_checks(checks: &[Finding]) -> String {
    let line = |check: &Finding| {
        let mark = check.passed.map_or("?", |passed| if passed { "✓" } else { "✗" });
        let evidence: String = check.evidence.lines().map(|line| format!("    {line}\n")).collect();
        format!("{mark} {}{}\n{evidence}", check.text, cell(check.as_reported.then_some(" (as reported)")))
    };
    checks.iter().map(line).collect()
}

/// Where a task is, after a verb has moved it.
pub fn show(task: TaskOutput) -> String {
    let TaskSummary { id, state, reason, node, assignee, landed, .. } = task.summary;
    let place = match state {
        State::Running => node.map(|node| format!(" on {node}")),
        State::Assigned => assignee.map(|assignee| format!(" to {assignee}")),
        _ => landed.then(|| ", and is merged".to_owned()),
    };
    let why = reason.map(|reason| format!(": {reason}"));
    format!("{}Task {id} is {state}{}{}", show_checks(&task.checks), cell(place), cell(why))
}
