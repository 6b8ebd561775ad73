//! The seam between tasks and the places where they run. Only this file tells one kind of place from another.

use crate::domain::NodeName;
use crate::domain::acceptance::Request;
use crate::domain::approval::Command;
use crate::domain::config::Config;
use crate::domain::nodes::NodeSettings;
use crate::domain::prelude::*;
use crate::domain::tasks::{LOCAL, Run, Task};
use crate::home::paths::FleetPaths;
use crate::home::workspace::Workspace;

/// One kind of place. `Cx` is the fleet, to which it reports each run's start, end and verdict.
pub trait Executor<Cx> {
    /// What a run on `node` would use, and is not approved.
    fn unapproved(&self, cx: &Cx, task: &Task, node: &NodeName) -> Vec<Command>;

    /// Whether `node` has failed to answer, and is being tried again.
    fn is_down(&self, _cx: &Cx, _node: &NodeName) -> bool {
        false
    }

    /// Whether a run waits in a queue of the place's own before it starts.
    fn has_a_queue(&self) -> bool {
        false
    }

    /// Sets going a run that is on record. A new server asks again, and the run still starts only once.
    fn start(&self, cx: &mut Cx, task: &Task, run: &Run);

    /// Takes up a run that the last server left, at any stage.
    fn resume(&self, _cx: &mut Cx, _task: &Task, _run: &Run) {}

    /// The task's run has started, or has ended.
    fn moved(&self, _cx: &mut Cx, _task: &Task, _has_ended: bool) {}

    /// Runs the task's checks where the run worked.
    fn check(&self, cx: &mut Cx, task: &Task, run: &Run, request: Request);

    /// Ends a run, or sees to it that it never starts. Its commits are kept.
    fn stop(&self, _cx: &mut Cx, _run: &Run) {}
}

/// One of each kind.
pub struct Executors<Cx: 'static> {
    pub here: &'static dyn Executor<Cx>,
    pub node: &'static dyn Executor<Cx>,
    pub engine: &'static dyn Executor<Cx>,
}

impl<Cx> Executors<Cx> {
    pub fn of_node(&self, config: &Config, node: &str) -> &'static dyn Executor<Cx> {
        match config.nodes.get(node) {
            _ if node == LOCAL => self.here,
            Some(NodeSettings { engine: Some(_), .. }) => self.engine,
            _ => self.node,
        }
    }

    /// A job stays one, whatever has since become of its node's settings.
    pub fn of_run(&self, config: &Config, run: &Run) -> &'static dyn Executor<Cx> {
        if run.job.is_some() { self.engine } else { self.of_node(config, &run.node) }
    }
}

/// The nodes that a run may go to, each with its `max_runs`.
pub fn slots(config: &Config, only: Option<&NodeName>) -> Vec<(NodeName, usize)> {
    let set = &config.nodes;
    let mut all: Vec<_> = set.iter().map(|(name, node)| (name.clone(), node.max_runs)).collect();
    if set.is_empty() || (only.is_some_and(|only| only == LOCAL) && !set.contains_key(LOCAL)) {
        all.push((NodeName::new(LOCAL), 1));
    }
    all.retain(|(name, _)| only.is_none_or(|only| only == name));
    all
}

/// Where on this machine's disk a task's latest run works. Of any other run, only its branch is here.
pub fn worktree(task: &Task, workspace: &Workspace, paths: &FleetPaths) -> Option<PathBuf> {
    task.progress.run.as_ref().filter(|run| run.node == LOCAL)?;
    Some(workspace.repos()[0].worktree_of(&task.worker, paths).1)
}
