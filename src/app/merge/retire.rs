//! The end of an agent whose last work has landed: it saves its context and exits, and its worktrees are put away.
//!
//! A job of `fleet do` has nothing to save, and leaves the roster too.

use super::{outcome, queue};
use crate::app::prelude::*;
use crate::app::{launch, mail, sleep, worktrees};
use crate::domain::courier::Doorbell;
use crate::domain::merge::{Parting, Stage};
use crate::domain::sleep::Cause;
use crate::git::merge::name_some;

/// The id of the failure to put away all that an agent had.
pub fn left_id(agent: &Prefix) -> String {
    format!("left:{agent:#}")
}

/// Ends a job now, and takes its work out of the queue. Returns the id of the hand-in that tracks its removal.
pub fn drop_job(cx: &mut Context, agent: &Prefix) -> Result<HandInId> {
    cx.records.hand_ins.check_not_leaving(agent)?;
    let open = cx.records.hand_ins.open().filter(|hand_in| hand_in.agent == *agent);
    let open: Vec<HandIn> = open.cloned().collect();
    if launch::is_under_way(cx, agent) || open.iter().any(|hand_in| cx.state.merge.is_moving(hand_in)) {
        let message = format!("{agent} is starting, or its work is being merged");
        refuse!(message, "try again in a moment");
    }
    let reason = "the operator dropped the job";
    for hand_in in open {
        outcome::close(cx, hand_in, Stage::Cancelled, reason.to_owned());
    }
    reprieve(cx, agent);
    cx.failures.clear(&left_id(agent));
    let id = super::submit::new_id();
    let last = HandIn::new(id.clone(), agent.clone(), "Dropped".to_owned(), Vec::new(), false, cx.now);
    let last = HandIn { parting: Some(Parting::Clearing), ..last };
    outcome::close(cx, last, Stage::Cancelled, reason.to_owned());
    Ok(id)
}

/// Takes a job off the roster, with all that was waiting on it.
fn dismiss(cx: &mut Context, job: &Prefix) {
    close_threads(cx, job);
    let claims = cx.records.claims.iter().filter(|claim| claim.by.agent() == Some(job));
    for fact in claims.map(|claim| claim.end()).collect::<Vec<_>>() {
        cx.record(fact);
    }
    cx.record(Fact::AgentRemoved { prefix: job.clone() });
}

/// Tells an agent the `news` of its hand-in, and asks it to leave. `sleep` ends it once it has saved.
pub fn retire(cx: &mut Context, mut hand_in: HandIn, subject: &str, news: &str) {
    if cx.records.roster.is_job(&hand_in.agent) {
        // Telling it would only cost a turn.
        return ask(cx, HandIn { reason: Some(news.to_owned()), ..hand_in });
    }
    let farewell = "That ends your work here. Send any reply that you still owe, change no file, and end your \
                    turn: fleet then closes your session.";
    let body = format!("{news}\n{farewell}");
    // If the agent cannot be woken, normal mail would get stuck and alert the operator.
    let listens = can_be_woken(cx, &hand_in.agent) || launch::is_under_way(cx, &hand_in.agent);
    let priority = if listens { Priority::Normal } else { Priority::Info };
    hand_in.notice = mail::notify(cx, &hand_in.agent, priority, subject, body.clone());
    ask(cx, HandIn { reason: Some(body), ..hand_in });
}

fn ask(cx: &mut Context, hand_in: HandIn) {
    let is_starting = launch::is_under_way(cx, &hand_in.agent);
    if !is_starting && can_be_woken(cx, &hand_in.agent) {
        sleep::begin(cx, &hand_in.agent, Cause::Retiring);
    }
    queue::store(
        cx,
        HandIn { parting: Some(if is_starting { Parting::Due } else { Parting::Asked }), ..hand_in },
    );
}

/// Calls off an agent's leaving, since it has handed in more work.
pub fn reprieve(cx: &mut Context, agent: &Prefix) {
    let asked = |hand_in: &&HandIn| hand_in.agent == *agent && hand_in.parting != Some(Parting::Clearing);
    for hand_in in cx.records.hand_ins.parting().filter(asked).cloned().collect::<Vec<_>>() {
        queue::store(cx, HandIn { parting: None, ..hand_in });
    }
    if cx.records.roster.get(agent).is_some_and(is_retiring) {
        sleep::withdraw(cx, agent);
    }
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
    for hand_in in cx.records.hand_ins.parting().cloned().collect::<Vec<_>>() {
        let Some(agent) =
            cx.records.roster.get(&hand_in.agent).filter(|agent| agent.created <= hand_in.created).cloned()
        else {
            queue::store(cx, HandIn { parting: None, ..hand_in });
            continue;
        };
        if !cx.state.merge.is_saved() || cx.state.merge.clearing.contains(&hand_in.id) {
            continue;
        }
        if hand_in.parting == Some(Parting::Clearing) {
            close_pane(cx, &agent);
            clear(cx, hand_in.id, agent);
        } else if hand_in.parting == Some(Parting::Due) {
            if !launch::is_under_way(cx, &agent.prefix) {
                ask(cx, hand_in);
            }
        } else if !can_be_woken(cx, &agent.prefix) && !launch::is_under_way(cx, &agent.prefix) {
            // It has exited, or there is no way to ask it to save.
            queue::store(cx, HandIn { parting: Some(Parting::Clearing), ..hand_in });
        } else if !is_retiring(&agent) {
            // It did not save, or was started again, so it stays.
            queue::store(cx, HandIn { parting: None, ..hand_in });
        }
    }
}

fn close_pane(cx: &mut Context, agent: &Agent) {
    launch::cancel(cx, &agent.prefix);
    if agent.lifecycle != Lifecycle::Exited || cx.panes.of_agent(&agent.prefix).is_some() {
        sleep::free(cx, &agent.prefix, Lifecycle::Exited);
    }
}

fn clear(cx: &mut Context, id: HandInId, agent: Agent) {
    cx.state.merge.clearing.insert(id.clone());
    let handed_in = cx.records.hand_ins.landed_by(&agent.prefix);
    let (paths, workspace, prefix) =
        (cx.paths.clone(), cx.ownership.workspace().clone(), agent.prefix.clone());
    let (trees, is_job) = (worktrees::Worktrees::of(cx, &agent), agent.job);
    let job = move || worktrees::put_away(&paths, &workspace, &agent, &trees, &handed_in);
    cx.try_work(job, move |put_away, cx| {
        cx.state.merge.clearing.remove(&id);
        let kept = put_away.as_ref().map(|(_, parked)| parked.clone()).unwrap_or_default();
        let is_dropped = cx.records.hand_ins.get(&id).is_some_and(|last| last.stage == Stage::Cancelled);
        let left = match put_away {
            Ok((aside, parked)) => {
                cx.amend(&prefix, |agent| agent.branch = None);
                let adopted = cx.records.roster.get(&prefix).and_then(Agent::adopted_root);
                let text = format!("left; its files are in {}", adopted.unwrap_or(&aside).display());
                cx.note(prefix.party(), EventKind::Merge, &text);
                if is_job {
                    dismiss(cx, &prefix);
                }
                if is_dropped && !parked.is_empty() {
                    cx.note(
                        prefix.party(),
                        EventKind::Merge,
                        &format!("its work is kept on {}", name_some(&parked)),
                    );
                }
                let message =
                    format!("{prefix} has left, and these branches are kept: {}", name_some(&parked));
                (!parked.is_empty() && !is_dropped)
                    .then(|| refusal!(message, "they hold work that is not merged, or are checked out"))
            }
            Err(why) => Some(refusal!("{prefix} has left, and its worktree is kept: {why}", why.hint)),
        };
        if let Some(left) = &left {
            cx.fail(&left_id(&prefix), Some(&prefix), left);
        }
        if let Some(hand_in) = cx.records.hand_ins.get(&id).cloned() {
            let reason = left.map(|left| left.message).or(hand_in.reason.clone());
            queue::store(cx, HandIn { parting: None, reason, kept, ..hand_in });
        }
    });
}

/// Closes the threads that a job has yet to answer: its hand-in is the answer.
pub fn close_threads(cx: &mut Context, prefix: &Prefix) {
    let party = prefix.party();
    let bus = &cx.records.bus;
    let unread = bus.queued(&party).filter(|message| message.is_direct() && !message.is_reply());
    let asked = bus.owed(&party).chain(unread).filter(|message| message.from == Party::Operator);
    for thread in asked.map(|message| message.thread.clone()).collect::<BTreeSet<_>>() {
        cx.record(Fact::Closed { thread, by: party.clone() });
    }
}
