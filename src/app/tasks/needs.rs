//! The tasks that need the operator.

use super::{approval, asker, queue, tasks, verdict};
use crate::app::prelude::*;
use crate::domain::tasks::State;

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let approvals = approval::commands(cx).map(|(task, command)| {
        command.need(format!("Task {}", task.id), task.by.agent(), task.progress.since)
    });
    approvals.chain(tasks(cx).moving().chain(queue::held_for_operator(cx)).filter_map(|task| need(cx, task)))
}

fn need(cx: &Context, task: &Task) -> Option<Need> {
    let progress = &task.progress;
    let reason = || progress.reason.clone().unwrap_or_default();
    let (what, detail) = match task.state() {
        State::Judge if asker(cx, task) == Party::Operator => {
            let report = progress.report.as_ref().map(ToString::to_string).unwrap_or_default();
            ("is yours to judge", format!("{report}\n{}", verdict::quote(task)))
        }
        State::Fail if progress.stuck => {
            ("failed", format!("{}\n{}", reason(), progress.feedback.as_deref().unwrap_or_default()))
        }
        State::Unknown => {
            ("is unknown", format!("{}. It may still be at work there; a retry runs it again.", reason()))
        }
        State::Waiting if tasks(cx).unmet(task).any(|(_, state)| state == Some(State::Cancelled)) => {
            ("cannot start", format!("It {}.", reason()))
        }
        State::Assigned | State::Fail => {
            let gone = progress.assignee.as_ref().filter(|agent| cx.records.roster.get(agent).is_none())?;
            ("has no worker", format!("{gone} has left the fleet."))
        }
        _ => return None,
    };
    Some(Need {
        id: format!("task:{}:{}", task.id, progress.since.as_millisecond()),
        since: progress.since,
        agent: progress.assignee.clone(),
        title: Message::subject_from(&format!("Task {} {what}: {}", task.id, task.title)),
        detail: detail.trim().to_owned(),
        kind: NeedKind::Task { task: task.id.clone() },
    })
}
