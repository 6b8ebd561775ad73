//! Putting away the worktrees and branches of an agent that has left.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;

use super::merge::{checked_out, contains, name_some, step, work};
use super::{changes, operation_under_way, run};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::os::files;

/// What has landed in one repo.
pub struct Landed<'a> {
    /// The target's commit.
    pub target: CommitId,
    /// Commits that were handed in and merged. After a squash, the target does not hold them.
    pub handed_in: &'a [CommitId],
}

impl Landed<'_> {
    fn holds(&self, root: &Path, commit: &str) -> bool {
        self.handed_in.iter().any(|merged| merged == commit) || contains(root, &self.target, commit)
    }
}

/// Refuses a worktree that holds anything that has not landed, or that cannot be read.
pub fn check_spent(root: &Path, folder: &Path, landed: &Landed) -> Result<()> {
    let top = work::top_of(folder, root)?;
    let keep = |why: String| Err(refusal!(why, "hand it in with `fleet agent wrap-up`, or resume the agent"));
    let loose = work::uncommitted(top)?;
    if !loose.is_empty() {
        return keep(format!("{} has files that are not committed: {}", top.display(), name_some(&loose)));
    }
    if let Some(operation) = operation_under_way(top) {
        return keep(format!("a {operation} is under way in {}", top.display()));
    }
    if !landed.holds(root, &changes::commit(top, "HEAD")?) {
        return keep(format!("{} has commits that are not merged", top.display()));
    }
    // Their commits are stored with the worktree's record, and would go with it.
    if super::submodules::hold_work(top) {
        let hint = "once their commits are pushed, `git worktree remove --force --force` removes it";
        refuse!(format!("{} has submodules with commits of their own", top.display()), hint);
    }
    Ok(())
}

/// Commits whatever is loose in a worktree, and returns the branch and commit that now keep its work.
/// None if all has landed, or if it is on no branch or halfway through an operation.
pub fn park(
    root: &Path,
    folder: &Path,
    message: &str,
    landed: &Landed,
) -> Result<Option<(String, CommitId)>> {
    let top = work::top_of(folder, root)?;
    let Some(branch) = checked_out(top).filter(|_| operation_under_way(top).is_none()) else {
        return Ok(None);
    };
    if !work::uncommitted(top)?.is_empty() {
        // Half-done work need not pass the repo's hooks.
        work::commit_all(&step::Terms::default(), top, message)?;
    }
    let commit = changes::commit(top, "HEAD")?;
    Ok((!landed.holds(root, &commit)).then_some((branch, commit)))
}

/// Deletes all but the `count` folders that were last moved into `shelf`.
pub fn keep_latest(shelf: &Path, count: usize) {
    let folders = fs::read_dir(shelf).into_iter().flatten().flatten();
    let moved = |folder: fs::DirEntry| {
        folder.metadata().ok().map(|facts| (facts.ctime(), facts.ctime_nsec(), folder.path()))
    };
    let mut folders: Vec<_> = folders.filter_map(moved).collect();
    folders.sort();
    for (.., old) in folders.iter().rev().skip(count) {
        let _ = files::discard(old);
    }
}

/// Moves `folder` to `aside`, in place of what was put there before. `git worktree remove` would delete the ignored
/// files in it, such as an edited `.env`.
pub fn move_aside(folder: &Path, aside: &Path) -> Result<()> {
    let moved = || {
        fs::create_dir_all(aside.parent().unwrap_or(aside))?;
        if aside.exists() {
            files::discard(aside)?;
        }
        fs::rename(folder, aside)
    };
    moved().map_err(|error| files::refusal("move aside", folder, &error))
}

/// Has git forget the worktrees that were in `folder`, which has been moved to `aside`.
pub fn forget(root: &Path, folder: &Path, aside: &Path) -> Result<()> {
    // Git has their real paths.
    let real = folder.parent().and_then(|above| above.canonicalize().ok()).zip(folder.file_name());
    let folder = real.map_or(folder.to_owned(), |(above, name)| above.join(name));
    for (top, _) in super::worktree::list(root)? {
        if let Some(inside) = top.strip_prefix(&folder).ok().filter(|_| !top.exists()) {
            // The link would lead to the record of whichever worktree next gets the name.
            let _ = fs::remove_file(aside.join(inside).join(".git"));
            let remove = ["worktree", "remove", "--force", "--force"].map(OsStr::new);
            step::git(root, remove.into_iter().chain([top.as_os_str()]))?;
        }
    }
    Ok(())
}

/// The branches made for `agent`, and its `adopted` one, that have commits or parked files which have not landed.
pub fn unlanded(root: &Path, agent: &Prefix, adopted: Option<&str>, landed: &Landed) -> Result<Vec<String>> {
    let own = format!("fleet/{}", agent.short());
    let is_its =
        |branch: &str| branch == own || branch.starts_with(&format!("{own}+")) || adopted == Some(branch);
    let listed =
        run(root, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/fleet/parked"])?;
    let name = |line: &str| {
        let (commit, name) = line.split_once(' ')?;
        if let Some(parked) = name.strip_prefix("refs/fleet/parked/") {
            return parked
                .rsplit_once('/')
                .filter(|(branch, _)| is_its(branch))
                .map(|(branch, _)| format!("{branch} (parked)"));
        }
        name.strip_prefix("refs/heads/")
            .filter(|branch| is_its(branch) && !landed.holds(root, commit))
            .map(str::to_owned)
    };
    Ok(listed.lines().filter_map(name).collect())
}

/// Deletes the branches that fleet made for `agent` and whose work has landed. Returns the others.
pub fn delete_branches(root: &Path, agent: &Prefix, landed: &Landed) -> Result<Vec<String>> {
    let own = format!("refs/heads/fleet/{}", agent.short());
    let listed =
        run(root, ["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", &own, &format!("{own}+*")])?;
    let is_deleted = |commit: &str, branch: &str| {
        landed.holds(root, commit) && step::git(root, ["branch", "--quiet", "-D", "--", branch]).is_ok()
    };
    let branches = listed.lines().filter_map(|line| line.split_once(' '));
    Ok(branches
        .filter(|(commit, branch)| !is_deleted(commit, branch))
        .map(|(_, branch)| branch.to_owned())
        .collect())
}
