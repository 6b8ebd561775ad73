//! Telling an agent's own commits from those that were once on the target, and that somebody took off it.
//!
//! The target's reflog knows where it has been. That can be expired, as it is to purge a leak, so fleet also notes
//! each commit of a target that it gives an agent.

use std::collections::HashSet;

use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::git::{self, run, run_with_input};
use crate::os::files;

/// How many of the latest notes, and of the latest lines of a reflog, are looked at.
const REMEMBERED: usize = 5000;

fn notes(root: &Path) -> Option<PathBuf> {
    Some(git::common_folder(root)?.join("fleet/target-tips"))
}

/// Notes that the ref `name` has held `commit`.
pub fn note(root: &Path, name: &str, commit: &str) {
    let (Some(path), line) = (notes(root), format!("{commit} {name}\n")) else { return };
    if !std::fs::read_to_string(&path).is_ok_and(|text| text.contains(&line)) {
        // In a repo that cannot be written, nothing lands either.
        let _ = files::append_lines(&path, line.as_bytes());
    }
}

fn former_tips(root: &Path, name: &str) -> Vec<CommitId> {
    let logged = run(root, ["rev-list", "--walk-reflogs", &format!("--max-count={REMEMBERED}"), name, "--"])
        .unwrap_or_default();
    let noted = notes(root).and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    let noted =
        noted.lines().rev().take(REMEMBERED).filter_map(|line| line.strip_suffix(name)?.strip_suffix(' '));
    logged.lines().chain(noted).map(CommitId::new).collect()
}

/// The commits of `tip` that none of `others` has, the oldest first. Those of `others` that are gone are passed over.
pub fn beyond(root: &Path, tip: &str, others: &[CommitId]) -> Result<Vec<CommitId>> {
    let input: String =
        others.iter().map(|other| format!("^{other}\n")).chain([format!("{tip}\n")]).collect();
    let listed = run_with_input(
        root,
        ["rev-list", "--reverse", "--topo-order", "--ignore-missing", "--stdin"],
        input.as_bytes(),
    )?;
    Ok(String::from_utf8_lossy(&listed).lines().map(CommitId::new).collect())
}

/// What `tip` has that the target lacks, each the oldest first.
pub struct Sorted {
    pub own: Vec<CommitId>,
    pub dropped: Vec<CommitId>,
}

/// Sorts the commits of `tip` that are not in `onto`, the commit of the target `branch`.
pub fn sort(root: &Path, branch: &str, onto: &CommitId, tip: &str) -> Result<Sorted> {
    let lacking = |others: Vec<CommitId>| -> Result<HashSet<CommitId>> {
        Ok(beyond(root, tip, &[others, vec![onto.clone()]].concat())?.into_iter().collect())
    };
    let never_here = lacking(former_tips(root, &format!("refs/heads/{branch}")))?;
    let (all, mut off_remote) = (beyond(root, tip, std::slice::from_ref(onto))?, HashSet::new());
    if let Some(remote) = git::worktree::target::remote_of(root, branch) {
        // A commit that the remote still has was not dropped, even if the local branch lacks it.
        let name = format!("refs/remotes/{remote}/{branch}");
        off_remote = &lacking(git::changes::commit(root, &name).into_iter().collect())?
            - &lacking(former_tips(root, &name))?;
    }
    let (own, dropped) =
        all.into_iter().partition(|commit| never_here.contains(commit) && !off_remote.contains(commit));
    Ok(Sorted { own, dropped })
}

/// Those of `commits` that are no merges; nothing, if a merge has changes of its own that a replay would lose.
pub fn replayable(root: &Path, commits: &[CommitId]) -> Result<Option<Vec<CommitId>>> {
    let mut plain = Vec::new();
    for commit in commits {
        if git::changes::commit(root, &format!("{commit}^2")).is_err() {
            plain.push(commit.clone());
        } else if run(root, ["diff-tree", "--cc", "--no-commit-id", "--text", commit])?.contains("\n@@@") {
            return Ok(None);
        }
    }
    Ok(Some(plain))
}
