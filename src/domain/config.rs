//! `.fleet/fleet.yaml`.

use super::bus::Priority;
use super::claims::Terms;
use super::merge::{MergeKeys, MergeSettings};
use super::nodes::NodeSettings;
use super::prelude::*;
use super::tasks::TaskSettings;
use super::usage::Budget;
use super::wake::WakeSettings;
use super::worktrees::WorktreeSettings;
use super::{NodeName, Span};

/// The version of the home's formats that this program reads and writes.
pub const FORMAT: u32 = 2;

/// When the home is shared with its team, once the operator has named a remote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SyncMode {
    #[default]
    Manual,
    Auto,
}

/// The operator's settings for one project. Every key is optional.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub format: u32,
    pub coordinator: Prefix,
    /// By agent, and under `default` for all.
    pub agents: BTreeMap<String, AgentSettings>,
    pub spawn: SpawnPolicy,
    pub limits: Limits,
    pub delivery: DeliveryModes,
    pub resources: Terms,
    /// Read by the `harness` module, which knows their shape.
    pub harnesses: BTreeMap<String, Value>,
    pub repos: BTreeMap<String, RepoSettings>,
    pub budget: Budget,
    pub gate: GateMode,
    pub sync: SyncMode,
    pub merge: MergeKeys,
    pub worktree: WorktreeSettings,
    pub wake: WakeSettings,
    /// The shell command that does a task headless.
    pub runner: Option<String>,
    pub tasks: TaskSettings,
    /// The machines that run tasks. This one is `local`.
    pub nodes: BTreeMap<NodeName, NodeSettings>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            format: FORMAT,
            sync: SyncMode::default(),
            coordinator: Prefix::overview(),
            agents: BTreeMap::new(),
            spawn: SpawnPolicy::Ask,
            limits: Limits::default(),
            delivery: DeliveryModes::default(),
            harnesses: BTreeMap::new(),
            repos: BTreeMap::new(),
            budget: Budget::default(),
            gate: GateMode::Deny,
            merge: MergeKeys::default(),
            worktree: WorktreeSettings::default(),
            resources: Terms::default(),
            wake: WakeSettings::default(),
            runner: None,
            tasks: TaskSettings::default(),
            nodes: BTreeMap::new(),
        }
    }
}

impl Config {
    /// How work lands in the repo with this `Repo::name`.
    pub fn merge_for(&self, repo: Option<&str>) -> MergeSettings {
        repo.and_then(|name| self.repos.get(name)).map_or(&self.merge, |repo| &repo.merge).over(&self.merge)
    }

    /// The entries of `agents` that apply to `prefix`, with their keys: the default first, then its own.
    pub fn layers(&self, prefix: &Prefix) -> impl Iterator<Item = (&String, &AgentSettings)> {
        let default = self.agents.iter().filter(|(key, _)| key.eq_ignore_ascii_case("default"));
        default.chain(self.agents.iter().filter(|(key, _)| key.parse().as_ref() == Ok(prefix)))
    }

    /// An agent's settings, less what is meant for a CLI that the agent has been moved away from.
    pub fn launch_settings(&self, agent: &super::agents::Agent) -> AgentSettings {
        let all = self.settings(&agent.prefix);
        let is_left = agent.moved_from.is_some() && all.harness.as_ref() != Some(&agent.harness);
        if is_left { AgentSettings { model: None, effort: None, args: None, ..all } } else { all }
    }

    /// An agent's own settings over the default ones. `args` replace the default's; `env` adds to it.
    pub fn settings(&self, prefix: &Prefix) -> AgentSettings {
        self.layers(prefix).fold(AgentSettings::default(), |base, (_, own)| AgentSettings {
            harness: own.harness.clone().or(base.harness),
            model: own.model.clone().or(base.model),
            effort: own.effort.clone().or(base.effort),
            args: own.args.clone().or(base.args),
            env: base.env.into_iter().chain(own.env.clone()).collect(),
            sandbox: own.sandbox.clone().or(base.sandbox),
            sleep_after: own.sleep_after.or(base.sleep_after),
        })
    }
}

/// One repo of the workspace.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RepoSettings {
    /// From the project's folder.
    pub path: PathBuf,
    #[serde(default)]
    pub merge: MergeKeys,
    #[serde(default)]
    pub worktree: WorktreeSettings,
}

/// What becomes of a breach of the ownership map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateMode {
    Deny,
    /// It is reported, and allowed.
    Warn,
    Off,
}

/// How an agent is launched.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    pub harness: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub sandbox: Option<super::sandbox::SandboxSetting>,
    sleep_after: Option<Span>,
}

impl AgentSettings {
    /// How long it may be idle before it sleeps; none for ever.
    pub fn sleep_after(&self) -> Option<Span> {
        Some(self.sleep_after.unwrap_or(Span::seconds(1800))).filter(|span| !span.0.is_zero())
    }
}

/// What an agent's `spawn_agent` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpawnPolicy {
    /// It becomes a proposal.
    Ask,
    Auto,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Live agents.
    pub agents: usize,
    /// Levels of spawning.
    pub depth: usize,
    /// Rounds back and forth between two agents within `rounds_within`, after which their mail is held.
    pub rounds: usize,
    pub rounds_within: Span,
    /// Calls by one agent in a minute.
    pub calls: usize,
    /// How long work may stand still before an agent is nudged.
    pub nudge_after: Span,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            agents: 12,
            depth: 3,
            rounds: 20,
            rounds_within: Span::seconds(600),
            calls: 1200,
            nudge_after: Span::seconds(30),
        }
    }
}

/// How hard fleet pushes a message at its recipient, the hardest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Interrupt,
    NextPrompt,
    Poll,
    Convenient,
    Informational,
}

/// The mode of each priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeliveryModes {
    pub urgent: Mode,
    pub normal: Mode,
    pub low: Mode,
    pub info: Mode,
}

impl Default for DeliveryModes {
    fn default() -> Self {
        Self { urgent: Mode::Interrupt, normal: Mode::NextPrompt, low: Mode::Poll, info: Mode::Informational }
    }
}

impl DeliveryModes {
    pub fn mode(self, priority: Priority) -> Mode {
        match priority {
            Priority::Urgent => self.urgent,
            Priority::Normal => self.normal,
            Priority::Low => self.low,
            Priority::Info => self.info,
        }
    }
}
