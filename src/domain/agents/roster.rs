//! Who is in the fleet.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::{Agent, Lifecycle};
use crate::domain::config::Limits;
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;
use crate::domain::worktrees;

/// A roster longer than this may not fit on the screen, so those at work go to its top.
const CROWD: usize = 12;

/// Every agent, in the order in which they were first named. Sleepers cost nothing until they are asked for.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Roster {
    agents: Vec<Agent>,
    places: HashMap<Prefix, usize>,
    awake: BTreeSet<usize>,
    /// The names that paths or branches have, though the agent that has those goes by another.
    stems: HashMap<Prefix, Prefix>,
    /// Each agent's depth and place, in the order of [`Self::tree`]. Worked out when it is first wanted.
    #[serde(skip)]
    outline: OnceLock<Vec<(usize, usize)>>,
}

impl Roster {
    /// Whether `prefix` is an agent of `fleet do`.
    pub fn is_job(&self, prefix: &Prefix) -> bool {
        self.get(prefix).is_some_and(|agent| agent.job)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Agent> {
        self.agents.iter()
    }

    pub fn names(&self) -> BTreeSet<Prefix> {
        self.iter().map(|agent| agent.prefix.clone()).collect()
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

    /// All but those that are only proposed.
    pub fn spawned(&self) -> impl Iterator<Item = &Agent> {
        self.iter().filter(|agent| agent.lifecycle != Lifecycle::Unspawned)
    }

    pub fn live(&self) -> impl Iterator<Item = &Agent> {
        self.awake().filter(|agent| agent.lifecycle == Lifecycle::Live)
    }

    pub fn sleepers(&self) -> usize {
        self.agents.len() - self.awake.len()
    }

    /// The agent, or a refusal that names the nearest one.
    pub fn find(&self, prefix: &Prefix) -> Result<&Agent> {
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
    pub fn check_depth(&self, parent: &Prefix, limits: Limits) -> Result<()> {
        if self.lineage(parent).count() < limits.depth {
            return Ok(());
        }
        Err(refusal!(
            format!(
                "{parent} may not spawn: the limit is {} levels (limits.depth in fleet.yaml)",
                limits.depth
            ),
            "do the work yourself, or ask the agent above you with send_message"
        ))
    }

    /// Refuses one more live agent when those that are live or `starting` fill the fleet.
    pub fn check_room(&self, starting: usize, limits: Limits) -> Result<()> {
        if starting + self.live().count() < limits.agents {
            return Ok(());
        }
        Err(refusal!(
            format!(
                "the fleet is at its limit of {} live agents (limits.agents in fleet.yaml)",
                limits.agents
            ),
            "give the work to a live agent, put one to sleep with dehydrate_agent, or have the operator raise the limit"
        ))
    }

    /// The first place in the palette that no agent has.
    pub fn free_color(&self) -> usize {
        let taken: BTreeSet<_> = self.iter().map(|agent| agent.color).collect();
        (0..).find(|slot| !taken.contains(slot)).unwrap_or_default()
    }

    /// The lowest slot that no agent has, and that is not `reserved`. 0 is left to the operator.
    pub fn free_slot(&self, reserved: Option<usize>) -> usize {
        let taken: BTreeSet<_> = self.iter().filter_map(|agent| agent.slot).chain(reserved).collect();
        (1..).find(|slot| !taken.contains(slot)).unwrap_or_default()
    }

    /// Sees to it that no two agents have one worktree, and that no adopted branch passes for one of fleet's.
    fn reserve(&mut self, agent: &mut Agent) {
        if let Some(stem) = agent.adopted_branch().and_then(worktrees::agent_of_branch) {
            self.stems.insert(stem, agent.prefix.clone());
        }
        if agent.stem.is_none() && self.stems.contains_key(&agent.prefix) {
            let start: String = agent.prefix.short().chars().take(30).collect();
            let mut names = (2..).map_while(|number| format!("{start}-{number}").parse().ok());
            agent.stem = names.find(|name| !self.stems.contains_key(name) && !self.places.contains_key(name));
        }
        if let Some(stem) = &agent.stem {
            self.stems.insert(stem.clone(), agent.prefix.clone());
        }
    }

    pub(in crate::domain) fn rename(&mut self, renaming: &Renaming) {
        for mut agent in std::mem::take(self).agents {
            if agent.prefix == renaming.from {
                agent.stem = Some(agent.stem().clone());
            }
            agent.parent.iter_mut().chain([&mut agent.prefix]).for_each(|name| renaming.prefix(name));
            self.put(agent);
        }
    }

    pub(in crate::domain) fn put(&mut self, mut agent: Agent) {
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

    pub(in crate::domain) fn remove(&mut self, prefix: &Prefix) {
        let others = std::mem::take(self).agents.into_iter().filter(|agent| agent.prefix != *prefix);
        others.for_each(|agent| self.put(agent));
    }
}
