//! Switching an agent's worktrees to another of its branches. All of this blocks.

use super::{Tree, Worktrees};
use crate::app::prelude::*;
use crate::domain::worktrees::first_branch;
use crate::git::merge::borrowed;
use crate::git::worktree::{self, work_branch};
use crate::git::{self, changes};
use crate::os::{files, lock};

/// The colleague and the branch that a commit is on.
type Holder = (Prefix, String);

/// What a new job builds on.
pub enum Origin {
    Target,
    /// A colleague's worktrees, and their branch should those be gone.
    Colleague(Worktrees),
    Commit(String),
}

impl Origin {
    /// What a caller means by `from`.
    pub fn named(cx: &Context, from: Option<&str>) -> Self {
        let Some(from) = from.map(str::trim).filter(|from| !from.is_empty()) else { return Self::Target };
        let colleague = from.parse().ok().and_then(|name| cx.records.roster.get(&name));
        let colleague = colleague.filter(|colleague| colleague.worktree().is_some());
        colleague
            .map_or(Self::Commit(from.to_owned()), |colleague| Self::Colleague(Worktrees::of(cx, colleague)))
    }
}

output! { OnBranch { branch: String, new: bool, parked: Option<String>, restored: bool, notes: Vec<String>, folder?: Option<PathBuf> } }

impl Worktrees {
    /// Switches every worktree to `branch`, or none.
    pub fn switch(mut self, agent: &Prefix, branch: &str, origin: &Origin) -> Result<OnBranch> {
        let path = self.files.join("switching");
        let turn = lock::take(&path).map_err(|error| files::refusal("lock", &path, &error))?;
        let _turn = turn.ok_or_else(|| refusal!("another start_work is under way", "wait for its result"))?;
        self = self.present();
        if self.trees.is_empty() {
            let hint = format!("`fleet agent restart {agent}` makes it again");
            refuse!("the worktree of {agent} is gone", hint);
        }
        let mut is_new = true;
        for tree in &self.trees {
            work_branch::check(&tree.top)?;
            is_new &= !work_branch::exists(&tree.top, branch)?;
        }
        if !is_new && !matches!(origin, Origin::Target) {
            let hint = "leave out `from` to go back to it, or choose another name";
            refuse!("{branch} has already been begun", hint);
        }
        let mut notes = if is_new { self.fetch() } else { Vec::new() };
        let starts = self.starts(origin)?;

        let mut done: Vec<(&Tree, work_branch::Switched)> = Vec::new();
        for (tree, (start, _)) in self.trees.iter().zip(&starts) {
            match work_branch::switch(&tree.top, branch, start) {
                Ok(switched) => done.push((tree, switched)),
                Err(refusal) => {
                    for (tree, switched) in done {
                        work_branch::switch(&tree.top, &switched.left, "HEAD")?;
                        if is_new {
                            git::run(&tree.top, ["branch", "--delete", "--force", branch])?;
                        }
                    }
                    for (tree, noted) in self
                        .trees
                        .iter()
                        .zip(&starts)
                        .filter_map(|(tree, (_, noted))| Some((tree, noted.as_ref()?)))
                    {
                        git::run(&tree.top, ["update-ref", "-d", noted])?;
                    }
                    return Err(refusal);
                }
            }
        }
        for (tree, switched) in &done {
            notes.extend(tree.update_submodules().err().map(|refusal| refusal.message));
            let folder = tree.folder.display();
            notes.extend(switched.kept.iter().map(|name| {
                format!(
                    "Work parked on {branch} stays parked: `git stash apply {name}` in {folder} brings it in."
                )
            }));
            if switched.parked
                && !switched.left.starts_with(&first_branch(&self.stem))
                && self.adopted.as_ref() != Some(&switched.left)
            {
                notes.push(format!(
                    "{} is no job's branch: its work is in refs/fleet/parked/.",
                    switched.left
                ));
            }
        }
        let left = done.first().map(|(_, switched)| &switched.left).filter(|left| *left != branch);
        let folder = self.trees.first().filter(|_| self.lie_aside).map(|tree| tree.folder.clone());
        let restored = done.iter().any(|(_, switched)| switched.restored);
        Ok(OnBranch {
            branch: branch.to_owned(),
            new: is_new,
            parked: left.cloned(),
            restored,
            notes,
            folder,
        })
    }

    /// Where to begin in each repo: at `origin` where that has a commit, and elsewhere at the target.
    ///
    /// A colleague's commit is noted as borrowed, and comes with the ref that this made.
    pub(super) fn starts(&self, origin: &Origin) -> Result<Vec<(CommitId, Option<String>)>> {
        let find = |tree: &Tree| match origin {
            Origin::Target => None,
            Origin::Commit(name) => {
                let commit = changes::commit(&tree.top, name).ok()?;
                Some((borrowed::holder(&tree.top, &commit), commit))
            }
            Origin::Colleague(theirs) => {
                let top = &theirs.trees.iter().find(|other| other.repo == tree.repo)?.top;
                let current = top.join(".git").exists().then(|| git::branch(top)).flatten();
                let branch = current.unwrap_or(theirs.branch.clone());
                let commit = worktree::tip(&tree.top, &branch)?;
                Some((Some((theirs.stem.clone(), branch)), commit))
            }
        };
        let found: Vec<_> = self.trees.iter().map(find).collect();
        if let Origin::Commit(name) = origin
            && found.iter().all(Option::is_none)
        {
            refuse!(
                format!(
                    "{:?} names no commit, and no colleague with a worktree",
                    name.chars().take(80).collect::<String>()
                ),
                "list_fleet gives each agent's branch; only what they have committed can be built on"
            );
        }
        let start = |(tree, found): (&Tree, Option<(Option<Holder>, CommitId)>)| {
            let Some((holder, commit)) = found else { return Ok((tree.target().commit()?, None)) };
            let mut noted = None;
            if let Some((stem, branch)) = holder.filter(|(stem, _)| *stem != self.stem) {
                let target = tree.target().commit()?;
                // It has nothing of its own in this repo, and may lag behind.
                if git::merge::contains(&tree.top, &target, &commit) && matches!(origin, Origin::Colleague(_))
                {
                    return Ok((target, None));
                }
                noted = borrowed::note(&tree.top, (&stem, &branch), &commit, &target)?;
            }
            Ok((commit, noted))
        };
        self.trees.iter().zip(found).map(start).collect()
    }
}
