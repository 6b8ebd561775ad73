//! What happened while the operator was away.

use jiff::tz::TimeZone;

use crate::app::prelude::*;
use crate::app::usage::{self, Figures};
use crate::domain::away::Summary;

/// Sum up what the agents did since you were last away, and what needs you now.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Summarize {
    /// Look back this far instead, such as `2h`.
    #[arg(long)]
    since: Option<Span>,
}

output! { Recap { #[serde(flatten)] summary: Summary, needs: Vec<Need>, today: Figures } }

impl Verb for Summarize {
    type Output = Recap;
    const NAME: &str = "summary";
    const COMMAND: &[&str] = &["summary"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Recap> {
        let asked = self.since.map(|span| cx.now.checked_sub(span.0).unwrap_or(Timestamp::UNIX_EPOCH));
        let since = asked.or(cx.presence.absence.began()).unwrap_or(cx.presence.started);
        let today = Figures::of(cx.records.usage.spent(None, usage::today(cx)));
        Outcome::done(Recap { summary: Summary::of(&cx.timeline, since), needs: cx.needs(), today })
    }

    fn show(Recap { summary, needs, today }: Recap) -> String {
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
        let today = today.spend();
        let partial = if summary.partial { " (the timeline keeps only the latest part)" } else { "" };
        let failures = summary.failures.iter().map(|failure| format!("{}: {}", failure.who, failure.text));
        format!(
            "Since {since}{partial}:\n{}{}{}{}",
            table(rows, "  No agent did anything."),
            section("Used today", Vec::from_iter((!today.is_nothing()).then(|| today.to_string()))),
            section("Failures", failures.collect()),
            section("Needs you", needs.into_iter().map(|need| need.title).collect()),
        )
    }
}
