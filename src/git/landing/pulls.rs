//! Asking a forge what has become of a pull request.

use super::{LandingRepo, Plan};
use crate::domain::CommitId;
use crate::domain::merge::Part;
use crate::domain::merge::pull::{Pull, PullState, Sighting};
use crate::domain::prelude::*;
use crate::git::changes;
use crate::git::forge::{self, Forge};
use crate::git::merge::{contains, dropped, work};
use crate::git::worktree::target::{self, Target, remote_of};

/// What one look at a part's pull request found.
#[derive(Default)]
pub struct PullNews {
    pub url: String,
    pub sighting: Option<Sighting>,
    pub fault: Option<Refusal>,
    /// The target's commit with which it merged. None if it merged before the part's commit had joined it.
    pub landed: Option<CommitId>,
}

pub(super) fn forge(repo: &LandingRepo, part: &Part, env: &BTreeMap<String, String>) -> Forge {
    let remote = remote_of(&repo.root, &part.into).unwrap_or_default();
    let variables = [
        ("FLEET_BRANCH", part.branch.as_str()),
        ("FLEET_TARGET", &part.into),
        ("FLEET_COMMIT", &part.commit),
        ("FLEET_REMOTE", &remote),
    ];
    let mut env = env.clone();
    env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    Forge { own: repo.settings.forge.clone(), root: repo.root.clone(), env }
}

/// Also says whether a worktree whose work has merged could not be moved up.
pub fn look_at_all(plan: &Plan) -> (Vec<PullNews>, bool) {
    let (mut looks, mut behind) = (Vec::new(), false);
    for part in plan.hand_in.parts.iter().filter(|part| part.is_awaited()) {
        let Some(pull) = &part.pull else { continue };
        let mut look = PullNews { url: pull.url.clone(), ..PullNews::default() };
        look.fault = look_at(plan, part, pull, &mut look, &mut behind).err();
        looks.push(look);
    }
    (looks, behind)
}

fn look_at(plan: &Plan, part: &Part, pull: &Pull, look: &mut PullNews, behind: &mut bool) -> Result<()> {
    let repo = plan.repo_of(part)?;
    let (root, forge) = (&repo.root, forge(repo, part, &plan.env));
    let mut sighting = forge.status(pull)?;
    if sighting.state != PullState::Merged {
        return forge.complete(pull, look.sighting.insert(sighting));
    }
    // A head that is no commit of the agent's was made on the forge, from what was pushed there.
    let head = sighting.head.as_ref().and_then(|head| changes::commit(root, head).ok());
    let is_outdated = |head: &CommitId| {
        *head != part.commit
            && (contains(root, &part.commit, head) || plan.earlier.iter().any(|old| old.commit == *head))
    };
    if !head.as_ref().is_some_and(is_outdated) {
        let target = Target { is_remote: true, ..repo.line(&part.into) };
        target.fetch(&plan.env, forge::TIMEOUT)?;
        let tip = target.commit()?;
        let merge = sighting.merge_commit.as_ref().and_then(|merge| changes::commit(root, merge).ok());
        let is_movable = plan.agent.as_ref().is_some_and(|agent| agent.lets_move(repo.label(), &part.branch));
        let top = repo.top.as_ref().filter(|_| is_movable);
        // Until the target is seen to hold the merge, moving the worktree there would take the work out of it.
        let has_arrived =
            merge.as_ref().map_or(sighting.merge_commit.is_none() && tip != part.range().0, |merge| {
                contains(root, &tip, merge)
            });
        *behind |= plan.hand_in.keep
            && !(has_arrived
                && top.is_some_and(|top| {
                    target::restart(top, &part.branch, part.handed_in(), &tip)
                        || work::follow(top, &part.branch, &tip)
                }));
        if let Some(spent) = &part.replaces {
            dropped::note(root, &format!("refs/heads/{}", part.into), spent);
        }
        look.landed = Some(merge.or(sighting.merge_commit.clone()).unwrap_or(tip));
    }
    sighting.head = head.or(sighting.head);
    look.sighting = Some(sighting);
    Ok(())
}
