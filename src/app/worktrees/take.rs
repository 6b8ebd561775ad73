//! Merging other work into an agent's worktrees. All of this blocks.

use super::{Origin, Worktrees};
use crate::app::prelude::*;
use crate::domain::ownership::RepoPath;
use crate::git;
use crate::git::merge::{name_some, step, work};
use crate::git::worktree::target;

output! { Taken { commits: usize, conflicts: Vec<PathBuf>, next?: Option<String> } }

impl Worktrees {
    /// Those that are there. A repo that was added since the launch gets its worktree at the next.
    pub fn present(mut self) -> Self {
        self.trees.retain(|tree| tree.is_made());
        self
    }

    /// Merges `origin` in each repo, after `commit` has put away what is loose. A conflict is left in the files.
    pub fn take(
        &self,
        origin: &Origin,
        commit: impl FnOnce() -> Result<()>,
        may_edit: impl Fn(&RepoPath) -> bool,
    ) -> Result<Taken> {
        self.fetch();
        let (mut due, mut commits) = (Vec::new(), 0);
        for (tree, (source, _)) in self.trees.iter().zip(self.starts(origin)?) {
            let lacking = work::commits_beyond(&tree.top, "HEAD", &source)?.len();
            commits += lacking;
            due.extend((lacking > 0).then_some((tree, source)));
        }
        if !due.is_empty() {
            commit()?;
        }
        let mut conflicts = Vec::new();
        for (tree, source) in due {
            let flags = [
                "merge",
                "--quiet",
                "--ff",
                "--commit",
                "--no-squash",
                "--no-edit",
                "--no-autostash",
                "--no-overwrite-ignore",
            ];
            let message = format!("Take in {source:.12}");
            let Err(failure) = step::git(
                &tree.top,
                step::identity(&tree.top).into_iter().chain(flags).chain(["-m", &message, &source]),
            ) else {
                let _ = tree.update_submodules();
                continue;
            };
            let paths = work::conflicts(&tree.top)?;
            let is_foreign = |path: &&String| {
                let inside = tree.top.join(path).strip_prefix(&tree.folder).map(Path::to_owned);
                inside.is_ok_and(|inside| {
                    !may_edit(&RepoPath::new(tree.repo.label(), &inside.to_string_lossy()))
                })
            };
            let foreign: Vec<_> = paths.iter().filter(is_foreign).collect();
            if paths.is_empty() || !foreign.is_empty() {
                if git::operation_under_way(&tree.top).is_some() {
                    step::git(&tree.top, ["merge", "--abort"])?;
                }
                refuse_if!(
                    !foreign.is_empty(),
                    format!(
                        "nothing was merged in {}: it conflicts in {}, which you may not edit",
                        tree.folder.display(),
                        name_some(&foreign)
                    ),
                    "ask their owner to call take_work and mend that; then take its work"
                );
                return Err(failure);
            }
            conflicts.extend(paths.iter().map(|path| tree.top.join(path)));
        }
        let next =
            "Edit these files to settle the conflicts. wrap_up with a `message` then finishes the merge.";
        Ok(Taken { commits, next: (!conflicts.is_empty()).then(|| next.to_owned()), conflicts })
    }

    /// Moves each worktree that has no work of its own up to the target, and says whether all are there.
    pub fn catch_up(&self) -> bool {
        let mut is_current = true;
        for tree in self.trees.iter().filter(|tree| tree.is_made()) {
            let Ok(tip) = tree.target().commit() else { continue };
            let stays = tree.is_adopted || (self.adopted.is_some() && git::branch(&tree.top) == self.adopted);
            if !stays && matches!(target::freshen(&tree.top, &tip), Ok(target::Freshness::Moved)) {
                let _ = tree.update_submodules();
            }
            is_current &= git::merge::contains(&tree.top, "HEAD", &tip);
        }
        is_current
    }
}
