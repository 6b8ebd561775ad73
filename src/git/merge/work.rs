//! What an agent's worktree holds, and committing it for an agent that cannot.

use std::path::Path;

use super::{checked_out, contains, name_some, step};
use crate::domain::Refusal;
use crate::git::{self, changes, run};

/// The top of the worktree that `folder` lies in, if that is a linked worktree of the repo at `root`.
///
/// Without this check a folder whose `.git` is gone would stand for whichever repo lies above it, and one whose
/// `.git` was replaced would bring settings, and so commands, of its own.
pub fn top_of<'a>(folder: &'a Path, root: &Path) -> Result<&'a Path, Refusal> {
    let common = |folder| git::common_folder(folder)?.canonicalize().ok();
    let top = git::checkout_of(folder).filter(|top| top.join(".git").is_file() && !root.starts_with(top));
    top.filter(|_| common(folder).is_some_and(|own| Some(own) == common(root))).ok_or_else(|| {
        Refusal::new(
            format!("{} is not a worktree of {}", folder.display(), root.display()),
            "nothing was removed; `git worktree repair` in the repo mends one that has been moved",
        )
    })
}

/// The paths that are changed or untracked, whatever the user's settings hide. A repo inside ends with a slash.
pub fn uncommitted(top: &Path) -> Result<Vec<String>, Refusal> {
    let flags =
        ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
    let listed = step::git(top, flags)?;
    Ok(listed.split('\0').filter_map(|entry| entry.get(3..)).map(str::to_owned).collect())
}

/// Commits all that is changed or untracked.
pub fn commit_all(top: &Path, message: &str) -> Result<(), Refusal> {
    commit_with(top, message, &[])
}

/// The same, with more `flags` for `git commit`.
pub fn commit_with(top: &Path, message: &str, flags: &[&str]) -> Result<(), Refusal> {
    let nested: Vec<_> = uncommitted(top)?.into_iter().filter(|path| path.ends_with('/')).collect();
    if !nested.is_empty() {
        return Err(Refusal::new(
            format!("{} holds a git repo of its own, whose files git would leave out", name_some(&nested)),
            "remove its .git folder, add it as a submodule, or ignore it",
        ));
    }
    step::git(top, ["add", "--all"])?;
    let commit = ["commit", "--quiet", "--cleanup=whitespace", "--message", message];
    step::git(top, step::identity(top).into_iter().chain(commit).chain(flags.iter().copied())).map(drop)
}

/// The commits of `tip` that `target` lacks, the oldest first.
pub fn commits_beyond(folder: &Path, target: &str, tip: &str) -> Result<Vec<String>, Refusal> {
    let listed = run(folder, ["rev-list", "--reverse", "--topo-order", tip, &format!("^{target}"), "--"])?;
    Ok(listed.lines().map(str::to_owned).collect())
}

/// The first line of the message of the latest commit that is no merge.
pub fn subject(folder: &Path, tip: &str) -> String {
    let flags =
        ["log", "-1", "--first-parent", "--no-merges", "--no-show-signature", "--format=%s", tip, "--"];
    run(folder, flags).unwrap_or_default()
}

/// Moves a worktree that is on `branch` up to `commit`, if it holds nothing else. Says whether it is there now.
pub fn follow(top: &Path, branch: &str, commit: &str) -> bool {
    let Ok(head) = changes::commit(top, "HEAD") else { return false };
    contains(top, &head, commit)
        || (checked_out(top).as_deref() == Some(branch)
            && git::operation_under_way(top).is_none()
            && uncommitted(top).is_ok_and(|paths| paths.is_empty())
            && step::git(top, git::advance::fast_forward(branch, commit)).is_ok())
}
