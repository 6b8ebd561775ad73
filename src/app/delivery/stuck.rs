//! Mail that has waited too long.

use crate::app::prelude::*;
use crate::app::{launch, mail, throttle};
use crate::domain::activity::InputBox;
use crate::domain::config::Mode;
use crate::domain::courier::Doorbell;
use crate::domain::memory::wakes_a_sleeper;

/// How long mail may wait at an agent that is not working before the operator is told.
const PATIENCE: Span = Span::seconds(60);

/// The agents whose mail could be stuck. A sleeper may come more than once.
fn recipients(cx: &Context) -> impl Iterator<Item = &Agent> {
    cx.records.roster.awake().chain(mail::called_sleepers(cx))
}

/// When an agent's mail counts as stuck, and why it is.
fn stuck(cx: &Context, agent: &Agent) -> Option<(Timestamp, &'static str)> {
    let party = agent.party();
    let oldest = mail::pushed(cx, &party).next()?.date;
    // A hold has one need of its own, for all agents.
    if throttle::hold(cx, &agent.prefix).is_some() {
        return None;
    }
    let pane = cx.panes.of_agent(&agent.prefix);
    // A session outside fetches its own mail, and an orphan has a need of its own.
    if pane.is_none() && cx.records.sessions.iter().any(|session| session.agent == agent.prefix) {
        return None;
    }
    let Some((pane, cli)) = pane.and_then(|pane| Some((pane, pane.cli.as_ref()?))) else {
        if agent.lifecycle == Lifecycle::Dehydrated {
            let left = mail::pushed(cx, &party)
                .find(|message| wakes_a_sleeper(message) && Some(message.date) < agent.slept);
            return left
                .and(agent.slept)
                .map(|slept| (PATIENCE.after(slept), "it was put to sleep first; wake it"));
        }
        let exited = agent.lifecycle == Lifecycle::Exited && launch::stage(cx, &agent.prefix).is_none();
        return exited.then_some((oldest, "it has exited; resume it"));
    };
    let harness = cx.settings.harnesses().get(&cli.harness).ok()?;
    let due = PATIENCE.after(oldest.max(cli.condition.since).max(throttle::lifted(cx, &agent.prefix)));
    let interrupts = || mail::in_mode(cx, &party, Mode::Interrupt).next().is_some();
    Some(match cli.condition.activity() {
        _ if harness.doorbell() == Doorbell::None => {
            (due, "it cannot be woken, and has not run `fleet mail inbox`")
        }
        Activity::Blocked if interrupts() => (oldest, "urgent mail cannot interrupt a dialog; answer it"),
        Activity::Blocked => (due, "it is at a dialog; answer it"),
        Activity::Working if !interrupts() => return None,
        _ if cli.mail.courier.has_given_up() => {
            (due, "it was rung, and did not take its mail; are its hooks on?")
        }
        _ if due <= cx.now && harness.input_box(&pane.terminal) == InputBox::Draft => {
            (due, "there is a draft in its input box")
        }
        _ => (due, "fleet cannot tell that it is safe to type there"),
    })
}

/// When some mail will next have waited too long.
pub fn next_due(cx: &Context) -> Option<Timestamp> {
    recipients(cx).filter_map(|agent| Some(stuck(cx, agent)?.0)).filter(|due| *due > cx.now).min()
}

/// The mail that has waited too long.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    recipients(cx).filter_map(|agent| {
        let (since, why) = stuck(cx, agent).filter(|(due, _)| *due <= cx.now)?;
        let waiting = || mail::pushed(cx, &agent.party());
        let subjects = waiting().take(10).map(|message| format!("{}: {}\n", message.from, message.subject));
        Some(Need {
            id: format!("stuck:{:#}:{}", agent.prefix, waiting().next_back()?.id),
            since,
            agent: Some(agent.prefix.clone()),
            title: format!("Mail for {} waits: {why}", agent.prefix),
            detail: subjects.collect(),
            kind: NeedKind::Failure,
        })
    })
}
