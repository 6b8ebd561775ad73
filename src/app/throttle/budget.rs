//! Warning of a budget, holding turns once it is spent, and the operator's leave to go on.

use super::Hold;
use crate::app::prelude::*;
use crate::app::usage::{BudgetUse, today};
use crate::domain::usage::{Amount, Entry, Gauge, Scope, Stop};

fn name(scope: &Scope) -> &str {
    scope.as_ref().map_or("the fleet", Prefix::short)
}

fn command(scope: &Scope) -> String {
    scope
        .as_ref()
        .map_or_else(|| "fleet budget allow".to_owned(), |agent| format!("fleet budget allow {agent}"))
}

/// The spent budget that keeps turns from `agent`, or with none from the whole fleet.
pub(super) fn hold(cx: &Context, agent: Option<&Prefix>) -> Option<Hold> {
    let scope = [None, agent.cloned()].into_iter().find(|scope| cx.records.usage.is_stopped(scope))?;
    Some(Hold {
        kind: "budget".to_owned(),
        why: format!("{} has spent its budget; `{}` goes on", name(&scope), command(&scope)),
    })
}

pub fn reconcile(cx: &mut Context) {
    let (budget, today) = (cx.settings.config().budget, today(cx));
    for entry in cx.records.usage.review(budget, today, cx.now) {
        if let Entry::Stopped { agent, .. } | Entry::Lifted { agent } = &entry {
            let is_stop = matches!(entry, Entry::Stopped { .. });
            let news = if is_stop { "has spent its budget" } else { "is within its budget again" };
            let who = agent.clone().map_or(Party::Fleet, Party::Agent);
            cx.note(who, EventKind::Lifecycle, news);
        }
        cx.record(Fact::Usage(entry));
    }
    let usage = &cx.records.usage;
    let low = usage.gauges(budget, today).filter(|(scope, gauge)| gauge.is_low() && !usage.is_stopped(scope));
    let was_low = std::mem::take(&mut cx.state.throttle.low);
    cx.state.throttle.low =
        low.map(|(scope, _)| (scope.clone(), *was_low.get(&scope).unwrap_or(&cx.now))).collect();
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let (budget, today, usage) = (cx.settings.config().budget, today(cx), &cx.records.usage);
    let need = move |scope: &Scope, stop: Option<Stop>, since| {
        let day = stop.map_or(today, |stop| stop.day);
        let Gauge { spent, limit, .. } = usage.gauge(budget, scope, day)?;
        let (who, stopped) = (scope.as_ref().map_or("The fleet", Prefix::short), stop.is_some());
        let portion = if scope.is_some() { budget.agent } else { budget.day }?;
        let (state, title, effect) = match stopped {
            true => ("spent", "has spent its budget", "Fleet gives it no more turns, and holds its mail."),
            false => ("low", "has nearly spent its budget", "At the limit, fleet gives it no more turns."),
        };
        let when = if day == today { "today".to_owned() } else { format!("on {day}") };
        Some(Need {
            id: format!(
                "budget:{state}:{}:{day}:{}",
                scope.as_ref().map_or("all", Prefix::as_str),
                limit.count
            ),
            since,
            agent: scope.clone(),
            title: format!("{who} {title} of {limit}"),
            detail: format!("It used {spent} {when}. {effect}\nYou can allow it another {portion}."),
            kind: NeedKind::Budget { stopped },
        })
    };
    let stops = usage.stops().filter_map(move |(scope, stop)| need(scope, Some(stop), stop.since));
    stops.chain(cx.state.throttle.low.iter().filter_map(move |(scope, since)| need(scope, None, *since)))
}

/// Let an agent, or the fleet, spend more today than its budget.
///
/// Mail that was held is then delivered. Tomorrow the budget in fleet.yaml applies again.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AllowSpending {
    /// The agent; the whole fleet unless given.
    pub agent: Option<Prefix>,
    /// How much more, such as `5M` tokens or `10usd`; as much as its budget unless given.
    #[arg(long, value_name = "AMOUNT")]
    pub more: Option<Amount>,
}

output! { Allowed { #[serde(flatten)] budget: Option<BudgetUse>, still_stopped: Vec<Scope> } }

impl Verb for AllowSpending {
    type Output = Allowed;
    const NAME: &str = "allow_spending";
    const COMMAND: &[&str] = &["budget", "allow"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Allowed> {
        let (budget, today, scope) = (cx.settings.config().budget, today(cx), self.agent);
        // The stop of an agent that has been removed can still be lifted.
        if let Some(agent) = scope.as_ref().filter(|_| !cx.records.usage.is_stopped(&scope)) {
            cx.records.roster.find(agent)?;
        }
        for entry in cx.records.usage.allow(budget, &scope, self.more, today)? {
            cx.record(Fact::Usage(entry));
        }
        let gauge = cx.records.usage.gauge(budget, &scope, today);

        if let Some(Gauge { limit, .. }) = gauge {
            cx.note(
                Party::Operator,
                EventKind::Lifecycle,
                &format!("allowed {} {limit} today", name(&scope)),
            );
        }
        let others = cx.records.usage.stops().map(|(other, _)| other);
        let in_the_way = others.filter(|other| scope.is_none() || other.is_none());
        let budget = gauge.map(|gauge| BudgetUse::of(cx, &scope, gauge));
        Outcome::done(Allowed { budget, still_stopped: in_the_way.cloned().collect() })
    }

    fn show(allowed: Allowed) -> String {
        let others = allowed
            .still_stopped
            .iter()
            .map(|other| format!("\nStill stopped: {}; run `{}`.", name(other), command(other)));
        let used = allowed.budget.map(|budget| {
            format!(
                "{} has used {} today.",
                budget.agent.as_ref().map_or("The fleet", Prefix::short),
                budget.against_limit()
            )
        });
        cell(used) + &others.collect::<String>()
    }
}
