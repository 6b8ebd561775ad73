//! The shape of a harness's YAML. `config/reference/harness.yaml` describes each key.

use super::Dialect;
use super::pattern::Pattern;
use crate::domain::activity::{Activity, Reading};
use crate::domain::prelude::*;

/// All that fleet knows of one CLI. Only `command` is required.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    pub title: Option<String>,
    pub command: Vec<String>,
    pub install: Option<String>,
    pub tested_with: Option<String>,
    /// Where the CLI keeps its settings: the first entry whose leading variable is set.
    #[serde(default)]
    pub config: Vec<String>,
    pub setup: Option<String>,

    #[serde(default)]
    pub start: Vec<String>,
    pub resume: Option<Vec<String>>,
    pub lost_conversation: Option<Pattern>,
    #[serde(default)]
    pub keeps_prompt: bool,
    pub note: Option<String>,
    #[serde(default)]
    pub suspends: bool,

    #[serde(default)]
    pub args: Vec<String>,
    pub model: Option<Vec<String>>,
    pub effort: Option<Vec<String>>,
    /// Added once for each worktree that the agent has beside its folder.
    #[serde(default)]
    pub beside: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// By path: text, or a structure to write as JSON.
    #[serde(default)]
    pub files: BTreeMap<String, Value>,
    /// Flags of the operator's whose JSON goes into one of `files`, in place of being passed on.
    #[serde(default)]
    pub merge: BTreeMap<String, String>,
    pub hooks: Option<Hooks>,

    #[serde(default)]
    pub doorbell: Bell,
    #[serde(default = "safe_submit_delay")]
    pub submit_delay_ms: u16,
    /// The keys that break off a turn, where that is not one Escape.
    pub interrupt: Option<Vec<String>>,
    #[serde(default = "safe_mail_limit")]
    pub mail_limit: usize,
    pub context_window: Option<u64>,
    /// After how many seconds it stops waiting for one of fleet's tools.
    pub wait_limit: Option<u32>,
    /// It connects to fleet's tools by the time of its first turn.
    #[serde(default)]
    pub connects: bool,

    pub status_app: Option<String>,
    pub status_at_rest: Option<Pattern>,
    pub known_title: Option<Pattern>,
    #[serde(default)]
    pub titles: Vec<Rule>,
    #[serde(default)]
    pub screens: Vec<Rule>,
    #[serde(default)]
    pub input: InputRules,
    #[serde(default)]
    pub outages: super::outage::Rules,

    #[serde(default)]
    pub faults: Vec<Fault>,
    pub sandbox: Option<SandboxNeeds>,
}

/// What a CLI needs of the user's files in a sandbox, besides a copy of its settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxNeeds {
    /// From its `config`. One that ends in a slash is a folder, which is made.
    pub write: Vec<PathBuf>,
    /// From `~`.
    pub copy: Vec<PathBuf>,
    pub env: BTreeMap<String, String>,
}

/// Long enough for the slowest CLI that was measured.
fn safe_submit_delay() -> u16 {
    250
}

/// Short enough for the strictest CLI that was measured.
fn safe_mail_limit() -> usize {
    8000
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    /// Whose JSON its hooks and transcripts are written in.
    pub dialect: &'static dyn Dialect,
    /// The shell line that each hook runs, where that is not `fleet hook NAME`.
    pub command: Option<String>,
    /// The CLI's names for the events, each with its timeout in seconds.
    #[serde(default)]
    pub events: BTreeMap<String, u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bell {
    Inbox,
    Typed,
    #[default]
    None,
}

/// A state, and the title or screen that shows it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub is: Activity,
    pub detail: Option<String>,
    #[serde(rename = "match")]
    pub pattern: Pattern,
}

impl Rule {
    pub fn reading(&self) -> Reading {
        Reading { activity: self.is, detail: self.detail.clone() }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputRules {
    /// Decoration, read as blanks.
    pub ignore: Option<Pattern>,
    pub empty: Option<Pattern>,
    pub draft: Option<Pattern>,
    /// A box that holds only fleet's ring, which an interrupt has put back.
    pub ring: Option<Pattern>,
}

/// A setting of the user's that keeps fleet from working.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub file: Files,
    #[serde(rename = "match")]
    pub pattern: Pattern,
    /// It is no fault in a file that matches this too.
    pub unless: Option<Pattern>,
    #[serde(default)]
    pub silences: Channel,
    pub text: String,
    pub hint: String,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Files {
    One(String),
    Several(Vec<String>),
}

impl Files {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(file) => std::slice::from_ref(file),
            Self::Several(files) => files,
        }
    }
}

/// A way in which a CLI reaches fleet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    #[default]
    Hooks,
    Tools,
}

impl Definition {
    /// Whether the CLI has any way to show its state.
    pub fn shows_state(&self) -> bool {
        self.status_app.is_some()
            || self.hooks.is_some()
            || !self.titles.is_empty()
            || !self.screens.is_empty()
    }

    /// Finds what the shape alone lets through. It compiles every pattern.
    pub fn validate(&self) -> Result<(), String> {
        if self.command.first().is_none_or(String::is_empty) {
            return Err("`command` names no program".into());
        }
        if self.doorbell == Bell::Typed && self.input.empty.is_none() {
            return Err("`doorbell: typed` needs `input.empty`, to know when typing is safe".into());
        }
        if self.mail_limit < 1000 {
            return Err("`mail_limit` must be at least 1000, to leave room for a message's heading".into());
        }
        let rules = self.titles.iter().chain(&self.screens).map(|rule| &rule.pattern);
        let single = [
            &self.lost_conversation,
            &self.status_at_rest,
            &self.known_title,
            &self.input.ignore,
            &self.input.empty,
            &self.input.draft,
            &self.input.ring,
        ];
        let faults = self.faults.iter().flat_map(|fault| fault.unless.iter().chain([&fault.pattern]));
        rules
            .chain(single.into_iter().flatten())
            .chain(faults)
            .chain(self.outages.patterns())
            .try_for_each(Pattern::validate)
    }
}
