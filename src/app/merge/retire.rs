//! The end of an agent whose last work has landed: it saves its context and exits, and its worktrees are put away.
//!
//! A job of `fleet do` has nothing to save, and leaves the roster too.

use std::path::{Path, PathBuf};

use super::{outcome, queue};
use crate::app::agents::jobs;
use crate::app::mail::post;
use crate::app::{Context, launch, sleep, worktrees};
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::bus::Priority;
use crate::domain::courier::Doorbell;
use crate::domain::memory::Cause;
use crate::domain::merge::{HandIn, Parting, Stage};
use crate::domain::timeline::EventKind;
use crate::domain::{Fact, Party, Prefix, Refusal};
use crate::git::merge::name_some;
use crate::git::retire::{self, Landed};
use crate::home::paths::FleetPaths;
use crate::home::workspace::{Repo, Workspace};
use crate::os::process;

/// How many folders of jobs that have left are kept, for the ignored files in them.
const JOBS_KEPT: usize = 5;

/// The id of the failure to put away all that an agent had.
pub fn left_id(agent: &Prefix) -> String {
    format!("left:{agent}")
}

/// Ends a job now, and takes its work out of the queue. Returns the id of the record that sees it out.
pub fn drop_job(cx: &mut Context, agent: &Prefix) -> Result<String, Refusal> {
    check_not_leaving(cx, agent)?;
    let open = cx.records.ledger().hand_ins().open().filter(|hand_in| hand_in.agent == *agent);
    let open: Vec<HandIn> = open.cloned().collect();
    if cx.launches.is_under_way(agent) || open.iter().any(|hand_in| cx.landing.is_moving(hand_in)) {
        let message = format!("{agent} is starting, or its work is landing");
        return Err(Refusal::new(message, "try again in a moment"));
    }
    let reason = "the operator dropped the job";
    open.into_iter().for_each(|hand_in| outcome::close(cx, hand_in, Stage::Cancelled, reason.to_owned()));
    reprieve(cx, agent);
    cx.failures.clear(&left_id(agent));
    let id = format!("h{:08x}", process::random() >> 32);
    let last = HandIn::new(id.clone(), agent.clone(), "Dropped".to_owned(), Vec::new(), false, cx.now);
    let last = HandIn { parting: Some(Parting::Clearing), ..last };
    outcome::close(cx, last, Stage::Cancelled, reason.to_owned());
    Ok(id)
}

/// Takes a job off the roster, with all that was waiting on it.
fn dismiss(cx: &mut Context, job: &Prefix) {
    jobs::close_threads(cx, job);
    jobs::withdraw_questions(cx, job);
    let claims = cx.records.claims().iter().filter(|claim| claim.by.agent() == Some(job));
    claims.map(|claim| claim.end()).collect::<Vec<_>>().into_iter().for_each(|fact| cx.record(fact));
    for id in [launch::failure_id(job), left_id(job), format!("check:{job}")] {
        cx.failures.clear(&id);
    }
    cx.record(Fact::AgentRemoved { prefix: job.clone() });
}

/// Tells an agent the `news` of its hand-in, and asks it to leave. `sleep` ends it once it has saved.
pub fn retire(cx: &mut Context, mut hand_in: HandIn, subject: &str, news: &str) {
    if jobs::is_job(cx, &hand_in.agent) {
        // Telling it would only cost a turn.
        return ask(cx, HandIn { reason: Some(news.to_owned()), ..hand_in });
    }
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
    for hand_in in cx.records.ledger().hand_ins().parting().filter(asked).cloned().collect::<Vec<_>>() {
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
    if cx.records.ledger().hand_ins().parting().any(is_clearing) {
        return Err(Refusal::new(
            format!("{agent} has left, and its worktree is being put away"),
            "try again in a moment",
        ));
    }
    Ok(())
}

fn can_be_woken(cx: &Context, agent: &Prefix) -> bool {
    let cli =
        cx.panes.of_agent(agent).filter(|pane| pane.exit().is_none()).and_then(|pane| pane.cli.as_ref());
    let harness = cli.and_then(|cli| cx.settings.harnesses().get(&cli.harness).ok());
    harness.is_some_and(|harness| harness.doorbell() != Doorbell::None)
}

fn is_retiring(agent: &Agent) -> bool {
    agent.pending_sleep.as_ref().is_some_and(|pending_sleep| pending_sleep.cause == Cause::Retiring)
}

/// Takes each parting a step on.
pub fn reconcile(cx: &mut Context) {
    for hand_in in cx.records.ledger().hand_ins().parting().cloned().collect::<Vec<_>>() {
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
    let handed_in = cx.records.ledger().hand_ins().landed_by(&agent.prefix);
    let (paths, workspace, prefix) =
        (cx.paths.clone(), cx.ownership.workspace().clone(), agent.prefix.clone());
    let (trees, is_job) = (worktrees::Worktrees::of(cx, &agent), agent.job);
    let job = move || put_away(&paths, &workspace, &agent, &trees, &handed_in);
    cx.try_work(job, move |put_away, cx| {
        cx.landing.clearing.remove(&id);
        let kept = put_away.as_ref().map(|(_, parked)| parked.clone()).unwrap_or_default();
        let is_dropped =
            cx.records.ledger().hand_ins().get(&id).is_some_and(|last| last.stage == Stage::Cancelled);
        let left = match put_away {
            Ok((aside, parked)) => {
                cx.amend(&prefix, |agent| agent.branch = None);
                let adopted = cx.records.roster().get(&prefix).and_then(Agent::adopted_root);
                let text = format!("left; its files are in {}", adopted.unwrap_or(&aside).display());
                cx.note(Party::Agent(prefix.clone()), EventKind::Merge, &text);
                if is_job {
                    dismiss(cx, &prefix);
                }
                if is_dropped && !parked.is_empty() {
                    cx.note(
                        Party::Agent(prefix.clone()),
                        EventKind::Merge,
                        &format!("its work is kept on {}", name_some(&parked)),
                    );
                }
                let message =
                    format!("{prefix} has left, and these branches are kept: {}", name_some(&parked));
                (!parked.is_empty() && !is_dropped)
                    .then(|| Refusal::new(message, "they hold work that has not landed, or are checked out"))
            }
            Err(why) => {
                Some(Refusal::new(format!("{prefix} has left, and its worktree is kept: {why}"), why.hint))
            }
        };
        if let Some(left) = &left {
            cx.fail(&left_id(&prefix), Some(&prefix), left);
        }
        if let Some(hand_in) = cx.records.ledger().hand_ins().get(&id).cloned() {
            let reason = left.map(|left| left.message).or(hand_in.reason.clone());
            queue::store(cx, HandIn { parting: None, reason, kept, ..hand_in });
        }
    });
}

/// Moves all of an agent's worktrees aside, or none. Returns where to, and the branches that are kept. Blocks.
pub fn put_away(
    paths: &FleetPaths,
    workspace: &Workspace,
    agent: &Agent,
    trees: &worktrees::Worktrees,
    handed_in: &[String],
) -> Result<(PathBuf, Vec<String>), Refusal> {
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
fn check_all_known<'a>(own: &Path, known: impl Iterator<Item = &'a Path> + Clone) -> Result<(), Refusal> {
    let entries = crate::os::files::children(own).into_iter();
    let mut checkouts = entries.filter(|path| !path.is_symlink() && path.join(".git").exists());
    checkouts.find(|top| !known.clone().any(|folder| folder.starts_with(top))).map_or(Ok(()), |top| {
        Err(Refusal::new(
            format!("{} is of no repo in the workspace", top.display()),
            "look whether it holds work",
        ))
    })
}
