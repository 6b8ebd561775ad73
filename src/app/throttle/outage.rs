//! Waiting out usage limits and lost logins, and bringing the agents back one at a time.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Hold;
use crate::app::mail::post;
use crate::app::{Context, throttle};
use crate::domain::activity::Activity;
use crate::domain::agents::Lifecycle;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{MailState, Priority};
use crate::domain::outage::{Outage, OutageRetry};
use crate::domain::timeline::EventKind;
use crate::domain::{Party, Prefix, Span};
use crate::harness;
use crate::term::input::encode_words;

/// Between one agent's return and the next one's try.
const GAP: Span = Span::seconds(2);

/// How long a try may stand still before it counts as failed.
const PATIENCE: Span = Span::seconds(30);

/// How long one agent's try keeps the others waiting, should its model be slow to answer.
const RIGHT_OF_WAY: Span = Span::seconds(300);

/// How long after the operator's last key in a pane its menu is left to them.
const HANDS_OFF: Span = Span::seconds(10);

const CARRY_ON: &str = "Your last turn was cut off by a usage limit or a lost login. Carry on with what you were \
                        doing, and check what is already done before you repeat a step. This needs no reply.";

/// The setbacks of the agents that are running.
fn current(cx: &Context) -> impl Iterator<Item = (&Prefix, &OutageRetry)> {
    let is_live =
        |prefix| cx.records.roster().get(prefix).is_some_and(|agent| agent.lifecycle == Lifecycle::Live);
    throttle::throttle(cx).retries.iter().filter(move |(prefix, _)| is_live(*prefix))
}

fn harness_of<'a>(cx: &'a Context, prefix: &Prefix) -> &'a str {
    cx.records.roster().get(prefix).map_or("", |agent| &agent.harness)
}

/// Whether two agents draw on one allowance, as far as fleet can tell.
fn share_account(cx: &Context, one: &Prefix, other: &Prefix) -> bool {
    let account = |prefix| {
        let (agent, settings) = (cx.records.roster().get(prefix)?, cx.settings.config().settings(prefix));
        Some((&agent.harness, agent.model.clone().or(settings.model), settings.env))
    };
    account(one) == account(other)
}

/// Changes the setbacks of all who share an account with `prefix`.
fn amend_account(cx: &mut Context, prefix: &Prefix, change: impl Fn(&mut OutageRetry)) {
    let kin: Vec<_> = current(cx)
        .map(|(other, _)| other.clone())
        .filter(|other| share_account(cx, prefix, other))
        .collect();
    throttle::amend(cx, |throttle| {
        throttle
            .retries
            .iter_mut()
            .filter(|(other, _)| kin.contains(other))
            .for_each(|(_, retry)| change(retry))
    });
}

fn store(cx: &mut Context, prefix: &Prefix, retry: OutageRetry) {
    throttle::amend(cx, |throttle| drop(throttle.retries.insert(prefix.clone(), retry)));
}

fn explain(harness: &str, retry: &OutageRetry) -> String {
    let clock = |at| TimeZone::system().to_datetime(at).strftime("%a %H:%M");
    match (retry.outage, retry.resets) {
        (Outage::Login, _) => format!("{harness} has lost its login"),
        (Outage::Limit, Some(resets)) => format!("{harness} is at its usage limit until {}", clock(resets)),
        (Outage::Limit, None) => format!("{harness} is at its usage limit"),
    }
}

/// The outage that holds an agent: its own, or a limit with a stated end that another on its account has met.
pub fn hold(cx: &Context, agent: &Prefix) -> Option<Hold> {
    let retry = match current(cx).find(|(prefix, _)| *prefix == agent) {
        Some((_, own)) => own.trying.is_none().then_some(own)?,
        None => {
            current(cx).find(|(other, retry)| retry.resets.is_some() && share_account(cx, agent, other))?.1
        }
    };
    let why = format!("{}; fleet tries again by itself", explain(harness_of(cx, agent), retry));
    Some(Hold { kind: retry.outage.word(), why })
}

/// An agent's model has answered, so the others on its account need wait no longer.
pub fn answered(cx: &mut Context, prefix: &Prefix) {
    if throttle::throttle(cx).retries.contains_key(prefix) {
        throttle::amend(cx, |throttle| drop(throttle.retries.remove(prefix)));
        cx.note(Party::Agent(prefix.clone()), EventKind::Lifecycle, "carries on: its model answers again");
        let next = GAP.after(cx.now);
        amend_account(cx, prefix, |retry| retry.due = next);
    }
}

/// Has every wait end now.
pub fn hurry(cx: &mut Context) {
    let now = cx.now;
    throttle::amend(cx, |throttle| throttle.retries.values_mut().for_each(|retry| retry.due = now));
}

/// Takes in the turns that were cut off, lets through whoever is next, and returns when to look again.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let cut_off = cx.panes.iter_mut().filter_map(|pane| {
        let (prefix, cli) = (pane.agent.as_ref()?, pane.cli.as_mut()?);
        let (outage, said) = cli.watcher.take_outage()?;
        Some((prefix.clone(), outage, said, cli.unsecured.clone()))
    });
    for (prefix, outage, said, mut mail) in cut_off.collect::<Vec<_>>() {
        let same_spell = |(other, retry): &(&Prefix, &OutageRetry)| {
            retry.outage == outage && harness_of(cx, other) == harness_of(cx, &prefix)
        };
        let since = current(cx).find(same_spell).map_or(cx.now, |(_, retry)| retry.since);
        let earlier = throttle::throttle(cx).retries.get(&prefix);
        let (failures, notice) =
            earlier.map_or((0, None), |earlier| (earlier.failures, earlier.notice.clone()));
        mail.retain(|id| Some(id) != notice.as_ref());
        let resets = harness::reset_time(&said, &cx.now.to_zoned_datetime(TimeZone::system()));
        let mut retry =
            OutageRetry { outage, since, said, resets, failures, due: cx.now, trying: None, mail, notice };
        retry.fail(cx.now);
        // One failed try speaks for them all.
        let due = retry.due;
        amend_account(cx, &prefix, |other| other.due = other.due.max(due));
        store(cx, &prefix, retry);
    }
    let mut waiting: Vec<_> = current(cx).map(|(prefix, retry)| (retry.failures, prefix.clone())).collect();
    waiting.sort();
    // A try that has ended makes way before the next is weighed.
    let watched: Vec<_> = waiting.iter().filter_map(|(_, prefix)| watch_try(cx, prefix)).collect();
    waiting.iter().filter_map(|(_, prefix)| begin_try(cx, prefix)).chain(watched).min()
}

fn begin_try(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let mut retry =
        throttle::throttle(cx).retries.get(prefix).filter(|retry| retry.trying.is_none())?.clone();
    if throttle::on_starting(cx, Some(prefix)).is_some() {
        return None;
    }
    let pane = cx.panes.of_agent(prefix)?;
    let ahead = current(cx).filter(|(other, _)| harness_of(cx, other) == harness_of(cx, prefix));
    let ahead = ahead.filter_map(|(_, other)| Some(RIGHT_OF_WAY.after(other.trying?)));
    let menu = cx.settings.harnesses().get(&pane.cli.as_ref()?.harness).ok()?.limit_menu_key(&pane.terminal);
    let typed = pane.last_key().filter(|_| menu.is_some()).map(|key| HANDS_OFF.after(key));
    let due = ahead.chain(typed).fold(retry.due, Timestamp::max);
    if cx.now < due {
        return Some(due);
    }
    let is_queued = |id| cx.records.bus().post(id).is_some_and(|post| post.state() == MailState::Queued);
    let last_notice = retry.notice.clone();
    if !last_notice.as_ref().is_some_and(is_queued) {
        retry.notice = post::notify(cx, prefix, Priority::Normal, "Carry on", CARRY_ON.to_owned());
    }
    let pane = cx.panes.of_agent_mut(prefix)?;
    if let Some(key) = menu {
        pane.report(&encode_words(&[key], pane.terminal.modes()));
    }
    // The CLI may have been started again since, and so have forgotten them.
    let unsecured = &mut pane.cli.as_mut()?.unsecured;
    unsecured.retain(|id| Some(id) != last_notice.as_ref() && !retry.mail.contains(id));
    unsecured.extend(retry.mail.iter().cloned());
    retry.trying = Some(cx.now);
    store(cx, prefix, retry);
    Some(PATIENCE.after(cx.now))
}

/// Ends a try that came neither to an answer nor to the same outage.
fn watch_try(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let mut retry = throttle::throttle(cx).retries.get(prefix)?.clone();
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
        store(cx, prefix, retry);
    }
    None
}

/// One need for each spell, however many agents and tries it takes in.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let mut spells: BTreeMap<_, (&OutageRetry, Vec<&str>)> = BTreeMap::new();
    for (prefix, retry) in current(cx) {
        let spell = spells.entry((harness_of(cx, prefix), retry.outage)).or_insert((retry, Vec::new()));
        spell.1.push(prefix.as_str());
    }
    spells.into_iter().map(|((name, outage), (retry, agents))| {
        let harness = cx.settings.harnesses().get(name).ok();
        let hint = harness.as_ref().and_then(|harness| harness.login_hint()).filter(|_| outage == Outage::Login);
        Need {
            id: format!("{}:{name}:{}", outage.word(), retry.since.as_second()),
            since: retry.since,
            agent: None,
            title: explain(name, retry),
            detail: format!(
                "{}\nMail is held for {}. {}Fleet tries again by itself, and they carry on one at a time; `fleet unpause` tries now.",
                retry.said,
                agents.join(", "),
                hint.map(|hint| format!("{hint} ")).unwrap_or_default(),
            ),
            kind: NeedKind::Failure,
        }
    })
}
