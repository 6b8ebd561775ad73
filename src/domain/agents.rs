//! Who is in the fleet.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::config::Limits;
use super::memory::Bedtime;
use super::renaming::Renaming;
use super::{Party, Prefix, Refusal};

/// Whether an agent has a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lifecycle {
    /// Proposed, and waiting for the operator.
    Unspawned,
    Live,
    Dehydrated,
    Exited,
}

impl fmt::Display for Lifecycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unspawned => "unspawned",
            Self::Live => "live",
            Self::Dehydrated => "dehydrated",
            Self::Exited => "exited",
        })
    }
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
    pub branch: Option<String>,
    /// The name in the paths of its worktrees and files and in its branches, where that is not its own: the one
    /// that it had before a rename, or a free one if another agent's paths have its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stem: Option<Prefix>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopted: Option<Adopted>,
    /// The CLI's own id for the conversation, once there is one to resume.
    pub conversation: Option<String>,
    /// The id of its latest launch, which its processes must show.
    pub launch: Option<String>,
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
    /// It has learnt something since.
    #[serde(default)]
    pub unsaved: bool,
    /// Set while it is on its way to sleep.
    pub bedtime: Option<Bedtime>,
    /// When it last went to sleep, or its process last ended.
    pub slept: Option<Timestamp>,
    /// How full its context was then.
    pub context_percent: Option<u8>,
}

/// What of the operator's an agent was given. Fleet never deletes, resets or moves it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Adopted {
    /// The folder in which it runs. `root` is where it has the project's files, which may lie above that.
    Folder { root: PathBuf },
    /// A branch, which it has in a worktree of fleet's.
    Branch(String),
}

impl Agent {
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
        self.folder.as_ref().filter(|_| self.isolated)
    }

    pub fn party(&self) -> Party {
        Party::Agent(self.prefix.clone())
    }
}

/// A roster longer than this may not fit on the screen, so those at work go to its top.
const CROWD: usize = 12;

/// Every agent, in the order in which they were first named. Sleepers cost nothing until they are asked for.
#[derive(Debug, Default)]
pub struct Roster {
    agents: Vec<Agent>,
    places: HashMap<Prefix, usize>,
    awake: BTreeSet<usize>,
    /// The names that paths or branches have, though the agent that has those goes by another.
    stems: HashMap<Prefix, Prefix>,
    /// Each agent's depth and place, in the order of [`Self::tree`]. Worked out when it is first wanted.
    outline: OnceLock<Vec<(usize, usize)>>,
}

impl Roster {
    pub fn iter(&self) -> impl Iterator<Item = &Agent> {
        self.agents.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.agents.is_empty()
    }

    pub fn get(&self, prefix: &Prefix) -> Option<&Agent> {
        self.places.get(prefix).map(|&place| &self.agents[place])
    }

    /// The name in the paths of the agent that is called `prefix`.
    pub fn stem<'a>(&'a self, prefix: &'a Prefix) -> &'a Prefix {
        self.get(prefix).map_or(prefix, Agent::stem)
    }

    /// The name of the agent whose paths and branches have `stem`.
    pub fn of_stem<'a>(&'a self, stem: &'a Prefix) -> &'a Prefix {
        self.stems.get(stem).unwrap_or(stem)
    }

    /// All but the sleepers.
    pub fn awake(&self) -> impl Iterator<Item = &Agent> {
        self.awake.iter().map(|&place| &self.agents[place])
    }

    pub fn live(&self) -> impl Iterator<Item = &Agent> {
        self.awake().filter(|agent| agent.lifecycle == Lifecycle::Live)
    }

    pub fn sleepers(&self) -> usize {
        self.agents.len() - self.awake.len()
    }

    /// The agent, or a refusal that names the nearest one.
    pub fn find(&self, prefix: &Prefix) -> Result<&Agent, Refusal> {
        self.get(prefix).ok_or_else(|| {
            let known = self.iter().map(|agent| agent.prefix.as_str());
            Refusal::unknown("agent", prefix.as_str(), known, "list_fleet (fleet agent list) names them all")
        })
    }

    /// Each agent with its depth, children after their parent. In a crowd, the branches at work come first.
    pub fn tree(&self) -> impl Iterator<Item = (usize, &Agent)> + Clone {
        self.outline.get_or_init(|| self.lay_out()).iter().map(|&(depth, place)| (depth, &self.agents[place]))
    }

    fn lay_out(&self) -> Vec<(usize, usize)> {
        let count = self.agents.len();
        let rank = |agent: &Agent| match agent.lifecycle {
            Lifecycle::Exited if count > CROWD => 1,
            Lifecycle::Dehydrated if count > CROWD => 2,
            _ => 0,
        };
        let mut ranks: Vec<u8> = self.iter().map(rank).collect();
        let (mut roots, mut children) = (Vec::new(), vec![Vec::new(); count]);
        for (place, agent) in self.agents.iter().enumerate().rev() {
            // A journal edited by hand may hold a loop, which is cut where it leads to a later agent.
            let is_above =
                |parent: usize| parent < place || !self.is_within(&self.agents[parent].prefix, &agent.prefix);
            match agent.parent.as_ref().and_then(|parent| self.places.get(parent)) {
                Some(&parent) if is_above(parent) => {
                    ranks[parent] = ranks[parent].min(ranks[place]);
                    children[parent].push(place);
                }
                _ => roots.push(place),
            }
        }
        let last_first = |depth: usize, mut places: Vec<usize>| {
            places.sort_by_key(|&place| std::cmp::Reverse(ranks[place]));
            places.into_iter().map(move |place| (depth, place))
        };
        let (mut rows, mut pending) = (Vec::with_capacity(count), Vec::from_iter(last_first(0, roots)));
        while let Some((depth, place)) = pending.pop() {
            rows.push((depth, place));
            pending.extend(last_first(depth + 1, std::mem::take(&mut children[place])));
        }
        rows
    }

    /// `prefix`, then its parent, and so on up. Bounded, since a journal edited by hand may hold a loop.
    fn lineage(&self, prefix: &Prefix) -> impl Iterator<Item = &Agent> {
        std::iter::successors(self.get(prefix), |agent| self.get(agent.parent.as_ref()?))
            .take(self.agents.len())
    }

    /// Whether `prefix` is `top` or lies below it.
    pub fn is_within(&self, prefix: &Prefix, top: &Prefix) -> bool {
        self.lineage(prefix).any(|agent| agent.prefix == *top)
    }

    /// Refuses a child of `parent` that would lie deeper than the limit. The operator's agents are level 1.
    pub fn check_depth(&self, parent: &Prefix, limits: Limits) -> Result<(), Refusal> {
        if self.lineage(parent).count() < limits.depth {
            return Ok(());
        }
        Err(Refusal::new(
            format!(
                "{parent} may not spawn: the limit is {} levels (limits.depth in fleet.yaml)",
                limits.depth
            ),
            "do the work yourself, or ask the agent above you with send_message",
        ))
    }

    /// Refuses one more live agent when those that are live or `starting` fill the fleet.
    pub fn check_room(&self, starting: usize, limits: Limits) -> Result<(), Refusal> {
        if starting + self.live().count() < limits.agents {
            return Ok(());
        }
        Err(Refusal::new(
            format!(
                "the fleet is at its limit of {} live agents (limits.agents in fleet.yaml)",
                limits.agents
            ),
            "give the work to a live agent, put one to sleep with dehydrate_agent, or have the operator raise the limit",
        ))
    }

    /// The first place in the palette that no agent has.
    pub fn free_color(&self) -> usize {
        let taken: BTreeSet<_> = self.iter().map(|agent| agent.color).collect();
        (0..).find(|slot| !taken.contains(slot)).unwrap_or_default()
    }

    /// The lowest slot that no agent has. 0 is left to the operator.
    pub fn free_slot(&self) -> usize {
        let taken: BTreeSet<_> = self.iter().filter_map(|agent| agent.slot).collect();
        (1..).find(|slot| !taken.contains(slot)).unwrap_or_default()
    }

    /// Sees to it that no two agents have one worktree, and that no adopted branch passes for one of fleet's.
    fn reserve(&mut self, agent: &mut Agent) {
        let of_branch = agent.adopted_branch().and_then(super::worktrees::agent_of_branch);
        self.stems.extend(of_branch.map(|stem| (stem, agent.prefix.clone())));
        if agent.stem.is_none() && self.stems.contains_key(&agent.prefix) {
            let start: String = agent.prefix.short().chars().take(30).collect();
            let mut names = (2..).map_while(|number| format!("{start}-{number}").parse().ok());
            agent.stem = names.find(|name| !self.stems.contains_key(name) && !self.places.contains_key(name));
        }
        self.stems.extend(agent.stem.clone().map(|stem| (stem, agent.prefix.clone())));
    }

    pub(super) fn rename(&mut self, renaming: &Renaming) {
        for mut agent in std::mem::take(self).agents {
            if agent.prefix == renaming.from {
                agent.stem = Some(agent.stem().clone());
            }
            agent.parent.iter_mut().chain([&mut agent.prefix]).for_each(|name| renaming.prefix(name));
            self.put(agent);
        }
    }

    pub(super) fn put(&mut self, mut agent: Agent) {
        self.reserve(&mut agent);
        let place = *self.places.entry(agent.prefix.clone()).or_insert(self.agents.len());
        match agent.lifecycle {
            Lifecycle::Dehydrated => self.awake.remove(&place),
            _ => self.awake.insert(place),
        };
        let stays = |known: &Agent| known.lifecycle == agent.lifecycle && known.parent == agent.parent;
        if !self.agents.get(place).is_some_and(stays) {
            self.outline.take();
        }
        match self.agents.get_mut(place) {
            Some(known) => *known = agent,
            None => self.agents.push(agent),
        }
    }

    pub(super) fn remove(&mut self, prefix: &Prefix) {
        let others = std::mem::take(self).agents.into_iter().filter(|agent| agent.prefix != *prefix);
        others.for_each(|agent| self.put(agent));
    }
}
