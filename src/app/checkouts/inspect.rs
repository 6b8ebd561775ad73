//! Status, log and overlaps, each read afresh.

use super::place::{Checkout, holders, named};
use super::survey::{self, Survey};
use crate::app::prelude::*;
use crate::git::changes;
use crate::git::log::{self, Commit};
use crate::git::status::Fate;

/// A name or a subject that cannot pass for several lines of a listing.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Show a checkout's branch, its distance from the target, and what is not committed, in each repo.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitStatus {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    agent: Option<Prefix>,
}

output! { Surveys { repos: Vec<Survey> } }

impl Verb for GitStatus {
    type Output = Surveys;
    const NAME: &str = "git_status";
    const COMMAND: &[&str] = &["git", "status"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Surveys> {
        let places = Checkout::all(&named(self.agent.as_ref(), caller, cx)?, cx);
        Outcome::compute(move || Ok(Surveys { repos: survey::survey(&places, 0).0 }))
    }

    fn show(it: Surveys) -> String {
        it.repos.iter().map(describe).collect::<Vec<_>>().join("\n\n")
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

output! { CommitList { commits: Vec<Commit> } }

impl Verb for GitLog {
    type Output = CommitList;
    const NAME: &str = "git_log";
    const COMMAND: &[&str] = &["git", "log"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<CommitList> {
        let place = Checkout::find(&named(self.agent.as_ref(), caller, cx)?, self.repo.as_deref(), cx)?;
        Outcome::compute(move || {
            let top = place.top()?;
            let tips: Vec<_> =
                changes::commit(&top, "HEAD").into_iter().chain(place.target().map(|(_, tip)| tip)).collect();
            Ok(CommitList { commits: log::read(&top, &tips, self.limit.unwrap_or(30).min(2000))? })
        })
    }

    fn show(list: CommitList) -> String {
        let row = |commit: Commit| {
            let refs = cell((!commit.refs.is_empty()).then(|| format!("({}) ", commas(commit.refs))));
            row![commit.graph, format!("{:.9}", commit.id), one_line(&(refs + &commit.subject))]
        };
        table(list.commits.into_iter().map(row), "No commits yet.")
    }
}

/// List the files that two or more checkouts have changed and not merged, committed or not.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitOverlaps {
    /// Only those that this agent has a part in.
    #[arg(long, short)]
    agent: Option<Prefix>,
}

output! { OverlapList { overlaps: Vec<survey::Overlap> } }

impl Verb for GitOverlaps {
    type Output = OverlapList;
    const NAME: &str = "git_overlaps";
    const COMMAND: &[&str] = &["git", "overlaps"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<OverlapList> {
        let only = self.agent.map(|agent| named(Some(&agent), caller, cx)).transpose()?;
        let all: Vec<_> =
            holders(cx).into_iter().map(|holder| (Checkout::all(&holder, cx), holder)).collect();
        Outcome::compute(move || {
            let footprints: Vec<_> =
                all.iter().map(|(places, holder)| (holder, survey::survey(places, 0).1)).collect();
            let mut overlaps =
                survey::overlaps(footprints.iter().map(|(holder, footprint)| (*holder, footprint)));
            overlaps.retain(|overlap| only.as_ref().is_none_or(|only| overlap.who.contains(only)));
            Ok(OverlapList { overlaps })
        })
    }

    fn show(list: OverlapList) -> String {
        let rows = list.overlaps.iter().map(|overlap| row![one_line(&overlap.path), commas(&overlap.who)]);
        table(rows, "No file is changed in two checkouts.")
    }
}
