//! `fleet usage`.

use std::collections::BTreeMap;

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{accounts, today};
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::usage::{self, Amount, DOLLAR, Gauge, Row, Scope, Spend, Unit, brief};
use crate::domain::{Prefix, Refusal};

const WEEK: u16 = 7;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Grouping {
    Agent,
    Day,
    Cause,
}

/// Show the tokens that agents have used: by agent, by day, and by who woke them.
///
/// The counts are each CLI's own. A cost is shown only where the CLI reports one.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportUsage {
    /// Only this agent.
    agent: Option<Prefix>,
    /// How many days, today among them; 7 unless given.
    #[arg(long)]
    days: Option<u16>,
    /// Only one of the tables.
    #[arg(long)]
    by: Option<Grouping>,
}

fn dollars(microdollars: u64) -> f64 {
    microdollars as f64 / DOLLAR as f64
}

fn microdollars(dollars: &Value) -> u64 {
    (dollars.as_f64().unwrap_or_default() * DOLLAR as f64).round() as u64
}

/// `named`, with the figures of `spend` added.
pub fn figures(mut named: Value, spend: Spend) -> Value {
    let Spend { input, output, cache_read, cache_write, .. } = spend;
    named["tokens"] = spend.tokens().into();
    for (key, count) in
        [("input", input), ("output", output), ("cache_read", cache_read), ("cache_write", cache_write)]
    {
        named[key] = count.into();
    }
    named["cost_usd"] = spend.cost().map(|cost| dollars(cost.count)).into();
    named["tokens_without_cost"] = spend.unpriced.into();
    named
}

/// The reverse of [`figures`].
pub fn spend_in(figures: &Value) -> Spend {
    Spend {
        microdollars: microdollars(&figures["cost_usd"]),
        unpriced: figures["tokens_without_cost"].as_u64().unwrap_or_default(),
        ..Spend::deserialize(figures).unwrap_or_default()
    }
}

pub fn gauge(cx: &Context, scope: &Scope, gauge: Gauge) -> Value {
    let number = |amount: Amount| match amount.unit {
        Unit::Tokens => json!(amount.count),
        Unit::Dollars => json!(dollars(amount.count)),
    };
    json!({
        "agent": scope,
        "unit": gauge.limit.unit,
        "spent": number(gauge.spent),
        "limit": number(gauge.limit),
        "percent": gauge.percent(),
        "stopped": accounts(cx).is_stopped(scope),
    })
}

/// A result of [`gauge`] in words, such as `16M tokens of 20M tokens`.
pub fn against_limit(gauge: &Value) -> String {
    let amount = |key: &str| match text(gauge, "unit") {
        "dollars" => Amount { unit: Unit::Dollars, count: microdollars(&gauge[key]) },
        _ => Amount { unit: Unit::Tokens, count: gauge[key].as_u64().unwrap_or_default() },
    };
    format!("{} of {}", amount("spent").to_string().trim_end_matches(" tokens"), amount("limit"))
}

impl Verb for ReportUsage {
    const NAME: &str = "usage";
    const COMMAND: &[&str] = &["usage"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let (usage, today, days) = (accounts(cx), today(cx), self.days.unwrap_or(WEEK));
        if days == 0 {
            return Err(Refusal::new("there is nothing to show for 0 days", "--days 1 is today"));
        }
        let first = usage::first_of(days, today);
        let is_asked = |agent: &Prefix| self.agent.as_ref().is_none_or(|asked| asked == agent);
        let rows = || usage.rows(first).filter(|row| is_asked(row.agent));
        if let Some(agent) = self.agent.as_ref().filter(|_| rows().next().is_none()) {
            cx.records.roster().find(agent)?;
        }
        let budget = cx.settings.config().budget;
        let stopped =
            usage.stops().filter_map(|(scope, _)| Some((scope.clone(), usage.gauge(budget, scope, today)?)));
        let gauges: BTreeMap<_, _> = usage.gauges(budget, today).chain(stopped).collect();
        let gauges = gauges.iter().filter(|(scope, _)| scope.as_ref().is_none_or(is_asked));
        let line = |Row { day, agent, woken_by, spend }| {
            figures(json!({"day": day, "agent": agent, "cause": woken_by}), spend)
        };
        let mut result = json!({
            "from": first,
            "to": today,
            "today": figures(json!({}), usage.spent(self.agent.as_ref(), today)),
            "total": figures(json!({}), rows().map(|row| row.spend).sum()),
            "budgets": Vec::from_iter(gauges.map(|(scope, reading)| gauge(cx, scope, *reading))),
            "rows": Vec::from_iter(rows().map(line)),
        });
        let mut by_day = usage::ranked(rows(), |row| row.day.to_string());
        by_day.sort_by(|one, other| one.0.cmp(&other.0));
        let by_cause = usage::by_waker(rows()).into_iter().map(|(by, spend)| (by.to_string(), spend));
        for (grouping, list, key, sums) in [
            (Grouping::Agent, "agents", "agent", usage::ranked(rows(), |row| row.agent.to_string())),
            (Grouping::Day, "days", "day", by_day),
            (Grouping::Cause, "causes", "cause", by_cause.collect()),
        ] {
            if self.by.is_none_or(|by| by == grouping) {
                result[list] =
                    sums.into_iter().map(|(name, spend)| figures(json!({key: name}), spend)).collect();
            }
        }
        Outcome::done(result)
    }

    fn show(result: &Value) -> String {
        let (today, total) = (spend_in(&result["today"]), spend_in(&result["total"]));
        let mut parts = vec![format!("Today: {today}. Since {}: {total}.", text(result, "from"))];
        let cells = |name: &str, figures: [String; 6]| {
            let shown = figures.into_iter().take(if total.cost().is_some() { 6 } else { 5 });
            [name.to_owned()].into_iter().chain(shown.map(|cell| format!("{cell:>8}"))).collect::<Vec<_>>()
        };
        let mut rows = Vec::new();
        for (list, key, title) in
            [("agents", "agent", "AGENT"), ("days", "day", "DAY"), ("causes", "cause", "WOKEN BY")]
        {
            let lines = Vec::from_iter(items(result, list).map(|item| {
                let spend = spend_in(item);
                let [tokens, input, output, read, written] =
                    [spend.tokens(), spend.input, spend.output, spend.cache_read, spend.cache_write]
                        .map(brief);
                let cost = spend.cost_text().unwrap_or("-".to_owned());
                cells(text(item, key), [tokens, input, output, read, written, cost])
            }));
            if !lines.is_empty() {
                let heads = ["TOKENS", "INPUT", "OUTPUT", "CACHE RD", "CACHE WR", "COST"].map(str::to_owned);
                rows.extend([Vec::new(), cells(title, heads)].into_iter().chain(lines));
            }
        }
        parts.extend((!rows.is_empty()).then(|| table(rows.into_iter(), "")));
        let budgets = Vec::from_iter(items(result, "budgets").map(|gauge| {
            vec![
                gauge["agent"].as_str().unwrap_or("the fleet").to_owned(),
                against_limit(gauge),
                format!("{}%", gauge["percent"]),
                if gauge["stopped"] == true { "stopped" } else { "" }.to_owned(),
            ]
        }));
        parts.extend(
            (!budgets.is_empty()).then(|| format!("\nBUDGET TODAY\n{}", table(budgets.into_iter(), ""))),
        );
        if total.cost().is_some() && total.unpriced > 0 {
            parts.push(format!(
                "\n+ The cost leaves out {} tokens, for which no CLI has reported one.",
                brief(total.unpriced)
            ));
        }
        parts.join("\n")
    }
}
