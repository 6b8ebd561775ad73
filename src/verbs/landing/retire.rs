//! The end of an agent whose last work has landed: it saves its context and exits, and its worktrees are put away.

use std::path::{Path, PathBuf};

use super::queue;
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::bus::Priority;
use crate::domain::courier::Doorbell;
use crate::domain::memory::Cause;
use crate::domain::merges::{HandIn, Parting, Stage};
use crate::domain::timeline::EventKind;
use crate::domain::{Party, Prefix, Refusal};
use crate::git::merge::name_some;
use crate::git::retire::{self, Landed};
use crate::home::site::Site;
use crate::home::workspace::{Repo, Workspace};
use crate::verbs::{Context, post, sleep, worktrees};

/// Tells an agent the `news` of its hand-in, and asks it to leave. `sleep` ends it once it has saved.
pub fn retire(cx: &mut Context, mut hand_in: HandIn, subject: &str, news: &str) {
    let farewell = "That ends your work here. Send any reply that you still owe, change no file, and end your \
                    turn: fleet then closes your session.";
    let body = format!("{news}\n{farewell}");
    // Pushed mail that nobody can take would wait for ever, and call the operator.
    let listens = can_be_woken(cx, &hand_in.agent) || cx.launches.is_under_way(&hand_in.agent);
    let priority = if listens { Priority::Normal } else { Priority::Info };
    hand_in.notice = post::notify(cx, &hand_in.agent, priority, subject, body.clone());
    ask(cx, HandIn { reason: Some(body), ..hand_in });
}

fn ask(cx: &mut Context, hand_in: HandIn) {
    let is_starting = cx.launches.is_under_way(&hand_in.agent);
    if !is_starting && can_be_woken(cx, &hand_in.agent) {
        sleep::begin(cx, &hand_in.agent, Cause::Retiring);
    }
    queue::store(
        cx,
        HandIn { parting: Some(if is_starting { Parting::Due } else { Parting::Asked }), ..hand_in },
    );
}

/// Lets an agent stay that has more to hand in.
pub fn reprieve(cx: &mut Context, agent: &Prefix) {
    let asked = |hand_in: &&HandIn| hand_in.agent == *agent && hand_in.parting != Some(Parting::Clearing);
    for hand_in in cx.records.ledger().merges().parting().filter(asked).cloned().collect::<Vec<_>>() {
        queue::store(cx, HandIn { parting: None, ..hand_in });
    }
    if cx.records.roster().get(agent).is_some_and(is_retiring) {
        sleep::withdraw(cx, agent);
    }
}

/// Refuses while an agent's worktrees are being put away.
pub fn check_not_leaving(cx: &Context, agent: &Prefix) -> Result<(), Refusal> {
    let is_clearing =
        |hand_in: &HandIn| hand_in.agent == *agent && hand_in.parting == Some(Parting::Clearing);
    if cx.records.ledger().merges().parting().any(is_clearing) {
        return Err(Refusal::new(
            format!("{agent} has left, and its worktree is being put away"),
            "try again in a moment",
        ));
    }
    Ok(())
}

fn can_be_woken(cx: &Context, agent: &Prefix) -> bool {
    let occupant =
        cx.panes.of_agent(agent).filter(|pane| pane.exit().is_none()).and_then(|pane| pane.occupant.as_ref());
    let harness = occupant.and_then(|occupant| cx.settings.harnesses().get(&occupant.harness).ok());
    harness.is_some_and(|harness| harness.doorbell() != Doorbell::None)
}

fn is_retiring(agent: &Agent) -> bool {
    agent.bedtime.as_ref().is_some_and(|bedtime| bedtime.cause == Cause::Retiring)
}

/// Takes each parting a step on.
pub fn tend(cx: &mut Context) {
    for hand_in in cx.records.ledger().merges().parting().cloned().collect::<Vec<_>>() {
        let Some(agent) =
            cx.records.roster().get(&hand_in.agent).filter(|agent| agent.created <= hand_in.created).cloned()
        else {
            queue::store(cx, HandIn { parting: None, ..hand_in });
            continue;
        };
        if !cx.landing.is_saved() || cx.landing.clearing.contains(&hand_in.id) {
            continue;
        }
        if hand_in.parting == Some(Parting::Clearing) {
            close_pane(cx, &agent);
            clear(cx, hand_in.id, agent);
        } else if hand_in.parting == Some(Parting::Due) {
            if !cx.launches.is_under_way(&agent.prefix) {
                ask(cx, hand_in);
            }
        } else if !can_be_woken(cx, &agent.prefix) && !cx.launches.is_under_way(&agent.prefix) {
            // It has exited, or there is no way to ask it to save.
            queue::store(cx, HandIn { parting: Some(Parting::Clearing), ..hand_in });
        } else if !is_retiring(&agent) {
            // It did not save, or was started again, so it stays.
            queue::store(cx, HandIn { parting: None, ..hand_in });
        }
    }
}

fn close_pane(cx: &mut Context, agent: &Agent) {
    cx.launches.cancel(&agent.prefix);
    if agent.lifecycle != Lifecycle::Exited || cx.panes.of_agent(&agent.prefix).is_some() {
        sleep::free(cx, &agent.prefix, Lifecycle::Exited);
    }
}

fn clear(cx: &mut Context, id: String, agent: Agent) {
    cx.landing.clearing.insert(id.clone());
    let merged = cx.records.ledger().merges().iter().filter(|hand_in| hand_in.stage == Stage::Merged);
    let parts = merged.filter(|hand_in| hand_in.agent == agent.prefix).flat_map(|hand_in| &hand_in.parts);
    let handed_in: Vec<_> = parts.map(|part| part.commit.clone()).collect();
    let (site, workspace, prefix) = (cx.site.clone(), cx.territory.workspace().clone(), agent.prefix.clone());
    let trees = worktrees::Plan::of(cx, &agent);
    let job = move || put_away(&site, &workspace, &agent, &trees, &handed_in);
    cx.work(job, move |put_away, cx| {
        cx.landing.clearing.remove(&id);
        let left = match put_away {
            Ok((aside, parked)) => {
                cx.amend(&prefix, |agent| agent.branch = None);
                let text = format!("left; its files are in {}", aside.display());
                cx.note(Party::Agent(prefix.clone()), EventKind::Merge, &text);
                let message =
                    format!("{prefix} has left, and these branches are kept: {}", name_some(&parked));
                (!parked.is_empty())
                    .then(|| Refusal::new(message, "they hold work that has not landed, or are checked out"))
            }
            Err(why) => {
                Some(Refusal::new(format!("{prefix} has left, and its worktree is kept: {why}"), why.hint))
            }
        };
        if let Some(left) = &left {
            cx.fail(&format!("left:{prefix}"), Some(&prefix), left);
        }
        if let Some(hand_in) = cx.records.ledger().merges().get(&id).cloned() {
            let reason = left.map(|left| left.message).or(hand_in.reason.clone());
            queue::store(cx, HandIn { parting: None, reason, ..hand_in });
        }
    });
}

/// Moves all of an agent's worktrees aside, or none. Returns where to, and the branches that are kept. Blocks.
fn put_away(
    site: &Site,
    workspace: &Workspace,
    agent: &Agent,
    trees: &worktrees::Plan,
    handed_in: &[String],
) -> Result<(PathBuf, Vec<String>), Refusal> {
    let name = agent.prefix.short();
    let (own, aside) = (site.worktrees().join(name), site.state.join("retired").join(name));
    let target = |repo: &Repo| repo.line(Some(&repo.target(site)?)).commit();
    let repos = workspace.repos().iter().filter_map(|repo| Some((repo, repo.checkout_of(agent, site)?)));
    let repos: Vec<_> = repos.collect();
    // After a crash, it may have been moved already.
    if own.exists() {
        let present: Vec<_> = repos.iter().filter(|(_, folder)| folder.exists()).collect();
        check_all_known(&own, present.iter().map(|(_, folder)| folder.as_path()))?;
        for (repo, folder) in &present {
            retire::check_spent(&repo.root, folder, &Landed { target: target(repo)?, handed_in })?;
        }
        trees.teardown()?;
        retire::move_aside(&own, &aside)?;
    }
    let mut parked = Vec::new();
    for (repo, target) in repos.iter().filter_map(|(repo, _)| Some((repo, target(repo).ok()?))) {
        retire::forget(&repo.root, &own, &aside)?;
        parked.extend(retire::delete_branches(&repo.root, &agent.prefix, &Landed { target, handed_in })?);
    }
    Ok((aside, parked))
}

/// Refuses if `own` holds a checkout that is none of `known`, such as that of a repo which has left the workspace.
fn check_all_known<'a>(own: &Path, known: impl Iterator<Item = &'a Path> + Clone) -> Result<(), Refusal> {
    let entries = std::fs::read_dir(own).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut checkouts = entries.filter(|path| !path.is_symlink() && path.join(".git").exists());
    checkouts.find(|top| !known.clone().any(|folder| folder.starts_with(top))).map_or(Ok(()), |top| {
        Err(Refusal::new(
            format!("{} is of no repo in the workspace", top.display()),
            "look whether it holds work",
        ))
    })
}
