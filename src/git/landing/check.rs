//! Trying a hand-in: nothing lands but by [`check`]. Blocks.
//!
//! It takes the agent's own commits, merges them in the scratch worktrees, judges the real diff, and tests the result.

use super::testing::{self, Failure};
use super::{LandingRepo, Plan, stray};
use crate::domain::CommitId;
use crate::domain::architecture::Drift;
use crate::domain::merge::{Basis, Checks, Loan, Part, Trial, Via};
use crate::domain::prelude::*;
use crate::domain::text::{counted, digest};
use crate::git::merge::step::Turn;
use crate::git::merge::{Scratch, borrowed, contains, dropped, name_some, scan, work};
use crate::git::worktree::target::remote_of;
use crate::git::{self, submodules};

pub const MEND: &str = "your branch is as you left it: mend this there, and call wrap_up again";

pub enum Checked {
    /// With the breaches that `gate: warn` allowed, and what others have a say in.
    Passed(Checks, Option<String>, Box<(Drift, Vec<Loan>)>),
    /// It is refused for these, unless the operator overrules them.
    Alarmed(Vec<String>),
    /// A test fails without it too, with the targets in this state.
    TargetFails(String, Refusal),
    /// It is built on work of this colleague's that has yet to land, with the targets in this state.
    Follows(String, Prefix),
}

/// Gives each part that has yet to land a trial.
pub fn check(plan: &Plan, parts: &mut [Part]) -> Result<Checked> {
    let turn = plan.take_turn()?;
    stray::end_all(&plan.bench());
    testing::finish_teardown(plan, &turn);
    let state = plan.state_of_targets(parts);
    if let Some(basis) = awaited(plan)?.filter(|_| !parts.is_empty()) {
        return Ok(Checked::Follows(state, basis.agent.clone()));
    }
    let mut alarms = Vec::new();
    for part in parts.iter_mut() {
        merge(plan, &turn, part, &mut alarms)?;
    }
    if !is_overruled(plan, &alarms) {
        return Ok(Checked::Alarmed(alarms));
    }
    let warnings = (plan.check_ownership)(parts)?;
    let checks = Checks {
        ownership: plan.is_gated && warnings.is_none(),
        secrets: alarms.is_empty(),
        tests: plan.tests(parts),
        beside: plan.beside(parts),
    };
    let trial = |repo: &LandingRepo| {
        parts
            .iter()
            .find(|part| part.repo.as_deref() == repo.label() && part.landed.is_none())?
            .trial
            .as_ref()
    };
    let run = |commit: fn(&Trial) -> &CommitId, name: &str| {
        let at = |repo: &LandingRepo| trial(repo).map(commit).cloned().or_else(|| repo.target_tip());
        testing::run(plan, &turn, &checks.tests, &at, name)
    };
    if !checks.tests.is_empty() && parts.iter().any(|part| part.landed.is_none()) {
        // Taken again, since merging may have fetched a target.
        let state = plan.state_of_targets(parts);
        if let Some(failure) = run(|trial| &trial.result, &plan.hand_in.id)? {
            return match run(|trial| &trial.onto, &format!("{}-target", plan.hand_in.id))? {
                Some(same) => Ok(Checked::TargetFails(state, target_fails(&same, &failure))),
                None => Err(refusal!(
                    format!("{} {} on the merged result\n{}", failure.step, failure.how, failure.evidence(1)),
                    "{MEND}. If it passes there, call take_work, since the target may have moved"
                )),
            };
        }
    }
    Ok(Checked::Passed(checks, warnings, Box::new((plan.inspect)(parts)?)))
}

/// The first commit that it is built on which may yet land. One that will not is noted, and so is left out of it.
fn awaited(plan: &Plan) -> Result<Option<&Basis>> {
    for basis in &plan.hand_in.built_on {
        let Some(repo) = plan.repos.iter().find(|repo| repo.label == basis.repo) else { continue };
        let into = repo.target.clone()?;
        let target = repo.tip(&into)?;
        if !contains(&repo.root, &target, &basis.commit) {
            if !plan.squashed.contains(&basis.commit) && !borrowed::is_superseded(&repo.root, basis, &target)
            {
                return Ok(Some(basis));
            }
            dropped::note(&repo.root, &format!("refs/heads/{into}"), &basis.commit);
        }
    }
    Ok(None)
}

fn target_fails(target: &Failure, merged: &Failure) -> Refusal {
    let told = |failure: &Failure, place: &str| {
        format!("{} {} {place}\n{}", failure.step, failure.how, failure.evidence(2))
    };
    refusal!(
        format!(
            "{}\nAnd {}",
            told(target, "on the target itself, without this work"),
            told(merged, "with it")
        ),
        "mend the target, or have an agent do so; if the cause lay elsewhere, run `fleet merge retry`"
    )
}

fn is_overruled(plan: &Plan, alarms: &[String]) -> bool {
    alarms.iter().all(|alarm| plan.hand_in.approved && plan.hand_in.alarms.contains(alarm))
}

/// Merges a part in its scratch worktree, and adds to `alarms` what it raises. A secret is not even checked out.
fn merge(plan: &Plan, turn: &Turn, part: &mut Part, alarms: &mut Vec<String>) -> Result<()> {
    let place = part.repo.as_ref().map(|repo| format!("in {repo}, ")).unwrap_or_default();
    let placed = |alarm: String| format!("{place}{alarm}");
    let repo = plan.repo_of(part)?;
    let (line, mut target) = (repo.line(&part.into), part.into.clone());
    if repo.settings.via == Via::Pr {
        // Should the remote be out of reach, the push says so, and waits.
        let _ = line.fetch(&plan.env, git::forge::TIMEOUT);
        target = remote_of(&repo.root, &part.into).map_or(target, |remote| format!("{remote}/{}", part.into));
    }
    let Some(onto) = plan.target_lacking(part)? else { return Ok(()) };
    let sorted = dropped::sort(&repo.root, &part.into, &onto, part.handed_in())?;
    let published: Vec<_> =
        line.fetched().into_iter().chain([onto.clone()]).chain(sorted.dropped.clone()).collect();
    let unpublished = dropped::beyond(&repo.root, part.handed_in(), &published)?;
    alarms.extend(scan::alarms(&repo.root, &unpublished)?.into_iter().map(placed));
    if !is_overruled(plan, alarms) {
        return Ok(());
    }
    if let Some(top) = plan.tree(part).filter(|_| part.is_loose && plan.hand_in.approved) {
        work::adopt(&top, &part.branch, part.handed_in());
    }
    // Checking out the target and then merging would look at every file twice.
    let is_plain = sorted.dropped.is_empty() && is_plain_fast_forward(&repo.root, &onto, part.handed_in());
    let scratch = testing::scratch(plan, turn, repo, if is_plain { part.handed_in() } else { &onto })?;
    alarms.extend(leave_out_dropped(plan, part, sorted, &scratch, (&target, &onto))?.map(placed));
    let result = scratch.merge(&part.commit, &merge_message(plan, part))?.map_err(|paths| {
        refusal!(
            format!("{} conflicts with {} in {}", part.branch, part.into, name_some(&paths)),
            "call take_work, which brings in {target}; mend the files that it names, and call wrap_up with a `message`"
        )
    })?;
    let checkout = git::checkout_of(&repo.root).unwrap_or(&repo.root);
    let cache = plan.bench().join(".submodules").join(digest(checkout.as_os_str().as_encoded_bytes(), 8));
    alarms.extend(
        submodules::check_moves(&turn.terms(), &scratch.top, checkout, &cache, (&onto, &result))?
            .into_iter()
            .map(placed),
    );
    part.trial = Some(Trial { onto, result, test: repo.settings.test.clone() });
    Ok(())
}

/// Whether `git merge` would do no more than move from `onto` to `commit`.
fn is_plain_fast_forward(root: &Path, onto: &str, commit: &str) -> bool {
    let verifies = git::run(root, ["config", "--type=bool", "merge.verifySignatures"]);
    contains(root, commit, onto) && verifies.as_deref() != Ok("true")
}

/// Has a part hold only the agent's own commits, where its branch has others that were taken off the target.
///
/// Returns an alarm where those may be what it is meant to bring.
fn leave_out_dropped(
    plan: &Plan,
    part: &mut Part,
    dropped::Sorted { own, dropped }: dropped::Sorted,
    scratch: &Scratch,
    (target, onto): (&str, &CommitId),
) -> Result<Option<String>> {
    let (root, handed_in) = (&plan.repo_of(part)?.root, part.handed_in().clone());
    (part.commit, part.replaces) = (handed_in.clone(), None);
    let Some(last) = dropped.last() else {
        part.commits = own;
        return Ok(None);
    };
    let what = match plan.hand_in.built_on.is_empty() {
        true => format!("{} that a person took off {}", counted(dropped.len(), "commit"), part.into),
        false => format!("{} that a colleague has since replaced", counted(dropped.len(), "commit")),
    };
    let plain = dropped::replayable(root, &own)?;
    let is_adopted =
        plan.agent.as_ref().is_some_and(|agent| !agent.lets_move(part.repo.as_deref(), &part.branch));
    if is_adopted || plain.as_ref().is_some_and(Vec::is_empty) {
        return Ok(Some(format!("{} brings back {what}, up to {}", part.branch, &last[..10])));
    }
    let by_hand = |cause: String| {
        refusal!(
            format!("{} holds {what}, and without those your own {cause}", part.branch),
            format!(
                "run `git rebase --onto {target} {}` in your worktree, and call wrap_up again",
                &last[..10]
            )
        )
    };
    let plain = plain.ok_or_else(|| by_hand("merges cannot be made again".to_owned()))?;
    let replayed =
        scratch.replay(&plain)?.map_err(|paths| by_hand(format!("conflict in {}", name_some(&paths))))?;
    part.commits = work::commits_beyond(root, onto, &replayed)?;
    part.list_new_files(work::new_files(root, onto, &replayed)?);
    part.changes = work::changes(root, onto, &replayed)?;
    (part.commit, part.replaces, part.base) = (replayed, Some(handed_in), onto.to_owned());
    Ok(None)
}

fn merge_message(plan: &Plan, part: &Part) -> String {
    let hand_in = &plan.hand_in;
    format!(
        "Merge {}: {}\n\nFleet-Agent: {:#}\nFleet-Hand-In: {}",
        part.branch, hand_in.title, hand_in.agent, hand_in.id
    )
}
