//! All that a worker needs to know of a hand-in, taken from the fleet as a step begins.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::app::{Context, ownership, worktrees};
use crate::domain::Refusal;
use crate::domain::agents::Agent;
use crate::domain::merges::{HandIn, MergeSettings, Part, Test};
use crate::domain::text::digest;
use crate::gate::Gate;
use crate::git::merge::step::Turn;
use crate::git::merge::{contains, work};
use crate::git::worktree::recipe::Recipe;
use crate::home::site::Site;
use crate::home::workspace::Repo;
use crate::os::shell::Leash;

pub struct Plan {
    pub hand_in: HandIn,
    /// None if it has since been removed.
    pub agent: Option<Agent>,
    /// The parts of the agent's other hand-ins, the oldest first.
    pub earlier: Vec<Part>,
    pub site: Site,
    pub gate: Arc<Gate>,
    pub repos: Vec<(Repo, MergeSettings)>,
    /// How each repo's tree is made ready, in the order of `repos`.
    pub recipes: Vec<Recipe>,
    /// For git and the forge.
    pub env: BTreeMap<String, String>,
    /// For its tests: the agent's, with a slot of the queue's own.
    pub test_env: BTreeMap<String, String>,
    pub leash: Leash,
}

impl Plan {
    pub fn of(cx: &mut Context, hand_in: &HandIn, leash: Leash) -> Self {
        let agent = cx.records.roster().get(&hand_in.agent).cloned();
        let mut env = cx.environment.variables();
        // Without it, a test that calls `fleet` would be the operator.
        let launch = agent.as_ref().and_then(|agent| agent.launch.as_deref()).unwrap_or_default();
        env.insert("FLEET_AGENT".to_owned(), format!("{}:{launch}", hand_in.agent));
        let mut test_env = agent.as_ref().map_or(env.clone(), |agent| worktrees::variables(cx, agent));
        let slot = cx.records.roster().free_slot(None);
        test_env.insert("FLEET_SLOT".to_owned(), cx.landing.slot.insert(slot).to_string());
        let with_settings =
            |repo: &Repo| (repo.clone(), cx.settings.config().merge_for(repo.name.as_deref()));
        let repos = cx.territory.workspace().repos().iter().map(with_settings).collect();
        let others = cx
            .records
            .ledger()
            .merges()
            .iter()
            .filter(|other| other.agent == hand_in.agent && other.id != hand_in.id);
        let earlier = others.flat_map(|other| other.parts.clone()).collect();
        Self {
            hand_in: hand_in.clone(),
            agent,
            earlier,
            site: cx.site.clone(),
            gate: ownership::gate(cx),
            repos,
            recipes: recipes(cx),
            env,
            test_env,
            leash,
        }
    }

    /// The folder of the scratch worktrees, which lie side by side as an agent's do.
    pub fn bench(&self) -> PathBuf {
        self.site.state.join("merge")
    }

    pub fn take_turn(&self) -> Result<Turn, Refusal> {
        let limit = self.repos.iter().map(|(_, settings)| settings.timeout.0).max().unwrap_or_default();
        Turn::take(&self.bench(), limit, self.leash.clone())
    }

    pub fn repo_of(&self, part: &Part) -> Result<&(Repo, MergeSettings), Refusal> {
        self.repos.iter().find(|(repo, _)| repo.label() == part.repo.as_deref()).ok_or_else(|| {
            Refusal::new(
                format!(
                    "the repo {} is no longer in the workspace",
                    part.repo.as_deref().unwrap_or_default()
                ),
                "the operator can name it under repos in fleet.yaml, and approve it with `fleet trust`",
            )
        })
    }

    /// The tests that these parts must pass: every repo's, but for an independent one that they leave alone.
    pub fn tests(&self, parts: &[Part]) -> Vec<Test> {
        let test = |(repo, settings): &(Repo, MergeSettings)| {
            let command = settings.test.clone().filter(|_| is_tested(repo, settings, parts))?;
            Some(Test { repo: repo.label().map(str::to_owned), command })
        };
        self.repos.iter().filter_map(test).collect()
    }

    /// The commit of a repo's target. A repo that has none is left out of the tests.
    pub fn target_of(&self, repo: &Repo) -> Option<String> {
        repo.target(&self.site).and_then(|branch| repo.tip(&branch)).ok()
    }

    /// The commits of the repos that these parts leave alone, if a test could reach into them.
    pub fn beside(&self, parts: &[Part]) -> Vec<String> {
        let others = self
            .repos
            .iter()
            .filter(|(repo, _)| parts.iter().all(|part| part.repo.as_deref() != repo.label()));
        others
            .filter(|_| !self.tests(parts).is_empty())
            .filter_map(|(repo, _)| self.target_of(repo))
            .collect()
    }

    /// Stands for the targets and for how they are tested. A test that failed on them may pass once this changes.
    pub fn state_of_targets(&self, parts: &[Part]) -> String {
        let tips: Vec<_> = self.repos.iter().map(|(repo, _)| self.target_of(repo)).collect();
        let limits: Vec<_> = self.repos.iter().map(|(_, settings)| settings.timeout).collect();
        digest(format!("{tips:?} {:?} {limits:?} {:?}", self.tests(parts), self.recipes).as_bytes(), 16)
    }

    /// The top of the agent's worktree that holds a part, if fleet may move the part's branch.
    pub fn movable_tree(&self, part: &Part) -> Option<PathBuf> {
        self.agent
            .as_ref()
            .filter(|agent| agent.lets_move(part.repo.as_deref(), &part.branch))
            .and(self.tree(part))
    }

    pub fn tree(&self, part: &Part) -> Option<PathBuf> {
        let repo = &self.repo_of(part).ok()?.0;
        Some(work::top_of(&repo.checkout_of(self.agent.as_ref()?, &self.site)?, &repo.root).ok()?.to_owned())
    }

    /// The target's commit, unless the target already holds the part, which is then marked as landed.
    pub fn target_lacking(&self, part: &mut Part) -> Result<Option<String>, Refusal> {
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
        let repo = &self.repo_of(part)?.0;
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

pub fn is_tested(repo: &Repo, settings: &MergeSettings, parts: &[Part]) -> bool {
    let is_changed = parts.iter().any(|part| part.repo.as_deref() == repo.label());
    is_changed || !(settings.independent || parts.is_empty())
}

pub fn recipes(cx: &Context) -> Vec<Recipe> {
    let recipe =
        |repo: &Repo| Recipe::of(cx.settings.config(), &cx.site.project, repo.name.as_deref(), &repo.root);
    cx.territory.workspace().repos().iter().map(recipe).collect()
}
