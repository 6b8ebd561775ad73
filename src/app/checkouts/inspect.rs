//! Status, log and overlaps, each read afresh.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::place::{Checkout, holders, named};
use super::survey::{self, Survey};
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::Prefix;
use crate::git::changes;
use crate::git::log::{self, Commit};
use crate::git::status::Fate;

/// A name or a subject that cannot pass for several lines of a listing.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Show a checkout's branch, its distance from the target, and what is not committed, in each repo.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitStatus {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    agent: Option<Prefix>,
}

impl Verb for GitStatus {
    const NAME: &str = "git_status";
    const COMMAND: &[&str] = &["git", "status"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let places = Checkout::all(&named(self.agent.as_ref(), caller, cx)?, cx);
        Ok(Outcome::work(
            move || json!({"repos": survey::survey(&places, 0).0}),
            |result, _| Outcome::done(result),
        ))
    }

    fn show(result: &Value) -> String {
        let surveys = items(result, "repos").filter_map(|survey| Survey::deserialize(survey).ok());
        surveys.map(|survey| describe(&survey)).collect::<Vec<_>>().join("\n\n")
    }
}

fn describe(survey: &Survey) -> String {
    let mut text = survey.repo.as_ref().map(|repo| format!("{repo}: ")).unwrap_or_default();
    if let Some(fault) = &survey.fault {
        return text + &fault.message;
    }
    text += survey.status.branch.as_deref().unwrap_or("no branch");
    for other in survey.target.iter().chain(&survey.status.upstream) {
        text += &format!("; {} ahead of {}, {} behind", other.ahead, other.name, other.behind);
    }
    text.extend(survey.operation.as_ref().map(|operation| format!("; a {operation} is under way")));
    for entry in &survey.status.files {
        let [staged, unstaged] = [entry.staged, entry.unstaged].map(|fate| fate.map_or(" ", Fate::letter));
        text += &format!("\n{staged}{unstaged} {}", one_line(&entry.path));
    }
    let more = survey.changed.saturating_sub(survey.status.files.len());
    text.extend((more > 0).then(|| format!("\nand {more} more")));
    text
}

/// Show the latest commits of a checkout's branch and of the target, as a graph.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitLog {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    repo: Option<String>,
    /// How many commits: 30 by default, and at most 2000.
    #[arg(long, short = 'n')]
    limit: Option<usize>,
}

impl Verb for GitLog {
    const NAME: &str = "git_log";
    const COMMAND: &[&str] = &["git", "log"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let place = Checkout::find(&named(self.agent.as_ref(), caller, cx)?, self.repo.as_deref(), cx)?;
        let read = move || {
            let top = place.top()?;
            let tips: Vec<_> =
                changes::commit(&top, "HEAD").into_iter().chain(place.target().map(|(_, tip)| tip)).collect();
            Ok(json!({"commits": log::read(&top, &tips, self.limit.unwrap_or(30).min(2000))?}))
        };
        Ok(Outcome::work(read, |result, _| result.and_then(Outcome::done)))
    }

    fn show(result: &Value) -> String {
        let row = |commit: Commit| {
            let refs =
                if commit.refs.is_empty() { String::new() } else { format!("({}) ", commit.refs.join(", ")) };
            vec![commit.graph, commit.id.chars().take(9).collect(), one_line(&(refs + &commit.subject))]
        };
        table(
            items(result, "commits").filter_map(|commit| Commit::deserialize(commit).ok()).map(row),
            "No commits yet.",
        )
    }
}

/// List the files that two or more checkouts have changed and not landed, committed or not.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitOverlaps {
    /// Only those that this agent has a part in.
    #[arg(long, short)]
    agent: Option<Prefix>,
}

impl Verb for GitOverlaps {
    const NAME: &str = "git_overlaps";
    const COMMAND: &[&str] = &["git", "overlaps"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let only = self.agent.map(|agent| named(Some(&agent), caller, cx)).transpose()?;
        let all: Vec<_> =
            holders(cx).into_iter().map(|holder| (Checkout::all(&holder, cx), holder)).collect();
        let find = move || {
            let footprints: Vec<_> =
                all.iter().map(|(places, holder)| (holder, survey::survey(places, 0).1)).collect();
            let mut overlaps =
                survey::overlaps(footprints.iter().map(|(holder, footprint)| (*holder, footprint)));
            overlaps.retain(|overlap| only.as_ref().is_none_or(|only| overlap.who.contains(only)));
            json!({"overlaps": overlaps})
        };
        Ok(Outcome::work(find, |result, _| Outcome::done(result)))
    }

    fn show(result: &Value) -> String {
        let row = |overlap: &Value| {
            let who: Vec<_> = items(overlap, "who").filter_map(Value::as_str).collect();
            vec![one_line(text(overlap, "path")), who.join(", ")]
        };
        table(items(result, "overlaps").map(row), "No file is changed in two checkouts.")
    }
}
