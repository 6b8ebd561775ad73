//! One message.

use std::fmt;

use schemars::JsonSchema;

use crate::domain::Address;
use crate::domain::prelude::*;
use crate::domain::text::brief;

const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// The id of a message. A thread has the id of its first message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct MessageId(String);

impl TryFrom<String> for MessageId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not the id of a message")
    }
}

/// The id of a thread.
pub type ThreadId = MessageId;

impl MessageId {
    /// The id in `text`, if it is one: short, and safe in a file name and a header.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let well_formed = text.len() <= 64
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        well_formed.then(|| Self(text.to_ascii_lowercase()))
    }

    /// An id made of 50 random bits, in an alphabet with no look-alikes.
    pub fn from_bits(bits: u64) -> Self {
        // A letter goes first, so that no YAML or JSON reader takes the id for a number.
        let digits = (0..10).map(|place| char::from(ALPHABET[(bits >> (5 * place)) as usize & 31]));
        Self(std::iter::once('m').chain(digits).collect())
    }

    /// An id that follows from `parts`, for a message that must be sent only once.
    pub fn of(parts: &[&str]) -> Self {
        use sha2::Digest;
        let digest = sha2::Sha256::digest(parts.join("\0"));
        Self::from_bits(digest.iter().take(8).fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    }

    /// Whether it has the shape of those that [`Self::from_bits`] makes.
    pub fn is_fleets(&self) -> bool {
        self.0.len() == 11
            && self.0.strip_prefix('m').is_some_and(|rest| rest.bytes().all(|c| ALPHABET.contains(&c)))
    }
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Priority {
    Urgent,
    #[default]
    Normal,
    Low,
    Info,
}

impl Priority {
    pub const ALL: [Self; 4] = [Self::Urgent, Self::Normal, Self::Low, Self::Info];
}

/// How far a message has got with one recipient.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum MailState {
    Queued,
    Delivered,
    Answered,
}

/// A message. The journal keeps its envelope, and its file keeps the subject and body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub thread: ThreadId,
    pub from: Party,
    pub to: Address,
    /// Who `to` meant when it was sent.
    pub recipients: Vec<Party>,
    pub priority: Priority,
    pub date: Timestamp,
    /// The server saw `from` call. A dropped file only claims its sender.
    pub verified: bool,
    /// It closes its thread.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub closing: bool,
    /// Its recipient has been waiting for it: an answer, a grant or a verdict.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaited: bool,
    /// Set on a question to the operator: the answers on offer, which may be none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<String>>,
    /// Set on one that came from a team: in whose fleet it was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
    /// One line, with no control character.
    #[serde(skip)]
    pub subject: String,
    #[serde(skip)]
    pub body: String,
}

impl Message {
    /// The most bytes in a body.
    pub const BODY_LIMIT: usize = 1 << 20;
    /// The most characters in a subject.
    const SUBJECT_LIMIT: usize = 200;

    /// `text` as a subject: on one line, and cut to length.
    pub fn subject_from(text: &str) -> String {
        brief(text, Self::SUBJECT_LIMIT)
    }

    pub fn check_body(body: &str) -> Result<()> {
        if body.len() <= Self::BODY_LIMIT {
            return Ok(());
        }
        Err(refusal!(
            format!("the body is {} bytes, and the limit is {}", body.len(), Self::BODY_LIMIT),
            "put the text in a file, and send its path"
        ))
    }

    pub fn is_reply(&self) -> bool {
        self.id != self.thread
    }

    /// Whether it is for one party, and from one who can be answered.
    pub fn is_direct(&self) -> bool {
        self.to != Address::All && self.from != Party::Fleet
    }

    /// Whether an agent that begins a thread with it then waits. What it merely tells the operator needs no answer.
    pub fn expects_an_answer(&self) -> bool {
        let is_report = self.to == Address::One(Party::Operator) && self.options.is_none();
        self.from.agent().is_some()
            && self.verified
            && self.is_direct()
            && self.priority <= Priority::Normal
            && !is_report
    }

    /// Whether it is a notice of fleet's that asks for nothing. It starts no turn, and comes with the next.
    pub fn is_aside(&self) -> bool {
        self.from == Party::Fleet && self.priority >= Priority::Low
    }

    /// Whether it records what was decided, and why.
    pub fn is_decision(&self) -> bool {
        self.verified && !self.is_reply() && self.subject.starts_with("Decision:")
    }

    /// Whether the operator is known to have written it.
    pub fn is_operators(&self) -> bool {
        self.verified && self.from == Party::Operator && self.person.is_none()
    }
}
