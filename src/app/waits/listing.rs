//! Reading off the ledger who waits for whom.

use crate::app::prelude::*;
use crate::app::{merge, ownership};
use crate::domain::merge::Stage;
use crate::domain::tasks::State;
use crate::domain::waits::{Wait, WaitKind};

/// The oldest first.
pub fn list(cx: &Context) -> Vec<Wait> {
    let mut all: Vec<_> = questions(cx).chain(claims(cx)).chain(hand_ins(cx)).chain(tasks(cx)).collect();
    all.retain(|wait| {
        wait.agent != wait.on && wait.agent.agent().is_none_or(|agent| cx.records.roster.get(agent).is_some())
    });
    all.sort_by_key(|wait| wait.since);
    all
}

fn questions(cx: &Context) -> impl Iterator<Item = Wait> {
    let bus = &cx.records.bus;
    let between_agents = bus.questions().map(|(asked, on)| {
        let was_denied = asked
            .from
            .agent()
            .zip(on.agent())
            .is_some_and(|(asker, owner)| ownership::was_denied(cx, asker, owner));
        let subject = asked.subject.to_lowercase();
        let is_for_access =
            was_denied || subject.split(' ').any(|word| ["grant", "lend", "access"].contains(&word));
        let kind = if is_for_access { WaitKind::Grant } else { WaitKind::Question };
        Wait {
            agent: asked.from.clone(),
            on: on.clone(),
            kind,
            about: asked.thread.to_string(),
            since: asked.date,
        }
    });
    // A task's own mail asks for the work, and not for a reply.
    let is_a_task = |wait: &Wait| {
        cx.records
            .tasks
            .moving()
            .filter_map(|task| task.progress.thread.as_ref())
            .any(|id| id.to_string() == wait.about)
    };
    between_agents.filter(move |wait| !is_a_task(wait))
}

fn claims(cx: &Context) -> impl Iterator<Item = Wait> {
    let (claims, terms) = (&cx.records.claims, &cx.settings.config().resources);
    claims.iter().filter(|claim| !claim.is_held()).filter_map(|claim| {
        let on = claims.obstacles(claim, terms).next()?.by.clone();
        Some(Wait {
            agent: claim.by.clone(),
            on,
            kind: WaitKind::Claim,
            about: claim.resource.to_string(),
            since: claim.asked,
        })
    })
}

fn hand_ins(cx: &Context) -> impl Iterator<Item = Wait> {
    let hand_ins = &cx.records.hand_ins;
    let alarmed = hand_ins.alarmed().filter(|it| !cx.failures.is_dismissed(&format!("alarm:{}", it.id)));
    hand_ins.open().chain(alarmed).map(|hand_in| {
        let (on, kind) = match (hand_in.stage, &hand_in.follows) {
            (Stage::Blocked, Some(stem)) => (cx.records.roster.of_stem(stem).party(), WaitKind::HandIn),
            (Stage::InReview | Stage::Refused, _) => (merge::reviewer(cx, hand_in), WaitKind::Review),
            (stage, _) if stage == Stage::Blocked || merge::held(cx, hand_in).is_some() => {
                (Party::Operator, WaitKind::Merge)
            }
            _ => (Party::Fleet, WaitKind::Merge),
        };
        Wait { agent: hand_in.agent.party(), on, kind, about: hand_in.id.to_string(), since: hand_in.since }
    })
}

/// Who has the next move in a task.
fn mover(cx: &Context, task: &Task) -> Party {
    let is_there = |agent: &&Prefix| cx.records.roster.get(agent).is_some();
    let worker = task.doer().filter(is_there).map(Prefix::party);
    let earlier = cx.records.tasks.unmet(task).find_map(|(id, _)| cx.records.tasks.get(id));
    match task.state() {
        State::Judge => crate::app::tasks::asker(cx, task),
        State::Fail if task.progress.stuck => Party::Operator,
        State::Assigned | State::Fail | State::Ok => worker.unwrap_or(Party::Fleet),
        State::Waiting => earlier.map_or(Party::Operator, |earlier| mover(cx, earlier)),
        // Nobody has been given it.
        State::Open => task.by.clone(),
        State::Unknown | State::Cancelled => Party::Operator,
        State::Queued | State::Running | State::Checking => Party::Fleet,
    }
}

fn tasks(cx: &Context) -> impl Iterator<Item = Wait> {
    /// How many of the queued and waiting tasks of one asker are listed.
    const PARKED: usize = 50;
    let all = &cx.records.tasks;
    let going = all
        .moving()
        .chain(all.parked(PARKED))
        .filter(|task| !task.has_ended() && task.state() != State::Open);
    going.flat_map(|task| {
        let on = mover(cx, task);
        // A worker whose turn it is not waits too, and so does the operator for a task that is theirs to hear of.
        let worker = task.doer().filter(|_| task.state() != State::Ok).map(Prefix::party);
        let asker = if task.reply_to == on { Party::Operator } else { task.reply_to.clone() };
        let wait = move |agent| Wait {
            agent,
            on: on.clone(),
            kind: WaitKind::Task,
            about: task.id.to_string(),
            since: task.progress.since,
        };
        worker.filter(|worker| *worker != asker).into_iter().chain([asker]).map(wait)
    })
}
