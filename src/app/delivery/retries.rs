//! Bringing agents back after an outage, one at a time.

use crate::app::prelude::*;
use crate::app::{mail, throttle};
use crate::domain::bus::MailState;
use crate::term::input::encode_words;

/// How long a try may stand still before it counts as failed.
const PATIENCE: Span = Span::seconds(30);

/// The longest that the other agents wait for one agent's try.
const RIGHT_OF_WAY: Span = Span::seconds(300);

/// How long after the operator's last key in a pane its menu is left to them.
const HANDS_OFF: Span = Span::seconds(10);

const CARRY_ON: &str = "Your last turn was cut off by a usage limit or a lost login. Carry on with what you were \
                        doing, and check what is already done before you repeat a step. ";

/// Lets through whoever is next, and returns when to look again.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let mut waiting: Vec<_> =
        throttle::retries(cx).map(|(prefix, retry)| (retry.failures, prefix.clone())).collect();
    waiting.sort();
    // First end the tries that have failed, so that they hold up no other.
    let watched: Vec<_> = waiting.iter().filter_map(|(_, prefix)| watch_try(cx, prefix)).collect();
    waiting.iter().filter_map(|(_, prefix)| begin_try(cx, prefix)).chain(watched).min()
}

fn begin_try(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let mut retry = cx.records.throttle.retries.get(prefix).filter(|retry| retry.trying.is_none())?.clone();
    if throttle::start_hold(cx, Some(prefix)).is_some() {
        return None;
    }
    let pane = cx.panes.of_agent(prefix)?;
    let ahead = throttle::retries(cx)
        .filter(|(other, _)| throttle::harness_of(cx, other) == throttle::harness_of(cx, prefix));
    let ahead = ahead.filter_map(|(_, other)| Some(RIGHT_OF_WAY.after(other.trying?)));
    let menu = cx.settings.harnesses().get(&pane.cli.as_ref()?.harness).ok()?.limit_menu_key(&pane.terminal);
    let typed = pane.last_key().filter(|_| menu.is_some()).map(|key| HANDS_OFF.after(key));
    let due = ahead.chain(typed).fold(retry.due, Timestamp::max);
    if cx.now < due {
        return Some(due);
    }
    let is_queued = |id| cx.records.bus.post(id).is_some_and(|post| post.state() == MailState::Queued);
    let last_notice = retry.notice.clone();
    if !last_notice.as_ref().is_some_and(is_queued) {
        retry.notice = mail::notify(cx, prefix, Priority::Normal, "Carry on", CARRY_ON.to_owned());
    }
    let pane = cx.panes.of_agent_mut(prefix)?;
    if let Some(key) = menu {
        pane.report(&encode_words(&[key], pane.terminal.modes()));
    }
    // The CLI may have been started again since, and so have forgotten them.
    let unsecured = &mut pane.cli.as_mut()?.mail.unsecured;
    unsecured.retain(|id| Some(id) != last_notice.as_ref() && !retry.mail.contains(id));
    unsecured.extend(retry.mail.iter().cloned());
    retry.trying = Some(cx.now);
    throttle::store_retry(cx, prefix, retry);
    Some(PATIENCE.after(cx.now))
}

/// Ends a try that came neither to an answer nor to the same outage.
fn watch_try(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let mut retry = cx.records.throttle.retries.get(prefix)?.clone();
    let (began, condition) = (retry.trying?, cx.panes.of_agent(prefix)?.condition()?);
    if condition.activity() == Activity::Working {
        return None;
    }
    let deadline = PATIENCE.after(began.max(condition.since));
    if cx.now < deadline {
        return Some(deadline);
    }
    if condition.since > began && condition.reading.detail.as_deref() == Some("interrupted") {
        throttle::amend(cx, |throttle| drop(throttle.retries.remove(prefix)));
    } else {
        retry.fail(cx.now);
        throttle::store_retry(cx, prefix, retry);
    }
    None
}
