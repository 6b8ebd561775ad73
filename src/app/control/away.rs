//! What happened while the operator was away.

use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attention;
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Caller, Context, Outcome, Step, Verb, usage};
use crate::domain::Span;
use crate::domain::away::Summary;

/// Sum up what the agents did since you were last away, and what needs you now.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Summarize {
    /// Look back this far instead, such as `2h`.
    #[arg(long)]
    since: Option<Span>,
}

impl Verb for Summarize {
    const NAME: &str = "summary";
    const COMMAND: &[&str] = &["summary"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let asked = self.since.map(|span| cx.now.checked_sub(span.0).unwrap_or(Timestamp::UNIX_EPOCH));
        let since = asked.or(cx.absence.began()).unwrap_or(cx.presence.started);
        let mut result = json!(Summary::of(&cx.timeline, since));
        result["needs"] = json!(attention::gather(cx));
        result["today"] =
            usage::figures(json!({}), cx.records.ledger().usage().spent(None, usage::today(cx)));
        Outcome::done(result)
    }

    fn show(result: &Value) -> String {
        let summary = Summary::deserialize(result).unwrap_or_default();
        let since = TimeZone::system().to_datetime(summary.since).strftime("%a %H:%M");
        let rows = summary.agents.iter().flat_map(|(who, doings)| {
            let lines = std::iter::once(doings.tally()).chain(doings.notes()).filter(|line| !line.is_empty());
            lines
                .enumerate()
                .map(move |(row, line)| vec![if row == 0 { format!("  {who}") } else { String::new() }, line])
        });
        let section = |title: &str, lines: Vec<String>| match lines.is_empty() {
            true => String::new(),
            false => format!("\n{title}:\n  {}", lines.join("\n  ")),
        };
        let today = usage::spend_in(&result["today"]);
        let partial = if summary.partial { " (the timeline keeps only the latest part)" } else { "" };
        let failures = summary.failures.iter().map(|failure| format!("{}: {}", failure.who, failure.text));
        format!(
            "Since {since}{partial}:\n{}{}{}{}",
            table(rows, "  No agent did anything."),
            section("Used today", Vec::from_iter((!today.is_nothing()).then(|| today.to_string()))),
            section("Failures", failures.collect()),
            section("Needs you", items(result, "needs").map(|need| text(need, "title").to_owned()).collect()),
        )
    }
}
