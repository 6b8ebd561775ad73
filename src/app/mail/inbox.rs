//! Getting mail to agents: what a hook carries, and the ringing that makes a hook fire.

use jiff::Timestamp;

use crate::app::{Context, throttle};
use crate::domain::activity::{Activity, InputBox};
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{MailState, Message, MessageId, Priority};
use crate::domain::config::Mode;
use crate::domain::courier::{CourierStep, Doorbell, Sight};
use crate::domain::memory::wakes_a_sleeper;
use crate::domain::parcel::{self, Parcel};
use crate::domain::text::counted;
use crate::domain::{Fact, Party, Prefix, Span};
use crate::harness;
use crate::os::process;
use crate::term::input::{encode_paste, encode_words};

/// How long mail may wait at an agent that is not working before the operator is told.
const PATIENCE: Span = Span::seconds(60);

/// The mail that `party` may be given now, the oldest first.
pub fn deliverable<'a>(cx: &'a Context, party: &Party) -> impl Iterator<Item = &'a Message> + use<'a> {
    deliverable_among(cx, party, |_| true)
}

fn deliverable_among<'a, F: Fn(Priority) -> bool>(
    cx: &'a Context,
    party: &Party,
    wanted: F,
) -> impl DoubleEndedIterator<Item = &'a Message> + use<'a, F> {
    let (queued, recipient) = (cx.records.bus().queued_among(party, wanted), party.clone());
    queued.filter(move |message| !cx.records.loop_guard().holds(message, &recipient))
}

/// What of that is delivered in one mode.
fn in_mode<'a>(cx: &'a Context, party: &Party, mode: Mode) -> impl Iterator<Item = &'a Message> + use<'a> {
    let ladder = cx.settings.config().delivery;
    deliverable_among(cx, party, move |priority| ladder.mode(priority) == mode)
}

fn mode(cx: &Context, message: &Message) -> Mode {
    cx.settings.config().delivery.mode(message.priority)
}

/// What of that is pushed at it, and does not wait to be fetched.
pub fn pushed<'a>(cx: &'a Context, party: &Party) -> impl DoubleEndedIterator<Item = &'a Message> + use<'a> {
    let ladder = cx.settings.config().delivery;
    deliverable_among(cx, party, move |priority| ladder.mode(priority) <= Mode::NextPrompt)
}

/// The sleepers for whom mail is queued that may be worth a wake. The others cost nothing.
pub fn called_sleepers(cx: &Context) -> impl Iterator<Item = &Agent> {
    let is_pushed = |priority: &Priority| cx.settings.config().delivery.mode(*priority) <= Mode::NextPrompt;
    let called =
        Priority::ALL.into_iter().filter(is_pushed).flat_map(|priority| cx.records.bus().called(priority));
    let agents = called.filter_map(|party| cx.records.roster().get(party.agent()?));
    agents.filter(|agent| agent.lifecycle == Lifecycle::Dehydrated)
}

/// The agents whose mail could be stuck. A sleeper may come more than once.
fn recipients(cx: &Context) -> impl Iterator<Item = &Agent> {
    cx.records.roster().awake().chain(called_sleepers(cx))
}

/// The pushed mail that fits in one hook's answer, what interrupts first.
pub fn parcel(cx: &Context, party: &Party, limit: usize) -> Parcel {
    let is_held = party.agent().is_some_and(|prefix| throttle::on(cx, prefix).is_some());
    let mut messages: Vec<_> = pushed(cx, party).filter(|_| !is_held).collect();
    messages.sort_by_key(|message| mode(cx, message));
    parcel::pack(&messages, limit)
}

/// Of the mail that a broken turn carried, what is delivered and still unanswered, to be given again.
pub fn repeat(cx: &Context, party: &Party, carried: &[MessageId], limit: usize) -> Parcel {
    let posts = carried.iter().filter_map(|id| cx.records.bus().post(id));
    let open = posts.filter(|post| post.state_with(party) == Some(MailState::Delivered));
    parcel::pack_again(&open.map(|post| &post.message).collect::<Vec<_>>(), limit)
}

/// The line that tells an agent, as a turn starts, of the mail that waits to be fetched.
pub fn poll_notice(cx: &Context, party: &Party) -> Option<String> {
    let count = in_mode(cx, party, Mode::Poll).count();
    (count > 0).then(|| {
        format!(
            "[fleet] {} waiting: call check_inbox when it suits.\n",
            counted(count, "low-priority message")
        )
    })
}

/// Marks mail as delivered, now that its text has been written where `party` reads.
pub fn confirm(cx: &mut Context, party: &Party, receipt: &[MessageId]) {
    let is_queued = |id: &&MessageId| {
        cx.records.bus().post(id).is_some_and(|post| post.state_with(party) == Some(MailState::Queued))
    };
    let ids: Vec<_> = receipt.iter().filter(is_queued).cloned().collect();
    if ids.is_empty() {
        return;
    }
    let is_news = |id| cx.records.bus().post(id).is_some_and(|post| post.message.from != Party::Fleet);
    if let Some(prefix) = party.agent().filter(|_| ids.iter().any(is_news)) {
        crate::app::sleep::mark_unsaved(cx, prefix);
    }
    cx.record(Fact::Delivered { to: party.clone(), ids });
    let pane = party.agent().and_then(|prefix| cx.panes.of_agent_mut(prefix));
    if let Some(cli) = pane.and_then(|pane| pane.cli.as_mut()) {
        cli.courier.delivered();
    }
}

/// The same for mail that a call gave the caller.
pub fn confirm_call(cx: &mut Context, party: &Party, receipt: &[MessageId]) {
    confirm(cx, party, receipt);
    let cli = party.agent().and_then(|prefix| cx.panes.of_agent_mut(prefix)?.cli.as_mut());
    let drops =
        |name: &str| cx.settings.harnesses().get(name).is_ok_and(|harness| harness.drops_interrupted_turns());
    if let Some(cli) = cli.filter(|cli| drops(&cli.harness) && cli.condition.activity() == Activity::Working)
    {
        let new: Vec<_> = receipt.iter().filter(|id| !cli.unsecured.contains(id)).cloned().collect();
        cli.unsecured.extend(new);
    }
}

/// Queues again the mail of a turn that its CLI will not keep, now that its process ends.
pub fn requeue_unsecured(cx: &mut Context, prefix: &Prefix) {
    let Some(cli) = cx.panes.of_agent_mut(prefix).and_then(|pane| pane.cli.as_mut()) else {
        return;
    };
    let (mut ids, to) = (std::mem::take(&mut cli.unsecured), Party::Agent(prefix.clone()));
    ids.retain(|id| {
        cx.records.bus().post(id).is_some_and(|post| post.state_with(&to) == Some(MailState::Delivered))
    });
    if !ids.is_empty() {
        cx.record(Fact::Requeued { to, ids });
    }
}

/// Takes each agent's delivery one step on, and returns when to look again even if nothing changes.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let agents: Vec<Prefix> = cx.panes.iter().filter_map(|pane| pane.agent.clone()).collect();
    let steps: Vec<_> = agents.iter().filter_map(|prefix| reconcile_one(cx, prefix)).collect();
    let overdue = recipients(cx).filter_map(|agent| Some(stuck(cx, agent)?.0));
    steps.into_iter().chain(overdue.filter(|due| *due > cx.now)).min()
}

fn reconcile_one(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let has_mail = |mode: &Mode| in_mode(cx, &Party::Agent(prefix.clone()), *mode).next().is_some();
    let waiting = [Mode::Interrupt, Mode::NextPrompt].into_iter().find(has_mail);
    let waiting = waiting.filter(|_| throttle::on(cx, prefix).is_none());
    let pane = cx.panes.of_agent_mut(prefix)?;
    let (last_key, modes) = (pane.last_key(), pane.terminal.modes());
    // A stop is an interrupt with no mail to follow it.
    let is_to_stop = pane
        .cli
        .as_ref()
        .is_some_and(|cli| cli.stopping.is_some() && cli.condition.activity() == Activity::Working);
    let waiting = if is_to_stop { Some(Mode::Interrupt) } else { waiting };
    let cli = pane.cli.as_mut().filter(|cli| waiting.is_some() || !cli.courier.is_quiet())?;
    let harness = cx.settings.harnesses().get(&cli.harness).ok()?;
    let doorbell = if cli.is_inbox_shut { harness.typed_doorbell() } else { harness.doorbell() };
    let activity = cli.condition.activity();
    let input_box = match cli.courier.may_type(waiting, doorbell, activity) {
        true => harness.input_box(&pane.terminal),
        false => InputBox::Unknown,
    };
    let sight = Sight { now: cx.now, waiting, doorbell, activity, input_box, last_key };
    let ring = || parcel::ring(&format!("{:04x}", process::random() & 0xffff));
    let next = cli.courier.step(&sight);
    if !matches!(next, CourierStep::Wait(_)) {
        tracing::info!(target: "mail", agent = %prefix, "{next:?}");
    }
    match next {
        CourierStep::Wait(until) => return until,
        CourierStep::TypeRing => pane.report(&encode_paste(ring().as_bytes(), modes)),
        CourierStep::PressEnter => pane.report(&encode_words(&["Enter".to_owned()], modes)),
        CourierStep::PressEscape => pane.report(&encode_words(&["Escape".to_owned()], modes)),
        CourierStep::RingInbox => {
            let (socket, line) =
                (crate::app::launch::inbox_socket(&cx.paths, cx.records.roster().stem(prefix)), ring());
            // A ring that fails is like one that is dropped: the courier rings again.
            cx.work(move || harness::ring_inbox(&socket, &line), |_, _| ());
        }
    }
    reconcile_one(cx, prefix)
}

/// When an agent's mail counts as stuck, and why it is.
fn stuck(cx: &Context, agent: &Agent) -> Option<(Timestamp, &'static str)> {
    let party = agent.party();
    let oldest = pushed(cx, &party).next()?.date;
    // A hold is told of once, and not for each agent.
    if throttle::on(cx, &agent.prefix).is_some() {
        return None;
    }
    let pane = cx.panes.of_agent(&agent.prefix);
    // A session outside fetches its own mail, and an orphan has a need of its own.
    if pane.is_none() && cx.records.ledger().sessions().iter().any(|session| session.agent == agent.prefix) {
        return None;
    }
    let Some((pane, cli)) = pane.and_then(|pane| Some((pane, pane.cli.as_ref()?))) else {
        if agent.lifecycle == Lifecycle::Dehydrated {
            let left = pushed(cx, &party)
                .find(|message| wakes_a_sleeper(message) && Some(message.date) < agent.slept);
            return left
                .and(agent.slept)
                .map(|slept| (PATIENCE.after(slept), "it was put to sleep first; wake it"));
        }
        let exited = agent.lifecycle == Lifecycle::Exited && cx.launches.stage(&agent.prefix).is_none();
        return exited.then_some((oldest, "it has exited; resume it"));
    };
    let harness = cx.settings.harnesses().get(&cli.harness).ok()?;
    let due = PATIENCE.after(oldest.max(cli.condition.since).max(throttle::lifted(cx, &agent.prefix)));
    let interrupts = || in_mode(cx, &party, Mode::Interrupt).next().is_some();
    Some(match cli.condition.activity() {
        _ if harness.doorbell() == Doorbell::None => {
            (due, "it cannot be woken, and has not run `fleet mail inbox`")
        }
        Activity::Blocked if interrupts() => (oldest, "urgent mail cannot interrupt a dialog; answer it"),
        Activity::Blocked => (due, "it is at a dialog; answer it"),
        Activity::Working if !interrupts() => return None,
        _ if cli.courier.has_given_up() => (due, "it was rung, and did not take its mail; are its hooks on?"),
        _ if due <= cx.now && harness.input_box(&pane.terminal) == InputBox::Draft => {
            (due, "there is a draft in its input box")
        }
        _ => (due, "fleet cannot tell that it is safe to type there"),
    })
}

/// The mail that has waited too long.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    recipients(cx).filter_map(|agent| {
        let (since, why) = stuck(cx, agent).filter(|(due, _)| *due <= cx.now)?;
        let waiting = || pushed(cx, &agent.party());
        let subjects = waiting().take(10).map(|message| format!("{}: {}\n", message.from, message.subject));
        Some(Need {
            id: format!("stuck:{}", waiting().next_back()?.id),
            since,
            agent: Some(agent.prefix.clone()),
            title: format!("Mail for {} waits: {why}", agent.prefix),
            detail: subjects.collect(),
            kind: NeedKind::Failure,
        })
    })
}
