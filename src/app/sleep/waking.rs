//! Waking the sleepers that are called for, as places come free.

use super::idleness::{has_waking_mail, idle_since, sleep_unless_busy};
use super::reconcile_live;
use crate::app::prelude::*;
use crate::app::{launch, mail, throttle};

/// How long a sleeper waits for a place before the operator is told.
const QUEUEING: Span = Span::seconds(60);

/// How long an agent that was found running a command is left alone.
const LOOK_AGAIN: Span = Span::seconds(2);

/// The sleepers that have been called for and wait for a place: since when, and whether to wake them fresh.
#[derive(Default, Serialize, Deserialize)]
pub struct WakeQueue(BTreeMap<Prefix, (Timestamp, Option<bool>)>);

/// Has a sleeper woken as soon as there is a place for it.
pub fn wake(cx: &mut Context, prefix: &Prefix, fresh: Option<bool>) {
    cx.state.sleep.queue.0.insert(prefix.clone(), (cx.now, fresh));
}

pub fn is_waking(cx: &Context, prefix: &Prefix) -> bool {
    cx.state.sleep.queue.0.contains_key(prefix)
}

/// Wakes whom it can, and returns when the next of the others has waited too long.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    wake_those_called_for(cx);
    cx.state.sleep.queue.0.values().map(|(since, _)| QUEUEING.after(*since)).filter(|due| *due > cx.now).min()
}

fn wake_those_called_for(cx: &mut Context) {
    // Mail that was already waiting when it was forced to sleep does not wake it.
    let mailed = mail::called_sleepers(cx).filter(|agent| {
        launch::stage(cx, &agent.prefix).is_none()
            && has_waking_mail(cx, agent, agent.slept)
            && throttle::hold(cx, &agent.prefix).is_none()
    });
    for prefix in mailed.map(|agent| agent.prefix.clone()).collect::<Vec<_>>() {
        cx.state.sleep.queue.0.entry(prefix).or_insert((cx.now, None));
    }
    let (roster, called) = (&cx.records.roster, &mut cx.state.sleep.queue.0);
    called.retain(|prefix, _| roster.get(prefix).is_some_and(|agent| agent.lifecycle != Lifecycle::Live));

    let mut queue: Vec<_> =
        called.iter().map(|(prefix, (since, fresh))| (*since, prefix.clone(), *fresh)).collect();
    queue.sort();
    let mut without_place = 0;
    for (_, prefix, fresh) in queue {
        let has_room = |cx: &Context| launch::check_room(cx).is_ok();
        let leaving = cx.records.roster.live().filter(|agent| agent.pending_sleep.is_some()).count();
        if !has_room(cx) && leaving + cx.state.sleep.inspecting.len() <= without_place {
            make_room(cx);
        }
        if has_room(cx) {
            rise(cx, &prefix, fresh);
        } else {
            without_place += 1;
        }
    }
}

/// Puts the agent that has been idle longest to sleep.
fn make_room(cx: &mut Context) {
    let may_ask = |agent: &&Agent| {
        let seen = cx.panes.cli(&agent.prefix).and_then(|cli| cli.children.seen);
        !cx.state.sleep.inspecting.contains(&agent.prefix)
            && seen.is_none_or(|seen| LOOK_AGAIN.after(seen) <= cx.now)
    };
    let live = cx.records.roster.live().filter(may_ask);
    if let Some((_, prefix)) =
        live.filter_map(|agent| Some((idle_since(cx, agent)?, agent.prefix.clone()))).min()
    {
        sleep_unless_busy(cx, &prefix);
        reconcile_live(cx, &prefix);
    }
}

fn rise(cx: &mut Context, prefix: &Prefix, fresh: Option<bool>) {
    cx.state.sleep.queue.0.remove(prefix);
    let now = cx.now;
    cx.amend(prefix, |agent| {
        if fresh.unwrap_or_else(|| agent.wakes_fresh(now)) {
            (agent.conversation, agent.unsaved) = (None, false);
        }
    });
    launch::start_or_report(cx, prefix);
}

/// The sleepers that have waited too long for a place.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let overdue = cx.state.sleep.queue.0.iter().filter(|(_, (since, _))| QUEUEING.after(*since) <= cx.now);
    overdue.map(|(prefix, (since, _))| Need {
        id: format!("wake:{prefix:#}:{}", since.as_second()),
        since: QUEUEING.after(*since),
        agent: Some(prefix.clone()),
        title: format!("{prefix} cannot wake: every place is taken, and nobody is idle"),
        detail: "It wakes when one is. Or put an agent to sleep, or raise limits.agents in fleet.yaml."
            .to_owned(),
        kind: NeedKind::Failure,
    })
}
