//! What runs only once the operator has approved it.

use std::fmt::Display;

use super::attention::{Need, NeedKind};
use super::bus::Message;
use super::prelude::*;
use super::text::digest;

/// Something that a file would have fleet run or install.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    /// Where it is named, such as `agents.api-.args`.
    pub source: String,
    pub text: String,
    /// Stands for exactly this text in this place.
    pub digest: String,
}

/// How the source of a test's [`Command`] ends.
pub const MERGE_TEST: &str = "merge.test";

/// What the operator must know before approving one.
pub const MERGE_TEST_RISK: &str = "A merge.test runs on the code that an agent hands in, before anyone has read it. \
                                   Approving it lets agents run their own code with your rights, unless they are in fleet's sandbox.";

impl Command {
    pub fn new(source: String, text: String) -> Self {
        Self { digest: digest(format!("{source}\n{text}").as_bytes(), 32), source, text }
    }

    /// The need of `who`, such as an agent or a task, that waits for this to be approved.
    pub fn need(&self, who: impl Display, agent: Option<&Prefix>, since: Timestamp) -> Need {
        let Command { source, text, digest } = self;
        Need {
            id: format!("trust:{digest}"),
            since,
            agent: agent.cloned(),
            title: Message::subject_from(&format!("{who} waits for you to approve {source}")),
            detail: if source.ends_with(MERGE_TEST) {
                format!("{text}\n\n{MERGE_TEST_RISK}")
            } else {
                text.clone()
            },
            kind: NeedKind::Trust { digest: digest.clone() },
        }
    }
}
