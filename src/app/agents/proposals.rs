//! Keeping the roster's proposals in step with `proposed-agents.yaml`.

use jiff::Timestamp;

use super::spawn;
use crate::app::mail::post;
use crate::app::{Context, Effect};
use crate::domain::activity::Activity;
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::bus::Priority;
use crate::domain::proposals::Listing;
use crate::domain::timeline::EventKind;
use crate::domain::{Address, Fact, Party, Prefix, Refusal, Span};
use crate::home::proposals::{self, FILE, Proposal};
use crate::home::settings::{Stamp, stamp};

/// Raises or clears the fault of a file that the architect keeps. If it is at work it hears of a new one, which is
/// then most likely its own.
pub fn report(cx: &mut Context, file: &str, outcome: Result<(), Refusal>) {
    let architect = cx.settings.config().coordinator.clone();
    let condition = cx.panes.of_agent(&architect).and_then(|pane| pane.condition());
    if let Err(fault) = &outcome
        && condition.is_some_and(|condition| condition.activity() == Activity::Working)
        && cx.failures.get(file).is_none()
    {
        post::notify(cx, &architect, Priority::Normal, &format!("{file} could not be read"), fault.report());
    }
    cx.report(file, outcome);
}

/// How long an empty file may be one that is being saved.
const SAVING: Span = Span::seconds(1);

/// The file as it was when it was last read.
#[derive(Default)]
pub struct LastRead {
    stamp: Stamp,
    /// It was empty, and is to be believed at this time.
    doubted_until: Option<Timestamp>,
}

/// For a script that saves the file and calls at once.
pub fn catch_up(cx: &mut Context) {
    if stamp(&cx.paths.home.join(FILE)) != cx.proposals.stamp {
        reload(cx);
    }
}

/// Reads the file again. If it is broken, what it proposed before stands.
pub fn reload(cx: &mut Context) {
    settle_decided(cx);
    let (path, last) = (cx.paths.home.join(FILE), &mut cx.proposals);
    // A save may empty the file between the first look and the read.
    let (before, outcome, after) = (stamp(&path), proposals::load(&cx.paths), stamp(&path));
    if std::mem::replace(&mut last.stamp, before) != before || after != before {
        last.doubted_until = outcome.as_ref().is_ok_and(Vec::is_empty).then(|| cx.now + SAVING.0);
    }
    last.doubted_until.take_if(|until| *until <= cx.now);
    if last.doubted_until.is_none() || open(cx).is_empty() {
        cx.proposals.doubted_until = None;
        let outcome = outcome.and_then(|listed| follow(cx, listed));
        report(cx, FILE, outcome);
    }
}

/// Returns when to look again.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    if cx.proposals.doubted_until.is_some_and(|until| until <= cx.now) {
        reload(cx);
    }
    settle_decided(cx);
    cx.proposals.doubted_until
}

/// Whether the operator has yet to decide on an agent.
fn is_undecided(cx: &Context, prefix: &Prefix) -> bool {
    let is_unspawned =
        cx.records.roster().get(prefix).is_some_and(|agent| agent.lifecycle == Lifecycle::Unspawned);
    is_unspawned && cx.launches.stage(prefix).is_none()
}

fn open(cx: &Context) -> Vec<(Prefix, Option<String>)> {
    let listings = cx.records.listings().iter();
    let open = listings.filter_map(|(prefix, listing)| match listing {
        Listing::Open { launch_prompt } => Some((prefix.clone(), launch_prompt.clone())),
        Listing::Settled => None,
    });
    open.collect()
}

fn list(cx: &mut Context, prefix: &Prefix, listing: Option<Listing>) {
    if cx.records.listings().get(prefix) != listing.as_ref() {
        cx.record(Fact::Listed { prefix: prefix.clone(), listing });
    }
}

fn follow(cx: &mut Context, listed: Vec<Proposal>) -> Result<(), Refusal> {
    let (mut offered, mut known) = (Vec::new(), Vec::new());
    for proposal in &listed {
        match cx.records.listings().get(&proposal.name) {
            Some(Listing::Settled) => {}
            None if cx.records.roster().get(&proposal.name).is_some() => known.push(&proposal.name),
            _ => offered.push((
                draft(cx, proposal).map_err(|fault| proposals::fault(proposal.line, fault))?,
                proposal,
            )),
        }
    }
    known.into_iter().for_each(|prefix| list(cx, prefix, Some(Listing::Settled)));
    for (prefix, _) in
        open(cx).into_iter().filter(|(prefix, _)| listed.iter().all(|kept| kept.name != *prefix))
    {
        list(cx, &prefix, None);
        cx.record(Fact::AgentRemoved { prefix });
    }
    for (agent, Proposal { name, launch_prompt, .. }) in offered {
        list(cx, name, Some(Listing::Open { launch_prompt: launch_prompt.clone() }));
        if cx.records.roster().get(name).is_some() {
            cx.amend(name, |old| *old = Agent { color: old.color, created: old.created, ..agent });
        } else {
            cx.note(proposer(&agent), EventKind::Lifecycle, &format!("proposed {}", name.short()));
            cx.record(Fact::Agent(Agent { color: cx.records.roster().free_color(), ..agent }));
            cx.effects.push(Effect::LookForDrops);
        }
    }
    Ok(())
}

/// The record that the architect's own `spawn_agent` would have made.
fn draft(cx: &Context, proposal: &Proposal) -> Result<Agent, Refusal> {
    let architect = &cx.settings.config().coordinator;
    if proposal.name == *architect {
        return Err(Refusal::new(format!("{architect} is the architect"), "list only specialists"));
    }
    let agent = spawn::SpawnAgent::proposed(proposal, cx)?;
    Ok(Agent { parent: cx.records.roster().get(architect).map(|_| architect.clone()), ..agent })
}

fn proposer(agent: &Agent) -> Party {
    agent.parent.clone().map_or(Party::Fleet, Party::Agent)
}

/// The first mail of an agent that the file proposes.
pub fn launch_prompt<'a>(cx: &'a Context, prefix: &Prefix) -> Option<&'a str> {
    match cx.records.listings().get(prefix)? {
        Listing::Open { launch_prompt } => launch_prompt.as_deref(),
        Listing::Settled => None,
    }
}

/// Settles the proposals that the operator has decided on, and sends those who start their first mail.
fn settle_decided(cx: &mut Context) {
    for (prefix, launch_prompt) in open(cx) {
        if is_undecided(cx, &prefix) {
            continue;
        }
        list(cx, &prefix, Some(Listing::Settled));
        if let (Some(from), Some(body)) = (cx.records.roster().get(&prefix).map(proposer), launch_prompt) {
            match post::compose(
                cx,
                &from,
                Address::One(Party::Agent(prefix.clone())),
                "Your first task",
                body,
            ) {
                Ok(first) => post::send(cx, first),
                Err(refusal) => cx.fail(&format!("first-mail:{prefix}"), Some(&prefix), &refusal),
            }
        }
    }
}
