//! Warning of a budget, holding turns once it is spent, and the operator's leave to go on.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Hold;
use crate::app::kernel::verb::text;
use crate::app::usage::{accounts, report, today};
use crate::app::{Caller, Context, Outcome, Step, Verb};
use crate::domain::attention::{Need, NeedKind};
use crate::domain::timeline::EventKind;
use crate::domain::usage::{Amount, Entry, Gauge, Scope, Stop};
use crate::domain::{Fact, Party, Prefix};

fn name(scope: &Scope) -> &str {
    scope.as_ref().map_or("the fleet", Prefix::as_str)
}

fn command(scope: &Scope) -> String {
    scope
        .as_ref()
        .map_or_else(|| "fleet budget allow".to_owned(), |agent| format!("fleet budget allow {agent}"))
}

/// The spent budget that keeps turns from `agent`, or with none from the whole fleet.
pub fn hold(cx: &Context, agent: Option<&Prefix>) -> Option<Hold> {
    let scope = [None, agent.cloned()].into_iter().find(|scope| accounts(cx).is_stopped(scope))?;
    Some(Hold {
        kind: "budget",
        why: format!("{} has spent its budget; `{}` goes on", name(&scope), command(&scope)),
    })
}

pub fn reconcile(cx: &mut Context) {
    let (budget, today) = (cx.settings.config().budget, today(cx));
    for entry in accounts(cx).review(budget, today, cx.now) {
        if let Entry::Stopped { agent, .. } | Entry::Lifted { agent } = &entry {
            let is_stop = matches!(entry, Entry::Stopped { .. });
            let news = if is_stop { "has spent its budget" } else { "is within its budget again" };
            let who = agent.clone().map_or(Party::Fleet, Party::Agent);
            cx.note(who, EventKind::Lifecycle, news);
        }
        cx.record(Fact::Usage(entry));
    }
    let usage = cx.records.ledger().usage();
    let low = usage.gauges(budget, today).filter(|(scope, gauge)| gauge.is_low() && !usage.is_stopped(scope));
    let was_low = std::mem::take(&mut cx.meters.low);
    cx.meters.low = low.map(|(scope, _)| (scope.clone(), *was_low.get(&scope).unwrap_or(&cx.now))).collect();
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let (budget, today, usage) = (cx.settings.config().budget, today(cx), accounts(cx));
    let need = move |scope: &Scope, stop: Option<Stop>, since| {
        let day = stop.map_or(today, |stop| stop.day);
        let Gauge { spent, limit, .. } = usage.gauge(budget, scope, day)?;
        let (who, stopped) = (scope.as_ref().map_or("The fleet", Prefix::as_str), stop.is_some());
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
    stops.chain(cx.meters.low.iter().filter_map(move |(scope, since)| need(scope, None, *since)))
}

/// Let an agent, or the fleet, spend more today than its budget.
///
/// Mail that was held is then delivered. Tomorrow the budget in fleet.yaml applies again.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AllowSpending {
    /// The agent; the whole fleet unless given.
    agent: Option<Prefix>,
    /// How much more, such as `5M` tokens or `10usd`; as much as its budget unless given.
    #[arg(long, value_name = "AMOUNT")]
    more: Option<Amount>,
}

impl Verb for AllowSpending {
    const NAME: &str = "allow_spending";
    const COMMAND: &[&str] = &["budget", "allow"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let (budget, today, scope) = (cx.settings.config().budget, today(cx), self.agent);
        // The stop of an agent that has been removed can still be lifted.
        if let Some(agent) = scope.as_ref().filter(|_| !accounts(cx).is_stopped(&scope)) {
            cx.records.roster().find(agent)?;
        }
        for entry in accounts(cx).allow(budget, &scope, self.more, today)? {
            cx.record(Fact::Usage(entry));
        }
        let gauge = accounts(cx).gauge(budget, &scope, today);
        let mut result = gauge.map_or(json!({}), |gauge| report::gauge(cx, &scope, gauge));
        if let Some(Gauge { limit, .. }) = gauge {
            cx.note(
                Party::Operator,
                EventKind::Lifecycle,
                &format!("allowed {} {limit} today", name(&scope)),
            );
        }
        let others = accounts(cx).stops().map(|(other, _)| other);
        let in_the_way = others.filter(|other| scope.is_none() || other.is_none());
        result["still_stopped"] = json!(in_the_way.collect::<Vec<_>>());
        Outcome::done(result)
    }

    fn show(result: &Value) -> String {
        let others = Vec::<Scope>::deserialize(&result["still_stopped"]).unwrap_or_default();
        let others =
            others.iter().map(|other| format!("\nStill stopped: {}; run `{}`.", name(other), command(other)));
        let who = Some(text(result, "agent")).filter(|agent| !agent.is_empty()).unwrap_or("The fleet");
        format!("{who} has used {} today.{}", report::against_limit(result), others.collect::<String>())
    }
}
