//! `fleet usage`.

use jiff::civil::Date;

use super::figures::{BudgetUse, Figures};
use super::today;
use crate::app::prelude::*;
use crate::domain::usage::{self, Row, brief};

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

// What was spent on a day, by an agent, for a cause, or all three.
output! { UsageLine {
    day?: Option<Date>, agent?: Option<Prefix>, cause?: Option<Party>, #[serde(flatten)] figures: Figures,
} }

output! { UsageReport {
    from: Date, to: Date, today: Figures, total: Figures, budgets: Vec<BudgetUse>, rows: Vec<UsageLine>,
    agents?: Option<Vec<UsageLine>>, days?: Option<Vec<UsageLine>>, causes?: Option<Vec<UsageLine>>,
} }

impl Verb for ReportUsage {
    type Output = UsageReport;
    const NAME: &str = "usage";
    const COMMAND: &[&str] = &["usage"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<UsageReport> {
        let (usage, today, days) = (&cx.records.usage, today(cx), self.days.unwrap_or(WEEK));
        refuse_if!(days == 0, "there is nothing to show for 0 days", "--days 1 is today");
        let first = usage::first_of(days, today);
        let is_asked = |agent: &Prefix| self.agent.as_ref().is_none_or(|asked| asked == agent);
        let rows = || usage.rows(first).filter(|row| is_asked(row.agent));
        if let Some(agent) = self.agent.as_ref().filter(|_| rows().next().is_none()) {
            cx.records.roster.find(agent)?;
        }
        let budget = cx.settings.config().budget;
        let stopped =
            usage.stops().filter_map(|(scope, _)| Some((scope.clone(), usage.gauge(budget, scope, today)?)));
        let gauges: BTreeMap<_, _> = usage.gauges(budget, today).chain(stopped).collect();
        let gauges = gauges.iter().filter(|(scope, _)| scope.as_ref().is_none_or(is_asked));
        let line = |day, agent, cause, spend| UsageLine { day, agent, cause, figures: Figures::of(spend) };
        let whole =
            |row: Row| line(Some(row.day), Some(row.agent.clone()), Some(row.woken_by.clone()), row.spend);
        let agents = usage::ranked(rows(), |row| row.agent.clone()).into_iter();
        let mut days = usage::ranked(rows(), |row| row.day);
        days.sort_by_key(|(day, _)| *day);
        let causes = usage::by_waker(rows()).into_iter();
        let shown = |grouping, lines| self.by.is_none_or(|by| by == grouping).then_some(lines);
        Outcome::done(UsageReport {
            from: first,
            to: today,
            today: Figures::of(usage.spent(self.agent.as_ref(), today)),
            total: Figures::of(rows().map(|row| row.spend).sum()),
            budgets: gauges.map(|(scope, gauge)| BudgetUse::of(cx, scope, *gauge)).collect(),
            rows: rows().map(whole).collect(),
            agents: shown(
                Grouping::Agent,
                agents.map(|(agent, sum)| line(None, Some(agent), None, sum)).collect(),
            ),
            days: shown(
                Grouping::Day,
                days.into_iter().map(|(day, sum)| line(Some(day), None, None, sum)).collect(),
            ),
            causes: shown(Grouping::Cause, causes.map(|(by, sum)| line(None, None, Some(by), sum)).collect()),
        })
    }

    fn show(report: UsageReport) -> String {
        let (today, total) = (report.today.spend(), report.total.spend());
        let mut parts = vec![format!("Today: {today}. Since {}: {total}.", report.from)];
        let cells = |name: String, figures: [String; 6]| {
            let shown = figures.into_iter().take(if total.cost().is_some() { 6 } else { 5 });
            [name].into_iter().chain(shown.map(|cell| format!("{cell:>8}"))).collect::<Vec<_>>()
        };
        let row = |line: UsageLine| {
            let Figures { tokens, input, output, cache_read, cache_write, .. } = line.figures;
            let [tokens, input, output, read, written] =
                [tokens, input, output, cache_read, cache_write].map(brief);
            let cost = line.figures.spend().cost_text().unwrap_or("-".to_owned());
            cells(
                cell(line.day) + &cell(line.agent) + &cell(line.cause),
                [tokens, input, output, read, written, cost],
            )
        };
        let mut rows = Vec::new();
        for (title, lines) in [("AGENT", report.agents), ("DAY", report.days), ("WOKEN BY", report.causes)] {
            let Some(lines) = lines.filter(|lines| !lines.is_empty()) else { continue };
            let heads = ["TOKENS", "INPUT", "OUTPUT", "CACHE RD", "CACHE WR", "COST"].map(str::to_owned);
            rows.extend(
                [Vec::new(), cells(title.to_owned(), heads)].into_iter().chain(lines.into_iter().map(row)),
            );
        }
        parts.extend((!rows.is_empty()).then(|| table(rows.into_iter(), "")));
        let budgets = report.budgets.iter().map(|budget| {
            let who = budget.agent.as_ref().map_or("the fleet", Prefix::short);
            row![
                who,
                budget.against_limit(),
                format!("{}%", budget.percent),
                cell(budget.stopped.then_some("stopped"))
            ]
        });
        parts.extend((!report.budgets.is_empty()).then(|| format!("\nBUDGET TODAY\n{}", table(budgets, ""))));
        if total.cost().is_some() && total.unpriced > 0 {
            let unpriced = brief(total.unpriced);
            parts.push(format!(
                "\n+ The cost leaves out {unpriced} tokens, for which no CLI has reported one."
            ));
        }
        parts.join("\n")
    }
}
