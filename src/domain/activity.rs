//! What an agent is doing.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The state of a running agent CLI. What matches no evidence is `Unknown`, never `Idle`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Activity {
    Starting,
    Working,
    Idle,
    Blocked,
    #[default]
    Unknown,
}

/// What a harness makes of the evidence at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    pub activity: Activity,
    /// A word that refines the activity: `trust`, `startup`, `permission` or `question` when blocked;
    /// `compacting` or `subagents` when working; `interrupted`, `denied`, `error`, `limit` or `login` when idle.
    pub detail: Option<String>,
}

/// What the screen shows where a prompt would be typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputBox {
    Empty,
    Draft,
    Dialog,
    /// No rule knows this screen.
    Unknown,
}

/// An agent's state over time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Condition {
    pub reading: Reading,
    /// When the activity last changed.
    pub since: Timestamp,
    /// A turn ended, and the operator has not looked since.
    pub unseen: bool,
    /// How full the model's context is, where the CLI tells.
    pub context_percent: Option<u8>,
}

impl Condition {
    pub fn activity(&self) -> Activity {
        self.reading.activity
    }

    /// Takes a new reading, and says whether it differs from the last.
    pub fn update(&mut self, reading: Reading, now: Timestamp) -> bool {
        if reading == self.reading {
            return false;
        }
        if reading.activity != self.activity() {
            self.unseen = reading.activity == Activity::Idle && self.activity() == Activity::Working;
            self.since = now;
        }
        self.reading = reading;
        true
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Some(detail) => write!(f, "{} ({detail})", self.activity),
            None => self.activity.fmt(f),
        }
    }
}
