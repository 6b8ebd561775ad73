//! What of a task must be approved before it goes on.

use super::executor_of_node;
use crate::app::prelude::*;
use crate::domain::tasks::{Next, Reach};
use crate::exec;
use crate::home::settings::pattern_command;
use crate::home::terms;

/// The commands and hosts of a task's checks, as the operator approves them.
pub fn named(task: &Task) -> impl Iterator<Item = (Reach, Command)> {
    task.reaches()
        .map(|(reach, text)| (reach, Command::new(format!("task.{}.{}", task.id, reach.key()), text)))
}

fn is_allowed(cx: &Context, reach: Reach, command: &Command) -> bool {
    let covers = |(kind, pattern): (Reach, &String)| {
        kind == reach
            && cx.approvals.allows(&pattern_command(kind, pattern))
            && reach.covers(pattern, &command.text)
    };
    cx.approvals.allows(command) || cx.settings.config().tasks.patterns().any(covers)
}

/// The way to a node, unless it is approved.
pub fn way_to(cx: &Context, node: &NodeName) -> Option<Command> {
    cx.settings.node_command(node).filter(|command| !cx.approvals.allows(command))
}

/// What a task's next step waits to have approved.
pub fn lacking(cx: &Context, task: &Task) -> Vec<Command> {
    let own = named(task).filter(|(reach, command)| !is_allowed(cx, *reach, command));
    let mut lacking: Vec<_> = own.map(|(_, command)| command).collect();
    let terms = task.progress.next.is_some().then(|| terms::of_task(task));
    lacking.extend(terms.filter(|terms| !cx.approvals.allows(terms)));
    if let Some(Next::Launch { node }) = &task.progress.next {
        lacking.extend(cx.settings.runner_command().filter(|command| !cx.approvals.allows(command)));
        let nodes = exec::slots(cx.settings.config(), node.as_ref());
        let each: Vec<_> =
            nodes.iter().map(|(name, _)| executor_of_node(cx, name).unapproved(cx, task, name)).collect();
        // One node that may be used is enough.
        if !each.iter().any(Vec::is_empty) {
            lacking.extend(each.into_iter().flatten());
        }
    }
    lacking
}

/// Each approval that a task waits for.
pub fn commands(cx: &Context) -> impl Iterator<Item = (&Task, Command)> {
    super::queue::held_for_operator(cx)
        .flat_map(|task| lacking(cx, task).into_iter().map(move |command| (task, command)))
}
