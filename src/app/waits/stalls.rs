//! Work that has stopped. An agent is nudged once, and then the operator is needed.

use super::rest::{motion, overdue};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::merge::Stage;
use crate::domain::text::digest;
use crate::domain::waits::{self, Knot, Motion, Wait, WaitKind};

/// How many nudges are remembered.
const REMEMBERED: usize = 200;
/// What a nudge led to, such as a hand-in, may take a moment to show.
const SETTLING: Span = Span::seconds(2);

pub struct Stall {
    /// The same for as long as its cause is.
    key: String,
    /// Who is in the way.
    pub agent: Prefix,
    pub title: String,
    /// Who is nudged, and with what words. There may be nobody to nudge.
    nudge: Option<(Prefix, String)>,
    since: Timestamp,
    unmerged: bool,
    /// Since when it has needed the operator.
    pub raised: Option<Timestamp>,
}

fn name(party: &Party) -> &str {
    party.agent().map_or("the operator", Prefix::short)
}

/// What the agent that is waited for has to do.
fn duty(wait: &Wait) -> String {
    let (who, about) = (name(&wait.agent), &wait.about);
    match wait.kind {
        WaitKind::Question | WaitKind::Grant => format!(
            "{who} waits for your answer in thread {about}. Read it with read_thread, and reply with what you know now."
        ),
        WaitKind::HandIn => format!(
            "The work of {who} is built on yours, and is merged only after it. Hand yours in with wrap_up, or tell {who} why not."
        ),
        WaitKind::Task => format!(
            "{who} waits for task {about}, and the next move is yours: do it, mend what was refused, or judge it. If you cannot, say why with ask_operator."
        ),
        WaitKind::Review | WaitKind::Merge | WaitKind::Claim => {
            format!("The hand-in {about} of {who} waits for you: call approve_hand_in or send_back.")
        }
    }
}

fn of_knot(cx: &Context, knot: &Knot) -> Option<Stall> {
    let (waits, wait) = match knot {
        Knot::Circle(waits) => (waits.as_slice(), waits[0]),
        Knot::Gone(wait) | Knot::Idle(wait) => (std::slice::from_ref(wait), *wait),
    };
    let (agent, waiter, what) =
        (wait.on.agent()?.clone(), name(&wait.agent), format!("{} {}", wait.kind, wait.about));
    let (title, nudge) = match knot {
        Knot::Circle(_) => {
            let circle =
                commas(waits.iter().map(|wait| format!("{} for {} ({})", wait.agent, wait.on, wait.kind)));
            let words = format!("You wait for each other in a circle: {circle}. Go first. {}", duty(wait));
            (format!("Agents wait in a circle: {circle}"), Some((agent.clone(), words)))
        }
        Knot::Gone(_) => {
            let words = format!(
                "{agent} has exited, so your wait for it ({what}) will not end. Find another way, or tell the operator with ask_operator."
            );
            (
                format!("{agent} has exited, and {waiter} waits for it: {what}"),
                wait.agent.agent().map(|waiter| (waiter.clone(), words)),
            )
        }
        Knot::Idle(_) => {
            // A shell shows no state, and may well be at work.
            if cx.panes.cli(&agent).is_some_and(|cli| cli.condition.activity() != Activity::Idle) {
                return None;
            }
            (format!("{agent} is idle, and {waiter} waits for it: {what}"), Some((agent.clone(), duty(wait))))
        }
    };
    let moments =
        waits.iter().flat_map(|wait| [Some(wait.since), wait.on.agent().map(|on| motion(cx, on).1)]);
    let key = digest(commas(waits.iter().map(|wait| format!("{:#} {}", wait.on, wait.about))).as_bytes(), 12);
    Some(Stall { key, agent, title, nudge, since: moments.flatten().max()?, unmerged: false, raised: None })
}

fn of_work(cx: &Context, agent: &Prefix, found: &crate::app::worktrees::Unmerged) -> Option<Stall> {
    let (state, (motion, since)) = (&cx.state.waits, motion(cx, agent));
    let is_unknown = cx.panes.cli(agent).is_some_and(|cli| cli.condition.activity() != Activity::Idle)
        && motion == Motion::Resting;
    // An agent that waits for something, or is leaving, may have a reason not to have handed its work in.
    let is_busy = state.of(agent).any(|wait| motion != Motion::Gone || wait.on != Party::Fleet)
        || cx.records.hand_ins.parting().any(|it| it.agent == *agent);
    if motion == Motion::Moving || is_unknown || is_busy {
        return None;
    }
    let refusal = cx.records.hand_ins.latest_of(agent).filter(|last| last.stage == Stage::Refused);
    let notice = refusal.and_then(|last| cx.records.bus.post(last.notice.as_ref()?));
    let was_told_to_wait = notice.is_some_and(|post| post.message.priority == Priority::Info);
    let words = format!(
        "You have {}, and nothing is pending. If that work is done, hand it in with wrap_up. If not, go on with it, or ask whoever you need.",
        found.text
    );
    let how = if motion == Motion::Gone { "has exited" } else { "is idle" };
    Some(Stall {
        key: digest(format!("{agent:#}{}", found.stamp).as_bytes(), 12),
        agent: agent.clone(),
        title: format!("{agent} {how} with unmerged work: {}", found.text),
        nudge: (!was_told_to_wait).then(|| (agent.clone(), words)),
        since,
        unmerged: true,
        raised: None,
    })
}

fn find(cx: &Context) -> Vec<Stall> {
    let state = &cx.state.waits;
    let mut stalls: Vec<_> = waits::knots(&state.waits, |agent| motion(cx, agent).0)
        .iter()
        .filter_map(|knot| of_knot(cx, knot))
        .collect();
    for (agent, found) in &state.work.found {
        match stalls.iter_mut().find(|stall| stall.agent == *agent) {
            Some(stall) => stall.unmerged = true,
            None => stalls.extend(of_work(cx, agent, found)),
        }
    }
    stalls
}

/// Nudges or raises each stall whose time has come, and returns when the next one's will.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let (mut stalls, mut deadlines) = (find(cx), Vec::new());
    for stall in &mut stalls {
        let nudge = stall.nudge.clone().filter(|(to, _)| motion(cx, to).0 != Motion::Gone);
        let due = match cx.state.waits.nudges.get(&stall.key) {
            Some(nudged) => Some(SETTLING.after(stall.since.max(*nudged))),
            None => overdue(cx, &stall.agent, stall.since),
        };
        let Some(due) = due else { continue };
        let was_raised = cx.state.waits.stalls.iter().any(|old| old.key == stall.key && old.raised.is_some());
        if cx.now < due {
            deadlines.push(due);
        } else if stall.unmerged && cx.state.waits.work.is_in_doubt(&stall.agent) && !was_raised {
            // The look that is under way brings another pass.
        } else if let Some((to, words)) = nudge.filter(|_| !cx.state.waits.nudges.contains_key(&stall.key)) {
            remember(cx, &stall.key);
            cx.note(to.party(), EventKind::Lifecycle, &format!("was nudged: {}", stall.title));
            mail::rouse(cx, &to, "Work has stopped", words);
        } else {
            stall.raised = Some(due);
        }
    }
    cx.state.waits.stalls = stalls;
    deadlines.into_iter().min()
}

fn remember(cx: &mut Context, key: &str) {
    let state = &mut cx.state.waits;
    state.nudges.insert(key.to_owned(), cx.now);
    let is_over = |key: &String| state.stalls.iter().all(|stall| stall.key != *key);
    let oldest = state
        .nudges
        .iter()
        .filter(|(key, _)| is_over(key))
        .min_by_key(|(_, at)| **at)
        .map(|(key, _)| key.clone());
    if let Some(oldest) = oldest.filter(|_| state.nudges.len() > REMEMBERED) {
        state.nudges.remove(&oldest);
    }
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    cx.state.waits.stalls.iter().filter_map(|stall| {
        let nudged = stall.nudge.as_ref().filter(|_| cx.state.waits.nudges.contains_key(&stall.key));
        let detail = nudged.map_or("Nothing will move it but you.".to_owned(), |(to, words)| {
            format!("{to} was nudged, and that did not move it:\n{words}")
        });
        Some(Need {
            id: format!("stalled:{}", stall.key),
            since: stall.raised?,
            agent: Some(stall.agent.clone()),
            title: Message::subject_from(&stall.title),
            detail,
            kind: NeedKind::Stalled { unmerged: stall.unmerged },
        })
    })
}
