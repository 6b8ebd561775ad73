//! Moving the targets of a hand-in that has passed: all of them, or none. Blocks.

use std::time::Duration;

use super::plan::Plan;
use super::{check, pull_requests};
use crate::domain::Refusal;
use crate::domain::merges::{Part, Trial, Via};
use crate::git::merge::work;
use crate::git::{advance, changes};

/// An editor's `git status` holds the index for a moment, which is no reason to call the operator.
const SECOND_LOOK: Duration = Duration::from_millis(150);

pub enum Advance {
    /// Every part has landed. `behind` if the agent's worktree could not be moved up.
    Landed {
        behind: bool,
    },
    /// What was checked is no longer what would land.
    Stale,
    Blocked(Refusal),
    /// Every part that has not landed has a pull request.
    Opened,
    /// A remote or its forge is out of reach.
    Unreachable(Refusal),
}

/// Marks in `parts` whatever has landed, however it ends.
pub fn advance(plan: &Plan, parts: &mut [Part]) -> Result<Advance, Refusal> {
    let turn = plan.take_turn()?;
    let mut pending: Vec<(usize, Trial)> = Vec::new();
    let mut is_stale = false;
    for (index, part) in parts.iter_mut().enumerate() {
        let (repo, settings) = plan.repo_of(part)?;
        // The forge makes its own merge, with the target as it then is.
        if part.pull.is_some()
            || (settings.via == Via::Pr
                && part.trial.as_ref().is_some_and(|trial| trial.test == settings.test))
        {
            continue;
        }
        let Some(target) = plan.target_lacking(part)? else { continue };
        let holds = |trial: &Trial| {
            trial.onto == target
                && trial.test == settings.test
                && changes::commit(&repo.root, &trial.result).is_ok()
        };
        match part.trial.clone().filter(holds) {
            Some(trial) => pending.push((index, trial)),
            None => is_stale = true,
        }
    }
    if is_stale {
        return Ok(Advance::Stale);
    }
    // A grant may have been revoked during a long test. Once one repo has moved, though, the rest must follow.
    if parts.iter().all(|part| part.landed.is_none()) {
        check::judge(plan, parts)?;
    }
    for (index, trial) in &pending {
        let (part, root) = (&parts[*index], &plan.repo_of(&parts[*index])?.0.root);
        let look = || advance::check_way(root, &part.into, &trial.onto, &trial.result);
        let look_again = |_| {
            std::thread::sleep(SECOND_LOOK);
            look()
        };
        if let Err(obstacle) = look().or_else(look_again) {
            return Ok(Advance::Blocked(obstacle));
        }
    }
    if let Some(obstacle) = pull_requests::publish(plan, parts)? {
        return Ok(Advance::Unreachable(obstacle));
    }
    for (index, trial) in pending {
        let part = &mut parts[index];
        let moved =
            advance::advance(&turn, &plan.repo_of(part)?.0.root, &part.into, &trial.onto, &trial.result);
        // The target is believed, and not git's status.
        match plan.target_lacking(part)? {
            None => {}
            Some(target) if target != trial.onto => return Ok(Advance::Stale),
            Some(_) => {
                let unmoved =
                    || Refusal::new(format!("git did not move {}", part.into), "look at its settings");
                return Ok(Advance::Blocked(moved.err().unwrap_or_else(unmoved)));
            }
        }
    }
    if parts.iter().any(|part| part.landed.is_none()) {
        return Ok(Advance::Opened);
    }
    let stuck = parts.iter().filter(|part| plan.hand_in.keep && follow(plan, part) != Some(true));
    Ok(Advance::Landed { behind: stuck.count() > 0 })
}

/// Moves the agent's worktree up to what has landed, and says whether it is there.
fn follow(plan: &Plan, part: &Part) -> Option<bool> {
    let (repo, _) = plan.repo_of(part).ok()?;
    let folder = repo.checkout_of(
        plan.agent.as_ref().filter(|agent| agent.lets_move(repo.label(), &part.branch))?,
        &plan.site,
    )?;
    Some(work::follow(work::top_of(&folder, &repo.root).ok()?, &part.branch, part.landed.as_ref()?))
}
