//! What a home and a node say to each other: JSON lines over one command's standard input and output.
//!
//! Every line is safe to repeat, so after a break the home simply says again what it still wants.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserializer, Serializer};

use super::{Request, Response};
use crate::domain::acceptance::{self, Report};
use crate::domain::prelude::*;
use crate::domain::usage::Spend;
use crate::domain::{CommitId, RunId, Size, TaskId};
use crate::git::pack::Tip;
use crate::os::process::Exit;

/// Raised by any change that an older fleet would misread. `Hello` itself never changes.
pub const VERSION: u32 = 1;

/// The most bytes that one line carries, so that a slow link still shows signs of life.
pub const PART: usize = 48 << 10;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToNode {
    /// Report on a run, with its output from `offset` on. With a posting, start it unless it ever was started.
    Follow {
        run: RunId,
        posting: Option<Box<Posting>>,
        offset: u64,
        size: Size,
    },
    /// A piece of the pack that the next `Code` ends.
    Part(Bytes),
    Code {
        run: RunId,
        tip: Tip,
    },
    /// The same for a submodule. These come before the `Code`, and only to a job.
    Module {
        run: RunId,
        tip: Tip,
    },
    Tell {
        run: RunId,
        word: Word,
    },
    Check {
        run: RunId,
        serial: u64,
        request: Box<acceptance::Request>,
    },
    Cancel {
        run: RunId,
    },
    /// To a job, for each of its own: its home is still there.
    Beat,
    /// To a job: all that the home wants of it has come, so it is to end.
    Release,
}

/// All that a machine needs to start a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub run: RunId,
    pub task: TaskId,
    pub label: String,
    /// The shell line, with variables in place of its placeholders.
    pub runner: String,
    pub prompt: String,
    pub spec: String,
    /// The value of `FLEET_AGENT`.
    pub agent: String,
    /// The operator's checkout.
    pub repo: PathBuf,
    /// The path from there to the project. Empty if the project is at the top.
    pub inside: PathBuf,
    /// The same for every run of a task.
    pub branch: String,
    /// The commit at which a new worktree begins.
    pub base: CommitId,
}

/// What a node needs to start a run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Posting {
    pub order: Order,
    /// Names the worktree, which a task's runs on one node share.
    pub worktree: String,
    /// Only for a job.
    #[serde(default)]
    pub setup: Option<Setup>,
}

/// The project's `worktree` settings, for a machine that cannot see the project.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub sparse: Vec<String>,
    /// Those of `worktree.copy`: each one's place, its mode and its content.
    pub files: Vec<(PathBuf, u32, Bytes)>,
    /// What of them was not sent, and why.
    pub withheld: Vec<String>,
    pub setup: Option<String>,
    pub teardown: Option<String>,
    pub timeout: Duration,
}

/// What the home has for a run that is going.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Word {
    Keys(Bytes),
    Size(Size),
    Answer(Response),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromNode {
    Hello {
        protocol: u32,
        fleet: String,
    },
    Beat,
    /// The node lacks a run's base, and has these commits.
    Need {
        run: RunId,
        have: Vec<CommitId>,
    },
    /// `end` is the offset at which to resume after these bytes.
    Output {
        run: RunId,
        end: u64,
        bytes: Bytes,
    },
    Event {
        run: RunId,
        event: Event,
    },
    Part(Bytes),
    /// Where a run's commits have got to.
    Code {
        run: RunId,
        tip: Result<Tip>,
    },
    /// The same for a commit of what a job's run has left uncommitted.
    Loose {
        run: RunId,
        tip: Result<Tip>,
    },
    Checked {
        run: RunId,
        serial: u64,
        report: Report,
    },
    Cancelled {
        run: RunId,
        #[serde(default)]
        spent: Option<Spend>,
    },
}

/// A line of a run's log on the node.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started,
    Call(Box<Request>),
    Answered {
        id: String,
    },
    Ended {
        exit: Exit,
        last_output: String,
        /// None if it left no record of that.
        #[serde(default)]
        spent: Option<Spend>,
    },
    /// What it has spent so far. Only a job's run says so, as its end may never be heard.
    Spent(Spend),
    /// The runner was never started.
    Failed(Refusal),
}

impl Event {
    pub fn spent(&self) -> Option<Spend> {
        match self {
            Self::Ended { spent, .. } => *spent,
            Self::Spent(spent) => Some(*spent),
            _ => None,
        }
    }

    pub fn is_last(&self) -> bool {
        matches!(self, Self::Ended { .. } | Self::Failed(_))
    }
}

/// Bytes, which travel as base64.
#[derive(Clone)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}
