//! Putting agents to sleep and waking them, one step at each settling.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;

use super::{Context, delivery, launch, post, processes};
use crate::domain::activity::{Activity, InputBox};
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{MailState, Priority};
use crate::domain::courier::Doorbell;
use crate::domain::memory::{Bedtime, Cause, FILLING, wakes_a_sleeper};
use crate::domain::merges::{HandIn, Stage};
use crate::domain::timeline::EventKind;
use crate::domain::{Party, Prefix, Refusal, Span};
use crate::home::site::Site;
use crate::os::{files, process};
use crate::panes::Pane;

const REQUEST: &str = include_str!("../../config/prompts/save.md");

/// How long an agent that is not working has to save, once it has been asked.
const PATIENCE: Span = Span::seconds(300);

/// How long a sleeper waits for a place before the operator is told.
const QUEUEING: Span = Span::seconds(60);

/// The sleepers that have been called for and wait for a place: since when, and whether to wake them fresh.
#[derive(Default)]
pub struct Risers(BTreeMap<Prefix, (Timestamp, Option<bool>)>);

impl Risers {
    pub fn call(&mut self, prefix: &Prefix, now: Timestamp, fresh: Option<bool>) {
        self.0.insert(prefix.clone(), (now, fresh));
    }

    pub fn waits(&self, prefix: &Prefix) -> bool {
        self.0.contains_key(prefix)
    }
}

/// The id of the failure of an agent to save.
pub fn failure_id(prefix: &Prefix) -> String {
    format!("sleep:{prefix}")
}

/// Where the text of an agent's pane is kept while it sleeps.
pub fn last_screen(site: &Site, prefix: &Prefix) -> PathBuf {
    site.state.join("agents").join(prefix.short()).join("last-screen.txt")
}

/// Notes that the agent now knows something that it has not written down.
pub fn stir(cx: &mut Context, prefix: &Prefix) {
    if cx.records.roster().get(prefix).is_some_and(|agent| !agent.unsaved) {
        cx.amend(prefix, |agent| agent.unsaved = true);
    }
}

/// Starts a live agent on its way to sleep. It is asked to save only if it has something to save.
pub fn begin(cx: &mut Context, prefix: &Prefix, cause: Cause) {
    let typed = cx.panes.of_agent(prefix).and_then(Pane::last_key);
    let Some(agent) = cx.records.roster().get(prefix).filter(|agent| agent.lifecycle == Lifecycle::Live)
    else {
        return;
    };
    // With no hooks to tell of its turns, anything may have happened since it saved.
    let unsaved = agent.unsaved
        || (agent.conversation.is_none()
            && !is_idle_by_evidence(cx, prefix)
            && (agent.saved.is_none() || typed > agent.saved));
    let pending = agent.bedtime.as_ref().and_then(|bedtime| bedtime.request.clone());
    let ask = |cx: &mut Context| {
        post::notify(
            cx,
            prefix,
            Priority::Normal,
            "Save your context: you are going to sleep",
            REQUEST.to_owned(),
        )
    };
    let request = pending.or_else(|| unsaved.then(|| ask(cx)).flatten());
    let bedtime = Bedtime { since: cx.now, cause, request };
    cx.failures.clear(&failure_id(prefix));
    cx.amend(prefix, |agent| (agent.unsaved, agent.bedtime) = (unsaved, Some(bedtime)));
}

fn is_idle_by_evidence(cx: &Context, prefix: &Prefix) -> bool {
    let occupant = cx.panes.of_agent(prefix).and_then(|pane| pane.occupant.as_ref());
    occupant.is_some_and(|occupant| {
        occupant.condition.activity() == Activity::Idle
            && cx.settings.harnesses().get(&occupant.harness).is_ok_and(|harness| harness.has_hooks())
    })
}

/// Ends an agent's process now, saved or not, and leaves it `lifecycle`.
pub fn free(cx: &mut Context, prefix: &Prefix, lifecycle: Lifecycle) {
    withdraw(cx, prefix);
    let (mut context_percent, now) = (None, cx.now);
    if let Some(pane) = cx.panes.of_agent_mut(prefix) {
        context_percent = pane.condition().and_then(|condition| condition.context_percent);
        let (id, path, text) = (pane.id, last_screen(&cx.site, prefix), pane.terminal.text_with_history());
        pane.ended(process::Exit::Unknown);
        let keep = move || {
            files::replace(&path, text.as_bytes()).map_err(|error| files::refusal("write", &path, &error))
        };
        cx.work(keep, |kept, cx| cx.report("last-screen", kept));
        processes::close(cx, id);
    }
    cx.failures.clear(&failure_id(prefix));
    cx.amend(prefix, |agent| {
        (agent.lifecycle, agent.slept, agent.context_percent) = (lifecycle, Some(now), context_percent)
    });
    let how = if lifecycle == Lifecycle::Dehydrated { "went to sleep" } else { "ended: its work is done" };
    cx.note(Party::Agent(prefix.clone()), EventKind::Lifecycle, how);
}

/// Calls off an agent's going to sleep. A request that it has not been given yet would only mislead it.
pub fn withdraw(cx: &mut Context, prefix: &Prefix) {
    let request = cx.records.roster().get(prefix).and_then(|agent| agent.bedtime.as_ref()?.request.clone());
    delivery::confirm(cx, &Party::Agent(prefix.clone()), request.as_slice());
    cx.amend(prefix, |agent| agent.bedtime = None);
}

fn give_up(cx: &mut Context, prefix: &Prefix) {
    withdraw(cx, prefix);
    let hint = format!(
        "ask it in its pane; or `fleet agent dehydrate {prefix} --force`, after which it resumes its conversation"
    );
    cx.fail(
        &failure_id(prefix),
        Some(prefix),
        &Refusal::new(format!("{prefix} did not save its context, and stays live"), hint),
    );
}

/// Acts on the end of a turn: one that was asked in it to save has had its chance.
pub fn turn_ended(cx: &mut Context, prefix: &Prefix) {
    let Some(agent) = cx.records.roster().get(prefix) else { return };
    let Some(bedtime) =
        agent.bedtime.as_ref().filter(|bedtime| agent.saved < Some(bedtime.since) && agent.unsaved)
    else {
        return;
    };
    let request = bedtime.request.as_ref().and_then(|id| cx.records.bus().post(id));
    if request.is_some_and(|request| request.state() != MailState::Queued) {
        give_up(cx, prefix);
    }
}

/// Takes in how full an agent's context is, and has it save once as that fills.
pub fn measured(cx: &mut Context, prefix: &Prefix, percent: u8) {
    let Some(occupant) = cx.panes.of_agent_mut(prefix).and_then(|pane| pane.occupant.as_mut()) else {
        return;
    };
    let before = occupant.condition.context_percent.replace(percent);
    let is_due =
        cx.records.roster().get(prefix).is_some_and(|agent| agent.unsaved && agent.bedtime.is_none());
    if is_due && percent >= FILLING && before < Some(FILLING) {
        let subject = format!("Save your context: it is {percent}% full");
        post::notify(cx, prefix, Priority::Normal, &subject, REQUEST.to_owned());
    }
}

/// Takes every agent a step towards sleep or waking, and returns when to look again even if nothing changes.
pub fn tend(cx: &mut Context) -> Option<Timestamp> {
    let live: Vec<Prefix> = cx.panes.iter().filter_map(|pane| pane.agent.clone()).collect();
    let due: Vec<_> = live.iter().filter_map(|prefix| tend_live(cx, prefix)).collect();
    wake_those_called_for(cx);
    let overdue = cx.risers.0.values().map(|(since, _)| QUEUEING.after(*since)).filter(|due| *due > cx.now);
    due.into_iter().chain(overdue).min()
}

fn tend_live(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let agent = cx.records.roster().get(prefix).filter(|agent| agent.lifecycle == Lifecycle::Live)?;
    let Some(bedtime) = agent.bedtime.clone() else {
        let due = cx.settings.config().settings(prefix).sleep_after()?.after(idle_since(cx, agent)?);
        if cx.now < due {
            return Some(due);
        }
        if !has_job(cx, prefix) {
            begin(cx, prefix, Cause::Idle);
        }
        return tend_live(cx, prefix);
    };
    let pane = cx.panes.of_agent(prefix)?;
    let condition = pane.condition()?;
    let is_busy = matches!(condition.activity(), Activity::Working | Activity::Blocked);
    let is_wanted =
        || pane.last_key() > Some(bedtime.since) || has_ties(cx, agent) || has_waking_mail(cx, agent, None);
    let has_moved_on = agent.unsaved && (bedtime.request.is_none() || agent.saved >= Some(bedtime.since));
    if bedtime.cause == Cause::Idle && (has_moved_on || is_wanted()) {
        withdraw(cx, prefix);
        return tend_live(cx, prefix);
    }
    if is_busy {
        return None;
    }
    if agent.is_saved_for(&bedtime) {
        if bedtime.cause == Cause::Retiring && is_engaged(cx, agent) {
            return None;
        }
        free(
            cx,
            prefix,
            if bedtime.cause == Cause::Retiring { Lifecycle::Exited } else { Lifecycle::Dehydrated },
        );
        return None;
    }
    let deadline = PATIENCE.after(bedtime.since.max(condition.since));
    if bedtime.request.is_none() {
        begin(cx, prefix, bedtime.cause);
    } else if deadline <= cx.now {
        give_up(cx, prefix);
        return None;
    }
    Some(deadline)
}

/// Whether ending it for good would leave mail unread, or lose what the operator is typing.
fn is_engaged(cx: &Context, agent: &Agent) -> bool {
    let Some(pane) = cx.panes.of_agent(&agent.prefix) else { return false };
    let Some(occupant) = &pane.occupant else { return false };
    let harness = cx.settings.harnesses().get(&occupant.harness);
    (delivery::pushed(cx, &agent.party()).next().is_some() && !occupant.courier.has_given_up())
        || harness.is_ok_and(|harness| harness.input_box(&pane.terminal) == InputBox::Draft)
}

/// Whether it holds or awaits a claim, or has work on its way to landing.
fn has_ties(cx: &Context, agent: &Agent) -> bool {
    let ledger = cx.records.ledger();
    // A pull request may be open for days, and its comments come as mail.
    let is_queued = |hand_in: &HandIn| hand_in.agent == agent.prefix && hand_in.stage != Stage::Opened;
    ledger.claims().iter().any(|claim| claim.by.agent() == Some(&agent.prefix))
        || ledger.merges().open().any(is_queued)
}

/// Whether mail waits that is worth a wake: any, or only what came `after` a time.
fn has_waking_mail(cx: &Context, agent: &Agent, after: Option<Timestamp>) -> bool {
    delivery::pushed(cx, &agent.party())
        .any(|message| wakes_a_sleeper(message) && Some(message.date) >= after)
}

/// Since when a live agent has had nothing to do, if that is so.
fn idle_since(cx: &Context, agent: &Agent) -> Option<Timestamp> {
    let pane = cx.panes.of_agent(&agent.prefix)?;
    let occupant =
        pane.occupant.as_ref().filter(|occupant| occupant.condition.activity() == Activity::Idle)?;
    let harness = cx.settings.harnesses().get(&occupant.harness).ok()?;
    // One that has declined to save is not paid to decline again.
    let is_free = agent.bedtime.is_none()
        && cx.failures.get(&failure_id(&agent.prefix)).is_none()
        && !cx.launches.is_under_way(&agent.prefix)
        && harness.doorbell() != Doorbell::None
        && !has_ties(cx, agent)
        && delivery::pushed(cx, &agent.party()).next().is_none()
        && harness.input_box(&pane.terminal) == InputBox::Empty;
    [Some(occupant.condition.since), pane.last_key(), occupant.job_seen]
        .into_iter()
        .flatten()
        .max()
        .filter(|_| is_free)
}

/// Whether a command of the agent's still runs. If so, its idleness counts from now.
fn has_job(cx: &mut Context, prefix: &Prefix) -> bool {
    let Some(pane) = cx.panes.of_agent_mut(prefix) else { return false };
    let (pid, Some(occupant)) = (pane.pid(), &mut pane.occupant) else { return false };
    let found = pid
        .zip(occupant.helpers.as_ref())
        .is_some_and(|(pid, helpers)| !process::descendants(pid).is_subset(helpers));
    if found {
        occupant.job_seen = Some(cx.now);
    }
    found
}

fn wake_those_called_for(cx: &mut Context) {
    let is_asleep = |agent: &Agent| {
        agent.lifecycle == Lifecycle::Dehydrated && cx.launches.stage(&agent.prefix).is_none()
    };
    // Mail that was waiting when it was put to sleep by force does not undo that.
    let mailed = cx
        .records
        .roster()
        .iter()
        .filter(|agent| is_asleep(agent) && has_waking_mail(cx, agent, agent.slept));
    for prefix in mailed.map(|agent| agent.prefix.clone()).collect::<Vec<_>>() {
        cx.risers.0.entry(prefix).or_insert((cx.now, None));
    }
    let roster = cx.records.roster();
    cx.risers
        .0
        .retain(|prefix, _| roster.get(prefix).is_some_and(|agent| agent.lifecycle != Lifecycle::Live));

    let mut queue: Vec<_> =
        cx.risers.0.iter().map(|(prefix, (since, fresh))| (*since, prefix.clone(), *fresh)).collect();
    queue.sort();
    let mut without_place = 0;
    for (_, prefix, fresh) in queue {
        let has_room = |cx: &Context| {
            cx.records.roster().check_room(cx.launches.preparing(), cx.settings.config().limits).is_ok()
        };
        if !has_room(cx)
            && cx.records.roster().iter().filter(|agent| agent.bedtime.is_some()).count() <= without_place
        {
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
    let live = cx.records.roster().iter().filter(|agent| agent.lifecycle == Lifecycle::Live);
    let mut idle: Vec<_> =
        live.filter_map(|agent| Some((idle_since(cx, agent)?, agent.prefix.clone()))).collect();
    idle.sort();
    if let Some((_, prefix)) = idle.into_iter().find(|(_, prefix)| !has_job(cx, prefix)) {
        begin(cx, &prefix, Cause::Idle);
        tend_live(cx, &prefix);
    }
}

fn rise(cx: &mut Context, prefix: &Prefix, fresh: Option<bool>) {
    cx.risers.0.remove(prefix);
    let now = cx.now;
    cx.amend(prefix, |agent| {
        if fresh.unwrap_or_else(|| agent.wakes_fresh(now)) {
            (agent.conversation, agent.unsaved) = (None, false);
        }
    });
    if let Err(refusal) = launch::start(cx, prefix) {
        launch::failed(cx, prefix, &refusal);
    }
}

/// The sleepers that have waited too long for a place.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let overdue = cx.risers.0.iter().filter(|(_, (since, _))| QUEUEING.after(*since) <= cx.now);
    overdue.map(|(prefix, (since, _))| Need {
        id: format!("wake:{prefix}:{}", since.as_second()),
        since: QUEUEING.after(*since),
        agent: Some(prefix.clone()),
        title: format!("{prefix} cannot wake: every place is taken, and nobody is idle"),
        detail: "It wakes when one is. Or put an agent to sleep, or raise limits.agents in fleet.yaml."
            .to_owned(),
        kind: NeedKind::Failure,
    })
}
