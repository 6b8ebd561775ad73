//! The worktree in which merges are tried and tested.

use std::ffi::OsStr;
use std::fs;

use super::step::Turn;
use super::{contains, work};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::git::{self, changes, worktree};
use crate::os::files;

/// The ignored folders that stay between tests: dependencies, and caches that their tools check for themselves.
const CACHES: [&str; 20] = [
    "target/",
    "node_modules/",
    ".venv/",
    "venv/",
    ".tox/",
    ".nox/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".gradle/",
    ".pnpm-store/",
    ".yarn/",
    "vendor/",
    "Pods/",
    ".build/",
    "_build/",
    "deps/",
    ".stack-work/",
    "dist-newstyle/",
    ".zig-cache/",
    ".ccache/",
];

pub struct Scratch<'a> {
    turn: &'a Turn,
    pub top: PathBuf,
    /// What stands there for the repo's root: the top, unless the project is part of a larger repo.
    pub folder: PathBuf,
}

/// How a merge ended.
type Merged = Result<CommitId, Vec<String>>;

impl<'a> Scratch<'a> {
    /// The scratch worktree at `top` for the repo at `root`, holding `commit` and nothing else that git would see.
    pub fn at(turn: &'a Turn, root: &Path, top: PathBuf, commit: &str) -> Result<Self> {
        let inside = git::checkout_of(root).and_then(|checkout| root.strip_prefix(checkout).ok());
        let folder = top.join(inside.unwrap_or(Path::new(""))).components().collect();
        let scratch = Self { turn, top, folder };
        // A test, or a crash, may have left it in any state. A reset looks at every file, so it is not done twice.
        if !(turn.tidy.borrow().contains_key(&scratch.top) && scratch.is_at(commit)) {
            scratch.reset(root, commit).or_else(|_| scratch.make_afresh(root, commit))?;
            turn.tidy.borrow_mut().insert(scratch.top.clone(), commit.to_owned());
        }
        Ok(scratch)
    }

    fn is_at(&self, commit: &str) -> bool {
        changes::commit(&self.top, "HEAD").is_ok_and(|head| head == commit)
    }

    fn reset(&self, root: &Path, commit: &str) -> Result<()> {
        if work::top_of(&self.top, root)? != self.top {
            refuse!("the scratch worktree is gone", "it is made again");
        }
        // No git runs here during this turn, so any lock is that of one which was killed.
        for file in files::children(&worktree::own_folder(&self.top)?) {
            if file.extension().is_some_and(|end| end == "lock") {
                let _ = fs::remove_file(file);
            }
        }
        worktree::narrow(&self.top, &[])?;
        // Detached, so that a branch which a test checked out here is not moved. This ends a merge too.
        self.turn.git(&self.top, ["checkout", "--quiet", "--force", "--detach", commit, "--"])?;
        self.turn.git(&self.top, ["clean", "--quiet", "-ffd"]).map(drop)
    }

    fn make_afresh(&self, root: &Path, commit: &str) -> Result<()> {
        if self.top.symlink_metadata().is_ok() {
            files::discard(&self.top).map_err(|error| files::refusal("remove", &self.top, &error))?;
        }
        // Twice forced, as git may still hold the locked name.
        let flags = ["--force", "--force", "--detach", "--lock"].map(OsStr::new);
        let args = [&flags[..], &[self.top.as_os_str(), commit.as_ref()]].concat();
        worktree::add(&|folder, args| self.turn.git(folder, args), root, &self.top, &args)?;
        worktree::narrow(&self.top, &[])?;
        fs::create_dir_all(&self.folder).map_err(|error| files::refusal("make", &self.folder, &error))
    }

    /// Merges `commit`, by a fast-forward if that is enough. Gives the result, or the paths that conflict.
    pub fn merge(&self, commit: &str, message: &str) -> Result<Merged> {
        let flags = ["merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash"];
        if !self.is_at(commit)
            && let Some(paths) = self.conflicts(&[&flags[..], &["--message", message, commit]].concat())?
        {
            return Ok(Err(paths));
        }
        let result = changes::commit(&self.top, "HEAD")?;
        if !contains(&self.top, &result, commit) {
            let message = format!("git's merge in {} left out {commit}", self.top.display());
            refuse!(message, "look for an option of `git merge` in git's settings");
        }
        Ok(Ok(result))
    }

    /// Makes `commits` again on what is checked out. Gives the last, or the paths that conflict.
    pub fn replay(&self, commits: &[CommitId]) -> Result<Merged> {
        // One that was cut short would be in the way.
        let _ = self.turn.git(&self.top, ["cherry-pick", "--quit"]);
        let flags = ["cherry-pick", "--allow-empty", "--allow-empty-message", "--keep-redundant-commits"];
        match self
            .conflicts(&flags.into_iter().chain(commits.iter().map(AsRef::as_ref)).collect::<Vec<_>>())?
        {
            Some(paths) => Ok(Err(paths)),
            None => changes::commit(&self.top, "HEAD").map(Ok),
        }
    }

    /// Runs a command that commits, and gives the paths in conflict if it stopped at some.
    fn conflicts(&self, args: &[&str]) -> Result<Option<Vec<String>>> {
        let Err(failure) = self.turn.commit(&self.top, args) else { return Ok(None) };
        self.turn.tidy.borrow_mut().remove(&self.top);
        let paths = work::conflicts(&self.top)?;
        if paths.is_empty() { Err(failure) } else { Ok(Some(paths)) }
    }

    /// Removes what earlier tests left, but for the usual caches and what `kept` matches. `!PATTERN` takes one out.
    pub fn remove_stale(&self, kept: impl IntoIterator<Item = String>) -> Result<()> {
        let patterns =
            CACHES.map(str::to_owned).into_iter().chain(kept).map(|pattern| format!("--exclude={pattern}"));
        let args: Vec<_> =
            ["clean", "--quiet", "-ffdx"].map(str::to_owned).into_iter().chain(patterns).collect();
        let is_just_reset = self.turn.tidy.borrow_mut().remove(&self.top).is_some_and(|at| self.is_at(&at));
        for tree in git::submodules::all_checked_out(&self.top).into_iter().chain([self.top.clone()]) {
            // This takes what is named like a cache and is not ignored, as a reset does.
            if tree != self.top || !is_just_reset {
                self.turn.git(&tree, ["clean", "--quiet", "-ffd"])?;
            }
            self.turn.git(&tree, &args)?;
        }
        fs::create_dir_all(&self.folder).map_err(|error| files::refusal("make", &self.folder, &error))
    }
}
