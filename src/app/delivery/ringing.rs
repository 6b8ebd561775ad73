//! Ringing an agent, so that a hook fires and takes its mail.

use crate::app::prelude::*;
use crate::app::{mail, throttle};
use crate::domain::activity::InputBox;
use crate::domain::config::Mode;
use crate::domain::courier::{CourierStep, Sight};
use crate::domain::parcel;
use crate::os::process;
use crate::term::input::{encode_paste, encode_words};

/// Takes each agent's delivery one step on, and returns when to look again even if nothing changes.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let agents: Vec<Prefix> = cx.panes.iter().filter_map(|pane| pane.agent.clone()).collect();
    agents.iter().filter_map(|prefix| reconcile_one(cx, prefix)).min()
}

fn reconcile_one(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let has_mail = |mode: &Mode| mail::in_mode(cx, &prefix.party(), *mode).next().is_some();
    let waiting = [Mode::Interrupt, Mode::NextPrompt].into_iter().find(has_mail);
    let waiting = waiting.filter(|_| throttle::hold(cx, prefix).is_none());
    let pane = cx.panes.of_agent_mut(prefix)?;
    let (last_key, modes) = (pane.last_key(), pane.terminal.modes());
    // A stop is an interrupt with no mail to follow it.
    let is_to_stop = pane
        .cli
        .as_ref()
        .is_some_and(|cli| cli.throttle.stopping.is_some() && cli.condition.activity() == Activity::Working);
    let waiting = if is_to_stop { Some(Mode::Interrupt) } else { waiting };
    let cli = pane.cli.as_mut().filter(|cli| waiting.is_some() || !cli.mail.courier.is_quiet())?;
    let harness = cx.settings.harnesses().get(&cli.harness).ok()?;
    let doorbell = if cli.mail.is_inbox_shut { harness.typed_doorbell() } else { harness.doorbell() };
    let activity = cli.condition.activity();
    let input_box = match cli.mail.courier.may_type(waiting, doorbell, activity) {
        true => harness.input_box(&pane.terminal),
        false => InputBox::Unknown,
    };
    let sight = Sight { now: cx.now, waiting, doorbell, activity, input_box, last_key };
    let ring = || parcel::ring(&format!("{:04x}", process::random() & 0xffff));
    let next = cli.mail.courier.step(&sight);
    if !matches!(next, CourierStep::Wait(_)) {
        tracing::info!(target: "mail", agent = %prefix, "{next:?}");
    }
    match next {
        CourierStep::Wait(until) => return until,
        CourierStep::TypeRing => pane.report(&encode_paste(ring().as_bytes(), modes)),
        CourierStep::PressEnter => pane.report(&encode_words(&["Enter".to_owned()], modes)),
        CourierStep::PressEscape => pane.report(&encode_words(&harness.interrupt_keys(), modes)),
        CourierStep::RingInbox => {
            if harness.holds_ring(&pane.terminal) {
                pane.report(&encode_words(&["C-u".to_owned()], modes));
            }
            let (socket, line) = (cx.paths.inbox_of(cx.records.roster.get(prefix)?), ring());
            // A ring that fails is like one that is dropped: the courier rings again.
            cx.work(move || harness.ring(&socket, &line), |_, _| ());
        }
    }
    reconcile_one(cx, prefix)
}
