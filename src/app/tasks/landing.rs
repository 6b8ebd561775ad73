//! Taking the commits of a task that is ok through the merge queue.

use super::{amend, tasks, verdict};
use crate::app::prelude::*;
use crate::app::{merge, worktrees};
use crate::domain::merge::Stage;
use crate::domain::tasks::{Head, Landing, State};
use crate::domain::worktrees::first_branch;
use crate::git::landing::LandingRepo;
use crate::git::landing::collect::Work;
use crate::{exec, git};

/// Whose branches hold a task's work, if that is to land. Work in the operator's own folders is theirs to commit.
pub fn doer(cx: &Context, task: &Task) -> Option<Agent> {
    let agent = match task.doer() {
        Some(agent) => cx.records.roster.get(agent).filter(|agent| agent.worktree().is_some()).cloned(),
        None => task.progress.run.as_ref().map(|_| worktrees::stand_in(cx, task)),
    };
    agent.filter(|_| task.land)
}

/// What each of an agent's worktrees has checked out. Blocks.
pub fn heads(repos: &[LandingRepo]) -> Vec<Head> {
    let head = |repo: &LandingRepo| {
        let top = repo.top.as_ref()?;
        let (branch, commit) = (git::merge::checked_out(top), git::changes::commit(top, "HEAD").ok()?);
        Some(Head { repo: repo.label.clone(), branch: branch.unwrap_or("HEAD".to_owned()), commit })
    };
    repos.iter().filter_map(head).collect()
}

/// The commits that were checked; where that is not known, what the doer has now. Blocks.
fn collect(
    repos: &[LandingRepo],
    doer: &Prefix,
    mut checked: Vec<Head>,
    is_branch_only: bool,
) -> Result<Work> {
    if is_branch_only {
        let branch = first_branch(doer);
        let tip = git::worktree::tip(&repos[0].root, &branch);
        checked = Vec::from_iter(tip.map(|commit| Head { repo: None, branch, commit }));
    } else if checked.is_empty() {
        checked = heads(repos);
    }
    let mut work = Work::default();
    for Head { repo, branch, commit } in checked {
        if let Some(repo) = repos.iter().find(|known| known.label == repo) {
            work.add(repo, doer, branch, commit, false)?;
        }
    }
    Ok(work)
}

pub fn reconcile(cx: &mut Context) {
    for task in tasks(cx).moving().filter(|task| task.is_landing()).cloned().collect::<Vec<_>>() {
        match &task.progress.landing {
            Some(Landing::Queued { id, told }) => follow(cx, &task, id, *told),
            _ if cx.state.tasks.collecting.insert(task.id.clone()) => hand_in(cx, &task),
            _ => {}
        }
    }
}

fn evidence(task: &Task) -> String {
    cell(task.progress.report.as_ref())
}

fn hand_in(cx: &mut Context, task: &Task) {
    let (id, checked, doer) = (task.id.clone(), task.progress.heads.clone(), doer(cx, task));
    let is_branch_only =
        task.progress.run.is_some() && exec::worktree(task, cx.ownership.workspace(), &cx.paths).is_none();
    let repos = merge::repos(cx, doer.clone());
    let gather = move || {
        let doer = doer.ok_or_else(|| refusal!("its worker has left the fleet", "give it to another"))?;
        Ok((collect(&repos(), doer.stem(), checked, is_branch_only)?, doer.prefix))
    };
    cx.work_in_turn(gather, move |gathered, cx| {
        cx.state.tasks.collecting.remove(&id);
        let Some(task) =
            tasks(cx).get(&id).filter(|task| task.progress.landing == Some(Landing::Due)).cloned()
        else {
            return;
        };
        match gathered {
            Ok((work, _)) if work.parts.is_empty() => {
                // Its worker may have handed the work in by itself.
                let is_its = |it: &HandIn| {
                    it.stage == Stage::Merged && &it.agent == task.doer().unwrap_or(&task.worker)
                };
                let has_landed =
                    cx.records.hand_ins.iter().rev().take_while(|it| it.created >= task.added).any(is_its);
                amend(cx, &id, |progress| progress.landing = has_landed.then_some(Landing::Landed));
                verdict::announce(cx, &task, "is ok", &evidence(&task));
            }
            Ok((work, doer)) => {
                let queued = merge::submit(cx, &doer, work, None, true);
                amend(cx, &id, |progress| {
                    progress.landing = Some(Landing::Queued { id: queued, told: false })
                });
            }
            Err(why) => {
                verdict::give_up(cx, &id, format!("its commits cannot be handed in: {}", why.message))
            }
        }
    });
}

/// Acts on what has become of its hand-in, or of the later one that has taken its place.
fn follow(cx: &mut Context, task: &Task, id: &HandInId, told: bool) {
    let hand_ins = &cx.records.hand_ins;
    let Some(own) = hand_ins.get(id) else { return };
    let is_sequel = |later: &&HandIn| {
        later.agent == own.agent && own.parts.iter().any(|part| later.is_from(&part.branch))
    };
    let has_failed = matches!(own.stage, Stage::Refused | Stage::Cancelled);
    let sequel = has_failed
        .then(|| hand_ins.iter().rev().take_while(|later| later.id != *id).find(is_sequel))
        .flatten();
    let hand_in = sequel.unwrap_or(own).clone();
    let (why, is_run) = (cell(hand_in.reason.as_ref()), task.progress.run.is_some());
    let is_gone = !is_run && cx.records.roster.get(&hand_in.agent).is_none();
    match hand_in.stage {
        Stage::Merged => {
            amend(cx, &task.id, |progress| {
                (progress.landing, progress.reason) = (Some(Landing::Landed), None)
            });
            cx.note(hand_in.agent.party(), EventKind::Task, &format!("task {} was merged", task.id));
            let (news, checks) =
                if told { ("is merged", String::new()) } else { ("is ok, and is merged", evidence(task)) };
            verdict::announce(cx, task, news, &format!("{checks}{}", merge::summary(&hand_in)));
        }
        Stage::Cancelled => {
            verdict::give_up(cx, &task.id, "its hand-in was taken out of the merge queue".to_owned())
        }
        Stage::Refused if is_gone => {
            verdict::give_up(cx, &task.id, "its work was refused, and its worker has left".to_owned())
        }
        // An agent has been told, and hands in again. An alarm waits for the operator.
        Stage::Refused if is_run && !hand_in.is_reviewable() => {
            let remarks =
                hand_in.objection.iter().flat_map(|it| &it.remarks).map(|remark| format!("\n{remark}"));
            let wrong =
                format!("Its checks passed, but it was not merged: {why}{}", remarks.collect::<String>());
            verdict::fail(cx, task, wrong.replace("wrap_up", "task_done"));
        }
        stage => {
            let has_rested = !matches!(stage, Stage::Queued | Stage::Checking | Stage::Advancing)
                || merge::held(cx, &hand_in).is_some();
            let reason = format!("its hand-in {} is {stage}", hand_in.id);
            if has_rested && !told {
                let next =
                    format!("{}It is not merged yet: {reason}. You will hear when it is.", evidence(task));
                verdict::announce(cx, task, "is ok", &next);
            }
            let landing = Some(Landing::Queued { id: hand_in.id, told: told || has_rested });
            amend(cx, &task.id, |progress| {
                (progress.landing, progress.reason) = (landing, has_rested.then_some(reason))
            });
        }
    }
}

/// Takes a task's work out of the merge queue, unless it is landing at this moment.
pub fn withdraw(cx: &mut Context, task: &Task) -> Result<()> {
    if let Some(Landing::Queued { id, .. }) = &task.progress.landing {
        merge::withdraw(cx, id, &format!("task {} was cancelled", task.id))?;
    }
    amend(cx, &task.id, |progress| {
        (progress.state, progress.reason, progress.landing) = (State::Cancelled, None, None)
    });
    Ok(())
}
