//! The mail that a hook or a call hands to a model.

use crate::app::prelude::*;
use crate::app::{mail, throttle};
use crate::domain::bus::MailState;
use crate::domain::config::Mode;
use crate::domain::parcel::{self, Parcel};

fn mode(cx: &Context, message: &Message) -> Mode {
    cx.settings.config().delivery.mode(message.priority)
}

/// The pushed mail that fits in one hook's answer, what interrupts first.
pub fn parcel(cx: &Context, party: &Party, limit: usize) -> Parcel {
    let is_held = party.agent().is_some_and(|prefix| throttle::hold(cx, prefix).is_some());
    let mut messages: Vec<_> = mail::pushed(cx, party).filter(|_| !is_held).collect();
    messages.sort_by_key(|message| mode(cx, message));
    parcel::pack(&messages, limit)
}

/// The same as a turn starts, and then the notices that were not worth one.
pub fn opening_parcel(cx: &Context, party: &Party, limit: usize) -> Parcel {
    /// With less room, a notice would be cut to its heading.
    const LEAST: usize = 1500;
    let mut parcel = parcel(cx, party, limit);
    let asides: Vec<_> = mail::asides(cx, party).collect();
    let is_all = parcel.ids.len() == mail::pushed(cx, party).count();
    if let Some(room @ LEAST..) = limit.checked_sub(parcel.text.len()).filter(|_| is_all) {
        let more = parcel::pack(&asides, room);
        parcel.text += &more.text;
        parcel.ids.extend(more.ids);
    }
    parcel
}

/// Of the mail that a broken turn carried, what is delivered and still unanswered, to be given again.
pub fn repeat(cx: &Context, party: &Party, carried: &[MessageId], limit: usize) -> Parcel {
    let posts = carried.iter().filter_map(|id| cx.records.bus.post(id));
    let open = posts.filter(|post| post.state_with(party) == Some(MailState::Delivered));
    parcel::pack_again(&open.map(|post| &post.message).collect::<Vec<_>>(), limit)
}

/// The line that tells an agent, as a turn starts, of the mail that waits to be fetched.
pub fn poll_notice(cx: &Context, party: &Party) -> Option<String> {
    let count = mail::in_mode(cx, party, Mode::Poll).filter(|message| !message.is_aside()).count();
    (count > 0).then(|| {
        format!(
            "[fleet] {} waiting: call check_inbox when it suits.\n",
            counted(count, "low-priority message")
        )
    })
}

/// Marks as delivered the mail that a call gave the caller.
pub fn confirm_call(cx: &mut Context, party: &Party, receipt: &[MessageId]) {
    mail::confirm(cx, party, receipt);
    let cli = party.agent().and_then(|prefix| cx.panes.cli_mut(prefix));
    let drops =
        |name: &str| cx.settings.harnesses().get(name).is_ok_and(|harness| harness.drops_interrupted_turns());
    if let Some(cli) = cli.filter(|cli| drops(&cli.harness) && cli.condition.activity() == Activity::Working)
    {
        let new: Vec<_> = receipt.iter().filter(|id| !cli.mail.unsecured.contains(id)).cloned().collect();
        cli.mail.unsecured.extend(new);
    }
}
