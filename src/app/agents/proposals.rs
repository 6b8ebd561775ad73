//! Keeping the roster's proposals in step with `proposed-agents.yaml`.

use super::spawn;
use crate::app::prelude::*;
use crate::app::{architecture, launch, mail};
use crate::domain::proposals::Listing;
use crate::home::proposals::{self, FILE, Proposal, Proposals};
use crate::home::settings::{Stamp, stamp};
use crate::os::blocking::{self, Allowed};

/// An editor may empty the file while it saves, so an empty file counts only after this long.
const SAVING: Span = Span::seconds(1);

/// The file as it was when it was last read.
#[derive(Default)]
pub struct ProposalsFile {
    stamp: Stamp,
    /// The architect's harness, which proposals inherit.
    architect: Option<String>,
    /// The file was empty. Its proposals are withdrawn if it still is at this time.
    doubted_until: Option<Timestamp>,
}

/// Reads the file if it has changed, or the architect has. A script may save it and call at once.
pub fn catch_up_proposals(cx: &mut Context) {
    let architect =
        cx.records.roster.get(&cx.settings.config().coordinator).map(|agent| agent.harness.clone());
    let has_new_architect = std::mem::replace(&mut cx.state.agents.architect, architect.clone()) != architect;
    if has_new_architect || stamp(&cx.paths.home.join(FILE)) != cx.state.agents.stamp {
        reload(cx);
    }
}

/// Reads the file again. If it has a fault, its sound entries are taken, and none is withdrawn.
pub fn reload(cx: &mut Context) {
    let _io = blocking::allow(Allowed::Settings);
    settle_decided(cx);
    let (path, last) = (cx.paths.home.join(FILE), &mut cx.state.agents);
    // A save may empty the file between the first look and the read.
    let (before, outcome, after) = (stamp(&path), proposals::load(&cx.paths), stamp(&path));
    if std::mem::replace(&mut last.stamp, before) != before || after != before {
        last.doubted_until =
            (outcome.fault.is_none() && outcome.listed.is_empty()).then(|| cx.now + SAVING.0);
    }
    last.doubted_until.take_if(|until| *until <= cx.now);
    if last.doubted_until.is_none() || open(cx).is_empty() {
        cx.state.agents.doubted_until = None;
        let outcome = follow(cx, outcome);
        architecture::report_file(cx, FILE, outcome);
    }
}

/// Returns when to look again.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    if cx.state.agents.doubted_until.is_some_and(|until| until <= cx.now) {
        reload(cx);
    }
    settle_decided(cx);
    cx.state.agents.doubted_until
}

/// Whether the operator has yet to decide on an agent.
fn is_undecided(cx: &Context, prefix: &Prefix) -> bool {
    let is_unspawned =
        cx.records.roster.get(prefix).is_some_and(|agent| agent.lifecycle == Lifecycle::Unspawned);
    is_unspawned && launch::stage(cx, prefix).is_none()
}

fn open(cx: &Context) -> Vec<(Prefix, Option<String>)> {
    let listings = cx.records.listings.iter();
    let open = listings.filter_map(|(prefix, listing)| match listing {
        Listing::Open { launch_prompt } => Some((prefix.clone(), launch_prompt.clone())),
        Listing::Settled => None,
    });
    open.collect()
}

fn list(cx: &mut Context, prefix: &Prefix, listing: Option<Listing>) {
    if cx.records.listings.get(prefix) != listing.as_ref() {
        cx.record(Fact::Listed { prefix: prefix.clone(), listing });
    }
}

fn follow(cx: &mut Context, mut file: Proposals) -> Result<()> {
    let (mut offered, mut known) = (Vec::new(), Vec::new());
    file.sift(|proposal| {
        match cx.records.listings.get(&proposal.name) {
            Some(Listing::Settled) => {}
            None if cx.records.roster.get(&proposal.name).is_some() => known.push(proposal.name.clone()),
            _ => offered.push((draft(cx, proposal)?, proposal.clone())),
        }
        Ok(())
    });
    known.iter().for_each(|prefix| list(cx, prefix, Some(Listing::Settled)));
    for (prefix, _) in open(cx)
        .into_iter()
        .filter(|(prefix, _)| file.fault.is_none() && file.listed.iter().all(|kept| kept.name != *prefix))
    {
        list(cx, &prefix, None);
        cx.record(Fact::AgentRemoved { prefix });
    }
    for (agent, Proposal { name, launch_prompt, .. }) in offered {
        let name = &name;
        list(cx, name, Some(Listing::Open { launch_prompt }));
        if cx.records.roster.get(name).is_some() {
            cx.amend(name, |old| *old = Agent { color: old.color, created: old.created, ..agent });
        } else {
            cx.note(proposer(&agent), EventKind::Lifecycle, &format!("proposed {}", name.short()));
            cx.record(Fact::Agent(Agent { color: cx.records.roster.free_color(), ..agent }));
            cx.effect(Effect::LookForDrops);
        }
    }
    file.fault.map_or(Ok(()), Err)
}

/// The record that the architect's own `spawn_agent` would have made.
fn draft(cx: &Context, proposal: &Proposal) -> Result<Agent> {
    let architect = &cx.settings.config().coordinator;
    proposal.check(&cx.settings)?;
    let agent = spawn::SpawnAgent::proposed(proposal, cx)?;
    Ok(Agent { parent: cx.records.roster.get(architect).map(|_| architect.clone()), ..agent })
}

fn proposer(agent: &Agent) -> Party {
    agent.parent.clone().map_or(Party::Fleet, Party::Agent)
}

/// The first mail of an agent that the file proposes.
pub fn launch_prompt<'a>(cx: &'a Context, prefix: &Prefix) -> Option<&'a str> {
    match cx.records.listings.get(prefix)? {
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
        if let (Some(from), Some(body)) = (cx.records.roster.get(&prefix).map(proposer), launch_prompt) {
            match mail::compose(cx, &from, Address::One(prefix.party()), "Your first task", body) {
                Ok(first) => mail::send(cx, first),
                Err(refusal) => cx.fail(&format!("first-mail:{prefix:#}"), Some(&prefix), &refusal),
            }
        }
    }
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let unspawned = cx.records.roster.awake().filter(|agent| agent.lifecycle == Lifecycle::Unspawned);
    unspawned.filter(|agent| launch::stage(cx, &agent.prefix).is_none()).map(|agent| {
        let unsigned = if cx.records.listings.contains_key(&agent.prefix) { FILE } else { "operator" };
        let proposer = agent.parent.as_ref().map_or(unsigned, |parent| parent.short());
        let model = agent.model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
        let place = if agent.isolated { "a worktree of its own" } else { "your checkout" };
        let queued = cx.records.bus.queued(&agent.party()).next().map(|mail| mail.body.as_str());
        let first = launch_prompt(cx, &agent.prefix).or(queued);
        let first = first.map(|body| format!("\n\nFirst mail:\n{body}"));
        let paths =
            if agent.owns.is_empty() { String::new() } else { format!("\nOwns {}", agent.owns.join(", ")) };
        Need {
            id: format!("proposal:{:#}", agent.prefix),
            since: agent.created,
            agent: agent.parent.clone(),
            title: format!("{proposer} proposes {}", agent.prefix),
            detail: format!(
                "{}{paths}\nRuns {}{model} in {place}.{}",
                agent.responsibility,
                agent.harness,
                first.unwrap_or_default()
            ),
            kind: NeedKind::Proposal { prefix: agent.prefix.clone() },
        }
    })
}
