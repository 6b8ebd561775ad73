//! All that needs the operator.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::bus::ThreadId;
use super::claims::Resource;
use super::{Party, Prefix, Refusal};

/// One thing that waits for the operator.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize)]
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
        id: String,
    },
    /// A hand-in that the operator's checkout is in the way of. It goes on by itself, or by `retry_hand_in`.
    Blocked {
        #[serde(rename = "hand_in")]
        id: String,
    },
    /// A task to judge, or one that is stuck. Settled by `accept_task`, `retry_task`, `mail_task` or `cancel_task`.
    Task { task: String },
    /// Settled by mending it, or by `dismiss`.
    Failure,
}

/// Failures that stand until they are mended or dismissed.
#[derive(Debug, Default)]
pub struct Failures {
    standing: BTreeMap<String, Need>,
    /// Needs that are worked out afresh each time, and so cannot simply be removed.
    dismissed: HashSet<String>,
}

impl Failures {
    /// Raises a failure, and says whether it is news.
    pub fn raise(&mut self, id: &str, agent: Option<&Prefix>, refusal: &Refusal, now: Timestamp) -> bool {
        if self.standing.get(id).is_some_and(|need| need.title == refusal.message) {
            return false;
        }
        let need = Need {
            id: id.to_owned(),
            since: now,
            agent: agent.cloned(),
            title: refusal.message.clone(),
            detail: refusal.hint.clone(),
            kind: NeedKind::Failure,
        };
        self.standing.insert(id.to_owned(), need);
        true
    }

    /// Ends a failure, and says whether there was one.
    pub fn clear(&mut self, id: &str) -> bool {
        self.standing.remove(id).is_some()
    }

    /// Ends the failures whose id `stands` refuses.
    pub fn retain(&mut self, stands: impl Fn(&str) -> bool) {
        self.standing.retain(|id, _| stands(id));
    }

    pub fn dismiss(&mut self, id: &str) {
        if !self.clear(id) {
            self.dismissed.insert(id.to_owned());
        }
    }

    pub fn is_dismissed(&self, id: &str) -> bool {
        self.dismissed.contains(id)
    }

    pub fn get(&self, id: &str) -> Option<Refusal> {
        self.standing.get(id).map(|need| Refusal::new(&need.title, &need.detail))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Need> {
        self.standing.values()
    }
}
