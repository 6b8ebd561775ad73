//! Moving a target branch, without disturbing whoever has it checked out.

use std::collections::HashSet;
use std::fs;

use super::merge::step::{self, Turn};
use super::merge::{checked_out, name_some, tip};
use super::{checkout_of, common_folder, operation_under_way, run};
use crate::domain::prelude::*;

/// The arguments that move a checked-out branch. Plain `--ff-only` would overwrite an ignored file, and a user's
/// settings could have it stash their changes or squash.
pub fn fast_forward(branch: &str, commit: &str) -> Vec<String> {
    let own_options = format!("branch.{branch}.mergeOptions=");
    let flags = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--quiet"];
    ["-c", &own_options, "merge"].into_iter().chain(flags).chain([commit]).map(str::to_owned).collect()
}

/// Moves `branch` from `from` to `to`, which descends from it. If git refuses, it has changed nothing.
pub fn advance(turn: &Turn, root: &Path, branch: &str, from: &str, to: &str) -> Result<()> {
    let checkout = checkout_with(root, branch)?;
    refuse_if!(tip(root, branch)? != from, "{branch} has just moved", "the merge is made again");
    match checkout {
        // Were only the ref moved, the next commit made there would undo the merge.
        Some(checkout) => turn.git(&checkout, fast_forward(branch, to)),
        None => turn.git(root, ["branch", "--quiet", "--force", "--no-track", "--", branch, to]),
    }
    .map(drop)
}

/// Refuses if [`advance`] would meet something in its way. Changes nothing, and takes no lock.
///
/// Git makes its own check as it moves the branch. This one lets several repos be looked at before any is moved.
pub fn check_way(root: &Path, branch: &str, from: &str, to: &str) -> Result<()> {
    const FINISH: &str = "finish or abort it";
    if let Some(operation) = detached_operation(root, branch) {
        refuse!(format!("a {operation} of {branch} is under way in {}", root.display()), FINISH);
    }
    let Some(top) = checkout_with(root, branch)? else { return Ok(()) };
    if let Some(operation) = operation_under_way(&top) {
        refuse!(format!("a {operation} is under way in {}", top.display()), FINISH);
    }
    let lock = top.join(run(&top, ["rev-parse", "--git-path", "index.lock"])?);
    if lock.exists() {
        let hint = format!("if no git is running there, remove {}", lock.display());
        refuse!(format!("git is at work in {}", top.display()), hint);
    }
    match files_in_the_way(&top, from, to)?.as_slice() {
        [] => Ok(()),
        paths => Err(refusal!(
            format!("uncommitted files are in the way in {}: {}", top.display(), name_some(paths)),
            "commit, stash or move them"
        )),
    }
}

/// The top of the worktree that has `branch` checked out, if one has.
fn checkout_with(root: &Path, branch: &str) -> Result<Option<PathBuf>> {
    // Asked first, since git's list gives a submodule's checkout the wrong path.
    if checked_out(root).as_deref() == Some(branch) && !super::is_bare(root) {
        return Ok(checkout_of(root).map(Path::to_owned));
    }
    super::worktree::with_branch(root, branch)
}

/// An operation, in any worktree, that has left `branch` and will come back to it.
fn detached_operation(root: &Path, branch: &str) -> Option<&'static str> {
    const MARKS: [(&str, &str); 3] = [
        ("rebase-merge/head-name", "rebase"),
        ("rebase-apply/head-name", "rebase"),
        ("BISECT_START", "bisect"),
    ];
    let common = common_folder(root)?;
    let linked = crate::os::files::children(&common.join("worktrees")).into_iter();
    linked.chain([common]).find_map(|own| {
        let names_it = |mark: &str| {
            let named = fs::read_to_string(own.join(mark)).unwrap_or_default();
            named.trim().strip_prefix("refs/heads/").unwrap_or(named.trim()) == branch
        };
        MARKS.into_iter().find(|(mark, _)| names_it(mark)).map(|(_, name)| name)
    })
}

/// What is not committed in a checkout and would be overwritten, ignored files included; and what is in conflict.
fn files_in_the_way(top: &Path, from: &str, to: &str) -> Result<Vec<String>> {
    let listed = run(top, ["diff-tree", "-r", "-z", "--no-renames", "--name-status", from, to])?;
    let fields: Vec<&str> = listed.split_terminator('\0').collect();
    let incoming: &[[&str; 2]] = fields.as_chunks().0;
    let touched: HashSet<&str> = incoming.iter().map(|[_, path]| *path).collect();

    let flags =
        ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all"];
    // Naming a few files spares git a look at every other.
    let named = touched.iter().copied().filter(|_| touched.len() <= 100);
    let status = step::git(top, ["--literal-pathspecs"].into_iter().chain(flags).chain(["--"]).chain(named))?;
    let changed = status.split('\0').filter_map(|entry| entry.get(3..)).filter(|path| touched.contains(path));
    let unmerged = run(top, ["ls-files", "-z", "--unmerged"])?;
    let conflicts = unmerged.split('\0').filter_map(|entry| Some(entry.split_once('\t')?.1));
    let mut found: Vec<String> = changed.chain(conflicts).map(str::to_owned).collect();

    for [_, path] in incoming.iter().filter(|[status, _]| *status == "A") {
        let is_folder = |path: &str| top.join(path).symlink_metadata().ok().map(|found| found.is_dir());
        let mut above = path.match_indices('/').map(|(end, _)| &path[..end]);
        match (above.find(|above| is_folder(above) == Some(false)), is_folder(path)) {
            // A file stands where a folder is needed, unless the merge itself removes it.
            (Some(file), _) => found.extend((!touched.contains(file)).then(|| file.to_owned())),
            (None, Some(false)) => found.push((*path).to_owned()),
            (None, Some(true)) => {
                let others = run(top, ["--literal-pathspecs", "ls-files", "-z", "--others", "--", path])?;
                found.extend(others.split_terminator('\0').map(str::to_owned));
            }
            (None, None) => {}
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}
