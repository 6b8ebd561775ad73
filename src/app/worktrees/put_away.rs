//! Putting away the worktrees of an agent that has left. All of this blocks.

use super::Worktrees;
use crate::app::prelude::*;
use crate::git::retire::{self, Landed};
use crate::home::workspace::{Repo, Workspace};
use crate::os::sandbox::Sandbox;

/// How many folders of jobs that have left are kept, for the ignored files in them.
const JOBS_KEPT: usize = 5;

/// Moves all of an agent's worktrees aside, or none. Returns where to, and the branches that are kept.
pub fn put_away(
    paths: &FleetPaths,
    workspace: &Workspace,
    agent: &Agent,
    trees: &Worktrees,
    handed_in: &[CommitId],
) -> Result<(PathBuf, Vec<String>)> {
    let name = agent.stem().short();
    let shelf = paths.state.join(if agent.job { "retired-jobs" } else { "retired" });
    let (own, aside) = (paths.worktrees().join(name), shelf.join(name));
    let target = |repo: &Repo| repo.line(Some(&repo.target(paths)?)).commit();
    // A job whose launch failed may have worktrees, and no folder on record.
    let folder = |repo: &Repo| {
        repo.checkout_of(agent, paths).or_else(|| agent.job.then(|| repo.worktree_of(agent.stem(), paths).1))
    };
    let repos = workspace.repos().iter().filter_map(|repo| Some((repo, folder(repo)?)));
    let (repos, mut parked): (Vec<_>, _) = (repos.collect(), Vec::new());
    // After a crash, it may have been moved already.
    if own.exists() {
        let present: Vec<_> = repos
            .iter()
            .filter(|(_, folder)| folder.exists() && Some(folder) != agent.adopted_root())
            .collect();
        check_all_known(&own, present.iter().map(|(_, folder)| folder.as_path()))?;
        for (repo, folder) in &present {
            let (mut safe, target) = (handed_in.to_vec(), target(repo)?);
            if agent.job {
                let message = format!("Unfinished: {}", agent.responsibility);
                let landed = Landed { target: target.clone(), handed_in };
                if let Some((branch, commit)) = retire::park(&repo.root, folder, &message, &landed)? {
                    parked.push(branch);
                    safe.push(commit);
                }
            }
            retire::check_spent(&repo.root, folder, &Landed { target, handed_in: &safe })?;
        }
        trees.teardown()?;
        Sandbox::of_agent(&paths.state, name).lift()?;
        retire::move_aside(&own, &aside)?;
    }
    for (repo, target) in repos.iter().filter_map(|(repo, _)| Some((repo, target(repo).ok()?))) {
        retire::forget(&repo.root, &own, &aside)?;
        parked.extend(retire::delete_branches(&repo.root, agent.stem(), &Landed { target, handed_in })?);
    }
    parked.sort();
    parked.dedup();
    if agent.job {
        retire::keep_latest(&shelf, JOBS_KEPT);
    }
    Ok((aside, parked))
}

/// Refuses if `own` holds a checkout that is none of `known`, such as that of a repo which has left the workspace.
fn check_all_known<'a>(own: &Path, known: impl Iterator<Item = &'a Path> + Clone) -> Result<()> {
    let entries = crate::os::files::children(own).into_iter();
    let mut checkouts = entries.filter(|path| !path.is_symlink() && path.join(".git").exists());
    checkouts.find(|top| !known.clone().any(|folder| folder.starts_with(top))).map_or(Ok(()), |top| {
        Err(refusal!(
            format!("{} is of no repo in the workspace", top.display()),
            "look whether it holds work"
        ))
    })
}
