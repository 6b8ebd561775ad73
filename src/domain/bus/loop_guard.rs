//! Two agents answering each other for ever, and the pause that stops them.

use std::collections::VecDeque;

use super::Message;
use crate::domain::config::Limits;
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;

/// Two agents, in the order of their names.
pub type Pair = [Prefix; 2];

/// The most turns that are remembered of one pair, and so twice the highest limit that can be reached.
const REMEMBERED: usize = 2000;

pub fn pair(one: Prefix, other: Prefix) -> Pair {
    if one <= other { [one, other] } else { [other, one] }
}

/// The pair between which a message passes, unless it is for several or someone is not an agent.
fn pair_of(message: &Message) -> Option<Pair> {
    match (&message.from, message.recipients.as_slice()) {
        (Party::Agent(from), [Party::Agent(to)]) => Some(pair(from.clone(), to.clone())),
        _ => None,
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Rally {
    last_sender: Option<Party>,
    /// When the word passed from one to the other, in milliseconds. A burst from one side is a single turn.
    turns: VecDeque<i64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LoopGuard {
    #[serde(with = "crate::domain::pairs")]
    loop_guard: BTreeMap<Pair, Rally>,
    #[serde(with = "crate::domain::pairs")]
    paused: BTreeMap<Pair, Timestamp>,
}

impl LoopGuard {
    /// The pair of `message`, which has been sent, if they have now gone back and forth too often.
    pub fn overheated(&self, message: &Message, limits: Limits) -> Option<Pair> {
        let pair = pair_of(message).filter(|pair| limits.rounds > 0 && !self.paused.contains_key(pair))?;
        let first = self.loop_guard.get(&pair)?.turns.iter().nth_back(limits.rounds.saturating_mul(2) - 1)?;
        (message.date <= limits.rounds_within.after(Timestamp::from_millisecond(*first).ok()?))
            .then_some(pair)
    }

    /// Whether `message` is being kept from `recipient`.
    pub fn holds(&self, message: &Message, recipient: &Party) -> bool {
        let pair = || Some(pair(message.from.agent()?.clone(), recipient.agent()?.clone()));
        !self.paused.is_empty() && pair().is_some_and(|pair| self.paused.contains_key(&pair))
    }

    /// Each paused pair, and since when.
    pub fn paused(&self) -> impl Iterator<Item = (&Pair, Timestamp)> {
        self.paused.iter().map(|(pair, since)| (pair, *since))
    }

    pub(in crate::domain) fn count(&mut self, message: &Message) {
        let Some(pair) = pair_of(message) else { return };
        let rally = self.loop_guard.entry(pair).or_default();
        if rally.last_sender.replace(message.from.clone()).as_ref() != Some(&message.from) {
            rally.turns.push_back(message.date.as_millisecond());
            rally.turns.drain(..rally.turns.len().saturating_sub(REMEMBERED));
        }
    }

    pub(in crate::domain) fn pause(&mut self, pair: Pair, since: Timestamp) {
        self.paused.insert(pair, since);
    }

    /// Ends a pause. The count starts again.
    pub(in crate::domain) fn release(&mut self, pair: &Pair) {
        self.paused.remove(pair);
        self.loop_guard.remove(pair);
    }

    /// Drops the counts and pauses of an agent that was removed, so that a new one of its name starts afresh.
    pub(in crate::domain) fn forget(&mut self, agent: &Prefix) {
        self.paused.retain(|pair, _| !pair.contains(agent));
        self.loop_guard.retain(|pair, _| !pair.contains(agent));
    }

    pub(in crate::domain) fn rename(&mut self, renaming: &Renaming) {
        let rename = |pair: &mut Pair| {
            pair.iter_mut().for_each(|agent| renaming.prefix(agent));
            pair.sort();
        };
        Renaming::rekey(&mut self.paused, |(pair, _)| rename(pair));
        Renaming::rekey(&mut self.loop_guard, |(pair, rally)| {
            rename(pair);
            if let Some(sender) = &mut rally.last_sender {
                renaming.party(sender);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Fact, Ledger};

    #[test]
    fn a_pause_ends_when_one_of_its_agents_is_removed() {
        let [api, db] = ["api", "db"].map(|name| name.parse::<Prefix>().unwrap());
        let mut ledger = Ledger::default();
        ledger.apply(Fact::Paused { agents: pair(api, db.clone()), since: Timestamp::UNIX_EPOCH });
        ledger.apply(Fact::AgentRemoved { prefix: db });
        assert_eq!(ledger.loop_guard.paused().count(), 0);
    }

    #[test]
    fn a_namesake_of_a_removed_agent_inherits_none_of_its_rounds() {
        let send = |ledger: &mut Ledger, id: &str, from: &str, to: &str| {
            let message: Message = serde_json::from_value(json!({
                "id": id, "thread": id, "from": from, "to": to, "recipients": [to],
                "priority": "normal", "date": Timestamp::UNIX_EPOCH, "verified": true,
            }))
            .unwrap();
            ledger.apply(Fact::Sent(message.clone()));
            ledger.loop_guard.overheated(&message, Limits { rounds: 1, ..Limits::default() }).is_some()
        };
        let mut ledger = Ledger::default();
        assert!(!send(&mut ledger, "a", "api-", "db-"));
        ledger.apply(Fact::AgentRemoved { prefix: "db".parse().unwrap() });
        assert!(!send(&mut ledger, "b", "db-", "api-"));
        assert!(send(&mut ledger, "c", "api-", "db-"));
    }
}
