//! What the agents have spent: by day, by agent, and by who woke it.

mod amount;
mod budget;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};

use jiff::civil::Date;

use super::prelude::*;
use super::renaming::Renaming;

pub use self::amount::{Amount, DOLLAR, Spend, Unit, brief};
pub use self::budget::{Allowance, Budget, Gauge, Scope, Stop};

/// How many of an agent's wakes are kept. Its transcript is read after each turn, so few are ever needed.
const WAKES: usize = 32;

/// How many bytes of each transcript have been counted, by the file's name.
pub type Marks = BTreeMap<String, u64>;

/// The record that a CLI keeps of an agent's conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub harness: String,
    pub transcript: PathBuf,
    pub conversation: String,
    /// What it holds from before this was not spent by this agent, or has been counted elsewhere.
    pub from: Timestamp,
    /// Its cost is counted as it grows, so the figure at its end is not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_live_cost: bool,
}

/// What an agent spent on one day, in turns that one party gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub day: Date,
    pub woken_by: Party,
    #[serde(flatten)]
    pub spend: Spend,
}

/// A change to the accounts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
pub enum Entry {
    /// The agent is now in this conversation.
    Source {
        agent: Prefix,
        source: Source,
    },
    /// Its turns from here on are another party's doing.
    Woken {
        agent: Prefix,
        by: Party,
        since: Timestamp,
    },
    /// The counts and how far they reach are one fact, so a crash can neither lose nor repeat any.
    Spent {
        agent: Prefix,
        shares: Vec<Share>,
        read: Marks,
    },
    Stopped {
        agent: Scope,
        stop: Stop,
    },
    Lifted {
        agent: Scope,
    },
    Allowed {
        agent: Scope,
        allowance: Allowance,
    },
}

/// What is needed to go on counting for one agent.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Meter {
    source: Option<Source>,
    marks: Marks,
    wakes: VecDeque<(Timestamp, Party)>,
    /// The tokens that its CLI's next cost will cover, by their lines of the accounts.
    #[serde(with = "crate::domain::pairs")]
    unpriced: BTreeMap<(Date, Party), u64>,
}

/// One line of the accounts.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub day: Date,
    pub agent: &'a Prefix,
    pub woken_by: &'a Party,
    pub spend: Spend,
}

/// The accounts. They outlast an agent that is removed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    days: BTreeMap<Date, BTreeMap<Prefix, BTreeMap<Party, Spend>>>,
    meters: HashMap<Prefix, Meter>,
    #[serde(with = "crate::domain::pairs")]
    stops: BTreeMap<Scope, Stop>,
    #[serde(with = "crate::domain::pairs")]
    allowances: BTreeMap<Scope, Allowance>,
}

impl Usage {
    /// What a removed agent spent under the new name is added to, and never replaced.
    pub(super) fn rename(&mut self, renaming: &Renaming) {
        for day in self.days.values_mut() {
            for (mut agent, shares) in std::mem::take(day) {
                renaming.prefix(&mut agent);
                let own = day.entry(agent).or_default();
                for (mut waker, spend) in shares {
                    renaming.party(&mut waker);
                    *own.entry(waker).or_default() += spend;
                }
            }
        }
        for meter in self.meters.values_mut() {
            for (_, waker) in &mut meter.wakes {
                renaming.party(waker);
            }
            for ((day, mut waker), tokens) in std::mem::take(&mut meter.unpriced) {
                renaming.party(&mut waker);
                *meter.unpriced.entry((day, waker)).or_default() += tokens;
            }
        }
        if let Some(meter) = self.meters.remove(&renaming.from) {
            self.meters.insert(renaming.to.clone(), meter);
        }
        let (from, to) = (Some(renaming.from.clone()), Some(renaming.to.clone()));
        if let Some(stop) = self.stops.remove(&from) {
            self.stops.insert(to.clone(), stop);
        }
        if let Some(allowance) = self.allowances.remove(&from) {
            self.allowances.insert(to, allowance);
        }
    }

    pub fn source(&self, agent: &Prefix) -> Option<&Source> {
        self.meters.get(agent)?.source.as_ref()
    }

    pub fn marks(&self, agent: &Prefix) -> Marks {
        self.meters.get(agent).map(|meter| meter.marks.clone()).unwrap_or_default()
    }

    /// Who had last woken `agent` at that time.
    pub fn waker(&self, agent: &Prefix, at: Timestamp) -> Option<&Party> {
        let wakes = &self.meters.get(agent)?.wakes;
        wakes.iter().rfind(|(since, _)| *since <= at).or(wakes.front()).map(|(_, by)| by)
    }

    /// Everything from the day `first` on.
    pub fn rows(&self, first: Date) -> impl Iterator<Item = Row<'_>> {
        self.days.range(first..).flat_map(|(&day, agents)| {
            agents.iter().flat_map(move |(agent, wakers)| {
                wakers.iter().map(move |(woken_by, &spend)| Row { day, agent, woken_by, spend })
            })
        })
    }

    /// What an agent, or with none the fleet, spent on `day`.
    pub fn spent(&self, agent: Option<&Prefix>, day: Date) -> Spend {
        let Some(agents) = self.days.get(&day) else { return Spend::default() };
        match agent {
            Some(agent) => agents.get(agent).into_iter().flat_map(BTreeMap::values).copied().sum(),
            None => agents.values().flat_map(BTreeMap::values).copied().sum(),
        }
    }

    /// The agents that spent something on `day`.
    pub fn spenders(&self, day: Date) -> impl Iterator<Item = &Prefix> {
        self.days.get(&day).into_iter().flat_map(BTreeMap::keys)
    }

    pub(super) fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Source { agent, source } => {
                let meter = self.meters.entry(agent).or_default();
                if meter.source.as_ref().is_some_and(|last| last.harness != source.harness) {
                    meter.unpriced.clear();
                }
                meter.source = Some(source);
            }
            Entry::Woken { agent, by, since } => {
                let wakes = &mut self.meters.entry(agent).or_default().wakes;
                wakes.push_back((since, by));
                wakes.drain(..wakes.len().saturating_sub(WAKES));
            }
            Entry::Spent { agent, shares, read } => {
                let meter = self.meters.entry(agent.clone()).or_default();
                // With a live cost, the figure comes before the tokens that it is for.
                let is_priced = meter.source.as_ref().is_some_and(|source| source.has_live_cost);
                let has_cost = shares.iter().any(|share| share.spend.cost().is_some());
                for Share { day, woken_by, spend } in shares {
                    let unpriced = if is_priced { 0 } else { spend.tokens() };
                    *meter.unpriced.entry((day, woken_by.clone())).or_default() += unpriced;
                    let wakers = self.days.entry(day).or_default().entry(agent.clone()).or_default();
                    *wakers.entry(woken_by).or_default() += Spend { unpriced, ..spend };
                }
                for ((day, woken_by), tokens) in meter.unpriced.extract_if(.., |_, _| has_cost) {
                    let row =
                        self.days.get_mut(&day).and_then(|agents| agents.get_mut(&agent)?.get_mut(&woken_by));
                    if let Some(spend) = row {
                        spend.unpriced = spend.unpriced.saturating_sub(tokens);
                    }
                }
                meter.marks.extend(read);
            }
            Entry::Stopped { agent, stop } => drop(self.stops.insert(agent, stop)),
            Entry::Lifted { agent } => drop(self.stops.remove(&agent)),
            Entry::Allowed { agent, allowance } => drop(self.allowances.insert(agent, allowance)),
        }
    }
}

/// The sum of `rows` for each `key`, the greatest first.
pub fn ranked<'a, K: Ord>(
    rows: impl Iterator<Item = Row<'a>>,
    key: impl Fn(Row<'a>) -> K,
) -> Vec<(K, Spend)> {
    let mut sums = BTreeMap::<K, Spend>::new();
    rows.for_each(|row| *sums.entry(key(row)).or_default() += row.spend);
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|(_, spend)| std::cmp::Reverse(spend.tokens()));
    sums
}

/// The tokens that each party's turns took. A cost is reported for a whole run, so it has no one cause.
pub fn by_waker<'a>(rows: impl Iterator<Item = Row<'a>>) -> Vec<(Party, Spend)> {
    let tokens = rows.map(|row| Row { spend: Spend { microdollars: 0, ..row.spend }, ..row });
    ranked(tokens.filter(|row| !row.spend.is_nothing()), |row| row.woken_by.clone())
}

/// The first of the `days` days that end with `today`.
pub fn first_of(days: u16, today: Date) -> Date {
    let back = jiff::Span::new().days(days.saturating_sub(1));
    today.saturating_sub(back)
}
