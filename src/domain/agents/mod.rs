//! An agent's record.

mod roster;

use super::LaunchId;
use super::memory::Seen;
use super::prelude::*;
use super::sleep::PendingSleep;
use super::text::{brief, one_line};

pub use self::roster::Roster;

/// Whether an agent has a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Lifecycle {
    /// Proposed, and waiting for the operator.
    #[strum(to_string = "proposed")]
    Unspawned,
    Live,
    #[strum(to_string = "asleep")]
    Dehydrated,
    Exited,
}

/// An agent's stored record: all that starting it or resuming it needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub prefix: Prefix,
    pub responsibility: String,
    /// The agent that spawned it; none if the operator did.
    pub parent: Option<Prefix>,
    pub lifecycle: Lifecycle,
    pub harness: String,
    /// The model chosen for this agent alone, which beats `fleet.yaml`.
    pub model: Option<String>,
    /// Flags that the operator gave this agent alone, after those of `fleet.yaml`.
    #[serde(default)]
    pub args: Vec<String>,
    /// Whether it works in a worktree of its own, and not in the project's checkout.
    pub isolated: bool,
    /// It is there for one job of `fleet do`: it has no ladder or memory, and leaves with its work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub job: bool,
    /// Where it runs. Fixed at its first launch, because the CLIs key conversations by folder.
    pub folder: Option<PathBuf>,
    /// The worktree of an architect that runs in the operator's checkout, once it has begun work on code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side_tree: Option<PathBuf>,
    pub branch: Option<String>,
    /// The name in the paths of its worktrees and files and in its branches, where that is not its own: the one
    /// that it had before a rename, or a free one if another agent's paths have its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stem: Option<Prefix>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopted: Option<Adopted>,
    /// Its latest launch was in a sandbox.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandboxed: bool,
    /// The CLI that it was moved away from, for which the model, effort and flags in `fleet.yaml` are meant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The CLI's own id for the conversation, once there is one to resume.
    pub conversation: Option<String>,
    /// The id of its latest launch, which its processes must show.
    pub launch: Option<LaunchId>,
    #[serde(default)]
    pub owns: Vec<String>,
    pub project: Option<String>,
    /// Its place in the theme's palette.
    pub color: usize,
    /// A number from 1 that no other agent has, by which to choose ports. Fixed at its first launch.
    #[serde(default)]
    pub slot: Option<usize>,
    pub created: Timestamp,
    /// When it last saved its context.
    pub saved: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Seen::is_empty")]
    pub seen: Seen,
    /// It has learnt something since it last saved its context.
    #[serde(default)]
    pub unsaved: bool,
    /// Set while it is on its way to sleep.
    #[serde(rename = "bedtime")]
    pub pending_sleep: Option<PendingSleep>,
    /// When it last went to sleep, or its process last ended.
    pub slept: Option<Timestamp>,
    /// How full its context was then.
    pub context_percent: Option<u8>,
}

/// A folder or branch of the operator's that an agent was given. Fleet never deletes, resets or moves it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Adopted {
    /// The folder in which it runs. `root` is where it has the project's files, which may lie above that.
    Folder { root: PathBuf },
    /// A branch, which it has in a worktree of fleet's.
    Branch(String),
}

/// The most characters in a responsibility, which goes into every prompt and roster.
const RESPONSIBILITY_LIMIT: usize = 2000;

/// The same in the name of a model or a project.
const NAME_LIMIT: usize = 200;

/// `text` as an agent's responsibility.
pub fn responsibility(text: &str) -> Result<String> {
    let line = one_line(text);
    refuse_if!(
        !(1..=RESPONSIBILITY_LIMIT).contains(&line.chars().count()),
        "a responsibility has 1 to {RESPONSIBILITY_LIMIT} characters",
        "say in a sentence what it looks after, and send the rest as mail"
    );
    Ok(line)
}

/// `name` as a model's, which goes on a command line. None stands for the default.
pub fn model(name: &str) -> Result<Option<String>> {
    let is_odd = |c: char| c.is_whitespace() || c.is_control();
    if name.starts_with('-') || name.contains(is_odd) || name.len() > NAME_LIMIT {
        refuse!(format!("{:?} cannot name a model", brief(name, 60)), "use a name such as sonnet");
    }
    Ok((!name.is_empty() && name != "default").then(|| name.to_owned()))
}

/// `name` as a project's.
pub fn project(name: &str) -> String {
    brief(name, NAME_LIMIT)
}

impl Agent {
    pub fn change_cli(&mut self, to: &str) {
        let from = std::mem::replace(&mut self.harness, to.to_owned());
        self.moved_from = self.moved_from.take().or(Some(from)).filter(|first| first != to);
        // Each of these means something only to the CLI that it had.
        (self.conversation, self.model, self.args, self.context_percent) = (None, None, Vec::new(), None);
    }

    /// The record of one that has never run.
    pub fn new(prefix: Prefix, responsibility: String, harness: String, created: Timestamp) -> Self {
        Self {
            prefix,
            responsibility,
            harness,
            created,
            lifecycle: Lifecycle::Unspawned,
            isolated: true,
            job: false,
            unsaved: false,
            color: 0,
            args: Vec::new(),
            owns: Vec::new(),
            parent: None,
            model: None,
            folder: None,
            side_tree: None,
            branch: None,
            stem: None,
            adopted: None,
            sandboxed: false,
            moved_from: None,
            conversation: None,
            launch: None,
            project: None,
            slot: None,
            saved: None,
            seen: Seen::new(),
            pending_sleep: None,
            slept: None,
            context_percent: None,
        }
    }

    /// The name in the paths of its worktrees and files, and in its branches. It never changes.
    pub fn stem(&self) -> &Prefix {
        self.stem.as_ref().unwrap_or(&self.prefix)
    }

    /// Where it has the project's files, if it runs in a folder that fleet did not make.
    pub fn adopted_root(&self) -> Option<&PathBuf> {
        if let Some(Adopted::Folder { root }) = &self.adopted { Some(root) } else { None }
    }

    pub fn adopted_branch(&self) -> Option<&str> {
        if let Some(Adopted::Branch(branch)) = &self.adopted { Some(branch) } else { None }
    }

    /// Whether fleet may move `branch` of the repo with this label up to the target.
    pub fn lets_move(&self, repo: Option<&str>, branch: &str) -> bool {
        repo.is_some() || (self.adopted_root().is_none() && self.adopted_branch() != Some(branch))
    }

    pub fn worktree(&self) -> Option<&PathBuf> {
        self.side_tree.as_ref().or(self.folder.as_ref().filter(|_| self.isolated))
    }

    /// Whether its work is in worktrees, or will be once it has started.
    pub fn has_worktrees(&self) -> bool {
        self.isolated || self.side_tree.is_some()
    }

    pub fn party(&self) -> Party {
        self.prefix.party()
    }
}
