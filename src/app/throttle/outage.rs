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
use crate::domain::outages::{Outage, Setback};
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
fn current(cx: &Context) -> impl Iterator<Item = (&Prefix, &Setback)> {
    let is_live =
        |prefix| cx.records.roster().get(prefix).is_some_and(|agent| agent.lifecycle == Lifecycle::Live);
    throttle::brakes(cx).setbacks.iter().filter(move |(prefix, _)| is_live(*prefix))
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
fn amend_account(cx: &mut Context, prefix: &Prefix, change: impl Fn(&mut Setback)) {
    let kin: Vec<_> = current(cx)
        .map(|(other, _)| other.clone())
        .filter(|other| share_account(cx, prefix, other))
        .collect();
    throttle::amend(cx, |brakes| {
        brakes
            .setbacks
            .iter_mut()
            .filter(|(other, _)| kin.contains(other))
            .for_each(|(_, setback)| change(setback))
    });
}

fn store(cx: &mut Context, prefix: &Prefix, setback: Setback) {
    throttle::amend(cx, |brakes| drop(brakes.setbacks.insert(prefix.clone(), setback)));
}

fn explain(harness: &str, setback: &Setback) -> String {
    let clock = |at| TimeZone::system().to_datetime(at).strftime("%a %H:%M");
    match (setback.outage, setback.resets) {
        (Outage::Login, _) => format!("{harness} has lost its login"),
        (Outage::Limit, Some(resets)) => format!("{harness} is at its usage limit until {}", clock(resets)),
        (Outage::Limit, None) => format!("{harness} is at its usage limit"),
    }
}

/// The outage that holds an agent: its own, or a limit with a stated end that another on its account has met.
pub fn hold(cx: &Context, agent: &Prefix) -> Option<Hold> {
    let setback = match current(cx).find(|(prefix, _)| *prefix == agent) {
        Some((_, own)) => own.trying.is_none().then_some(own)?,
        None => {
            current(cx)
                .find(|(other, setback)| setback.resets.is_some() && share_account(cx, agent, other))?
                .1
        }
    };
    let why = format!("{}; fleet tries again by itself", explain(harness_of(cx, agent), setback));
    Some(Hold { kind: setback.outage.word(), why })
}

/// An agent's model has answered, so the others on its account need wait no longer.
pub fn answered(cx: &mut Context, prefix: &Prefix) {
    if throttle::brakes(cx).setbacks.contains_key(prefix) {
        throttle::amend(cx, |brakes| drop(brakes.setbacks.remove(prefix)));
        cx.note(Party::Agent(prefix.clone()), EventKind::Lifecycle, "carries on: its model answers again");
        let next = GAP.after(cx.now);
        amend_account(cx, prefix, |setback| setback.due = next);
    }
}

/// Has every wait end now.
pub fn hurry(cx: &mut Context) {
    let now = cx.now;
    throttle::amend(cx, |brakes| brakes.setbacks.values_mut().for_each(|setback| setback.due = now));
}

/// Takes in the turns that were cut off, lets through whoever is next, and returns when to look again.
pub fn tend(cx: &mut Context) -> Option<Timestamp> {
    let cut_off = cx.panes.iter_mut().filter_map(|pane| {
        let (prefix, occupant) = (pane.agent.as_ref()?, pane.occupant.as_mut()?);
        let (outage, said) = occupant.watcher.take_outage()?;
        Some((prefix.clone(), outage, said, occupant.unsecured.clone()))
    });
    for (prefix, outage, said, mut mail) in cut_off.collect::<Vec<_>>() {
        let same_spell = |(other, setback): &(&Prefix, &Setback)| {
            setback.outage == outage && harness_of(cx, other) == harness_of(cx, &prefix)
        };
        let since = current(cx).find(same_spell).map_or(cx.now, |(_, setback)| setback.since);
        let earlier = throttle::brakes(cx).setbacks.get(&prefix);
        let (failures, notice) =
            earlier.map_or((0, None), |earlier| (earlier.failures, earlier.notice.clone()));
        mail.retain(|id| Some(id) != notice.as_ref());
        let resets = harness::reset_time(&said, &cx.now.to_zoned_datetime(TimeZone::system()));
        let mut setback =
            Setback { outage, since, said, resets, failures, due: cx.now, trying: None, mail, notice };
        setback.fail(cx.now);
        // One failed try speaks for them all.
        let due = setback.due;
        amend_account(cx, &prefix, |other| other.due = other.due.max(due));
        store(cx, &prefix, setback);
    }
    let mut waiting: Vec<_> =
        current(cx).map(|(prefix, setback)| (setback.failures, prefix.clone())).collect();
    waiting.sort();
    // A try that has ended makes way before the next is weighed.
    let watched: Vec<_> = waiting.iter().filter_map(|(_, prefix)| watch_try(cx, prefix)).collect();
    waiting.iter().filter_map(|(_, prefix)| begin_try(cx, prefix)).chain(watched).min()
}

fn begin_try(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let mut setback =
        throttle::brakes(cx).setbacks.get(prefix).filter(|setback| setback.trying.is_none())?.clone();
    if throttle::on_starting(cx, Some(prefix)).is_some() {
        return None;
    }
    let pane = cx.panes.of_agent(prefix)?;
    let ahead = current(cx).filter(|(other, _)| harness_of(cx, other) == harness_of(cx, prefix));
    let ahead = ahead.filter_map(|(_, other)| Some(RIGHT_OF_WAY.after(other.trying?)));
    let menu =
        cx.settings.harnesses().get(&pane.occupant.as_ref()?.harness).ok()?.limit_menu_key(&pane.terminal);
    let typed = pane.last_key().filter(|_| menu.is_some()).map(|key| HANDS_OFF.after(key));
    let due = ahead.chain(typed).fold(setback.due, Timestamp::max);
    if cx.now < due {
        return Some(due);
    }
    let is_queued = |id| cx.records.bus().post(id).is_some_and(|post| post.state() == MailState::Queued);
    let last_notice = setback.notice.clone();
    if !last_notice.as_ref().is_some_and(is_queued) {
        setback.notice = post::notify(cx, prefix, Priority::Normal, "Carry on", CARRY_ON.to_owned());
    }
    let pane = cx.panes.of_agent_mut(prefix)?;
    if let Some(key) = menu {
        pane.report(&encode_words(&[key], pane.terminal.modes()));
    }
    // The CLI may have been started again since, and so have forgotten them.
    let unsecured = &mut pane.occupant.as_mut()?.unsecured;
    unsecured.retain(|id| Some(id) != last_notice.as_ref() && !setback.mail.contains(id));
    unsecured.extend(setback.mail.iter().cloned());
    setback.trying = Some(cx.now);
    store(cx, prefix, setback);
    Some(PATIENCE.after(cx.now))
}

/// Ends a try that came neither to an answer nor to the same outage.
fn watch_try(cx: &mut Context, prefix: &Prefix) -> Option<Timestamp> {
    let mut setback = throttle::brakes(cx).setbacks.get(prefix)?.clone();
    let (began, condition) = (setback.trying?, cx.panes.of_agent(prefix)?.condition()?);
    if condition.activity() == Activity::Working {
        return None;
    }
    let deadline = PATIENCE.after(began.max(condition.since));
    if cx.now < deadline {
        return Some(deadline);
    }
    if condition.since > began && condition.reading.detail.as_deref() == Some("interrupted") {
        throttle::amend(cx, |brakes| drop(brakes.setbacks.remove(prefix)));
    } else {
        setback.fail(cx.now);
        store(cx, prefix, setback);
    }
    None
}

/// One need for each spell, however many agents and tries it takes in.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let mut spells: BTreeMap<_, (&Setback, Vec<&str>)> = BTreeMap::new();
    for (prefix, setback) in current(cx) {
        let spell = spells.entry((harness_of(cx, prefix), setback.outage)).or_insert((setback, Vec::new()));
        spell.1.push(prefix.as_str());
    }
    spells.into_iter().map(|((name, outage), (setback, agents))| {
        let harness = cx.settings.harnesses().get(name).ok();
        let hint = harness.as_ref().and_then(|harness| harness.login_hint()).filter(|_| outage == Outage::Login);
        Need {
            id: format!("{}:{name}:{}", outage.word(), setback.since.as_second()),
            since: setback.since,
            agent: None,
            title: explain(name, setback),
            detail: format!(
                "{}\nMail is held for {}. {}Fleet tries again by itself, and they carry on one at a time; `fleet unpause` tries now.",
                setback.said,
                agents.join(", "),
                hint.map(|hint| format!("{hint} ")).unwrap_or_default(),
            ),
            kind: NeedKind::Failure,
        }
    })
}
