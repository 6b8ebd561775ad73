//! Making an agent's worktrees ready, and taking down what that set up. All of this blocks.

use std::fs;

use super::{Tree, Worktrees};
use crate::app::prelude::*;
use crate::domain::text::tail;
use crate::git::worktree::target::{self, Freshness};
use crate::git::worktree::{self, furnish, work_branch};
use crate::git::{self, submodules};
use crate::os::{files, shell};

/// In the agent's files while a setup runs. It holds the path of the log.
const SETTING_UP: &str = "setting-up";

/// In a worktree's own folder of git's: the digest of the setup that passed there.
const SET_UP: &str = "fleet-setup";

/// In the same: the commit of the target that the agent was last told it lacks.
const TOLD: &str = "fleet-behind";

/// In the same: the `worktree.sparse` that was applied.
const SPARSE: &str = "fleet-sparse";

/// What readying found.
#[derive(Default)]
pub struct Readiness {
    /// The agent's folder, and the branch there.
    pub place: Option<(PathBuf, String)>,
    /// For the timeline.
    pub notes: Vec<String>,
    /// For the agent.
    pub behind: Vec<String>,
}

impl Worktrees {
    /// Makes each worktree, or finds it again and moves it up to the target; then furnishes it and sets it up.
    pub fn ready(&self, agent: &Prefix) -> Result<Readiness> {
        self.check_repos()?;
        let mut report = Readiness { notes: self.fetch(), ..Readiness::default() };
        // All are made before any is set up, since one's setup may need another's files.
        for tree in self.trees.iter().filter(|tree| !tree.is_adopted) {
            let (checkout, commit) = (worktree::check(&tree.repo.root)?, tree.target().commit());
            let start = if tree.is_made() { commit.as_deref().or(Ok("HEAD")) } else { commit.as_deref() };
            if worktree::ensure(checkout, &tree.top, &self.branch, start.map_err(Refusal::clone)?)? {
                // Its branch may have been left with work parked on it.
                work_branch::switch(&tree.top, &self.branch, "HEAD")?;
            }
            work_branch::recover(&tree.top)?;
            tree.narrow()?;
            // A submodule that is out of date would pass for uncommitted work.
            let _ = tree.update_submodules();
            let stays =
                tree.repo.is_project && self.adopted.is_some() && git::branch(&tree.top) == self.adopted;
            if !stays && let Err(refusal) = commit.and_then(|commit| tree.freshen(&commit, &mut report)) {
                report.notes.push(format!("not brought up to date: {}", refusal.message));
            }
            report.notes.extend(tree.update_submodules().err().map(|refusal| refusal.message));
            furnish::hooks(&tree.top, checkout)?;
            fs::create_dir_all(&tree.folder).map_err(|error| files::refusal("make", &tree.folder, &error))?;
        }
        self.furnish()?;
        self.trees.iter().try_for_each(|tree| self.set_up(tree, agent))?;
        let place =
            |tree: &Tree| (tree.folder.clone(), git::branch(&tree.top).unwrap_or(self.branch.clone()));
        Ok(Readiness { place: self.trees.first().map(place), ..report })
    }

    /// Gives each worktree the copies and links that it lacks, where they are approved.
    pub fn furnish(&self) -> Result<()> {
        let is_due = |tree: &&Tree| {
            !tree.is_adopted
                && !tree.recipe.items.is_empty()
                && tree.unapproved.is_empty()
                && tree.folder.exists()
        };
        self.trees
            .iter()
            .filter(is_due)
            .try_for_each(|tree| furnish::place(&tree.folder, &tree.repo.root, &tree.recipe.items))
    }

    /// Refuses two names for one repo, whose worktrees would both want the agent's branch.
    fn check_repos(&self) -> Result<()> {
        let mut seen = Vec::new();
        for Tree { repo, .. } in &self.trees {
            let common = git::common_folder(worktree::check(&repo.root)?);
            if let Some((other, _)) = seen.iter().find(|(_, known)| *known == common) {
                refuse!(
                    format!("{} and {other} are in one git repo", repo.root.display()),
                    "name each repo once under repos in fleet.yaml"
                );
            }
            seen.push((repo.root.display(), common));
        }
        Ok(())
    }

    /// Fetches every repo's target at once, and returns what went wrong.
    pub fn fetch(&self) -> Vec<String> {
        std::thread::scope(|scope| {
            let fetch = |tree: &Tree| tree.target().fetch(&self.env, tree.recipe.fetch_timeout).err();
            let fetches: Vec<_> = self.trees.iter().map(|tree| scope.spawn(move || fetch(tree))).collect();
            fetches.into_iter().filter_map(|fetch| Some(fetch.join().ok()??.message)).collect()
        })
    }

    fn set_up(&self, tree: &Tree, agent: &Prefix) -> Result<()> {
        let Some(setup) = tree.recipe.setup.as_ref().filter(|_| !tree.is_adopted) else { return Ok(()) };
        let (done, running) = (worktree::own_folder(&tree.top)?.join(SET_UP), self.files.join(SETTING_UP));
        if fs::read_to_string(&done).is_ok_and(|digest| digest == setup.digest) {
            return Ok(());
        }
        let _ = fs::remove_file(&done);
        let log = self.log(tree, "setup");
        files::store(&running, log.to_string_lossy().as_bytes())?;
        let hint = format!("mend it; `fleet agent restart {agent}` runs it again");
        let ran =
            self.run(tree, setup, &log, &hint).and_then(|()| files::store(&done, setup.digest.as_bytes()));
        let _ = fs::remove_file(running);
        ran
    }

    /// Runs `teardown` in each worktree that is there, before it is removed. One failure does not stop the rest.
    pub fn teardown(&self) -> Result<()> {
        let take_down = |tree: &Tree| {
            let Some(teardown) = &tree.recipe.teardown else { return Ok(()) };
            if tree.unapproved.contains(teardown) {
                refuse!(format!("{} is not approved", teardown.source), "see `fleet trust`");
            }
            // Should the worktree be kept after all, it is set up again.
            let _ = fs::remove_file(worktree::own_folder(&tree.top)?.join(SET_UP));
            self.run(tree, teardown, &self.log(tree, "teardown"), "finish by hand what it left undone")
        };
        let present = self.trees.iter().rev().filter(|tree| !tree.is_adopted && tree.is_made());
        present.map(take_down).fold(Ok(()), Result::and)
    }

    fn log(&self, tree: &Tree, step: &str) -> PathBuf {
        self.files.join(tree.repo.label().map_or(format!("{step}.log"), |repo| format!("{step}.{repo}.log")))
    }

    fn run(&self, tree: &Tree, command: &Command, log: &Path, hint: &str) -> Result<()> {
        let mut env = self.variables()?;
        env.insert("FLEET_CHECKOUT".to_owned(), tree.repo.root.to_string_lossy().into_owned());
        let ran = shell::run(&command.text, &tree.folder, &env, tree.recipe.timeout, Some(log));
        let how = match ran.code {
            Some(0) => return Ok(()),
            Some(code) => format!("failed with exit {code}"),
            None if ran.timed_out => format!("timed out after {}", Span(tree.recipe.timeout)),
            None => "failed".to_owned(),
        };
        let message = format!("{} {how} in {}{}", command.source, tree.folder.display(), end_of(&ran.output));
        Err(refusal!(message, format!("{hint}. Its log is {}", log.display())))
    }
}

impl Tree {
    /// Applies `worktree.sparse` once, and again when it changes, so that an agent may widen its own checkout.
    fn narrow(&self) -> Result<()> {
        let (applied, wanted) =
            (worktree::own_folder(&self.top)?.join(SPARSE), self.recipe.sparse.join("\n"));
        if fs::read_to_string(&applied).is_ok_and(|applied| applied == wanted) {
            return Ok(());
        }
        worktree::narrow(&self.top, &self.recipe.sparse)?;
        files::store(&applied, wanted.as_bytes())
    }

    pub fn update_submodules(&self) -> Result<()> {
        submodules::catch_up(&self.top, &self.repo.root)
    }

    fn freshen(&self, commit: &str, report: &mut Readiness) -> Result<()> {
        let name = self.target().name().to_owned();
        let target = self.repo.label().map_or(name.clone(), |repo| format!("{name} of {repo}"));
        match target::freshen(&self.top, commit)? {
            Freshness::Current => {}
            Freshness::Moved => report.notes.push(format!("moved up to {target}")),
            Freshness::Behind(count, why) => {
                let told = worktree::own_folder(&self.top)?.join(TOLD);
                if !fs::read_to_string(&told).is_ok_and(|told| told == commit) {
                    files::store(&told, commit.as_bytes())?;
                    report.behind.push(format!(
                        "{} lacks {} of {target}, and was left as it is: {why}.\n\
                         When it suits, take_work brings them in.",
                        self.folder.display(),
                        counted(count, "commit"),
                    ));
                }
            }
        }
        Ok(())
    }
}

/// The setup that was running when the last server ended, if one was. It is told of once.
pub fn interruption(paths: &FleetPaths, agent: &Agent) -> Option<Refusal> {
    let (files, agent) = (super::files(paths, agent.stem()), &agent.prefix);
    let log = fs::read_to_string(files.join(SETTING_UP)).ok()?;
    let _ = fs::remove_file(files.join(SETTING_UP));
    let output = String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned();
    Some(refusal!(
        format!("the setup of {agent} was interrupted{}", end_of(&output)),
        "it runs again when {agent} starts (`fleet agent restart {agent}`). Its log is {log}"
    ))
}

/// The last lines of some output, to follow a sentence.
fn end_of(output: &str) -> String {
    const LINES: usize = 20;
    const BYTES: usize = 3000;
    let output = output.trim_end();
    let output = tail(output, BYTES);
    let start = output.rmatch_indices('\n').nth(LINES - 1).map_or(0, |(at, _)| at + 1);
    let end = output[start..].replace(|c: char| c.is_control() && c != '\n', " ");
    if end.is_empty() { end } else { format!(":\n{end}") }
}
