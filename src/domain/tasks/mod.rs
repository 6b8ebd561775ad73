//! Work that is handed out, and comes back with a verdict.

mod register;
mod runner;
mod settings;

use super::acceptance::{self, Checks, Report};
use super::bus::{Message, ThreadId};
use super::prelude::*;
use super::{CommitId, HandInId, JobId, NodeName, RunId, TaskId};

pub use register::Tasks;
pub use runner::{PLACEHOLDERS, with_variables};
pub use settings::{Reach, TaskSettings};

/// The name of this machine among the nodes.
pub const LOCAL: &str = "local";

/// The failure at which a task goes to the operator, and no longer back to its worker.
pub const ATTEMPTS: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    #[default]
    Open,
    /// For the tasks that it comes after, or for an approval.
    Waiting,
    /// For a free slot, or in the queue of an engine.
    Queued,
    Assigned,
    Running,
    /// Its node has fallen silent.
    Unknown,
    Checking,
    Ok,
    Fail,
    Judge,
    Cancelled,
}

impl State {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Ok | Self::Cancelled)
    }
}

/// What fleet does with a task as soon as nothing holds it up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Next {
    Mail,
    Launch {
        node: Option<NodeName>,
    },
    /// It stands until the report is in. If the checks were only asked for, a failure leads `back_to` a state.
    Check {
        back_to: Option<State>,
    },
}

/// One start of the `runner`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub node: NodeName,
    pub stage: RunStage,
    /// It was meant for this node and no other.
    #[serde(default)]
    pub pinned: bool,
    /// On an engine, once that has taken it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStage {
    Recorded,
    Started,
    Ended,
}

/// A worker's word that it has done a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskReport {
    pub by: Party,
    pub at: Timestamp,
    pub note: String,
}

/// A commit on which a task's checks ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub repo: Option<String>,
    pub branch: String,
    pub commit: CommitId,
}

/// How far the commits of a task that is ok have got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Landing {
    Due,
    /// `told` once its asker has been given the verdict.
    Queued {
        id: HandInId,
        told: bool,
    },
    Landed,
}

/// All of a task that changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub state: State,
    /// When it came into that state.
    pub since: Timestamp,
    /// What it waits for, or why it failed other than by its checks.
    pub reason: Option<String>,
    pub next: Option<Next>,
    pub assignee: Option<Prefix>,
    /// The mail that gave it to its assignee.
    pub thread: Option<ThreadId>,
    /// The latest.
    pub run: Option<Run>,
    /// The commit from which its first run began.
    pub base: Option<CommitId>,
    pub hand_in: Option<TaskReport>,
    pub report: Option<Report>,
    /// What was wrong with the last hand-in, for the worker to read.
    pub feedback: Option<String>,
    pub failures: u32,
    /// How many of its runs an engine has lost.
    #[serde(skip_serializing_if = "is_zero")]
    pub losses: u32,
    /// It has failed, and is the operator's to move.
    pub stuck: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heads: Vec<Head>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub landing: Option<Landing>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

/// A task. All but its `progress` is fixed when it is added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub title: String,
    pub spec: String,
    pub checks: Checks,
    pub added: Timestamp,
    pub by: Party,
    /// Who hears of its verdict, and judges what no machine can.
    pub reply_to: Party,
    pub after: Vec<TaskId>,
    pub project: Option<String>,
    /// The project's commit when it was added.
    pub base: Option<CommitId>,
    /// The operator did not write it, so its `file` checks stay inside the worktree.
    pub confined: bool,
    /// Its checks run on what is committed, and that then goes to the merge queue.
    #[serde(default)]
    pub land: bool,
    /// The name under which its headless runs act.
    pub worker: Prefix,
    pub progress: Progress,
}

impl Task {
    /// Refuses an id that is not safe as a file's name and as an argument.
    pub fn check_id(id: &str) -> Result<()> {
        const LONGEST: usize = 60;
        let well_formed = id.starts_with(char::is_alphanumeric)
            && id.chars().count() <= LONGEST
            && id.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
            && !id.eq_ignore_ascii_case("readme");
        if well_formed {
            return Ok(());
        }
        Err(refusal!(
            format!("{:?} cannot name a task", id.chars().take(80).collect::<String>()),
            "use up to {LONGEST} letters, digits and dashes, such as fix-paging"
        ))
    }

    /// A spec's first line of text, unless its acceptance block begins there.
    pub fn title_of(spec: &str) -> Option<String> {
        let mut lines = spec.lines().map(|line| Message::subject_from(line.trim_start_matches('#')));
        lines.find(|line| line.contains(char::is_alphanumeric)).filter(|line| !acceptance::is_title(line))
    }

    pub fn state(&self) -> State {
        self.progress.state
    }

    /// Whether it is ok, and its commits have yet to land.
    pub fn is_landing(&self) -> bool {
        matches!(self.progress.landing, Some(Landing::Due | Landing::Queued { .. }))
    }

    pub fn has_ended(&self) -> bool {
        self.state().is_final() && !self.is_landing()
    }

    /// Its state in a word. For one that is ok, that tells of its commits.
    pub fn standing(&self) -> String {
        match self.progress.landing {
            Some(Landing::Landed) => "merged".to_owned(),
            Some(_) => "merging".to_owned(),
            None => self.state().to_string(),
        }
    }

    /// The agent in whose worktree it is done, unless it runs headless.
    pub fn doer(&self) -> Option<&Prefix> {
        let handed_in = self.progress.hand_in.as_ref().and_then(|hand_in| hand_in.by.agent());
        handed_in.or(self.progress.assignee.as_ref()).filter(|_| self.progress.run.is_none())
    }

    /// Its run, until that has ended.
    pub fn live_run(&self) -> Option<&Run> {
        self.progress.run.as_ref().filter(|run| run.stage != RunStage::Ended)
    }

    /// Whether no worker has it, or has had it.
    pub fn is_idle(&self) -> bool {
        matches!(self.state(), State::Open | State::Waiting | State::Queued)
            && !self.awaits_checks()
            && self.live_run().is_none()
    }

    /// Whether it has been handed in, and the checks have yet to report.
    pub fn awaits_checks(&self) -> bool {
        matches!(self.progress.next, Some(Next::Check { .. }))
    }

    /// Whether `party` does this task, or has handed it in.
    pub fn is_worker(&self, party: &Party) -> bool {
        let Progress { assignee, hand_in, .. } = &self.progress;
        party.agent().is_some_and(|agent| {
            *agent == self.worker
                || assignee.as_ref() == Some(agent)
                || hand_in.as_ref().is_some_and(|hand_in| hand_in.by == *party)
        })
    }

    /// Whether it is with its assignee, to do or to mend.
    pub fn is_in_hand_of(&self, agent: &Prefix) -> bool {
        self.progress.assignee.as_ref() == Some(agent)
            && matches!(self.state(), State::Assigned | State::Fail)
            && !self.progress.stuck
    }

    /// The commands and hosts that its checks name.
    pub fn reaches(&self) -> impl Iterator<Item = (Reach, String)> {
        let commands = self.checks.commands().into_iter().map(|command| (Reach::Run, command.to_owned()));
        commands.chain(self.checks.hosts().into_iter().map(|host| (Reach::Host, host)))
    }
}

#[cfg(test)]
mod tests {
    use super::Task;

    #[test]
    fn the_title_of_an_acceptance_block_is_not_that_of_its_task() {
        for (spec, expected) in [
            ("# Page the list\nAcceptance:\n- commit", Some("Page the list")),
            ("# Acceptance tests for paging\nAcceptance:\n- commit", Some("Acceptance tests for paging")),
            ("Acceptance:\n- commit", None),
            ("## Acceptance criteria\n- commit", None),
            ("**Acceptance checks:**\n- commit", None),
            ("Критерии приёмки:\n- commit", None),
        ] {
            assert_eq!(Task::title_of(spec).as_deref(), expected, "{spec}");
        }
    }
}
