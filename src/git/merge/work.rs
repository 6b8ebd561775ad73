//! What an agent's worktree holds, and committing it for an agent that cannot.

use super::step::{self, Terms};
use super::{checked_out, contains, name_some, scan};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::git::{self, changes, run};
use crate::os::files;
use crate::os::sandbox::Sandbox;

/// The top of the worktree that `folder` lies in, if that is a linked worktree of the repo at `root`.
///
/// Without this check a folder whose `.git` is gone would stand for whichever repo lies above it, and one whose
/// `.git` was replaced would bring settings, and so commands, of its own.
pub fn top_of<'a>(folder: &'a Path, root: &Path) -> Result<&'a Path> {
    let common = |folder| git::common_folder(folder)?.canonicalize().ok();
    let top = git::checkout_of(folder).filter(|top| top.join(".git").is_file() && !root.starts_with(top));
    top.filter(|_| common(folder).is_some_and(|own| Some(own) == common(root))).ok_or_else(|| {
        refusal!(
            format!("{} is not a worktree of {}", folder.display(), root.display()),
            "nothing was removed; `git worktree repair` in the repo mends one that has been moved"
        )
    })
}

/// The paths that are changed or untracked, whatever the user's settings hide. A repo inside ends with a slash.
pub fn uncommitted(top: &Path) -> Result<Vec<String>> {
    let flags =
        ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
    let listed = step::git(top, flags)?;
    Ok(listed.split('\0').filter_map(|entry| entry.get(3..)).map(str::to_owned).collect())
}

/// The paths that a merge under way could not settle.
pub fn conflicts(top: &Path) -> Result<Vec<String>> {
    let listed = step::git(top, ["diff-files", "--name-only", "-z", "--diff-filter=U"])?;
    let mut paths: Vec<_> = listed.split_terminator('\0').map(str::to_owned).collect();
    paths.dedup();
    Ok(paths)
}

/// Refuses while one of those still has git's markers in it.
pub fn check_mended(top: &Path) -> Result<()> {
    let is_marker = |line: &str| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ");
    let mut marked = conflicts(top)?;
    marked.retain(|path| changes::text_of(&top.join(path)).lines().any(is_marker));
    refuse_if!(
        !marked.is_empty(),
        format!("conflict markers are left in {} (in {})", name_some(&marked), top.display()),
        "edit those files to what they should be, and try again"
    );
    Ok(())
}

/// The loose files that no commit should take.
struct Unfit {
    /// Other repos, each with a slash at its end.
    nested: Vec<String>,
    /// Each with its size.
    huge: Vec<(String, u64)>,
}

fn unfit(top: &Path) -> Result<Unfit> {
    let (nested, loose): (Vec<_>, Vec<_>) =
        uncommitted(top)?.into_iter().partition(|path| path.ends_with('/'));
    let huge = |path: String| {
        let bytes = top.join(&path).symlink_metadata().ok()?.len();
        let is_in_lfs =
            || run(top, ["check-attr", "filter", "--", &path]).is_ok_and(|said| said.ends_with(": lfs"));
        (bytes > scan::HUGE && !is_in_lfs()).then_some((path, bytes))
    };
    Ok(Unfit { nested, huge: loose.into_iter().filter_map(huge).collect() })
}

fn check_loose(top: &Path) -> Result<()> {
    let Unfit { nested, huge } = unfit(top)?;
    refuse_if!(
        !nested.is_empty(),
        format!("{} holds a git repo of its own, whose files git would leave out", name_some(&nested)),
        "remove its .git folder, add it as a submodule, or ignore it"
    );
    let huge: Vec<_> = huge.iter().map(|(path, bytes)| scan::too_large(path, *bytes)).collect();
    refuse_if!(
        !huge.is_empty(),
        format!("nothing was committed: {}", name_some(&huge)),
        "remove it, or have git ignore it. If it belongs in the repo, commit it yourself, and the operator can let it through"
    );
    Ok(())
}

/// The commit that [`commit_all`] would make, on no branch and with no hook run.
pub fn draft(top: &Path, message: &str) -> Result<CommitId> {
    check_loose(top)?;
    draft_without(top, message, &[])
}

/// A [`draft`] of all that a commit can take, for a worktree that is about to go; and the paths that are left out.
pub fn salvage(top: &Path, message: &str) -> Result<(CommitId, Vec<String>)> {
    let Unfit { nested: mut left_out, huge } = unfit(top)?;
    left_out.extend(huge.into_iter().map(|(path, _)| path));
    Ok((draft_without(top, message, &left_out)?, left_out))
}

fn draft_without(top: &Path, message: &str, left_out: &[String]) -> Result<CommitId> {
    let own = git::worktree::own_folder(top)?;
    let folder = tempfile::tempdir_in(&own).map_err(|error| files::refusal("write in", &own, &error))?;
    let index = folder.path().join("index");
    git::worktree::copy_index(top, &index)?;
    let env = [("GIT_INDEX_FILE".to_owned(), index.display().to_string())].into();
    let terms = Terms { env: Some(&env), ..Terms::default() };
    let excluded = left_out.iter().map(|path| format!(":(exclude,literal){}", path.trim_end_matches('/')));
    terms.git(top, ["add", "--all", "--"].map(str::to_owned).into_iter().chain(excluded))?;
    let tree = terms.git(top, ["write-tree"])?;
    let merged = git::worktree::live_folder(top)?
        .join("MERGE_HEAD")
        .exists()
        .then_some(["-p", "MERGE_HEAD"])
        .into_iter()
        .flatten();
    let commit = ["commit-tree", "--no-gpg-sign", "-p", "HEAD"].into_iter().chain(merged).chain([
        "-m",
        message,
        tree.trim(),
    ]);
    let draft = CommitId::new(terms.git(top, step::identity(top).into_iter().chain(commit))?.trim());
    // Only what a ref holds comes out of a sandbox.
    if let Some(sandbox) = Sandbox::around(top) {
        step::git(top, ["update-ref", &format!("refs/fleet/drafts/{}", sandbox.plan()?.stem), &draft])?;
    }
    Ok(draft)
}

/// Puts a [`draft`] on the branch that it was made for, if that has not moved. No file changes.
pub fn adopt(top: &Path, branch: &str, draft: &str) {
    if checked_out(top).as_deref() == Some(branch)
        && changes::commit(top, "HEAD") == changes::commit(top, &format!("{draft}^"))
    {
        // If this fails the files stay loose, and the agent is told that its worktree is behind.
        let _ = step::git(top, ["reset", "--quiet", "--mixed", draft]);
    }
}

/// Whether the hooks of a worktree lie outside it, where no branch can edit them.
pub fn has_safe_hooks(top: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    let hooks = run(top, ["rev-parse", "--git-path", "hooks"]).ok().and_then(|hooks| real(&top.join(hooks)));
    hooks.zip(real(top)).is_some_and(|(hooks, top)| !hooks.starts_with(top))
}

/// Commits all that is changed or untracked.
pub fn commit_all(terms: &Terms, top: &Path, message: &str) -> Result<()> {
    check_loose(top)?;
    step::git(top, ["add", "--all"])?;
    let commit = ["commit", "--quiet", "--cleanup=whitespace", "--message", message];
    terms.git(top, step::identity(top).into_iter().chain(commit)).map(drop)
}

/// The files that `tip` has and `base` has not.
pub fn new_files(folder: &Path, base: &str, tip: &str) -> Result<Vec<String>> {
    let listed =
        run(folder, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", base, tip])?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// A line for each of the first files that differ, and one that counts the rest.
pub fn changes(folder: &Path, base: &str, tip: &str) -> Result<Vec<String>> {
    const NAMED: usize = 10;
    let listed = run(folder, ["diff-tree", "-r", "-z", "--numstat", "--no-renames", base, tip])?;
    let describe = |entry: &str| match entry.splitn(3, '\t').collect::<Vec<_>>()[..] {
        ["-", _, path] => format!("{path}  binary"),
        [added, removed, path] => format!("{path}  +{added} -{removed}"),
        _ => entry.to_owned(),
    };
    let mut entries = listed.split_terminator('\0');
    let mut lines: Vec<_> = entries.by_ref().take(NAMED).map(describe).collect();
    lines.extend(Some(entries.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
    Ok(lines)
}

/// The commits of `tip` that `target` lacks, the oldest first.
pub fn commits_beyond(folder: &Path, target: &str, tip: &str) -> Result<Vec<CommitId>> {
    let listed = run(folder, ["rev-list", "--reverse", "--topo-order", tip, &format!("^{target}"), "--"])?;
    Ok(listed.lines().map(CommitId::new).collect())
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
