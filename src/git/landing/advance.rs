//! Moving the targets of a hand-in that has passed: all of them, or none. Blocks.

use super::{Plan, publish};
use crate::domain::merge::{Part, Trial, Via};
use crate::domain::prelude::*;
use crate::git::merge::{dropped, work};
use crate::git::worktree::target;
use crate::git::{advance, changes, submodules};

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
    /// Nothing has changed since a test failed on the target.
    StillFailing,
    /// Every part that has not landed has a pull request.
    Opened,
    /// A remote or its forge is out of reach.
    Unreachable(Refusal),
}

/// Marks in `parts` whatever has landed, however it ends.
pub fn advance(plan: &Plan, parts: &mut [Part]) -> Result<Advance> {
    if let Some(state) = &plan.hand_in.failing_target {
        return Ok(if *state == plan.state_of_targets(parts) {
            Advance::StillFailing
        } else {
            Advance::Stale
        });
    }
    let (turn, checks) = (plan.take_turn()?, plan.hand_in.checks.clone().unwrap_or_default());
    let has_same_tests = plan.hand_in.checks.is_some() && checks.tests == plan.tests(parts);
    let mut pending: Vec<(usize, Trial)> = Vec::new();
    let mut is_stale = false;
    for (index, part) in parts.iter_mut().enumerate() {
        let repo = plan.repo_of(part)?;
        // The forge makes its own merge, with the target as it then is.
        if part.pull.is_some() || (repo.settings.via == Via::Pr && has_same_tests) {
            continue;
        }
        let Some(target) = plan.target_lacking(part)? else { continue };
        let holds = |trial: &Trial| {
            trial.onto == target && has_same_tests && changes::commit(&repo.root, &trial.result).is_ok()
        };
        match part.trial.clone().filter(holds) {
            Some(trial) => pending.push((index, trial)),
            None => is_stale = true,
        }
    }
    if is_stale || (!pending.is_empty() && checks.beside != plan.beside(parts)) {
        return Ok(Advance::Stale);
    }
    // A grant may have been revoked during a long test. Once one repo has moved, though, the rest must follow.
    if parts.iter().all(|part| part.landed.is_none()) {
        (plan.check_ownership)(parts)?;
    }
    for (index, trial) in &pending {
        let (part, root) = (&parts[*index], &plan.repo_of(&parts[*index])?.root);
        let look = || advance::check_way(root, &part.into, &trial.onto, &trial.result);
        let look_again = |_| {
            std::thread::sleep(SECOND_LOOK);
            look()
        };
        if let Err(obstacle) = look().or_else(look_again) {
            return Ok(Advance::Blocked(obstacle));
        }
    }
    if let Some(obstacle) = publish::publish(plan, parts)? {
        return Ok(Advance::Unreachable(obstacle));
    }
    for (index, trial) in pending {
        let part = &mut parts[index];
        let moved =
            advance::advance(&turn, &plan.repo_of(part)?.root, &part.into, &trial.onto, &trial.result);
        // The target is believed, and not git's status.
        match plan.target_lacking(part)? {
            None => {}
            Some(target) if target != trial.onto => return Ok(Advance::Stale),
            Some(_) => {
                let unmoved = || refusal!(format!("git did not move {}", part.into), "look at its settings");
                return Ok(Advance::Blocked(moved.err().unwrap_or_else(unmoved)));
            }
        }
    }
    if parts.iter().any(|part| part.landed.is_none()) {
        return Ok(Advance::Opened);
    }
    for part in parts.iter() {
        let (root, target) = (&plan.repo_of(part)?.root, format!("refs/heads/{}", part.into));
        // Noted so that these commits do not land again if the agent goes on from what it handed in.
        for commit in part.landed.iter().chain(&part.replaces) {
            dropped::note(root, &target, commit);
        }
    }
    let mut behind = false;
    if plan.hand_in.keep {
        for part in parts.iter() {
            behind |= follow(plan, part) != Some(true);
        }
    }
    Ok(Advance::Landed { behind })
}

/// Moves the agent's worktree up to what has landed, and says whether it is there.
fn follow(plan: &Plan, part: &Part) -> Option<bool> {
    let (top, landed) = (plan.movable_tree(part)?, part.landed.as_ref()?);
    let is_there = match &part.replaces {
        Some(spent) => target::restart(&top, &part.branch, spent, landed),
        None => work::follow(&top, &part.branch, landed),
    };
    Some(is_there && submodules::catch_up(&top, &plan.repo_of(part).ok()?.root).is_ok())
}
