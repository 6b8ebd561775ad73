//! Putting agents to sleep, and waking them.

mod idleness;
mod screens;
mod waking;

pub use self::idleness::has_waking_mail;
use self::idleness::{has_ties, idle_since, is_engaged};
pub use self::screens::last_screen;
pub use self::waking::{is_waking, wake};
use crate::app::prelude::*;
use crate::app::{launch, mail, throttle};
use crate::domain::bus::MailState;
use crate::domain::memory::FILLING;
use crate::domain::sleep::{Cause, PendingSleep, SleepSight, SleepStep};
use crate::os::process;
use crate::term::emulator::Terminal;

pub const FEATURE: Feature = Feature {
    reconcile,
    needs: |cx| waking::needs(cx).collect(),
    on_event,
    keep: |cx| json!(cx.state.sleep.queue),
    take_up: |cx, kept| cx.state.sleep.queue = Deserialize::deserialize(kept).unwrap_or_default(),
    ..Feature::NONE
};

#[derive(Default)]
pub struct SleepState {
    queue: waking::WakeQueue,
    screens: screens::Unwritten,
    /// The idle agents whose processes a worker is looking at.
    inspecting: BTreeSet<Prefix>,
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::AgentEnded(agent) => withdraw(cx, agent),
        AppEvent::Renamed(renaming) => cx.failures.rename(renaming, failure_id),
        AppEvent::Removed(agent) => _ = cx.failures.clear(&failure_id(agent)),
        _ => {}
    }
}

const REQUEST: &str = include_str!("../../../config/prompts/save.md");

/// The id of the failure of an agent to save.
pub fn failure_id(prefix: &Prefix) -> String {
    format!("sleep:{prefix:#}")
}

/// Starts a live agent on its way to sleep. It is asked to save only if it has something to save.
pub fn begin(cx: &mut Context, prefix: &Prefix, cause: Cause) {
    let typed = cx.panes.of_agent(prefix).and_then(Pane::last_key);
    let Some(agent) = cx.records.roster.get(prefix).filter(|agent| agent.lifecycle == Lifecycle::Live) else {
        return;
    };
    // Without hooks its turns are unknown, so assume that it has something to save.
    let unsaved = agent.unsaved
        || (!agent.job
            && agent.conversation.is_none()
            && !is_idle_by_evidence(cx, prefix)
            && (agent.saved.is_none() || typed > agent.saved));
    let pending = agent.pending_sleep.as_ref().and_then(|pending_sleep| pending_sleep.request.clone());
    let ask = |cx: &mut Context| {
        mail::notify(
            cx,
            prefix,
            Priority::Normal,
            "Save your context: you are going to sleep",
            REQUEST.to_owned(),
        )
    };
    let request = pending.or_else(|| unsaved.then(|| ask(cx)).flatten());
    let pending_sleep = PendingSleep { since: cx.now, cause, request };
    cx.failures.clear(&failure_id(prefix));
    // If the clock was set back, an old save may be dated in the future, and must not count as a new one.
    let before_now = cx.now - std::time::Duration::from_millis(1);
    cx.amend(prefix, |agent| {
        agent.saved = agent.saved.map(|saved| if unsaved { saved.min(before_now) } else { saved });
        (agent.unsaved, agent.pending_sleep) = (unsaved, Some(pending_sleep));
    });
}

fn is_idle_by_evidence(cx: &Context, prefix: &Prefix) -> bool {
    let cli = cx.panes.cli(prefix);
    cli.is_some_and(|cli| {
        cli.condition.activity() == Activity::Idle
            && cx.settings.harnesses().get(&cli.harness).is_ok_and(|harness| harness.has_hooks())
    })
}

/// Ends an agent's process now, saved or not, and leaves it `lifecycle`.
pub fn free(cx: &mut Context, prefix: &Prefix, lifecycle: Lifecycle) {
    withdraw(cx, prefix);
    let (mut context_percent, now) = (None, cx.now);
    if let Some(pane) = cx.panes.of_agent_mut(prefix) {
        context_percent = pane.condition().and_then(|condition| condition.context_percent);
        let (id, text) = (pane.id, pane.terminal.later(Terminal::text_with_history));
        pane.ended(process::Exit::Unknown);
        screens::keep(cx, prefix, text);
        launch::close_pane(cx, id);
    }
    cx.failures.clear(&failure_id(prefix));
    cx.amend(prefix, |agent| {
        (agent.lifecycle, agent.slept, agent.context_percent) = (lifecycle, Some(now), context_percent)
    });
    let how = if lifecycle == Lifecycle::Dehydrated { "went to sleep" } else { "ended: its work is done" };
    cx.note(prefix.party(), EventKind::Lifecycle, how);
}

/// Calls off an agent's going to sleep. A request that it has not been given yet would only mislead it.
pub fn withdraw(cx: &mut Context, prefix: &Prefix) {
    let request =
        cx.records.roster.get(prefix).and_then(|agent| agent.pending_sleep.as_ref()?.request.clone());
    mail::confirm(cx, &prefix.party(), request.as_slice());
    cx.amend(prefix, |agent| agent.pending_sleep = None);
}

fn give_up(cx: &mut Context, prefix: &Prefix) {
    withdraw(cx, prefix);
    let hint = format!(
        "ask it in its pane; or `fleet agent dehydrate {prefix} --force`, after which it resumes its conversation"
    );
    cx.fail(
        &failure_id(prefix),
        Some(prefix),
        &refusal!("{prefix} did not save its memory, and stays live", hint),
    );
}

/// Gives up on an agent that was asked to save, and has ended its turn without saving.
pub fn turn_ended(cx: &mut Context, prefix: &Prefix) {
    let Some(agent) = cx.records.roster.get(prefix) else { return };
    let Some(pending_sleep) = agent
        .pending_sleep
        .as_ref()
        .filter(|pending_sleep| agent.saved < Some(pending_sleep.since) && agent.unsaved)
    else {
        return;
    };
    let request = pending_sleep.request.as_ref().and_then(|id| cx.records.bus.post(id));
    if request.is_some_and(|request| request.state() != MailState::Queued) {
        give_up(cx, prefix);
    }
}

/// Takes in how full an agent's context is, and has it save once as that fills.
pub fn measured(cx: &mut Context, prefix: &Prefix, percent: u8) {
    let Some(cli) = cx.panes.cli_mut(prefix) else {
        return;
    };
    let before = cli.condition.context_percent.replace(percent);
    let is_due =
        cx.records.roster.get(prefix).is_some_and(|agent| agent.unsaved && agent.pending_sleep.is_none());
    if is_due && percent >= FILLING && before < Some(FILLING) {
        let subject = format!("Save your context: it is {percent}% full");
        mail::notify(cx, prefix, Priority::Normal, &subject, REQUEST.to_owned());
    }
}

/// Takes every agent a step towards sleep or waking, and returns when to look again even if nothing changes.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let live: Vec<Prefix> = cx.panes.iter().filter_map(|pane| pane.agent.clone()).collect();
    let due: Vec<_> = live.iter().filter_map(|prefix| reconcile_live(cx, prefix)).collect();
    due.into_iter().chain(waking::reconcile(cx)).min()
}

fn reconcile_live(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let agent = cx.records.roster.get(prefix).filter(|agent| agent.lifecycle == Lifecycle::Live)?;
    let Some(pending_sleep) = agent.pending_sleep.clone() else {
        let due = cx.settings.config().settings(prefix).sleep_after()?.after(idle_since(cx, agent)?);
        if cx.now < due {
            return Some(due);
        }
        idleness::sleep_unless_busy(cx, prefix);
        return None;
    };
    let pane = cx.panes.of_agent(prefix)?;
    let condition = pane.condition()?;
    let sight = SleepSight {
        is_busy: matches!(condition.activity(), Activity::Working | Activity::Blocked),
        is_wanted: pane.last_key() > Some(pending_sleep.since)
            || has_ties(cx, agent)
            || has_waking_mail(cx, agent, None),
        is_engaged: is_engaged(cx, agent),
        is_held: throttle::hold(cx, prefix).is_some(),
        free_since: condition.since.max(throttle::lifted(cx, prefix)),
    };
    match pending_sleep.next(agent, sight, cx.now) {
        SleepStep::Wait(until) => return until,
        SleepStep::CallOff => withdraw(cx, prefix),
        SleepStep::Ask => begin(cx, prefix, pending_sleep.cause),
        SleepStep::GiveUp => give_up(cx, prefix),
        SleepStep::End(lifecycle) => free(cx, prefix, lifecycle),
    }
    // The step was recorded, so there is another pass.
    None
}
