//! All that needs the operator.

use super::bus::ThreadId;
use super::claims::Resource;
use super::prelude::*;
use super::renaming::Renaming;
use super::{HandInId, TaskId};

/// One thing that waits for the operator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    /// The same for as long as the need lasts.
    pub id: String,
    pub since: Timestamp,
    pub agent: Option<Prefix>,
    /// One line.
    pub title: String,
    /// Any length, and untrusted: a command, a diff, a question, a hint.
    pub detail: String,
    #[serde(flatten)]
    pub kind: NeedKind,
}

/// What a need is, and so what settles it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum NeedKind {
    /// A dialog in a pane, answered there; or by `answer_permission`, if the CLI's hook is waiting.
    Dialog { pane: String, answerable: bool },
    /// Settled by `reply_to_thread`.
    Question { thread: ThreadId, options: Vec<String> },
    /// Unread mail, settled by `read_thread`.
    Mail { thread: ThreadId },
    /// Settled by `approve_agent` or `reject_agent`.
    Proposal { prefix: Prefix },
    /// A command that a file names, settled by `trust` with this digest.
    Trust { digest: String },
    /// Two agents whose mail is held, settled by `release_mail`.
    Paused { agents: [Prefix; 2] },
    /// An agent's edit of another's path, settled by `grant_access` with this pattern, or by `dismiss`.
    Breach { prefix: Prefix, path: String },
    /// A budget of the agent, or with none of the fleet, that is spent or nearly so. Settled by `allow_spending`.
    Budget { stopped: bool },
    /// Panes that a shutdown ended, settled by `resume`.
    Resume,
    /// A long wait behind this claim, settled by `release` or `dismiss`.
    Claim { resource: Resource, holder: Party },
    /// A severe issue, settled by `assign_issue`, `close_issue` or `dismiss`.
    Issue { issue: String },
    /// A hand-in that has passed its checks, settled by `approve_hand_in` or `send_back`.
    Review {
        #[serde(rename = "hand_in")]
        id: HandInId,
    },
    /// A hand-in that the operator's checkout is in the way of. It goes on by itself, or by `retry_hand_in`.
    Blocked {
        #[serde(rename = "hand_in")]
        id: HandInId,
    },
    /// A task to judge, or one that is stuck. Settled by `accept_task`, `retry_task`, `mail_task` or `cancel_task`.
    Task { task: TaskId },
    /// Work that has stopped, and that a nudge did not move. Settled by moving it, or by `dismiss`.
    Stalled { unmerged: bool },
    /// Agents at a usage limit, and another CLI that is installed. Settled by time, or by `move_agents`.
    Limit { agents: Vec<Prefix>, to: String },
    /// Settled by mending it, or by `dismiss`.
    Failure,
}

impl NeedKind {
    /// What somebody waits on comes first, then what has gone wrong, and last what is only to be read.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Mail { .. } => 2,
            Self::Failure | Self::Breach { .. } | Self::Issue { .. } | Self::Budget { stopped: false } => 1,
            _ => 0,
        }
    }
}

/// How many dismissals are remembered.
const DISMISSALS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Failure {
    since: Timestamp,
    agent: Option<Prefix>,
    #[serde(flatten)]
    refusal: Refusal,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Dismissal {
    at: Timestamp,
    /// Of a fault: what it said. It shows again once it says something else.
    message: Option<String>,
}

/// Failures that stand until they are mended or dismissed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Failures {
    /// What has happened, and would not be found again.
    events: BTreeMap<String, Failure>,
    /// Conditions that still hold. They are not stored, since each server finds them again.
    #[serde(skip)]
    faults: BTreeMap<String, Failure>,
    /// Faults, and needs that are worked out afresh each time. Neither can simply be removed.
    dismissed: BTreeMap<String, Dismissal>,
    /// Counts the changes to what is stored.
    #[serde(skip)]
    revision: u64,
}

fn put(all: &mut BTreeMap<String, Failure>, id: &str, failure: Failure) -> bool {
    let is_news = all.get(id).is_none_or(|known| known.refusal.message != failure.refusal.message);
    if is_news {
        all.insert(id.to_owned(), failure);
    }
    is_news
}

impl Failures {
    /// Raises a failure that has happened, and says whether it is news.
    pub fn raise(&mut self, id: &str, agent: Option<&Prefix>, refusal: &Refusal, now: Timestamp) -> bool {
        let is_news = put(
            &mut self.events,
            id,
            Failure { since: now, agent: agent.cloned(), refusal: refusal.clone() },
        );
        self.revision += u64::from(is_news);
        is_news
    }

    /// Notes a fault that stands, and says whether it is news.
    pub fn observe(&mut self, id: &str, refusal: &Refusal, now: Timestamp) -> bool {
        if self.dismissed.get(id).is_some_and(|was| was.message.as_ref() != Some(&refusal.message)) {
            self.recall(id);
        }
        put(&mut self.faults, id, Failure { since: now, agent: None, refusal: refusal.clone() })
    }

    /// Ends a failure or a fault, and says whether there was one.
    pub fn clear(&mut self, id: &str) -> bool {
        let (event, fault) = (self.events.remove(id).is_some(), self.faults.remove(id).is_some());
        self.revision += u64::from(event);
        self.recall(id);
        event || fault
    }

    /// Moves an agent's failure, whose id is made by `id`, to its new name.
    pub fn rename(&mut self, Renaming { from, to }: &Renaming, id: fn(&Prefix) -> String) {
        if let Some(failure) = self.events.remove(&id(from)) {
            self.events.insert(id(to), Failure { agent: Some(to.clone()), ..failure });
            self.revision += 1;
        }
    }

    /// Ends those whose id `stands` refuses.
    pub fn retain(&mut self, stands: impl Fn(&str) -> bool) {
        let ended: Vec<_> =
            self.events.keys().chain(self.faults.keys()).filter(|id| !stands(id)).cloned().collect();
        ended.iter().for_each(|id| _ = self.clear(id));
    }

    pub fn dismiss(&mut self, id: &str, now: Timestamp) {
        self.revision += 1;
        if self.events.remove(id).is_none() {
            let message = self.faults.get(id).map(|fault| fault.refusal.message.clone());
            self.dismissed.insert(id.to_owned(), Dismissal { at: now, message });
        }
        if self.dismissed.len() > DISMISSALS {
            let oldest = self.dismissed.iter().min_by_key(|(_, was)| was.at).map(|(id, _)| id.clone());
            self.dismissed.remove(&oldest.unwrap_or_default());
        }
    }

    /// Takes back a dismissal.
    pub fn recall(&mut self, id: &str) {
        self.revision += u64::from(self.dismissed.remove(id).is_some());
    }

    pub fn is_dismissed(&self, id: &str) -> bool {
        self.dismissed.contains_key(id)
    }

    pub fn get(&self, id: &str) -> Option<Refusal> {
        self.events.get(id).or(self.faults.get(id)).map(|failure| failure.refusal.clone())
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn needs(&self) -> impl Iterator<Item = Need> {
        self.events.iter().chain(&self.faults).map(|(id, failure)| Need {
            id: id.clone(),
            since: failure.since,
            agent: failure.agent.clone(),
            title: failure.refusal.message.clone(),
            detail: failure.refusal.hint.clone(),
            kind: NeedKind::Failure,
        })
    }
}
