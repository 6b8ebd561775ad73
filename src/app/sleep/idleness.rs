//! What keeps an agent from sleeping.

use super::failure_id;
use crate::app::prelude::*;
use crate::app::{launch, mail, throttle};
use crate::domain::activity::InputBox;
use crate::domain::courier::Doorbell;
use crate::domain::memory::wakes_a_sleeper;
use crate::domain::merge::Stage;
use crate::domain::sleep::Cause;
use crate::os::inspect;

/// Whether ending it for good would leave mail unread, or lose what the operator is typing.
pub fn is_engaged(cx: &Context, agent: &Agent) -> bool {
    let Some(pane) = cx.panes.of_agent(&agent.prefix) else { return false };
    let Some(cli) = &pane.cli else { return false };
    let harness = cx.settings.harnesses().get(&cli.harness);
    (mail::pushed(cx, &agent.party()).next().is_some() && !cli.mail.courier.has_given_up())
        || harness.is_ok_and(|harness| harness.input_box(&pane.terminal) == InputBox::Draft)
}

/// Whether it holds or awaits a claim, or has work on its way to landing.
pub fn has_ties(cx: &Context, agent: &Agent) -> bool {
    let ledger = &cx.records;
    // A pull request may be open for days, and its comments come as mail.
    let is_queued = |hand_in: &HandIn| hand_in.agent == agent.prefix && hand_in.stage != Stage::Opened;
    ledger.claims.iter().any(|claim| claim.by.agent() == Some(&agent.prefix))
        || ledger.hand_ins.open().any(is_queued)
}

/// Whether mail waits that is worth a wake: any, or only what came `after` a time.
pub fn has_waking_mail(cx: &Context, agent: &Agent, after: Option<Timestamp>) -> bool {
    mail::pushed(cx, &agent.party()).any(|message| wakes_a_sleeper(message) && Some(message.date) >= after)
}

/// Since when a live agent has had nothing to do, if that is so.
pub fn idle_since(cx: &Context, agent: &Agent) -> Option<Timestamp> {
    let pane = cx.panes.of_agent(&agent.prefix)?;
    let cli = pane.cli.as_ref().filter(|cli| cli.condition.activity() == Activity::Idle)?;
    let harness = cx.settings.harnesses().get(&cli.harness).ok()?;
    // Do not ask again after a refusal to save: each request costs a turn.
    let is_free = agent.pending_sleep.is_none()
        && cx.failures.get(&failure_id(&agent.prefix)).is_none()
        && !launch::is_under_way(cx, &agent.prefix)
        && harness.doorbell() != Doorbell::None
        && !has_ties(cx, agent)
        // An agent on hold cannot be asked to save.
        && !(agent.unsaved && throttle::hold(cx, &agent.prefix).is_some())
        && mail::pushed(cx, &agent.party()).next().is_none()
        && harness.input_box(&pane.terminal) == InputBox::Empty;
    [Some(cli.condition.since), pane.last_key(), cli.children.seen]
        .into_iter()
        .flatten()
        .max()
        .filter(|_| is_free)
}

/// Starts an idle agent on its way to sleep, unless a command of its still runs. Then its idleness counts from now.
pub fn sleep_unless_busy(cx: &mut Context, prefix: &Prefix) {
    let helpers = cx.panes.cli(prefix).and_then(|cli| cli.children.helpers.clone());
    let Some((pid, helpers)) = cx.panes.of_agent(prefix).and_then(Pane::pid).zip(helpers) else {
        return super::begin(cx, prefix, Cause::Idle);
    };
    if !cx.state.sleep.inspecting.insert(prefix.clone()) {
        return;
    }
    let idle = |cx: &Context, prefix: &Prefix| idle_since(cx, cx.records.roster.get(prefix)?);
    let (before, prefix) = (idle(cx, prefix), prefix.clone());
    cx.try_work(
        move || Ok(inspect::descendants(pid).is_subset(&helpers)),
        move |is_alone, cx| {
            cx.state.sleep.inspecting.remove(&prefix);
            match cx.panes.cli_mut(&prefix) {
                Some(cli) if is_alone != Ok(true) => cli.children.seen = Some(cx.now),
                _ => {
                    if idle(cx, &prefix) == before {
                        super::begin(cx, &prefix, Cause::Idle)
                    }
                }
            }
        },
    );
}
