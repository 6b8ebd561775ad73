//! The home's own git repo, and the copies from which the home is mended or restored.

mod commit;
mod copy;
mod pack;
pub mod recovery;
pub mod spare;

use std::fs;

use git2::{Repository, RepositoryInitOptions, RepositoryState};

use crate::domain::prelude::*;
use crate::home::backup;
use crate::home::paths::FleetPaths;
use crate::os::{files, lock};

pub use commit::{Committed, commit};
pub use copy::{can_restore, is_only_in_copy, restore};

/// The files in `.git` whose coming and going shows that somebody is using git in the home.
pub const GIT_MARKS: [&str; 8] = [
    "HEAD",
    "ORIG_HEAD",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_LOG",
    "rebase-merge",
    "rebase-apply",
];

fn failure(paths: &FleetPaths, error: &git2::Error) -> Refusal {
    let hint = match error.code() {
        git2::ErrorCode::Locked => "if no git is running there, remove the .lock file in its .git folder",
        _ => "the files themselves are safe; run `git status` there to see what is wrong",
    };
    refusal!(format!("cannot commit the home {}: {}", paths.home.display(), error.message()), hint)
}

/// Held while the repo is made, restored, mended or committed, so that none of those meets another half done.
pub fn turn(paths: &FleetPaths) -> Option<fs::File> {
    lock::turn(&paths.state)
}

/// Makes the home's repo if there is none.
pub fn ensure(paths: &FleetPaths) -> Result<()> {
    let _turn = turn(paths);
    open(paths).map(drop)
}

/// Gives the home's latest commit this name.
pub fn tag(paths: &FleetPaths, name: &str) -> Result<()> {
    let (_turn, repo) = (turn(paths), open(paths)?);
    let tagged = repo.revparse_single("HEAD").and_then(|head| repo.tag_lightweight(name, &head, true));
    tagged.map(drop).map_err(|error| failure(paths, &error))
}

fn open(paths: &FleetPaths) -> Result<Repository> {
    let opened = if paths.home.join(".git").exists() {
        Repository::open(&paths.home)
    } else {
        Repository::init_opts(
            &paths.home,
            RepositoryInitOptions::new().initial_head("main").external_template(false),
        )
    };
    opened.map_err(|error| failure(paths, &error))
}

/// Refuses while the operator is halfway through something with git in the home.
pub fn check_quiet(paths: &FleetPaths) -> Result<()> {
    // One that cannot be opened is reported by the next commit.
    let Ok(repo) = Repository::open(&paths.home) else { return Ok(()) };
    let (what, hint) = match repo.state() {
        RepositoryState::Merge => ("a merge is under way", "finish it, or run `git merge --abort` there"),
        RepositoryState::Rebase | RepositoryState::RebaseInteractive | RepositoryState::RebaseMerge => {
            ("a rebase is under way", "finish it, or run `git rebase --abort` there")
        }
        RepositoryState::Clean if repo.index().is_ok_and(|index| index.has_conflicts()) => {
            ("git has left conflicts", "settle them, and `git add` those files")
        }
        RepositoryState::Clean if repo.head_detached().unwrap_or(false) => {
            ("no branch is checked out", "run `git switch main` there")
        }
        RepositoryState::Clean => return Ok(()),
        _ => ("git is halfway through an operation", "`git status` there says how to end it"),
    };
    Err(refusal!(
        format!("commits of the home wait: {what} in {}", paths.home.display()),
        "{hint}. Fleet keeps mail and saves meanwhile, and writes them afterwards"
    ))
}

/// Removes the lock files of a commit that was cut short.
pub fn unlock(paths: &FleetPaths) {
    let repos = [paths.home.join(".git"), backup::copy_path(paths)];
    let folders = repos.into_iter().flat_map(|repo| [repo.join("refs/heads"), repo.join("refs/tags"), repo]);
    let locks = folders.flat_map(|folder| files::children(&folder));
    for file in locks.filter(|file| file.extension().is_some_and(|end| end == "lock")) {
        let _ = fs::remove_file(file);
    }
}
