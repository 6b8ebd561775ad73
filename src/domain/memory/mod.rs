//! What an agent has written down, and how it comes back from a sleep.

mod document;
mod mentions;
mod sections;
#[cfg(test)]
mod tests;

pub use self::document::{Memory, Revision};
pub use self::mentions::{Mention, mark, mentions, names_file};
pub use self::sections::items_under;
use crate::domain::agents::Agent;
use crate::domain::bus::Message;
use crate::domain::prelude::*;
use crate::domain::{Address, Span};

/// A conversation this small, in percent of the model's context, costs less to resume than a wake does.
const SMALL: u8 = 10;

/// For about this long a provider still has the conversation cached.
const RECENT: Span = Span::seconds(600);

/// At this percentage of its context an agent is asked to save, before its CLI compacts.
pub const FILLING: u8 = 70;

impl Agent {
    /// Whether to wake it from its written memory, and not by resuming its conversation.
    pub fn wakes_fresh(&self, now: Timestamp) -> bool {
        let is_small = self.context_percent.is_some_and(|percent| percent <= SMALL);
        let is_recent = self.slept.is_some_and(|slept| now <= RECENT.after(slept));
        self.saved.is_some() && !self.unsaved && !(is_small && is_recent)
    }
}

/// Where in the home the memories are.
pub const FOLDER: &str = "channel/saved-context";

/// Where in the home an agent's saved context is.
pub fn document(agent: &Prefix) -> PathBuf {
    format!("{FOLDER}/{}.md", agent.short()).into()
}

/// Whether pushed mail is worth the cost of waking a sleeper.
pub fn wakes_a_sleeper(message: &Message) -> bool {
    message.to != Address::All && (message.awaited || (!message.closing && message.from != Party::Fleet))
}

/// How far an agent has been told of what has changed: a commit for each repo, and a version for each document.
pub type Seen = std::collections::BTreeMap<String, String>;
