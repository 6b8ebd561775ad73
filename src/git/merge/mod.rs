//! Merging an agent's work, away from every checkout that somebody uses.

pub mod borrowed;
pub mod dropped;
pub mod scan;
mod scratch;
pub mod step;
pub mod work;

use super::{changes, run};
use crate::domain::CommitId;
use crate::domain::merge::Part;
use crate::domain::prelude::*;

pub use scratch::Scratch;

/// The commit at the tip of a local branch.
pub fn tip(folder: &Path, branch: &str) -> Result<CommitId> {
    changes::commit(folder, &format!("refs/heads/{branch}")).map_err(|_| {
        refusal!(
            format!("there is no branch {branch:?} in {}", folder.display()),
            "make it, or name the branch that work is merged into as merge.into in fleet.yaml"
        )
    })
}

/// Whether `commit` is in the history of `tip`. What cannot be read is not.
pub fn contains(folder: &Path, tip: &str, commit: &str) -> bool {
    run(folder, ["merge-base", "--is-ancestor", "--end-of-options", commit, tip]).is_ok()
}

/// The branch that is checked out, by a name that no tag can change.
pub fn checked_out(folder: &Path) -> Option<String> {
    let name = run(folder, ["symbolic-ref", "--quiet", "HEAD"]).ok()?;
    name.strip_prefix("refs/heads/").map(str::to_owned)
}

/// What `part` was when its `earlier` version was reviewed, with whatever it has since taken from others.
pub fn as_reviewed(root: &Path, earlier: &[Part], part: &Part) -> CommitId {
    let old = earlier.iter().find(|old| old.repo == part.repo);
    old.map_or(part.base.clone(), |old| borrowed::join(root, &part.base, &old.commit))
}

/// The first few of `paths`, on one line.
pub fn name_some<T: AsRef<str>>(paths: &[T]) -> String {
    const NAMED: usize = 8;
    let named: Vec<_> = paths.iter().take(NAMED).map(AsRef::as_ref).collect();
    match paths.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// What differs between two commits, or `only` in one file, as a patch in which no attribute or driver hides anything.
/// Each path follows `a/` or `b/`, and then the repo's label if it has one.
pub fn patch(folder: &Path, repo: Option<&str>, from: &str, to: &str, only: Option<&str>) -> Result<String> {
    let label = repo.map(|name| format!("{name}:")).unwrap_or_default();
    let prefixes = [format!("--src-prefix=a/{label}"), format!("--dst-prefix=b/{label}")];
    let flags = ["diff-tree", "-r", "--patch", "--no-renames", "--text", "--no-ext-diff", "--no-textconv"];
    let flags = ["-c", "core.quotePath=false"].into_iter().chain(flags).chain(["--ignore-submodules=none"]);
    let rest = prefixes.iter().map(String::as_str).chain(["--end-of-options", from, to]);
    let only = only.map(|path| format!(":(literal){path}"));
    Ok(run(folder, flags.chain(rest).chain(["--"]).chain(only.as_deref()))? + "\n")
}

/// The tree that merging two commits gives, unless they conflict. No worktree is touched.
pub fn merged_tree(folder: &Path, one: &str, other: &str) -> Option<String> {
    match run(folder, ["merge-tree", "--write-tree", "--no-messages", one, other]) {
        Ok(tree) => Some(tree),
        Err(_) if super::version(folder).ok()? >= (2, 38) => None,
        // It has no such option, so libgit2 does the merge.
        Err(_) => {
            let repo = git2::Repository::discover(folder).ok()?;
            let commit = |name| repo.revparse_single(name).and_then(|found| found.peel_to_commit()).ok();
            let mut merged = repo.merge_commits(&commit(one)?, &commit(other)?, None).ok()?;
            merged.write_tree_to(&repo).ok().map(|tree| tree.to_string())
        }
    }
}
