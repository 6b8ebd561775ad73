//! Going from one job's branch to another's, with the uncommitted work of each kept.
//!
//! That work is parked as a commit in the form of a stash, under `refs/fleet/parked/BRANCH/ID`. The stash itself is
//! shared with the operator, who would pop it. Files change only by `git switch` between commits that hold all of
//! them, so git itself refuses whatever would lose one.

use super::{is_clean, resolve, tip};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::git::{self, run};

const PARKED: &str = "refs/fleet/parked";

/// Uncommitted work, set aside.
struct Parked {
    name: String,
    branch: String,
    commit: CommitId,
    /// The commit on which the work was done.
    base: CommitId,
}

/// What a switch did with uncommitted work.
#[derive(Debug, Default)]
pub struct Switched {
    /// The branch that was left.
    pub left: String,
    pub parked: bool,
    pub restored: bool,
    /// The refs of work that was parked on the new branch and stays so, because that has since moved.
    pub kept: Vec<String>,
}

/// All that is parked in the repo, the latest first.
fn parked(folder: &Path) -> Result<Vec<Parked>> {
    let format = "--format=%(refname) %(objectname) %(parent)";
    let listed = run(folder, ["for-each-ref", "--sort=-committerdate", format, PARKED])?;
    let read = |line: &str| {
        let mut words = line.split(' ').map(str::to_owned);
        let (name, commit, base) = (words.next()?, words.next()?, words.next()?);
        let branch = name.strip_prefix(PARKED)?.get(1..)?.rsplit_once('/')?.0.to_owned();
        Some(Parked { name, branch, commit: commit.into(), base: base.into() })
    };
    Ok(listed.lines().filter_map(read).collect())
}

/// Whether a job has been begun: it has a branch, or parked work that outlived its branch.
pub fn exists(folder: &Path, branch: &str) -> Result<bool> {
    Ok(tip(folder, branch).is_some() || parked(folder)?.iter().any(|work| work.branch == branch))
}

/// The branch that is checked out, unless the worktree is in no state to leave it.
pub fn check(folder: &Path) -> Result<String> {
    recover(folder)?;
    let refuse = |state: &str, hint: &str| refusal!(format!("{} {state}", folder.display()), hint);
    if let Some(operation) = git::operation_under_way(folder) {
        return Err(refuse(&format!("is in the middle of a {operation}"), "finish it or abort it first"));
    }
    if !run(folder, ["ls-files", "--unmerged"])?.is_empty() {
        return Err(refuse("has conflicts", "settle them, and `git add` those files"));
    }
    git::branch(folder)
        .ok_or_else(|| refuse("is on no branch", "`git switch` to one first; `-c NAME` keeps its commits"))
}

/// Leaves the current branch for `branch`, which if it is new begins at `start`. A refusal changes nothing.
pub fn switch(folder: &Path, branch: &str, start: &str) -> Result<Switched> {
    let (left, known) = (check(folder)?, tip(folder, branch));
    let mut waiting: Vec<Parked> = parked(folder)?.into_iter().filter(|work| work.branch == branch).collect();
    let base =
        known.clone().or(waiting.first().map(|work| work.base.clone())).unwrap_or(CommitId::new(start));
    let (is_clean, stays) = (is_clean(folder)?, left == branch);
    let fitting = waiting.iter().position(|work| work.base == base).filter(|_| is_clean || !stays);
    let restored = fitting.map(|place| waiting.remove(place));
    let switched = Switched {
        parked: !is_clean && !stays,
        restored: restored.is_some(),
        kept: waiting.into_iter().map(|work| work.name).collect(),
        left,
    };
    if stays && restored.is_none() {
        return Ok(switched);
    }
    if !stays && super::with_branch(folder, branch)?.is_some() {
        let message = format!("{branch} is checked out in another worktree");
        refuse!(message, "leave it there first, or start a new job from it");
    }
    if known.is_none() {
        run(folder, ["branch", "--no-track", branch, &base])?;
    }
    let goal = restored.as_ref().map_or(vec![branch], |work| vec!["--detach", &work.commit]);
    let flags = ["switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules"];
    let moved = (if switched.parked { park(folder, &switched.left) } else { Ok(()) })
        .and_then(|()| run(folder, [&flags[..], &goal].concat()));
    // A hook that fails after the checkout fails the command too, so it is the state that tells.
    recover(folder)?;
    if let Err(refusal) = moved
        && git::branch(folder).as_deref() != Some(branch)
    {
        if known.is_none() {
            run(folder, ["update-ref", "-d", &format!("refs/heads/{branch}"), &base])?;
        }
        return Err(refusal);
    }
    Ok(switched)
}

/// Commits the index and the files beside the branch, and stands on that commit. No file changes.
fn park(folder: &Path, branch: &str) -> Result<()> {
    let commit = |tree: &str, parents: &[&str], message: &str| {
        let mut args = vec!["-c", "user.name=fleet", "-c", "user.email=fleet@localhost", "commit-tree"];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        run(folder, args.into_iter().chain(["--no-gpg-sign", "-m", message, tree]))
    };
    let index = commit(&run(folder, ["write-tree"])?, &["HEAD"], &format!("index on {branch}"))?;
    let stand = || {
        run(folder, ["add", "--all", "--", ":/"])?;
        let work = commit(&run(folder, ["write-tree"])?, &["HEAD", &index], &format!("Parked on {branch}"))?;
        run(folder, ["update-ref", &format!("{PARKED}/{branch}/{}", &work[..12]), &work])?;
        run(folder, ["update-ref", "--no-deref", "-m", "fleet: park", "HEAD", &work]).map(drop)
    };
    stand().inspect_err(|_| drop(run(folder, ["read-tree", "--reset", &index])))
}

/// If the worktree stands on parked work, as it does midway through a switch, makes that uncommitted work again.
pub fn recover(folder: &Path) -> Result<()> {
    if git::branch(folder).is_some() {
        return Ok(());
    }
    let head = resolve(folder, "HEAD");
    let Some(work) = parked(folder)?.into_iter().find(|work| Some(&work.commit) == head.as_ref()) else {
        return Ok(());
    };
    if tip(folder, &work.branch) != Some(work.base) {
        return Ok(());
    }
    run(folder, ["read-tree", "--reset", &format!("{}^2", work.commit)])?;
    run(folder, ["symbolic-ref", "-m", "fleet: restore", "HEAD", &format!("refs/heads/{}", work.branch)])?;
    run(folder, ["update-ref", "-d", &work.name]).map(drop)
}
