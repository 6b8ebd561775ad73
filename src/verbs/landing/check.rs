//! Trying a hand-in: merge it in the scratch worktrees, judge the real diff, and test the result. Blocks.

use std::fs;
use std::path::PathBuf;

use super::plan::Plan;
use super::stray;
use crate::domain::config::GateMode;
use crate::domain::merges::{MergeSettings, Part, Trial, Via};
use crate::domain::ownership::Breach;
use crate::domain::text::tail;
use crate::domain::{Party, Refusal};
use crate::git;
use crate::git::merge::step::Turn;
use crate::git::merge::{Scratch, name_some};
use crate::git::worktree::target::remote_of;
use crate::home::workspace::Repo;
use crate::os::shell::Job;

/// How much of the end of a failed test's output the agent is sent. It has to fit in a hook's answer.
const LOG_END: usize = 4000;

const MEND: &str = "your branch is as you left it: mend this there, and call wrap_up again";

/// Gives each part that has yet to land a trial that has passed. Returns the breaches that `gate: warn` allowed.
pub fn check(plan: &Plan, parts: &mut [Part]) -> Result<Option<String>, Refusal> {
    let turn = plan.take_turn()?;
    stray::end_all(&plan.bench());
    let mut merged = Vec::new();
    for part in parts.iter_mut() {
        let (repo, settings) = plan.repo_of(part)?;
        let mut target = part.into.clone();
        if settings.via == Via::Pr {
            // Should the remote be out of reach, the push says so, and waits.
            let _ = repo.line(Some(&part.into)).fetch(&plan.env, git::forge::TIMEOUT);
            target =
                remote_of(&repo.root, &part.into).map_or(target, |remote| format!("{remote}/{}", part.into));
        }
        let Some(onto) = plan.target_lacking(part)? else { continue };
        let scratch = Scratch::at(&turn, &repo.root, scratch_top(plan, repo), &onto)?;
        let result = scratch.merge(&part.commit, &merge_message(plan, part))?.map_err(|paths| {
            Refusal::new(
                format!("{} conflicts with {} in {}", part.branch, part.into, name_some(&paths)),
                format!("run `git merge {target}` in your worktree, resolve the conflicts, commit, and call wrap_up again"),
            )
        })?;
        part.trial = Some(Trial { onto, result, test: settings.test.clone() });
        merged.push((repo, settings, scratch));
    }
    let warnings = judge(plan, parts)?;

    if merged.iter().any(|(_, settings, _)| settings.test.is_some()) {
        // A test may reach into the repo next to its own.
        for (repo, _) in plan.repos.iter().filter(|(repo, _)| merged.iter().all(|(done, ..)| *done != repo)) {
            if let Ok(target) = repo.target(&plan.site).and_then(|branch| repo.tip(&branch)) {
                Scratch::at(&turn, &repo.root, scratch_top(plan, repo), &target)?;
            }
        }
    }
    for (repo, settings, scratch) in &merged {
        test(plan, &turn, repo, settings, scratch)?;
    }
    Ok(warnings)
}

fn scratch_top(plan: &Plan, repo: &Repo) -> PathBuf {
    let own_name = git::checkout_of(&repo.root).and_then(|checkout| checkout.file_name());
    plan.bench().join(repo.label().map(AsRef::as_ref).or(own_name).unwrap_or("repo".as_ref()))
}

fn merge_message(plan: &Plan, part: &Part) -> String {
    let hand_in = &plan.hand_in;
    format!(
        "Merge {}: {}\n\nFleet-Agent: {}\nFleet-Hand-In: {}",
        part.branch, hand_in.title, hand_in.agent, hand_in.id
    )
}

/// Judges what the trials would do to their targets, by the map and the grants as they are now.
pub fn judge(plan: &Plan, parts: &[Part]) -> Result<Option<String>, Refusal> {
    let mut changes = Vec::new();
    for part in parts.iter().filter(|part| part.landed.is_none()) {
        let (Some(trial), (repo, _)) = (&part.trial, plan.repo_of(part)?) else { continue };
        let base = repo.line(Some(&part.into)).with_upstream(&trial.onto, &part.commit);
        let found = plan.gate.changes((repo.label(), &repo.root), &base, Some(&trial.result))?;
        if let Some(change) =
            found.iter().find(|change| repo.root.join(&change.path.path).starts_with(&plan.site.home))
        {
            let message = format!("{} would be written into the fleet's home", change.path);
            return Err(Refusal::new(
                message,
                "take it out of your branch with `git rm`, and call wrap_up again",
            ));
        }
        changes.extend(found);
    }
    let breaches = plan.gate.judge.check(&Party::Agent(plan.hand_in.agent.clone()), &changes);
    let report = Breach::report(&breaches);
    match (plan.gate.mode_for(&plan.hand_in.agent), breaches.first()) {
        (GateMode::Off, _) | (_, None) => Ok(None),
        (GateMode::Warn, _) => Ok(Some(report)),
        (GateMode::Deny, Some(first)) if breaches.len() == 1 => Err(Refusal::new(
            &first.refusal.message,
            format!("{}. Then call wrap_up again", first.refusal.hint),
        )),
        (GateMode::Deny, _) => Err(Refusal::new(
            format!("it breaches the ownership map {} times\n{report}", breaches.len()),
            MEND,
        )),
    }
}

fn test(
    plan: &Plan,
    turn: &Turn,
    repo: &Repo,
    settings: &MergeSettings,
    scratch: &Scratch,
) -> Result<(), Refusal> {
    let Some(command) = &settings.test else { return Ok(()) };
    let name = repo.label().map_or(plan.hand_in.id.clone(), |label| format!("{}-{label}", plan.hand_in.id));
    let (log, mut env) = (fresh_log(plan, &name), plan.env.clone());
    env.insert(stray::MARK.to_owned(), plan.hand_in.id.clone());
    let job = Job {
        command,
        folder: &scratch.folder,
        env: &env,
        timeout: settings.timeout.0,
        log: Some(&log),
        leash: plan.leash.clone(),
        lock: Some(turn.lock()),
    };
    let ran = stray::watch(&plan.bench(), &plan.hand_in.id, || job.run());
    let how = match ran.code {
        Some(0) => return Ok(()),
        Some(code) => format!("failed with exit {code}"),
        None if ran.timed_out => format!("timed out after {} (merge.timeout)", settings.timeout),
        None => "could not be run".to_owned(),
    };
    let end = tail(&ran.output, LOG_END).trim_end();
    let place = repo.label().map(|label| format!(" in {label}")).unwrap_or_default();
    let message = format!(
        "the test{place} {how} on the merged result\n$ {command}\n{end}\nThe whole log is {}",
        log.display()
    );
    Err(Refusal::new(
        message,
        format!("{MEND}. If it passes there, first merge the target, which may have moved"),
    ))
}

/// The path for a test's log, with room made for it.
fn fresh_log(plan: &Plan, name: &str) -> PathBuf {
    const KEPT: usize = 50;
    let folder = plan.site.state.join("logs/merge");
    let logs = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut logs: Vec<_> =
        logs.filter_map(|log| Some((log.metadata().ok()?.modified().ok()?, log.path()))).collect();
    logs.sort();
    for (_, old) in logs.iter().rev().skip(KEPT) {
        let _ = fs::remove_file(old);
    }
    folder.join(format!("{name}.log"))
}
