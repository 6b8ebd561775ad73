//! Every task, sorted so that thousands which only wait cost nothing to the few that move.

use std::collections::{HashMap, HashSet};

use super::{Next, Progress, State, Task};
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;
use crate::domain::{NodeName, RunId, TaskId};

/// In the order in which they were added. A task's number in that order is its place.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Vec<Task>")]
pub struct Tasks {
    tasks: Vec<Task>,
    places: HashMap<String, usize>,
    workers: HashMap<Prefix, usize>,
    /// By their latest run.
    runs: HashMap<RunId, usize>,
    /// By each id in their `after`.
    followers: HashMap<String, Vec<usize>>,
    active: BTreeSet<usize>,
    moving: BTreeSet<usize>,
    /// Those that wait for a slot, by the node that they are meant for.
    queues: BTreeMap<Option<NodeName>, BTreeSet<usize>>,
    /// Those that are queued or waiting, by who hears of their verdict.
    parked: BTreeMap<Party, BTreeSet<usize>>,
    /// Those with a run that has not ended, by its node.
    loads: BTreeMap<NodeName, BTreeSet<usize>>,
}

impl From<Vec<Task>> for Tasks {
    fn from(tasks: Vec<Task>) -> Self {
        let mut all = Self::default();
        tasks.into_iter().for_each(|task| all.add(task));
        all
    }
}

impl Serialize for Tasks {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.tasks.serialize(serializer)
    }
}

/// The queue in which a task stands.
fn queue_of(task: &Task) -> Option<&Option<NodeName>> {
    match &task.progress.next {
        Some(Next::Launch { node }) if task.state() == State::Queued && task.live_run().is_none() => {
            Some(node)
        }
        _ => None,
    }
}

impl Tasks {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Task> {
        self.tasks.iter()
    }

    fn at<'a>(&'a self, places: impl IntoIterator<Item = &'a usize>) -> impl Iterator<Item = &'a Task> {
        places.into_iter().map(|&place| &self.tasks[place])
    }

    /// Those that have not ended, or whose run has not.
    pub fn active(&self) -> impl Iterator<Item = &Task> {
        self.at(&self.active)
    }

    /// The active ones but for those that lie open or are parked.
    pub fn moving(&self) -> impl Iterator<Item = &Task> {
        self.at(&self.moving)
    }

    /// Those that are queued or waiting: up to `most` for each party that is to hear a verdict.
    pub fn parked(&self, most: usize) -> impl Iterator<Item = &Task> {
        self.at(self.parked.values().flat_map(move |places| places.iter().take(most)))
    }

    /// The first task of each queue.
    pub fn queue_heads(&self) -> impl Iterator<Item = &Task> {
        self.at(self.queues.values().filter_map(BTreeSet::first))
    }

    /// The task after this one in its queue.
    pub fn behind(&self, task: &Task) -> Option<&Task> {
        self.at(self.queues.get(queue_of(task)?)?.range(self.place(&task.id)? + 1..)).next()
    }

    /// The tasks that come after the one with this id.
    pub fn followers(&self, id: &str) -> impl Iterator<Item = &Task> {
        self.at(self.followers.get(&id.to_lowercase()).into_iter().flatten())
    }

    /// Case is ignored, as some disks ignore it.
    pub fn place(&self, id: &str) -> Option<usize> {
        self.places.get(&id.to_lowercase()).copied()
    }

    pub fn get(&self, id: &str) -> Option<&Task> {
        self.place(id).map(|place| &self.tasks[place])
    }

    pub fn find(&self, id: &str) -> Result<&Task> {
        self.get(id).ok_or_else(|| {
            let id: String = id.chars().take(80).collect();
            Refusal::unknown(
                "task",
                &id,
                self.iter().map(|task| &task.id),
                "list_tasks (fleet task list) names them",
            )
        })
    }

    /// The task whose latest run this is. It may have ended.
    pub fn with_run(&self, run: &RunId) -> Option<&Task> {
        self.at(self.runs.get(run)).next()
    }

    /// The same, if it is active.
    pub fn of_run(&self, run: &RunId) -> Option<&Task> {
        self.at(self.runs.get(run).filter(|place| self.active.contains(place))).next()
    }

    /// The task whose runs act under this name.
    pub fn of_worker(&self, worker: &Prefix) -> Option<&Task> {
        self.workers.get(worker).map(|&place| &self.tasks[place])
    }

    /// The tasks whose runs take a node's slots.
    pub fn running_on(&self, node: &str) -> impl Iterator<Item = &Task> {
        self.at(self.loads.get(node).into_iter().flatten())
    }

    /// How many those are.
    pub fn load(&self, node: &str) -> usize {
        self.loads.get(node).map_or(0, BTreeSet::len)
    }

    /// The ids in a task's `after` that have yet to pass and land, each with its state if there is such a task.
    pub fn unmet<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = (&'a TaskId, Option<State>)> {
        let is_met = |earlier: &Task| earlier.state() == State::Ok && !earlier.is_landing();
        task.after
            .iter()
            .filter(move |id| !self.get(id).is_some_and(is_met))
            .map(|id| (id, self.get(id).map(Task::state)))
    }

    /// Refuses a new task that would, by way of `after`, wait for itself.
    pub fn check_order(&self, id: &str, after: &[String]) -> Result<()> {
        let mut pending: Vec<_> =
            after.iter().map(|first| (first.as_str(), format!("{id} after {first}"))).collect();
        let mut seen = HashSet::new();
        while let Some((last, chain)) = pending.pop() {
            if last.to_lowercase() == id.to_lowercase() {
                refuse!("that would make a cycle: {chain}", "take one of them out of `after`");
            }
            let earlier =
                self.get(last).filter(|task| seen.insert(&task.id)).into_iter().flat_map(|task| &task.after);
            pending.extend(earlier.map(|next| (&**next, format!("{chain} after {next}"))));
        }
        Ok(())
    }

    pub(in crate::domain) fn add(&mut self, task: Task) {
        let place = *self.places.entry(task.id.to_lowercase()).or_insert(self.tasks.len());
        if place == self.tasks.len() {
            self.workers.insert(task.worker.clone(), place);
            for earlier in &task.after {
                self.followers.entry(earlier.to_lowercase()).or_default().push(place);
            }
            self.tasks.push(task);
            self.sort(place, true);
        }
    }

    pub(in crate::domain) fn advance(&mut self, id: &str, progress: Progress) {
        self.change(id, |task| task.progress = progress);
    }

    pub(in crate::domain) fn redirect(&mut self, id: &str, to: Party) {
        self.change(id, |task| task.reply_to = to);
    }

    fn change(&mut self, id: &str, change: impl FnOnce(&mut Task)) {
        let Some(place) = self.place(id) else { return };
        self.sort(place, false);
        change(&mut self.tasks[place]);
        self.sort(place, true);
    }

    /// Puts a task in the sets where it belongs, or takes it out of them.
    fn sort(&mut self, place: usize, is_in: bool) {
        let task = &self.tasks[place];
        let mark = |set: &mut BTreeSet<usize>| _ = if is_in { set.insert(place) } else { set.remove(&place) };
        if let Some(run) = &task.progress.run {
            _ = if is_in { self.runs.insert(run.id.clone(), place) } else { self.runs.remove(&run.id) };
        }
        if let Some(run) = task.live_run() {
            mark(self.loads.entry(run.node.clone()).or_default());
        } else if task.has_ended() {
            return;
        }
        mark(&mut self.active);
        if let Some(node) = queue_of(task) {
            mark(self.queues.entry(node.clone()).or_default());
        }
        let is_waiting = task.state() == State::Waiting && task.live_run().is_none();
        if is_waiting || queue_of(task).is_some() {
            mark(self.parked.entry(task.reply_to.clone()).or_default());
        } else if !matches!(task.progress, Progress { state: State::Open, next: None, run: None, .. }) {
            mark(&mut self.moving);
        }
    }

    pub(in crate::domain) fn rename(&mut self, renaming: &Renaming) {
        for Task { by, reply_to, progress, .. } in &mut self.tasks {
            let handed_in = progress.hand_in.as_mut().map(|hand_in| &mut hand_in.by);
            [by, reply_to].into_iter().chain(handed_in).for_each(|party| renaming.party(party));
            if let Some(assignee) = &mut progress.assignee {
                renaming.prefix(assignee);
            }
        }
        *self = std::mem::take(&mut self.tasks).into();
    }
}
