//! Fitting the agents' folders to the project where it is now: after a move, or in a copy.

use super::Worktrees;
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::agents::Adopted;
use crate::git::{self, links};

/// Blocks.
pub fn settle_in(cx: &mut Context) {
    let relinked = relink(cx);
    cx.report("worktrees", relinked);
    for agent in cx.records.roster.iter().cloned().collect::<Vec<_>>() {
        rehouse(cx, agent);
    }
}

/// Has this fleet's worktrees lead to its repos, and its repos to no other fleet's worktrees.
fn relink(cx: &Context) -> Result<()> {
    let (paths, roster) = (&cx.paths, &cx.records.roster);
    let state = paths.state.canonicalize().unwrap_or(paths.state.clone());
    let adopted: Vec<_> = roster.iter().filter_map(Agent::adopted_root).collect();
    let is_ours = |tree: &Path, old_record: &Path| {
        let was_here = paths.former.iter().any(|project| old_record.starts_with(project));
        tree.starts_with(&state) || (was_here && adopted.iter().any(|root| root.starts_with(tree)))
    };
    let is_anothers = |tree: &Path| {
        let is_on_record =
            || roster.iter().filter_map(Agent::worktree).any(|folder| folder.starts_with(tree));
        !tree.starts_with(&state) && (FleetPaths::holding(tree).is_some() || is_on_record())
    };
    let mut mended = Vec::new();
    for common in cx.ownership.workspace().repos().iter().filter_map(|repo| git::common_folder(&repo.root)) {
        mended.extend(links::mend(&common, is_ours)?);
        links::disown(&common, is_anothers)?;
    }
    let is_mended = |agent: &&Agent| {
        mended.iter().any(|tree| tree.starts_with(state.join("worktrees").join(agent.stem().short())))
    };
    roster.iter().filter(is_mended).try_for_each(|agent| Worktrees::of(cx, agent).furnish())
}

/// Gives an agent the folder that it has in this project.
fn rehouse(cx: &mut Context, mut agent: Agent) {
    let (paths, Some(before)) = (&cx.paths, agent.folder.clone()) else { return };
    let followed = |path: &Path| paths.follow(path).unwrap_or(path.to_owned());
    if let Some(root) = agent.adopted_root().map(|root| followed(root)) {
        let repo = |folder: &Path| git::common_folder(folder)?.canonicalize().ok();
        let is_ours = root.starts_with(&paths.project)
            || repo(&root).is_none_or(|own| Some(own) == repo(&paths.project));
        let is_anothers = !is_ours
            || FleetPaths::known().iter().any(|other| other.project == root && other.state != paths.state);
        (agent.adopted, agent.folder) =
            ((!is_anothers).then_some(Adopted::Folder { root }), Some(followed(&before)));
    }
    if agent.adopted_root().is_none() && !agent.isolated {
        agent.folder = Some(paths.project.clone());
    } else if agent.adopted_root().is_none() && !links::folded(&before).starts_with(paths.worktrees()) {
        agent.folder = Some(cx.ownership.workspace().repos()[0].worktree_of(agent.stem(), paths).1);
    }
    if agent.side_tree.is_some() {
        agent.side_tree = Some(cx.ownership.workspace().repos()[0].worktree_of(agent.stem(), paths).1);
    }
    if agent.folder.as_ref() == Some(&before) {
        return cx.amend(&agent.prefix, |stored| stored.side_tree.clone_from(&agent.side_tree));
    }
    if !paths.former.iter().any(|project| before.starts_with(project)) {
        // This is a copy of the project, and the conversation stays with the original.
        agent.conversation = None;
    }
    if agent.lifecycle == Lifecycle::Live {
        let body = format!(
            "The project is now in {}, and its home in {}.",
            paths.project.display(),
            paths.home.display()
        );
        mail::notify(cx, &agent.prefix, Priority::Low, "The project has moved", body);
    }
    cx.amend(&agent.prefix.clone(), |stored| *stored = agent);
}
