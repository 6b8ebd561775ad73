//! Taking turns at shared resources: who holds what, who waits, and whose turn is next.

mod resource;
mod terms;
#[cfg(test)]
mod tests;

use super::prelude::*;
use super::renaming::Renaming;
use super::{Fact, LaunchId, Span};

pub use self::resource::Resource;
pub use self::terms::{Terms, lease_length};

/// One party's hold on a resource, or its place in the queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub resource: Resource,
    pub by: Party,
    /// The launch with whose process it ends; none for one made from outside any pane.
    pub launch: Option<LaunchId>,
    /// One line.
    pub purpose: String,
    /// The length of lease that was asked for, which beats `fleet.yaml`.
    pub ttl: Option<Span>,
    pub asked: Timestamp,
    /// None while it waits.
    pub lease: Option<Lease>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub granted: Timestamp,
    pub renewed: Timestamp,
}

/// What is known of whoever made a claim.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claimant {
    /// In the middle of a turn, where it may have no chance to call `heartbeat`.
    Busy,
    /// It could have called `heartbeat` at any time since then.
    FreeSince(Timestamp),
    Gone,
}

/// What has become of a claim.
#[derive(Clone, Debug, PartialEq)]
pub enum Turn {
    Granted(Claim),
    Lapsed(Claim),
    /// Its claimant has gone.
    Abandoned(Claim),
}

impl Turn {
    pub fn fact(&self) -> Fact {
        match self {
            Self::Granted(claim) => Fact::Claim(claim.clone()),
            Self::Lapsed(claim) | Self::Abandoned(claim) => claim.end(),
        }
    }
}

impl Claim {
    pub fn is_held(&self) -> bool {
        self.lease.is_some()
    }

    fn is(&self, resource: &Resource, by: &Party) -> bool {
        self.resource == *resource && self.by == *by
    }

    /// The same claim, held, with a lease that runs from `now`.
    pub fn leased(&self, now: Timestamp) -> Self {
        let granted = self.lease.map_or(now, |lease| lease.granted);
        Self { lease: Some(Lease { granted, renewed: now }), ..self.clone() }
    }

    pub fn end(&self) -> Fact {
        Fact::Unclaimed { resource: self.resource.clone(), by: self.by.clone() }
    }

    /// The length of its lease. A person sends no heartbeats, so theirs has an end only if they gave it one.
    pub fn lease_length(&self, terms: &Terms) -> Option<Span> {
        self.ttl.or_else(|| self.by.agent().map(|_| terms.ttl(&self.resource)))
    }

    /// When its lease lapses, if nothing changes. Only time in which the holder could have renewed it counts.
    pub fn expiry(&self, terms: &Terms, claimant: Claimant) -> Option<Timestamp> {
        let Claimant::FreeSince(free) = claimant else { return None };
        Some(self.lease_length(terms)?.after(self.lease?.renewed.max(free)))
    }
}

/// Every claim, in the order in which they were made. That order is the queue of every resource.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Claims {
    claims: Vec<Claim>,
    used: bool,
}

impl Claims {
    pub fn iter(&self) -> impl Iterator<Item = &Claim> + Clone {
        self.claims.iter()
    }

    /// Whether anything was ever claimed in this fleet.
    pub fn is_used(&self) -> bool {
        self.used
    }

    pub fn get(&self, resource: &Resource, by: &Party) -> Option<&Claim> {
        self.iter().find(|claim| claim.is(resource, by))
    }

    /// The resources that are claimed or listed, by name.
    pub fn resources<'a>(&'a self, terms: &'a Terms) -> BTreeSet<&'a Resource> {
        self.iter().map(|claim| &claim.resource).chain(terms.listed()).collect()
    }

    pub fn holders(&self, resource: &Resource) -> impl Iterator<Item = &Claim> {
        self.iter().filter(move |claim| claim.is_held() && claim.resource == *resource)
    }

    pub fn queue(&self, resource: &Resource) -> impl Iterator<Item = &Claim> {
        self.iter().filter(move |claim| !claim.is_held() && claim.resource == *resource)
    }

    /// The waiting claims of others that were made before `claim`, and want some of the same.
    fn ahead_of(&self, claim: &Claim) -> impl Iterator<Item = &Claim> {
        let earlier = self.iter().take_while(|other| !other.is(&claim.resource, &claim.by));
        earlier.filter(|other| {
            !other.is_held() && other.by != claim.by && other.resource.overlaps(&claim.resource)
        })
    }

    /// Its place in the queue, from 1; 0 if it is held.
    pub fn position(&self, claim: &Claim) -> usize {
        if claim.is_held() { 0 } else { 1 + self.ahead_of(claim).count() }
    }

    /// What keeps a claim waiting: holders first, then those who asked earlier.
    ///
    /// Nobody passes an earlier claim, even for a zone that is free, or small zones could starve a large one.
    /// The exception is a part of what one already holds, which takes nothing from anybody.
    pub fn obstacles(&self, claim: &Claim, terms: &Terms) -> impl Iterator<Item = &Claim> {
        let wanted = &claim.resource;
        let is_full = self.holders(wanted).count() >= terms.capacity(wanted);
        let held = self.iter().filter(|other| other.is_held());
        let is_own = held.clone().any(|other| other.by == claim.by && other.resource.covers(wanted));
        let holders = held.filter(move |other| {
            other.by != claim.by && other.resource.overlaps(wanted) && (is_full || other.resource != *wanted)
        });
        holders.chain(self.ahead_of(claim).filter(move |_| !is_own))
    }

    /// The next thing that must happen. Apply its fact and ask again, until there is none.
    pub fn next_turn(
        &self,
        now: Timestamp,
        terms: &Terms,
        claimant: impl Fn(&Claim) -> Claimant,
    ) -> Option<Turn> {
        let ended = self.iter().find_map(|claim| match claimant(claim) {
            Claimant::Gone => Some(Turn::Abandoned(claim.clone())),
            present => (claim.expiry(terms, present)? <= now).then(|| Turn::Lapsed(claim.clone())),
        });
        ended.or_else(|| {
            let free =
                self.iter().find(|claim| !claim.is_held() && self.obstacles(claim, terms).next().is_none());
            Some(Turn::Granted(free?.leased(now)))
        })
    }

    /// Each agent's claim that waits, and when its wait counts as long.
    pub fn waits(&self, terms: &Terms) -> impl Iterator<Item = (&Claim, Timestamp)> {
        let waiting = self.iter().filter(|claim| !claim.is_held() && claim.by.agent().is_some());
        waiting.map(|claim| (claim, terms.long_wait(&claim.resource).after(claim.asked)))
    }

    /// When the clock alone next changes something.
    pub fn deadline(
        &self,
        now: Timestamp,
        terms: &Terms,
        claimant: impl Fn(&Claim) -> Claimant,
    ) -> Option<Timestamp> {
        let expiries = self.iter().filter_map(|claim| claim.expiry(terms, claimant(claim)));
        expiries.chain(self.waits(terms).map(|(_, long)| long).filter(|long| *long > now)).min()
    }

    pub(super) fn put(&mut self, claim: Claim) {
        self.used = true;
        match self.claims.iter_mut().find(|known| known.is(&claim.resource, &claim.by)) {
            Some(known) => *known = claim,
            None => self.claims.push(claim),
        }
    }

    pub(super) fn remove(&mut self, resource: &Resource, by: &Party) {
        self.claims.retain(|claim| !claim.is(resource, by));
    }

    pub(in crate::domain) fn rename(&mut self, renaming: &Renaming) {
        self.claims.iter_mut().for_each(|claim| renaming.party(&mut claim.by));
    }
}
