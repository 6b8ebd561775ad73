//! The steps by which a hand-in lands. All of this blocks, and each step can be done again after a crash.

pub mod advance;
pub mod check;
pub mod collect;
mod publish;
pub mod pulls;
mod stray;
mod testing;

use std::ffi::OsString;

use super::merge::step::Turn;
use super::merge::{contains, work};
use super::worktree::recipe::Recipe;
use super::worktree::target::Target;
use crate::domain::CommitId;
use crate::domain::agents::Agent;
use crate::domain::architecture::Drift;
use crate::domain::merge::{Basis, HandIn, Loan, MergeSettings, Part, Test, Via};
use crate::domain::prelude::*;
use crate::domain::text::digest;
use crate::os::shell::Leash;

/// One repo of the workspace, as a step finds it.
pub struct LandingRepo {
    /// None for the project's own.
    pub label: Option<String>,
    /// The operator's checkout.
    pub root: PathBuf,
    /// The branch that work lands on.
    pub target: Result<String>,
    /// Where the agent has the repo's files.
    pub checkout: Option<PathBuf>,
    /// The root of the agent's worktree, if that is there.
    pub top: Option<PathBuf>,
    /// What its scratch worktree is called.
    pub tree_name: OsString,
    pub settings: MergeSettings,
    pub recipe: Recipe,
}

impl LandingRepo {
    fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    fn line(&self, branch: &str) -> Target {
        Target {
            root: self.root.clone(),
            branch: Some(branch.to_owned()),
            is_remote: self.settings.via == Via::Pr,
        }
    }

    /// The commit of `branch` that work would land on: by pull request, the remote's.
    fn tip(&self, branch: &str) -> Result<CommitId> {
        if self.settings.via == Via::Pr {
            self.line(branch).commit()
        } else {
            super::merge::tip(&self.root, branch)
        }
    }

    /// The commit of its target. A repo that has none is left out of the tests.
    fn target_tip(&self) -> Option<CommitId> {
        self.tip(self.target.as_ref().ok()?).ok()
    }
}

/// Holds the parts' trials to the ownership map. Returns the breaches that it allows all the same.
pub type OwnershipCheck = Box<dyn Fn(&[Part]) -> Result<Option<String>>>;

/// Finds in the parts' trials what others have a say in: findings, and changes to lent files.
pub type Inspection = Box<dyn Fn(&[Part]) -> Result<(Drift, Vec<Loan>)>>;

/// All that a step needs to know of a hand-in.
pub struct Plan {
    pub hand_in: HandIn,
    /// None if it has since been removed.
    pub agent: Option<Agent>,
    /// The parts of the agent's other hand-ins, the oldest first.
    pub earlier: Vec<Part>,
    /// Those of the commits that it is built on which have landed, though maybe not as they are.
    pub squashed: Vec<CommitId>,
    /// The fleet's state folder.
    pub state: PathBuf,
    pub repos: Vec<LandingRepo>,
    pub check_ownership: OwnershipCheck,
    pub inspect: Inspection,
    /// Whether the ownership map is applied at all.
    pub is_gated: bool,
    /// For git and the forge.
    pub env: BTreeMap<String, String>,
    /// For its tests: the agent's, with a slot of the queue's own.
    pub test_env: BTreeMap<String, String>,
    pub leash: Leash,
}

impl Plan {
    /// The folder of the scratch worktrees, which lie side by side as an agent's do.
    fn bench(&self) -> PathBuf {
        self.state.join("merge")
    }

    fn take_turn(&self) -> Result<Turn> {
        let limit = self.repos.iter().map(|repo| repo.settings.timeout.0).max().unwrap_or_default();
        Turn::take(&self.bench(), limit, self.leash.clone())
    }

    fn repo_of(&self, part: &Part) -> Result<&LandingRepo> {
        self.repos.iter().find(|repo| repo.label() == part.repo.as_deref()).ok_or_else(|| {
            refusal!(
                format!(
                    "the repo {} is no longer in the workspace",
                    part.repo.as_deref().unwrap_or_default()
                ),
                "name it under repos in fleet.yaml, and approve it with `fleet trust`"
            )
        })
    }

    /// The tests that these parts must pass: every repo's, but for an independent one that they leave alone.
    fn tests(&self, parts: &[Part]) -> Vec<Test> {
        let test = |repo: &LandingRepo| {
            let command = repo.settings.test.clone().filter(|_| repo.settings.tests(repo.label(), parts))?;
            Some(Test { repo: repo.label.clone(), command })
        };
        self.repos.iter().filter_map(test).collect()
    }

    /// The commits of the repos that these parts leave alone, if a test could reach into them.
    fn beside(&self, parts: &[Part]) -> Vec<CommitId> {
        let others =
            self.repos.iter().filter(|repo| parts.iter().all(|part| part.repo.as_deref() != repo.label()));
        others.filter(|_| !self.tests(parts).is_empty()).filter_map(|repo| repo.target_tip()).collect()
    }

    /// Stands for the targets and for how they are tested. A test that failed on them may pass once this changes.
    fn state_of_targets(&self, parts: &[Part]) -> String {
        let tips: Vec<_> = self.repos.iter().map(|repo| repo.target_tip()).collect();
        let limits: Vec<_> = self.repos.iter().map(|repo| repo.settings.timeout).collect();
        let recipes: Vec<_> = self.repos.iter().map(|repo| &repo.recipe).collect();
        let branch_tip = |basis: &Basis| {
            super::worktree::tip(
                &self.repos.iter().find(|repo| repo.label == basis.repo)?.root,
                &basis.branch,
            )
        };
        let bases: String = self
            .hand_in
            .built_on
            .iter()
            .map(|basis| format!("{:?} {:?}", branch_tip(basis), self.squashed))
            .collect();
        digest(format!("{tips:?} {:?} {limits:?} {recipes:?}{bases}", self.tests(parts)).as_bytes(), 16)
    }

    /// The top of the agent's worktree that holds a part, if fleet may move the part's branch.
    fn movable_tree(&self, part: &Part) -> Option<PathBuf> {
        self.agent
            .as_ref()
            .filter(|agent| agent.lets_move(part.repo.as_deref(), &part.branch))
            .and(self.tree(part))
    }

    fn tree(&self, part: &Part) -> Option<PathBuf> {
        let repo = self.repo_of(part).ok()?;
        Some(work::top_of(repo.checkout.as_ref()?, &repo.root).ok()?.to_owned())
    }

    /// The target's commit, unless the target already holds the part, which is then marked as landed.
    fn target_lacking(&self, part: &mut Part) -> Result<Option<CommitId>> {
        if part.landed.is_some() {
            return Ok(None);
        }
        // After a squash, only the record tells that a commit has landed.
        let is_same = |earlier: &&Part| {
            earlier.pull.is_some() && (&earlier.repo, &earlier.commit) == (&part.repo, &part.commit)
        };
        if let Some(landed) = self.earlier.iter().filter(is_same).find_map(|earlier| earlier.landed.clone()) {
            part.landed = Some(landed);
            return Ok(None);
        }
        let repo = self.repo_of(part)?;
        let (root, target) = (&repo.root, repo.tip(&part.into)?);
        if contains(root, &target, &part.commit) {
            let tried = part
                .trial
                .as_ref()
                .map(|trial| &trial.result)
                .filter(|result| contains(root, &target, result));
            part.landed = Some(tried.unwrap_or(&part.commit).clone());
            return Ok(None);
        }
        Ok(Some(target))
    }
}
