//! Taking down what fleet set up for one project. Nothing goes that holds work, memory or a conversation's folder.

use std::fs;

use crate::domain::prelude::*;
use crate::git;
use crate::home::approvals::Approvals;
use crate::home::backup;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;
use crate::home::workspace::Workspace;
use crate::os::files::{self, children};
use crate::storage::{history, journal, store};

/// The folders of the state folder that hold checkouts, two levels down. Those of the first are the queue's own.
const SHELVES: [&str; 4] = ["merge", "worktrees", "retired", "retired-jobs"];

/// What an uninstall does, or would do.
#[derive(Default, Serialize)]
pub struct Outcome {
    pub removed: Vec<String>,
    pub kept: Vec<Kept>,
    pub conversations: Vec<Conversation>,
    #[serde(skip)]
    dry_run: bool,
}

#[derive(Serialize)]
pub struct Kept {
    pub what: String,
    pub why: String,
}

#[derive(Serialize)]
pub struct Conversation {
    pub agent: Prefix,
    pub folder: PathBuf,
    /// What resumes it, in that folder.
    pub command: Vec<String>,
}

/// The checkouts at `folder`, or up to two levels below it. Anything else that is there counts as one too.
fn checkouts(folder: &Path, depth: usize) -> Vec<PathBuf> {
    match depth == 0 || folder.join(".git").exists() || !folder.is_dir() {
        true => vec![folder.to_owned()],
        false => children(folder).iter().flat_map(|child| checkouts(child, depth - 1)).collect(),
    }
}

impl Outcome {
    pub fn new(dry_run: bool) -> Self {
        Self { dry_run, ..Self::default() }
    }

    pub fn keep(&mut self, path: &Path, why: &str) {
        self.kept.push(Kept { what: path.display().to_string(), why: why.to_owned() });
    }

    /// Removes a file or folder that is fleet's alone, if it is there.
    pub fn remove(&mut self, path: &Path) {
        let Ok(found) = path.symlink_metadata() else { return };
        self.attempt(path.display().to_string(), || {
            let removed = if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            removed.map_err(|error| files::refusal("remove", path, &error))
        });
    }

    fn attempt(&mut self, what: String, remove: impl FnOnce() -> Result<()>) {
        match if self.dry_run { Ok(()) } else { remove() } {
            Ok(()) => self.removed.push(what),
            Err(refusal) => self.kept.push(Kept { what, why: refusal.message }),
        }
    }

    /// Takes down a fleet that is not running.
    pub fn take_down(&mut self, paths: &FleetPaths) -> Result<()> {
        let settings = Settings::load(paths);
        let workspace = Workspace::resolve(paths, &settings, &Approvals::load(paths));
        for agent in journal::load(paths)?.roster.iter() {
            let (Some(id), Some(folder)) = (&agent.conversation, &agent.folder) else { continue };
            let harness = settings.harnesses().get(&agent.harness).ok();
            if let Some(command) = harness.and_then(|harness| harness.resume_by_hand(id)) {
                self.conversations.push(Conversation {
                    agent: agent.prefix.clone(),
                    folder: folder.clone(),
                    command,
                });
            }
        }
        let mut held = Vec::new();
        for shelf in SHELVES {
            let all = checkouts(&paths.state.join(shelf), 2).into_iter().filter(|path| path.exists());
            held.extend(all.filter(|path| !self.take_checkout(path, shelf == SHELVES[0])));
        }
        for repo in workspace.repos() {
            if let Ok(target) = repo.target(paths) {
                self.take_branches(&repo.root, &target, &held);
            }
        }
        if paths.has_home() {
            self.keep(&paths.home, "memory and mail; the project's .git/info/exclude still hides it");
        }
        let only_here = [
            (
                history::is_only_in_copy(paths),
                backup::copy_path(paths),
                "the only copy of a home, or of commits that it has lost",
            ),
            (
                history::can_restore(paths),
                backup::spare_folder(paths),
                "the files of that home that were never committed",
            ),
            (true, backup::earlier_homes(paths), "the only copy of each earlier home"),
            (store::holds_changes(paths), backup::log_path(paths), "changes that have not reached the home"),
        ];
        let checkouts = held.len();
        for (_, path, why) in only_here.into_iter().filter(|(applies, path, _)| *applies && path.exists()) {
            self.keep(&path, why);
            held.push(path);
        }
        if held.len() > checkouts {
            // The record says which project the kept copies belong to.
            held.push(paths.state.join(FleetPaths::RECORD));
        }
        self.remove_around(&paths.state, &held);
        for socket in [&paths.socket, &paths.ssh_agent()] {
            self.remove(socket);
        }
        Ok(())
    }

    /// Removes a worktree unless it is still of use, and says whether it did. One that stays is unlocked.
    fn take_checkout(&mut self, path: &Path, is_scratch: bool) -> bool {
        let says = |args: &[&str]| !git::run(path, args).is_ok_and(|said| said.is_empty());
        let why = match () {
            () if !path.join(".git").exists() => (!is_scratch).then_some("fleet cannot tell what it is"),
            () if is_scratch => None,
            () if says(&["status", "--porcelain", "--ignored", "--untracked-files=all"]) => {
                Some("it has files that are not committed")
            }
            () if says(&["rev-list", "-1", "HEAD", "--not", "--branches"]) => {
                Some("it has commits that are on no branch")
            }
            () if self.conversations.iter().any(|each| each.folder.starts_with(path)) => {
                Some("a conversation resumes only there")
            }
            () => None,
        };
        let repo = path.join(".git").exists().then(|| git::common_folder(path)).flatten();
        let worktree = |words: &[&str]| {
            let words = ["worktree"].iter().chain(words).map(Path::new).chain([path]);
            repo.as_ref().map_or(Ok(()), |repo| git::run(repo, words).map(drop))
        };
        if !self.dry_run {
            // Refused only if it was not locked.
            let _ = worktree(&["unlock"]);
        }
        let before = self.kept.len();
        match why {
            Some(why) => self.keep(path, why),
            None => self.attempt(path.display().to_string(), || {
                worktree(if is_scratch { &["remove", "--force"] } else { &["remove"] })
            }),
        }
        self.kept.len() == before
    }

    /// Removes fleet's branches that `target` holds whole, and that no checkout in `held` is on.
    fn take_branches(&mut self, repo: &Path, target: &str, held: &[PathBuf]) {
        let format = "--format=%(refname:lstrip=2) %(worktreepath)";
        let listed = git::run(repo, ["for-each-ref", format, "refs/heads/fleet/"]).unwrap_or_default();
        for line in listed.lines() {
            let (branch, checkout) = line.split_once(' ').unwrap_or((line, ""));
            let what = format!("the branch {branch} of {}", repo.display());
            let refs = [branch, target].map(|name| format!("refs/heads/{name}"));
            if git::run(repo, ["merge-base", "--is-ancestor", &refs[0], &refs[1]]).is_err() {
                self.kept.push(Kept { what, why: format!("it is not merged into {target}") });
            } else if branch != target && !held.iter().any(|path| path == Path::new(checkout)) {
                self.attempt(what, || git::run(repo, ["branch", "-D", branch]).map(drop));
            }
        }
    }

    /// Removes all of `path` but for what is `held`.
    fn remove_around(&mut self, path: &Path, held: &[PathBuf]) {
        if !held.iter().any(|kept| kept.starts_with(path)) {
            self.remove(path);
        } else if !held.iter().any(|kept| kept == path) {
            children(path).iter().for_each(|child| self.remove_around(child, held));
        }
    }
}
