//! The mail that waits for each party, and marking it as delivered.

use crate::app::prelude::*;
use crate::domain::bus::MailState;
use crate::domain::config::Mode;

/// The mail that `party` may be given now, the oldest first.
pub fn deliverable<'a>(cx: &'a Context, party: &Party) -> impl Iterator<Item = &'a Message> + use<'a> {
    deliverable_among(cx, party, |_| true)
}

fn deliverable_among<'a, F: Fn(Priority) -> bool>(
    cx: &'a Context,
    party: &Party,
    wanted: F,
) -> impl DoubleEndedIterator<Item = &'a Message> + use<'a, F> {
    let (queued, recipient) = (cx.records.bus.queued_among(party, wanted), party.clone());
    queued.filter(move |message| !cx.records.loop_guard.holds(message, &recipient))
}

/// What of that is delivered in one mode.
pub fn in_mode<'a>(
    cx: &'a Context,
    party: &Party,
    mode: Mode,
) -> impl Iterator<Item = &'a Message> + use<'a> {
    let ladder = cx.settings.config().delivery;
    deliverable_among(cx, party, move |priority| ladder.mode(priority) == mode)
}

/// What of that is pushed at it, and does not wait to be fetched.
pub fn pushed<'a>(cx: &'a Context, party: &Party) -> impl DoubleEndedIterator<Item = &'a Message> + use<'a> {
    let ladder = cx.settings.config().delivery;
    deliverable_among(cx, party, move |priority| ladder.mode(priority) <= Mode::NextPrompt)
}

/// Fleet's notices that wait for its next turn.
pub fn asides<'a>(cx: &'a Context, party: &Party) -> impl Iterator<Item = &'a Message> + use<'a> {
    let ladder = cx.settings.config().delivery;
    deliverable_among(cx, party, move |priority| ladder.mode(priority) > Mode::NextPrompt)
        .filter(|message| message.is_aside())
}

/// The sleeping agents that have mail which may wake them. Other sleepers are not even looked at.
pub fn called_sleepers(cx: &Context) -> impl Iterator<Item = &Agent> {
    let is_pushed = |priority: &Priority| cx.settings.config().delivery.mode(*priority) <= Mode::NextPrompt;
    let called =
        Priority::ALL.into_iter().filter(is_pushed).flat_map(|priority| cx.records.bus.called(priority));
    let agents = called.filter_map(|party| cx.records.roster.get(party.agent()?));
    agents.filter(|agent| agent.lifecycle == Lifecycle::Dehydrated)
}

/// Marks mail as delivered, now that its text has been written where `party` reads.
pub fn confirm(cx: &mut Context, party: &Party, receipt: &[MessageId]) {
    let is_queued = |id: &&MessageId| {
        cx.records.bus.post(id).is_some_and(|post| post.state_with(party) == Some(MailState::Queued))
    };
    let ids: Vec<_> = receipt.iter().filter(is_queued).cloned().collect();
    if ids.is_empty() {
        return;
    }
    let is_news = |id| cx.records.bus.post(id).is_some_and(|post| post.message.from != Party::Fleet);
    if let Some(prefix) = party.agent().filter(|_| ids.iter().any(is_news)) {
        cx.mark_unsaved(prefix);
    }
    cx.record(Fact::Delivered { to: party.clone(), ids });
    let pane = party.agent().and_then(|prefix| cx.panes.of_agent_mut(prefix));
    if let Some(cli) = pane.and_then(|pane| pane.cli.as_mut()) {
        cli.mail.courier.delivered();
    }
}

/// Queues again the mail of a turn that its CLI will not keep, now that its process ends.
pub fn requeue_unsecured(cx: &mut Context, prefix: &Prefix) {
    let Some(cli) = cx.panes.cli_mut(prefix) else {
        return;
    };
    let (mut ids, to) = (std::mem::take(&mut cli.mail.unsecured), prefix.party());
    ids.retain(|id| {
        cx.records.bus.post(id).is_some_and(|post| post.state_with(&to) == Some(MailState::Delivered))
    });
    if !ids.is_empty() {
        cx.record(Fact::Requeued { to, ids });
    }
}
