//! What a record of the journal would have fleet do, as something that can be approved.
//!
//! A journal may come with a clone, a copy or a pull. The terms of a record that is made here are approved as it is
//! made, so those that are not approved came from elsewhere.

use super::approvals::Approvals;
use crate::domain::agents::{Adopted, Agent};
use crate::domain::approval::Command;
use crate::domain::merge::HandIn;
use crate::domain::prelude::*;
use crate::domain::tasks::{Next, Task};
use crate::domain::{Fact, HandInId, Ledger, TaskId};

/// A record on which fleet acts by itself.
pub enum Subject {
    Agent(Prefix),
    Task(TaskId),
    HandIn(HandInId),
}

impl Subject {
    pub fn of(fact: &Fact) -> Option<Self> {
        match fact {
            Fact::Agent(agent) => Some(Self::Agent(agent.prefix.clone())),
            Fact::TaskAdded(task) => Some(Self::Task(task.id.clone())),
            Fact::TaskMoved { id, .. } => Some(Self::Task(id.clone())),
            Fact::HandIn(hand_in) => Some(Self::HandIn(hand_in.id.clone())),
            _ => None,
        }
    }

    pub fn terms(&self, ledger: &Ledger) -> Option<Command> {
        match self {
            Self::Agent(prefix) => ledger.roster.get(prefix).map(of_agent),
            Self::Task(id) => ledger.tasks.get(id).map(of_task),
            Self::HandIn(id) => ledger.hand_ins.get(id).and_then(of_hand_in),
        }
    }
}

pub fn of_agent(agent: &Agent) -> Command {
    let model = agent.model.iter().flat_map(|model| ["--model", model]);
    let words =
        [agent.harness.as_str()].into_iter().chain(model).chain(agent.args.iter().map(String::as_str));
    let line: Vec<_> =
        words.map(|word| shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into)).collect();
    let place = match (&agent.adopted, &agent.folder) {
        (Some(Adopted::Folder { root }), folder) => format!("{:?}", folder.as_ref().unwrap_or(root)),
        (Some(Adopted::Branch(branch)), _) => format!("a worktree on {branch:?}"),
        (None, _) if agent.isolated => "a worktree of its own".to_owned(),
        (None, _) => "your checkout".to_owned(),
    };
    Command::new(format!("the agent {:#}", agent.stem()), format!("{}, in {place}", line.join(" ")))
}

pub fn of_task(task: &Task) -> Command {
    let is_run = task.progress.run.is_some() || matches!(task.progress.next, Some(Next::Launch { .. }));
    let how =
        if is_run { format!("Run headless as {:#}", task.worker) } else { "Hand out and check".to_owned() };
    Command::new(format!("the task {}", task.id), format!("{how}:\n{}", task.spec))
}

/// One that has ended, and leaves nothing to do, has none.
pub fn of_hand_in(hand_in: &HandIn) -> Option<Command> {
    let HandIn { id, stage, parting, approved, parts, .. } = hand_in;
    let work: Vec<_> = parts
        .iter()
        .map(|part| (&part.commit, &part.into, part.trial.as_ref().map(|trial| &trial.result)))
        .collect();
    let text = json!([stage, parting, approved, work]).to_string();
    (stage.is_open() || parting.is_some()).then(|| Command::new(format!("the hand-in {id}"), text))
}

pub fn all(ledger: &Ledger) -> impl Iterator<Item = Command> {
    let (agents, tasks) = (ledger.roster.iter().map(of_agent), ledger.tasks.active().map(of_task));
    agents.chain(tasks).chain(ledger.hand_ins.iter().filter_map(of_hand_in))
}

/// The terms of each agent, and of each task with a step to take, that came from elsewhere.
pub fn unapproved(ledger: &Ledger, approvals: &Approvals) -> Vec<Command> {
    let tasks = ledger.tasks.active().filter(|task| task.progress.next.is_some()).map(of_task);
    ledger.roster.iter().map(of_agent).chain(tasks).filter(|terms| !approvals.allows(terms)).collect()
}
