//! All that a worker needs to know of a hand-in, taken from the fleet as a step begins.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::domain::Refusal;
use crate::domain::agents::Agent;
use crate::domain::merges::{HandIn, MergeSettings, Part};
use crate::gate::Gate;
use crate::git::merge::contains;
use crate::git::merge::step::Turn;
use crate::home::site::Site;
use crate::home::workspace::Repo;
use crate::os::shell::Leash;
use crate::verbs::{Context, guard};

pub struct Plan {
    pub hand_in: HandIn,
    /// None if it has since been removed.
    pub agent: Option<Agent>,
    /// The parts of the agent's other hand-ins, the oldest first.
    pub earlier: Vec<Part>,
    pub site: Site,
    pub gate: Arc<Gate>,
    pub repos: Vec<(Repo, MergeSettings)>,
    /// For its tests.
    pub env: BTreeMap<String, String>,
    pub leash: Leash,
}

impl Plan {
    pub fn of(cx: &mut Context, hand_in: &HandIn, leash: Leash) -> Self {
        let agent = cx.records.roster().get(&hand_in.agent).cloned();
        let mut env = cx.environment.variables();
        // Without it, a test that calls `fleet` would be the operator.
        let launch = agent.as_ref().and_then(|agent| agent.launch.as_deref()).unwrap_or_default();
        env.insert("FLEET_AGENT".to_owned(), format!("{}:{launch}", hand_in.agent));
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
            gate: guard::gate(cx),
            repos,
            env,
            leash,
        }
    }

    /// The folder of the scratch worktrees, which lie side by side as an agent's do.
    pub fn bench(&self) -> PathBuf {
        self.site.state.join("merge")
    }

    pub fn take_turn(&self) -> Result<Turn, Refusal> {
        Turn::take(&self.bench())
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
