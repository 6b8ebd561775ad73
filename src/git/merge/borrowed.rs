//! Commits of a colleague's that an agent builds on. They are not its work, and never land through it.
//!
//! Each is a ref, `refs/fleet/borrowed/AGENT/COMMIT/BRANCH`, so that the gate knows of it with no server.

use super::{contains, step};
use crate::domain::CommitId;
use crate::domain::merge::Basis;
use crate::domain::prelude::*;
use crate::domain::worktrees::agent_of_branch;
use crate::git::{changes, run, worktree};

const BORROWED: &str = "refs/fleet/borrowed";

/// Notes that `commit`, on this `branch` of the agent with this stem, is built on. Returns its ref, if that is new.
///
/// What has landed since is forgotten.
pub fn note(
    folder: &Path,
    (agent, branch): (&Prefix, &str),
    commit: &str,
    target: &str,
) -> Result<Option<String>> {
    for landed in names(folder, &["--merged", target], BORROWED)? {
        run(folder, ["update-ref", "-d", &landed])?;
    }
    let name = format!("{BORROWED}/{}/{commit}/{branch}", agent.short());
    if contains(folder, target, commit) || changes::commit(folder, &name).is_ok() {
        return Ok(None);
    }
    run(folder, ["update-ref", &name, commit]).map(|_| Some(name))
}

fn names(folder: &Path, filter: &[&str], below: &str) -> Result<Vec<String>> {
    let listed = run(folder, [&["for-each-ref", "--format=%(refname)"], filter, &[below]].concat())?;
    Ok(listed.lines().map(str::to_owned).collect())
}

/// The agent whose branch alone has `commit`, and that branch.
pub fn holder(folder: &Path, commit: &str) -> Option<(Prefix, String)> {
    let branches = names(folder, &["--contains", commit, "--sort=committerdate"], "refs/heads/fleet").ok()?;
    let branch = branches.first()?.strip_prefix("refs/heads/")?;
    Some((agent_of_branch(branch)?, branch.to_owned()))
}

/// What `tip` holds of others' than `own`, and `target` lacks.
pub fn within(folder: &Path, tip: &str, target: &str, own: &Prefix) -> Result<Vec<Basis>> {
    let read = |name: &String| {
        let [agent, commit, branch] =
            name.strip_prefix(BORROWED)?.get(1..)?.splitn(3, '/').collect::<Vec<_>>().try_into().ok()?;
        Some(Basis {
            agent: agent.parse().ok()?,
            repo: None,
            branch: branch.to_owned(),
            commit: CommitId::new(commit),
        })
    };
    let all = names(folder, &["--merged", tip, "--no-merged", target], BORROWED)?;
    Ok(all.iter().filter_map(read).filter(|basis| basis.agent != *own).collect())
}

/// Whether it will never land as it is: its branch was squashed, rewritten or reset, and has nothing left to land.
pub fn is_superseded(folder: &Path, basis: &Basis, target: &str) -> bool {
    worktree::tip(folder, &basis.branch).is_none_or(|tip| contains(folder, target, &tip))
}

/// A commit that has both, and is on no branch. Where they conflict, it is `other`.
pub fn join(folder: &Path, one: &CommitId, other: &CommitId) -> CommitId {
    if contains(folder, one, other) {
        return one.clone();
    }
    let merge = || {
        let tree = super::merged_tree(folder, one, other)?;
        let commit = ["commit-tree", "--no-gpg-sign", "-p", one, "-p", other, "-m", "Both", &tree];
        run(folder, step::identity(folder).into_iter().chain(commit)).map(CommitId::new).ok()
    };
    (!contains(folder, other, one)).then(merge).flatten().unwrap_or_else(|| other.clone())
}

/// What the work in `tip` is measured against: where it parted from `targets`, with all that it has borrowed.
pub fn base(folder: &Path, tip: &str, targets: &[CommitId], own: &Prefix) -> Result<CommitId> {
    let parted = changes::merge_base(folder, tip, targets)?;
    let borrowed = within(folder, tip, &parted, own)?;
    Ok(borrowed.iter().fold(parted, |base, basis| join(folder, &base, &basis.commit)))
}
