//! Holding the agents whose turns a usage limit or a lost login cut off.

use jiff::tz::TimeZone;

use super::Hold;
use crate::app::prelude::*;
use crate::app::usage;
use crate::domain::outage::{Outage, OutageRetry};
use crate::harness;

/// Between one agent's return and the next one's try.
const GAP: Span = Span::seconds(2);

/// The retries of the agents that are running.
pub fn retries(cx: &Context) -> impl Iterator<Item = (&Prefix, &OutageRetry)> {
    let is_live =
        |prefix| cx.records.roster.get(prefix).is_some_and(|agent| agent.lifecycle == Lifecycle::Live);
    cx.records.throttle.retries.iter().filter(move |(prefix, _)| is_live(*prefix))
}

pub fn harness_of<'a>(cx: &'a Context, prefix: &Prefix) -> &'a str {
    cx.records.roster.get(prefix).map_or("", |agent| &agent.harness)
}

/// Whether two agents draw on one allowance, as far as fleet can tell.
fn share_account(cx: &Context, one: &Prefix, other: &Prefix) -> bool {
    let account = |prefix| {
        let (agent, settings) = (cx.records.roster.get(prefix)?, cx.settings.config().settings(prefix));
        Some((&agent.harness, agent.model.clone().or(settings.model), settings.env))
    };
    account(one) == account(other)
}

/// Changes the retries of all who share an account with `prefix`.
fn amend_account(cx: &mut Context, prefix: &Prefix, change: impl Fn(&mut OutageRetry)) {
    let kin: Vec<_> = retries(cx)
        .map(|(other, _)| other.clone())
        .filter(|other| share_account(cx, prefix, other))
        .collect();
    super::amend(cx, |throttle| {
        for (other, retry) in &mut throttle.retries {
            if kin.contains(other) {
                change(retry);
            }
        }
    });
}

pub fn store_retry(cx: &mut Context, prefix: &Prefix, retry: OutageRetry) {
    super::amend(cx, |throttle| drop(throttle.retries.insert(prefix.clone(), retry)));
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
pub(super) fn hold(cx: &Context, agent: &Prefix) -> Option<Hold> {
    let retry = match retries(cx).find(|(prefix, _)| *prefix == agent) {
        Some((_, own)) => own.trying.is_none().then_some(own)?,
        None => {
            retries(cx).find(|(other, retry)| retry.resets.is_some() && share_account(cx, agent, other))?.1
        }
    };
    let why = format!("{}; fleet tries again by itself", explain(harness_of(cx, agent), retry));
    Some(Hold { kind: retry.outage.word().to_owned(), why })
}

/// An agent's model has answered, so the others on its account need wait no longer.
pub fn answered(cx: &mut Context, prefix: &Prefix) {
    if cx.records.throttle.retries.contains_key(prefix) {
        super::amend(cx, |throttle| drop(throttle.retries.remove(prefix)));
        cx.note(prefix.party(), EventKind::Lifecycle, "carries on: its model answers again");
        let next = GAP.after(cx.now);
        amend_account(cx, prefix, |retry| retry.due = next);
    }
}

/// Makes every retry due now.
pub fn hurry(cx: &mut Context) {
    let now = cx.now;
    super::amend(cx, |throttle| throttle.retries.values_mut().for_each(|retry| retry.due = now));
}

/// Takes in the turns that were cut off.
pub fn take_in(cx: &mut Context) {
    let cut_off = cx.panes.iter_mut().filter_map(|pane| {
        let (prefix, cli) = (pane.agent.as_ref()?, pane.cli.as_mut()?);
        let (outage, said) = cli.watcher.take_outage()?;
        Some((prefix.clone(), outage, said, cli.mail.unsecured.clone()))
    });
    for (prefix, outage, said, mut mail) in cut_off.collect::<Vec<_>>() {
        let same_spell = |(other, retry): &(&Prefix, &OutageRetry)| {
            retry.outage == outage && harness_of(cx, other) == harness_of(cx, &prefix)
        };
        let since = retries(cx).find(same_spell).map_or(cx.now, |(_, retry)| retry.since);
        let earlier = cx.records.throttle.retries.get(&prefix);
        let (failures, notice) =
            earlier.map_or((0, None), |earlier| (earlier.failures, earlier.notice.clone()));
        mail.retain(|id| Some(id) != notice.as_ref());
        let resets = harness::reset_time(&said, &cx.now.to_zoned_datetime(TimeZone::system()));
        let mut retry =
            OutageRetry { outage, since, said, resets, failures, due: cx.now, trying: None, mail, notice };
        retry.fail(cx.now);
        // They share an account, so after one has failed the others wait too.
        let due = retry.due;
        amend_account(cx, &prefix, |other| other.due = other.due.max(due));
        store_retry(cx, &prefix, retry);
    }
    look_for_clis(cx);
}

fn look_for_clis(cx: &mut Context) {
    if retries(cx).next().is_none() {
        cx.state.throttle.installed = None;
    } else if cx.state.throttle.installed.is_none() {
        cx.state.throttle.installed = Some(Vec::new());
        let (all, path) = (cx.settings.harnesses().clone(), cx.environment.search_path(&cx.paths));
        let look = move || all.installed(path.as_ref());
        cx.work(look, |found, cx| cx.state.throttle.installed = Some(found));
    }
}

/// The first CLI that is installed, takes mail, can be counted, and is in no outage itself.
fn refuge(cx: &Context) -> Option<&String> {
    let is_fit =
        |harness: Arc<harness::Harness>| harness.has_hooks() && usage::check_launch(cx, &harness).is_ok();
    cx.state.throttle.installed.iter().flatten().find(|name| {
        retries(cx).all(|(held, _)| harness_of(cx, held) != *name)
            && cx.settings.harnesses().get(name).is_ok_and(is_fit)
    })
}

/// One need for each outage, however many agents it holds.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let mut spells: BTreeMap<_, (&OutageRetry, Vec<Prefix>)> = BTreeMap::new();
    for (prefix, retry) in retries(cx) {
        let spell = spells.entry((harness_of(cx, prefix), retry.outage)).or_insert((retry, Vec::new()));
        spell.1.push(prefix.clone());
    }
    spells.into_iter().map(|((name, outage), (retry, agents))| {
        let harness = cx.settings.harnesses().get(name).ok();
        let hint = harness.as_ref().and_then(|harness| harness.login_hint()).filter(|_| outage == Outage::Login);
        let to = refuge(cx).filter(|_| outage == Outage::Limit).cloned();
        let offer = to.as_ref().map(|to| format!("\nOr move them to {to}, with their memory and mail, in new conversations."));
        Need {
            id: format!("{}:{name}:{}", outage.word(), retry.since.as_second()),
            since: retry.since,
            agent: None,
            title: explain(name, retry),
            detail: format!(
                "{}\nMail is held for {}. {}Fleet tries again by itself, and they carry on one at a time; `fleet unpause` tries now.{}",
                retry.said,
                agents.iter().map(Prefix::short).collect::<Vec<_>>().join(", "),
                hint.map(|hint| format!("{hint} ")).unwrap_or_default(),
                offer.unwrap_or_default(),
            ),
            kind: to.map_or(NeedKind::Failure, |to| NeedKind::Limit { agents, to }),
        }
    })
}
