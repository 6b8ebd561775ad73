//! How much may be spent in a day, and who has been stopped for spending it.

use jiff::civil::Date;

use super::{Amount, Entry, Unit, Usage};
use crate::domain::prelude::*;

/// The operator is warned when one part in this many is left.
const LAST_PART: u64 = 5;

/// One agent; with none, the whole fleet.
pub type Scope = Option<Prefix>;

/// `budget` in `fleet.yaml`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// For all agents together.
    pub day: Option<Amount>,
    /// For each agent, in a day.
    pub agent: Option<Amount>,
}

impl Budget {
    fn of(self, scope: &Scope) -> Option<Amount> {
        if scope.is_some() { self.agent } else { self.day }
    }

    pub fn is_set(self) -> bool {
        self.day.is_some() || self.agent.is_some()
    }

    /// The keys that are set in dollars.
    pub fn in_dollars(self) -> impl Iterator<Item = &'static str> {
        let keys = [("budget.day", self.day), ("budget.agent", self.agent)].into_iter();
        keys.filter(|(_, limit)| limit.is_some_and(|limit| limit.unit == Unit::Dollars)).map(|(key, _)| key)
    }
}

/// The budget of `day` was spent. Midnight does not end this: only the operator does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub day: Date,
    pub since: Timestamp,
}

/// The operator's leave to spend `more` on `day`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    pub day: Date,
    /// What had been spent, or the limit if that was still higher.
    spent: u64,
    more: Amount,
}

/// One day's spending against its limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gauge {
    pub spent: Amount,
    /// The budget, or what the operator has raised it to.
    pub limit: Amount,
    /// The budget, or the last amount by which it was raised.
    pub portion: Amount,
}

impl Gauge {
    pub fn is_spent(self) -> bool {
        self.spent.count >= self.limit.count
    }

    pub fn is_low(self) -> bool {
        self.limit.count.saturating_sub(self.spent.count) <= self.portion.count / LAST_PART
    }

    pub fn percent(self) -> u64 {
        self.spent.count.saturating_mul(100) / self.limit.count.max(1)
    }
}

impl Usage {
    /// None where no budget is set.
    pub fn gauge(&self, budget: Budget, scope: &Scope, day: Date) -> Option<Gauge> {
        let set = budget.of(scope)?;
        let spent = self.spent(scope.as_ref(), day).measured_in(set.unit);
        let allowed =
            self.allowances.get(scope).filter(|leave| leave.day == day && leave.more.unit == set.unit);
        let raised = allowed.map(|leave| (leave.spent.saturating_add(leave.more.count), leave.more));
        let (count, portion) = raised.filter(|(count, _)| *count > set.count).unwrap_or((set.count, set));
        Some(Gauge { spent, limit: Amount { count, ..set }, portion })
    }

    /// The fleet's gauge, and that of each agent that spent something on `day`.
    pub fn gauges(&self, budget: Budget, day: Date) -> impl Iterator<Item = (Scope, Gauge)> {
        let agents = budget.agent.into_iter().flat_map(move |_| self.spenders(day).cloned().map(Some));
        let scopes = [None].into_iter().chain(agents);
        scopes.filter_map(move |scope| self.gauge(budget, &scope, day).map(|gauge| (scope, gauge)))
    }

    pub fn stops(&self) -> impl Iterator<Item = (&Scope, Stop)> {
        self.stops.iter().map(|(scope, stop)| (scope, *stop))
    }

    pub fn is_stopped(&self, scope: &Scope) -> bool {
        self.stops.contains_key(scope)
    }

    /// Lifts each stop whose budget has since been raised or taken away, and stops whoever has spent today's.
    pub fn review(&self, budget: Budget, today: Date, now: Timestamp) -> Vec<Entry> {
        let is_spent = |scope: &Scope, day| self.gauge(budget, scope, day).is_some_and(Gauge::is_spent);
        let lifted =
            self.stops().filter(|(scope, stop)| !is_spent(scope, stop.day) && !is_spent(scope, today));
        let stopped =
            self.gauges(budget, today).filter(|(scope, gauge)| gauge.is_spent() && !self.is_stopped(scope));
        let stop = Stop { day: today, since: now };
        lifted
            .map(|(scope, _)| Entry::Lifted { agent: scope.clone() })
            .chain(stopped.map(|(agent, _)| Entry::Stopped { agent, stop }))
            .collect()
    }

    /// Lets `scope` spend `more` today, or else its budget again. On a new day, lifting the stop is enough.
    pub fn allow(
        &self,
        budget: Budget,
        scope: &Scope,
        more: Option<Amount>,
        today: Date,
    ) -> Result<Vec<Entry>> {
        let key = if scope.is_some() { "budget.agent" } else { "budget.day" };
        let (Some(set), Some(gauge)) = (budget.of(scope), self.gauge(budget, scope, today)) else {
            refuse!("fleet.yaml sets no {key}", "`fleet usage` shows the budgets");
        };
        if more.is_some_and(|more| more.unit != set.unit) {
            refuse!("{key} is {set}", "give the amount in the same unit");
        }
        let is_fresh_day = self.is_stopped(scope) && !gauge.is_spent();
        let allowed = more.or((!is_fresh_day).then_some(set)).map(|more| Entry::Allowed {
            agent: scope.clone(),
            allowance: Allowance { day: today, spent: gauge.spent.count.max(gauge.limit.count), more },
        });
        let lifted = self.is_stopped(scope).then(|| Entry::Lifted { agent: scope.clone() });
        Ok(allowed.into_iter().chain(lifted).collect())
    }
}
