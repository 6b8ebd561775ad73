//! What the fleet has on record, and the facts from which it is rebuilt.

use super::TaskId;
use super::agents::{Agent, Roster};
use super::bus::loop_guard::{LoopGuard, Pair};
use super::bus::{Bus, Message, MessageId, Thread, ThreadId};
use super::claims::{Claim, Claims, Resource};
use super::merge::{HandIn, HandIns};
use super::ownership::{Grant, Grants};
use super::prelude::*;
use super::proposals::{Listing, Listings};
use super::renaming::Renaming;
use super::sessions::{ExternalSession, Sessions};
use super::tasks::{Progress, Task, Tasks};
use super::throttle::Throttle;
use super::usage::{self, Usage};
use super::wake::{Climbs, Off, Passage};
use super::witness::{Entry, Witness};

/// Something that happened and must outlast the server: one line of the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "fact", rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "a fact is applied at once, and never kept")]
pub enum Fact {
    /// An agent's whole record; the last one stands.
    Agent(Agent),
    AgentRemoved {
        prefix: Prefix,
    },
    /// All that was of one name is now of another. The witness log alone keeps the old one.
    AgentRenamed {
        from: Prefix,
        to: Prefix,
    },
    /// What has become of a name in `proposed-agents.yaml`; nothing, if it was taken out undecided.
    Listed {
        prefix: Prefix,
        listing: Option<Listing>,
    },
    Sent(Message),
    Delivered {
        to: Party,
        ids: Vec<MessageId>,
    },
    /// These were delivered in a turn that no model kept.
    Requeued {
        to: Party,
        ids: Vec<MessageId>,
    },
    Closed {
        thread: ThreadId,
        by: Party,
    },
    /// These threads are in a volume, and leave the bus.
    Filed {
        threads: Vec<ThreadId>,
    },
    /// A thread comes onto the bus whole: a filed one that is replied to, or a decision from the team.
    Recalled {
        thread: Thread,
    },
    /// This mail for one party is now another's to read and answer.
    Readdressed {
        ids: Vec<MessageId>,
        from: Party,
        to: Party,
    },
    /// Steps of the wake ladder were taken.
    Climbed(Passage),
    StepOff(Off),
    /// For one agent that had turned it off; with none, for all.
    StepOn {
        step: String,
        agent: Option<Prefix>,
    },
    /// The whole record of a session outside the panes; the last one stands.
    Session(ExternalSession),
    SessionEnded {
        agent: Prefix,
        label: String,
    },
    /// A claim's whole record; the last one stands, in the place of the first.
    Claim(Claim),
    Unclaimed {
        resource: Resource,
        by: Party,
    },
    /// The recipient of these was told that it has yet to answer them.
    Reminded {
        ids: Vec<MessageId>,
    },
    Granted(Grant),
    /// These grants were revoked, or their work has landed.
    Revoked {
        ids: Vec<String>,
    },
    /// A hand-in's whole record; the last one stands.
    HandIn(HandIn),
    TaskAdded(Box<Task>),
    /// All of a task that changes; the last one stands.
    TaskMoved {
        id: TaskId,
        progress: Box<Progress>,
    },
    /// A task's verdict is now for another to hear.
    TaskRedirected {
        id: TaskId,
        to: Party,
    },
    Witnessed(Entry),
    /// The whole throttle; the last one stands.
    Brakes(Throttle),
    Usage(usage::Entry),
    /// Mail between these two is held.
    Paused {
        agents: Pair,
        since: Timestamp,
    },
    Unpaused {
        agents: Pair,
    },
}

/// The parts that change only by a [`Fact`], so that replaying the journal gives the same state. Features get it
/// only to read.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub roster: Roster,
    pub listings: Listings,
    pub bus: Bus,
    pub claims: Claims,
    pub climbs: Climbs,
    pub sessions: Sessions,
    pub loop_guard: LoopGuard,
    pub throttle: Throttle,
    pub grants: Grants,
    pub hand_ins: HandIns,
    pub tasks: Tasks,
    pub witness: Witness,
    pub usage: Usage,
    /// For each name that an agent has given up, the one that it has now.
    successors: std::collections::HashMap<Prefix, Prefix>,
}

impl Ledger {
    /// The name that the agent now has which was once called `old`.
    pub fn successor(&self, old: &Prefix) -> Option<&Prefix> {
        self.successors.get(old)
    }

    /// Gives each message its subject and body, which the journal lacks. Returns how many `fill` could not find.
    pub fn fill_mail(&mut self, fill: impl Fn(&mut Message) -> bool) -> usize {
        self.bus.fill(fill)
    }

    /// Each name that an agent has given up, and that nobody has taken since.
    pub fn renamings(&self) -> Vec<Renaming> {
        let free = self.successors.iter().filter(|(old, _)| self.roster.get(old).is_none());
        free.map(|(from, to)| Renaming { from: from.clone(), to: to.clone() }).collect()
    }

    fn rename(&mut self, renaming: &Renaming) {
        if self.roster.get(&renaming.from).is_none() || self.roster.get(&renaming.to).is_some() {
            return;
        }
        // Every part is named, so that a new one cannot be forgotten.
        let Self {
            roster,
            successors,
            throttle,
            usage,
            listings: _,
            bus,
            claims,
            climbs,
            sessions,
            loop_guard,
            grants,
            hand_ins,
            tasks,
            witness: _,
        } = self;
        successors.values_mut().for_each(|name| renaming.prefix(name));
        successors.insert(renaming.from.clone(), renaming.to.clone());
        Renaming::rekey(&mut throttle.deferred, |name| renaming.prefix(name));
        Renaming::rekey(&mut throttle.retries, |(name, _)| renaming.prefix(name));
        usage.rename(renaming);
        roster.rename(renaming);
        bus.rename(renaming);
        claims.rename(renaming);
        climbs.rename(renaming);
        sessions.rename(renaming);
        loop_guard.rename(renaming);
        grants.rename(renaming);
        hand_ins.rename(renaming);
        tasks.rename(renaming);
    }

    pub fn apply(&mut self, fact: Fact) {
        match fact {
            Fact::Agent(agent) => self.roster.put(agent),
            Fact::AgentRemoved { prefix } => {
                self.roster.remove(&prefix);
                self.throttle.deferred.remove(&prefix);
                self.throttle.retries.remove(&prefix);
                self.successors.retain(|old, new| *old != prefix && *new != prefix);
                self.climbs.forget(|reader| reader.agent == prefix);
                self.sessions.end(|session| session.agent == prefix);
                self.grants.end(|grant| grant.to == prefix);
                self.loop_guard.forget(&prefix);
                self.bus.forget(&Party::Agent(prefix));
            }
            Fact::AgentRenamed { from, to } => self.rename(&Renaming { from, to }),
            Fact::Listed { prefix, listing: Some(listing) } => drop(self.listings.insert(prefix, listing)),
            Fact::Listed { prefix, listing: None } => drop(self.listings.remove(&prefix)),
            Fact::Sent(message) => {
                self.loop_guard.count(&message);
                self.bus.add(message);
            }
            Fact::Granted(grant) => self.grants.add(grant),
            Fact::Revoked { ids } => self.grants.end(|grant| ids.contains(&grant.id)),
            Fact::HandIn(hand_in) => self.hand_ins.put(hand_in),
            Fact::TaskAdded(task) => self.tasks.add(*task),
            Fact::TaskMoved { id, progress } => self.tasks.advance(&id, *progress),
            Fact::TaskRedirected { id, to } => self.tasks.redirect(&id, to),
            Fact::Witnessed(entry) => self.witness.add(entry),
            Fact::Brakes(throttle) => self.throttle = throttle,
            Fact::Usage(entry) => self.usage.apply(entry),
            Fact::Reminded { ids } => self.bus.remind(ids),
            Fact::Paused { agents, since } => self.loop_guard.pause(agents, since),
            Fact::Unpaused { agents } => self.loop_guard.release(&agents),
            Fact::Delivered { to, ids } => ids.iter().for_each(|id| self.bus.deliver(id, &to)),
            Fact::Requeued { to, ids } => ids.iter().for_each(|id| self.bus.requeue(id, &to)),
            Fact::Readdressed { ids, from, to } => {
                ids.iter().for_each(|id| self.bus.readdress(id, &from, &to))
            }
            Fact::Climbed(passage) => self.climbs.pass(passage),
            Fact::StepOff(off) => self.climbs.turn_off(off),
            Fact::StepOn { step, agent } => self.climbs.turn_on(&step, agent.as_ref()),
            Fact::Session(session) => self.sessions.put(session),
            Fact::SessionEnded { agent, label } => {
                self.climbs.forget(|reader| reader.agent == agent && reader.session.as_ref() == Some(&label));
                self.sessions.end(|session| session.agent == agent && session.label == label);
            }
            Fact::Claim(claim) => self.claims.put(claim),
            Fact::Unclaimed { resource, by } => self.claims.remove(&resource, &by),
            Fact::Closed { thread, .. } => self.bus.close(&thread),
            Fact::Filed { threads } => threads.iter().for_each(|id| self.bus.remove(id)),
            Fact::Recalled { thread } => self.bus.recall(&thread),
        }
    }
}
