//! Spending and budgets, as outputs give them.

use serde_json::Number;

use crate::app::prelude::*;
use crate::domain::usage::{Amount, DOLLAR, Gauge, Scope, Spend, Unit};

output! { Figures {
    tokens: u64, input: u64, output: u64, cache_read: u64, cache_write: u64, cost_usd: Option<f64>,
    tokens_without_cost: u64,
} }

fn dollars(microdollars: u64) -> f64 {
    microdollars as f64 / DOLLAR as f64
}

fn microdollars(dollars: Option<f64>) -> u64 {
    (dollars.unwrap_or_default() * DOLLAR as f64).round() as u64
}

impl Figures {
    pub fn of(spend: Spend) -> Self {
        let Spend { input, output, cache_read, cache_write, unpriced, .. } = spend;
        let (tokens, cost_usd) = (spend.tokens(), spend.cost().map(|cost| dollars(cost.count)));
        Self { tokens, input, output, cache_read, cache_write, cost_usd, tokens_without_cost: unpriced }
    }

    pub fn spend(&self) -> Spend {
        let Self { input, output, cache_read, cache_write, tokens_without_cost: unpriced, .. } = *self;
        Spend { input, output, cache_read, cache_write, unpriced, microdollars: microdollars(self.cost_usd) }
    }
}

output! { BudgetUse { agent: Scope, unit: Unit, spent: Number, limit: Number, percent: u64, stopped: bool } }

impl BudgetUse {
    pub fn of(cx: &Context, scope: &Scope, gauge: Gauge) -> Self {
        let number = |amount: Amount| match amount.unit {
            Unit::Tokens => amount.count.into(),
            Unit::Dollars => Number::from_f64(dollars(amount.count)).unwrap_or(0.into()),
        };
        let (spent, limit, stopped) =
            (number(gauge.spent), number(gauge.limit), cx.records.usage.is_stopped(scope));
        Self { agent: scope.clone(), unit: gauge.limit.unit, spent, limit, percent: gauge.percent(), stopped }
    }

    /// Such as `16M of 20M tokens`.
    pub fn against_limit(&self) -> String {
        let amount = |number: &Number| match self.unit {
            Unit::Dollars => Amount { unit: Unit::Dollars, count: microdollars(number.as_f64()) },
            Unit::Tokens => Amount { unit: Unit::Tokens, count: number.as_u64().unwrap_or_default() },
        };
        format!("{} of {}", amount(&self.spent).to_string().trim_end_matches(" tokens"), amount(&self.limit))
    }
}
