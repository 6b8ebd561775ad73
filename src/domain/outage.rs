//! Turns that a usage limit or a lost login cut off, and when to try them again.

use super::Span;
use super::bus::MessageId;
use super::prelude::*;

/// The wait after a first failure, in seconds. Each further one is twice as long.
const FIRST_WAIT: u64 = 15;

/// A refused request costs nothing, and a limit may be lifted before its stated time.
const LONGEST_WAIT: Span = Span::seconds(3600);

/// Why a model will not answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outage {
    Limit,
    Login,
}

impl Outage {
    pub fn word(self) -> &'static str {
        match self {
            Self::Limit => "limit",
            Self::Login => "login",
        }
    }
}

/// One agent's wait for its model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutageRetry {
    pub outage: Outage,
    /// When the spell began, for the first agent of this CLI that met it.
    pub since: Timestamp,
    /// The CLI's own words.
    pub said: String,
    /// When those say that the limit ends.
    pub resets: Option<Timestamp>,
    pub failures: u32,
    /// When to try next.
    pub due: Timestamp,
    /// Since when it has been let through for a try.
    pub trying: Option<Timestamp>,
    /// The mail that its failed turn carried.
    pub mail: Vec<MessageId>,
    /// The mail that last told it to carry on.
    pub notice: Option<MessageId>,
}

impl OutageRetry {
    /// Counts a failure, and sets the time of the next try.
    pub fn fail(&mut self, now: Timestamp) {
        let most = if self.outage == Outage::Login { 120 } else { 900 };
        let backoff = Span::seconds((FIRST_WAIT << self.failures.min(8)).min(most)).after(now);
        self.resets.take_if(|resets| *resets <= now);
        self.due = self.resets.map_or(backoff, |resets| resets.min(LONGEST_WAIT.after(now)));
        (self.failures, self.trying) = (self.failures.saturating_add(1), None);
    }
}
