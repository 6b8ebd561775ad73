//! Pushing the parts of a hand-in that go by pull request, and opening those. Blocks, and can be done again.

use Obstacle::{Refused, Unreachable};

use super::Plan;
use super::pulls::forge;
use crate::domain::merge::pull::{Pull, PullState};
use crate::domain::merge::{Part, Via};
use crate::domain::text::head;
use crate::domain::worktrees::agent_of_branch;
use crate::domain::{CommitId, Refusal, refusal};
use crate::git;
use crate::git::forge::push::RemoteBranch;
use crate::git::merge::contains;
use crate::git::worktree::target::remote_of;

/// Why a part has no pull request.
enum Obstacle {
    /// The agent has to change something.
    Refused(Refusal),
    /// The remote or the forge may do better later.
    Unreachable(Refusal),
}

/// Gives each such part its pull request. Returns what is in the way, if that is not the agent's to mend.
pub fn publish(plan: &Plan, parts: &mut [Part]) -> Result<Option<Refusal>, Refusal> {
    let mut due = Vec::new();
    for part in parts.iter_mut().filter(|part| part.landed.is_none() && part.pull.is_none()) {
        if plan.repo_of(part)?.settings.via == Via::Pr {
            due.push(part);
        }
    }
    let publish_all = || {
        // Every remote is looked at before anything is pushed to one.
        let ways = due.iter().map(|part| look(plan, part)).collect::<Result<Vec<_>, _>>()?;
        for (part, way) in due.into_iter().zip(ways) {
            part.pull = Some(open(plan, part, way)?);
        }
        Ok(())
    };
    match publish_all() {
        Ok(()) => Ok(None),
        Err(Unreachable(refusal)) => Ok(Some(refusal)),
        Err(Refused(refusal)) => Err(refusal),
    }
}

/// A way onto the remote branch that drops nobody else's commit.
struct Way {
    remote: String,
    /// The commit that the branch is at.
    seen: Option<CommitId>,
    theirs: Option<CommitId>,
}

/// The parts that the agent has handed in before on this branch, the latest first.
fn earlier<'a>(plan: &'a Plan, part: &'a Part) -> impl Iterator<Item = &'a Part> {
    plan.earlier.iter().rev().filter(|earlier| earlier.repo == part.repo && earlier.branch == part.branch)
}

fn look(plan: &Plan, part: &Part) -> Result<Way, Obstacle> {
    let root = &plan.repo_of(part).map_err(Refused)?.root;
    let remote = remote_of(root, &part.into).ok_or_else(|| {
        let message = format!("{} has no remote to push to", root.display());
        Unreachable(refusal!(message, "add one named origin, or set merge.via to local in fleet.yaml"))
    })?;
    let branch = RemoteBranch { folder: root, root, remote: &remote, branch: &part.branch, env: &plan.env };
    let Some(seen) = branch.tip().map_err(Unreachable)? else {
        return Ok(Way { remote, seen: None, theirs: None });
    };

    let pulls = || earlier(plan, part).filter_map(|earlier| earlier.pull.as_ref());
    let is_own = seen == part.commit || earlier(plan, part).any(|earlier| earlier.commit == seen);
    if !is_own
        && pulls().next().is_none()
        && agent_of_branch(&part.branch).as_ref()
            != Some(plan.agent.as_ref().map_or(&plan.hand_in.agent, |agent| agent.stem()))
    {
        let message = format!("{remote} already has a branch {}, which is not yours to push to", part.branch);
        return Err(Refused(refusal!(message, rename(plan))));
    }
    let has_merged = pulls().any(|pull| pull.state == PullState::Merged && pull.head.as_ref() == Some(&seen))
        || contains(root, part.range().0, &seen);
    let theirs = match (has_merged, is_own) {
        (true, _) => None,
        (false, true) => {
            pulls().next().filter(|pull| pull.state != PullState::Merged).and_then(|pull| pull.theirs.clone())
        }
        (false, false) => Some(seen.clone()),
    };
    if theirs.as_ref().is_some_and(|theirs| !contains(root, &part.commit, theirs)) {
        return Err(Refused(refusal!(
            format!("{remote}/{} has someone else's commits, which a push would drop", part.branch),
            format!(
                "run `git merge {remote}/{}`, and call wrap_up again. If they are other work, {}",
                part.branch,
                rename(plan)
            )
        )));
    }
    Ok(Way { remote, seen: Some(seen), theirs })
}

fn rename(plan: &Plan) -> String {
    format!("move yours to a new branch, by start_work with `from` as {}", plan.hand_in.agent)
}

fn open(plan: &Plan, part: &Part, Way { remote, seen, theirs }: Way) -> Result<Pull, Obstacle> {
    let repo = plan.repo_of(part).map_err(Refused)?;
    if seen.as_ref() != Some(&part.commit) {
        // A `pre-push` hook may build and test, and must not do so among the operator's files.
        let folder = repo.top.as_ref().unwrap_or(&repo.root);
        let branch =
            RemoteBranch { folder, root: &repo.root, remote: &remote, branch: &part.branch, env: &plan.env };
        branch.push(&part.commit, seen.as_deref(), repo.settings.timeout.0).map_err(Unreachable)?.map_err(
            |said| {
                let message = format!("the push of {} to {remote} was refused\n{said}", part.branch);
                Refused(refusal!(message, super::check::MEND))
            },
        )?;
    }
    let forge = forge(repo, part, &plan.env);
    let last = earlier(plan, part)
        .filter(|earlier| earlier.into == part.into)
        .find_map(|earlier| earlier.pull.as_ref());
    let url = match forge.find(last.filter(|pull| pull.state != PullState::Merged)).map_err(Unreachable)? {
        Some(url) => url,
        None => forge.open(&plan.hand_in.title, &body(plan, part, &repo.root)).map_err(Unreachable)?,
    };
    Ok(Pull { url, theirs, ..Pull::default() })
}

/// The messages of its commits, and what fleet has checked.
fn body(plan: &Plan, part: &Part, root: &std::path::Path) -> String {
    /// GitHub refuses a body of more than 65,536 characters.
    const LONGEST: usize = 60_000;
    let format = if part.commits.len() == 1 { "--format=%b" } else { "--format=### %s%n%n%b" };
    let range = format!("{}..{}", part.range().0, part.commit);
    let log =
        git::run(root, ["log", "--reverse", "--no-merges", "--no-show-signature", format, &range, "--"]);
    let log = log.unwrap_or_default();
    let mut body =
        format!("{}\n\nHanded in by the agent `{}`.", head(&log, LONGEST).trim(), plan.hand_in.agent);
    if part.trial.as_ref().is_some_and(|trial| trial.test.is_some()) {
        body += &format!(" The tests passed on it, merged with `{}`.", part.into);
    }
    body.trim_start().to_owned() + "\n"
}
