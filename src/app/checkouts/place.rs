//! Which checkout a call is about.

use crate::app::prelude::*;
use crate::domain::agents::Roster;
use crate::git::{self, changes};
use crate::home::workspace::Repo;

/// One party's checkout of one repo.
#[derive(Clone)]
pub struct Checkout {
    pub repo: Repo,
    pub folder: PathBuf,
    paths: FleetPaths,
}

/// Whose checkouts an agent works in: its own, or else the operator's.
pub fn holder(agent: Option<&Prefix>, roster: &Roster) -> Party {
    let agent = agent.and_then(|agent| roster.get(agent)).filter(|agent| agent.has_worktrees());
    agent.map_or(Party::Operator, |agent| agent.party())
}

/// The holder of the checkouts of the agent that was named, or else of the caller's.
pub fn named(agent: Option<&Prefix>, caller: &Caller, cx: &Context) -> Result<Party> {
    let roster = &cx.records.roster;
    if let Some(agent) = agent {
        roster.find(agent)?;
    }
    Ok(holder(agent.or(caller.agent()), roster))
}

/// The operator, and each agent with checkouts of its own.
pub fn holders(cx: &Context) -> Vec<Party> {
    let agents = cx.records.roster.iter().filter(|agent| agent.worktree().is_some());
    [Party::Operator].into_iter().chain(agents.map(|agent| agent.party())).collect()
}

impl Checkout {
    /// A holder's checkout of each repo, the project's first.
    pub fn all(holder: &Party, cx: &Context) -> Vec<Self> {
        let agent = holder.agent().and_then(|agent| cx.records.roster.get(agent));
        let place = |repo: &Repo| {
            let folder = agent.map_or(Some(repo.root.clone()), |agent| repo.checkout_of(agent, &cx.paths))?;
            Some(Self { repo: repo.clone(), folder, paths: cx.paths.clone() })
        };
        cx.ownership.workspace().repos().iter().filter_map(place).collect()
    }

    /// Its checkout of the repo of this name, or with none of the project's own.
    pub fn find(holder: &Party, name: Option<&str>, cx: &Context) -> Result<Self> {
        let workspace = cx.ownership.workspace();
        let repo = workspace.repo(name).ok_or_else(|| {
            let known = workspace.repos().iter().filter_map(|repo| repo.name.as_deref());
            Refusal::unknown("repo", name.unwrap_or_default(), known, "`repos` in fleet.yaml names them")
        })?;
        Self::all(holder, cx)
            .into_iter()
            .find(|place| place.repo == *repo)
            .ok_or_else(|| refusal!("{holder} has no checkout yet", "it gets one when it is started"))
    }

    /// The checkout's root, above the project's folder if that is part of a larger repo. Blocks.
    pub fn top(&self) -> Result<PathBuf> {
        let folder = self.folder.display();
        if !self.folder.is_dir() {
            refuse!("there is no checkout at {folder}", "an agent gets one when it is started");
        }
        let top = git::checkout_of(&self.folder).map(PathBuf::from);
        top.ok_or_else(|| refusal!("{folder} is not in a git repo", "run `git init` there"))
    }

    /// The target's name and its commit. Blocks.
    pub fn target(&self) -> Option<(String, CommitId)> {
        let name = self.repo.target(&self.paths).ok()?;
        let tip = changes::commit(&self.repo.root, &format!("refs/heads/{name}")).ok()?;
        Some((name, tip))
    }

    /// A path as fleet writes it, after its repo's label.
    pub fn written(&self, path: &str) -> String {
        self.repo.label().map_or_else(|| path.to_owned(), |repo| format!("{repo}:{path}"))
    }
}
