//! What an agent has written down, and how it goes to sleep and comes back.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::agents::Agent;
use super::bus::{Message, MessageId};
use super::{Address, Party, Prefix, Span};

/// A conversation this small, in percent of the model's context, costs less to resume than a wake does.
const SMALL: u8 = 10;

/// For about this long a provider still has the conversation cached.
const RECENT: Span = Span::seconds(600);

/// At this percentage of its context an agent is asked to save, before its CLI compacts.
pub const FILLING: u8 = 70;

/// Why an agent is on its way to sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Someone called `dehydrate_agent`.
    Asked,
    /// It was idle, or its place was needed. Anything that it is given to do calls this off.
    Idle,
    /// Its work has landed, and it is to exit.
    Retiring,
}

/// An agent's going to sleep, from the decision until its process is freed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingSleep {
    pub since: Timestamp,
    pub cause: Cause,
    /// The mail that asks it to save, if it had anything to save.
    pub request: Option<MessageId>,
}

impl Agent {
    /// Whether its process can be freed with nothing forgotten.
    pub fn is_saved_for(&self, pending_sleep: &PendingSleep) -> bool {
        !self.unsaved || (pending_sleep.cause != Cause::Idle && self.saved >= Some(pending_sleep.since))
    }

    /// Whether to wake it from its written memory, and not by resuming its conversation.
    pub fn wakes_fresh(&self, now: Timestamp) -> bool {
        let is_small = self.context_percent.is_some_and(|percent| percent <= SMALL);
        let is_recent = self.slept.is_some_and(|slept| now <= RECENT.after(slept));
        self.saved.is_some() && !self.unsaved && !(is_small && is_recent)
    }
}

/// Where in the home an agent's saved context is.
pub fn document(agent: &Prefix) -> PathBuf {
    format!("channel/saved-context/{}.md", agent.short()).into()
}

/// Whether pushed mail is worth the cost of waking a sleeper.
pub fn wakes_a_sleeper(message: &Message) -> bool {
    message.to != Address::All && !message.closing && message.from != Party::Fleet
}
